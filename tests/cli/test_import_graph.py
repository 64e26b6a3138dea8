# SPDX-License-Identifier: GPL-2.0
"""The text of the function_graph tracer as an input."""

import os
import random
import re
import subprocess
from pathlib import Path

from tests.harness import KTRAIL, TIMEOUT
from tests.harness.formats import DATA, FormatTest, sections

RULE = " " + "-" * 42 + "\n"
GRAPH_BYTES = 1 << 30 if os.environ.get("KTRAIL_SLOW") else 48 << 20
MOST_KIB = 32 << 10


def real(name):
    return (DATA / f"graph-{name}.txt").read_text()


def trace(*rows):
    """Rows are (CPU, depth, text) or (CPU, depth, text, microseconds), or a line as it is."""
    def line(cpu, depth, text, us=None):
        return f" {cpu}) {'' if us is None else f'{us:.3f} us':>13} |  {'  ' * depth}{text}\n"

    return "".join(row if isinstance(row, str) else line(*row) for row in rows)


def switch(cpu, previous, following):
    return f"{RULE} {cpu}) {previous:^14} => {following:^14}\n{RULE}\n"


class GraphTest(FormatTest):
    def calls(self, text, *keys):
        return sorted(tuple(call.get(key) for key in ("func", *keys)) for call in self.jsonl(text))


class RealTraces(GraphTest):
    def test_durations_are_as_printed(self):
        for name in "plain", "abs-proc", "latency", "overrun", "trace-cmd", "trace-cmd-latency":
            printed = [round(float(us) * 1000)
                       for us in re.findall(r"([\d.]+) us +\|", real(name))]
            with self.subTest(name):
                found = [call["duration_ns"] for call in self.jsonl(real(name))]
                self.assertEqual(sorted(found), sorted(printed))
                self.assertEqual(sum(self.stacks(real(name)).values()), max(printed))
                self.assertNotIn("warning", self.said)

    def test_every_choice_of_columns_gives_the_same_tree(self):
        expected = self.calls(real("plain"), "depth")
        self.assertIn(("hrtimer_active", 2), expected)
        for name in "abs-proc", "latency", "overrun", "bare":
            self.assertEqual(self.calls(real(name), "depth"), expected, name)

    def test_tasks_and_times(self):
        for name, expected in [("abs-proc", ("sleep", 178, 0, 21_742_704_000)),
                               ("trace-cmd", ("sleep", 200, 1, None)),
                               ("trace-cmd-latency", ("sleep", 200, 1, None))]:
            first = self.jsonl(real(name))[0]
            start = expected[3] or round(float(re.search(r"([\d.]+): f", real(name))[1]) * 1e9)
            self.assertEqual((first["comm"], first["tid"], first["cpu"], first["start_ns"]),
                             (*expected[:3], start))

    def test_a_sleep_is_time_off_the_cpu(self):
        for name in "plain", "abs-proc", "trace-cmd":
            [(stack, ns)] = self.stacks(real(name), "--weight=offcpu", "--group=none").items()
            self.assertEqual(stack, "do_nanosleep;schedule")
            self.assertAlmostEqual(ns, 20_000_000, delta=700_000)

    def test_every_option_of_trace_cmd_report(self):
        parts = sections("graph-trace-cmd-options.txt")
        self.assertEqual(len(parts), 8)
        for command, text in parts.items():
            with self.subTest(command):
                self.assertEqual(self.calls(text, "comm", "cpu", "depth", "duration_ns"), [
                    ("do_nanosleep", "sleep", 1, 0, 20_425_169),
                    ("schedule", "sleep", 1, 1, 20_382_589)])
                self.export(text)
                self.assertNotRegex(self.said, "warning|passed over")

    def test_behind_the_prefix_of_any_log_or_mail(self):
        for prefix in ["[   52.100020] ", "<4>[   52.100020][  T812] ", "[  +0.000010] ", "> ", ">",
                       ">> [   52.100020] ", "    [   52.100020] ", "4,310,52100020,-;",
                       "kern  :warn  : [Tue Dec 29 10:06:52 2026] ", "[Dec29 10:06] ",
                       "[   52.100020 <    0.000010>] ", "Dec  9 10:06:52 web1 kernel: ",
                       "Dec 29 10:06:52 web1 kernel: [   52.100020] ", "[   52.1] web1 kernel: ",
                       "2026-12-29T10:06:52.000001+00:00 web1 kernel: "]:
            for name in "plain", "abs-proc", "bare", "trace-cmd":
                if prefix == ">" and name == "bare":
                    continue  # ">f() {" may as well be a name
                text = re.sub("(?m)^(?=.)", prefix, re.sub(r"(?m)^(#|cpus).*\n", "", real(name)))
                with self.subTest(prefix=prefix, name=name):
                    self.assertEqual(self.jsonl(text), self.jsonl(real(name)))

    def test_a_dump_amid_a_log(self):
        log = "[    1.000000] usb 1-1: new device number 2\n" * 500
        dump = re.sub("(?m)^(?=.)", "[   52.100020] ", real("plain"))
        text = log + (DATA / "dmesg-warning.txt").read_text() + dump + log
        self.assertEqual(self.stacks(text), self.stacks(real("plain")))
        self.export(text)
        self.assertRegex(self.said, "passed over 1,009 lines(?s:.*)--input-format dmesg")
        self.assertEqual(sum(self.stacks(text, "--input-format=dmesg").values()), 1)

    def test_only_slow_calls(self):
        self.assertEqual(self.calls(real("thresh"), "depth", "duration_ns"), [
            ("do_nanosleep", 1, 20_220_930), ("hrtimer_nanosleep", 0, 20_232_930),
            ("schedule", 0, 5_786_751), ("schedule", 2, 20_187_750)])
        self.assertEqual(self.jsonl(real("thresh"))[0]["start_ns"], 137_926_354_000 - 5_786_751)

    def test_every_view_reads_it(self):
        for command in "tree", "report", "flame", "info", "export --format dot":
            self.assertIn("do_nanosleep", self.view(command, real("trace-cmd")))

    def test_no_durations_are_not_passed_off_as_short_ones(self):
        self.assertEqual(self.stacks(real("bare")), {})
        self.assertIn("has no durations", self.said)


class Shapes(GraphTest):
    def test_cpus_interleave_and_tasks_switch(self):
        text = trace((0, 0, "read() {"), (1, 0, "write() {"), (0, 1, "schedule() {"),
                     switch(0, "cat-7", "my-db-8"), (0, 0, "poll();", 4), (1, 0, "}", 2),
                     switch(1, "dd-9", "cat-7"), (1, 1, "} /* schedule */", 50), (1, 0, "}", 60))
        self.assertEqual(self.stacks(text, "--group=pid"), {
            "cat-7;read": 10_000, "cat-7;read;schedule": 50_000, "my-db-8;poll": 4000,
            "dd-9;write": 2000})
        self.assertEqual(self.stacks(text, "--weight=offcpu"), {"cat;read;schedule": 50_000})

    def test_each_cpu_has_its_own_idle_task(self):
        text = (" 0)  <idle>-0  |           |  a() {\n 1)  <idle>-0  |           |  b() {\n"
                " 0)  <idle>-0  | 3.000 us  |  }\n 1)  <idle>-0  | 5.000 us  |  }\n")
        self.assertEqual(self.stacks(text), {"<idle>;a": 3000, "<idle>;b": 5000})

    def test_a_lone_task_moves_to_another_cpu_unannounced(self):
        text = trace((0, 0, "read() {"), (0, 1, "schedule() {"), (3, 2, "finish_task_switch();", 1),
                     (3, 1, "} /* schedule */", 50), (3, 0, "} /* read */", 60))
        self.assertEqual(self.calls(text, "depth", "duration_ns"), [
            ("finish_task_switch", 2, 1000), ("read", 0, 60_000), ("schedule", 1, 50_000)])

    def test_interrupts_are_not_callees(self):
        text = trace((0, 0, "read() {"), (0, 1, "__sysvec_apic_timer_interrupt() {"),
                     (0, 2, "tick();", 1), (0, 1, "}", 3), (0, 1, "irq_exit_rcu() {"),
                     (0, 2, "handle_softirqs();", 5), (0, 1, "}", 6), " 0)   ==========> |\n",
                     (0, 1, "odd_handler();", 7), " 0)   <========== |\n", (0, 1, "copy();", 10),
                     (0, 0, "}", 100))
        self.assertEqual(self.stacks(text, "--group=none"), {
            "read": 74_000, "read;copy": 10_000, "[hardirq];__sysvec_apic_timer_interrupt": 2000,
            "[hardirq];__sysvec_apic_timer_interrupt;tick": 1000, "[hardirq];irq_exit_rcu": 1000,
            "[softirq];handle_softirqs": 5000, "[hardirq];odd_handler": 7000})

    def test_flags_show_an_interrupt_whose_handler_is_filtered_out(self):
        text = (" 0) ...1. |          |  a() {\n 0) d.h1. | 1.000 us |    b();\n"
                " 0) ..... | 3.000 us |  }\n")
        self.assertEqual(self.calls(text, "context"), [("a", "task"), ("b", "hardirq")])

    def test_lost_events_are_counted_and_pair_nothing_wrongly(self):
        for mark in "CPU:0 [LOST 40 EVENTS]\n", "CPU:0 [40 EVENTS DROPPED]\n":
            text = trace((0, 0, "a() {"), (0, 1, "b();", 1), mark, (0, 1, "c();", 2),
                         (0, 0, "}", 900))
            self.assertEqual(self.calls(text, "depth", "duration_ns"),
                             [("a", 0, None), ("b", 1, 1000), ("c", 0, 2000)])
            self.assertEqual(self.info(text)["lost"], 40)

    def test_a_return_of_another_function_ends_no_call(self):
        text = trace((0, 0, "a() {"), (0, 0, "} /* z */", 900))
        self.assertEqual(self.calls(text, "outcome"), [("a", "lost")])

    def test_a_trace_that_starts_and_ends_inside_calls(self):
        text = trace((0, 2, "a();", 1), (0, 1, "} /* b */", 7), (0, 0, "} /* c */", 9),
                     (0, 0, "d() {"), (0, 1, "e();", 2), (1, 0, "f();", 500))
        self.assertEqual(self.stacks(text, "--group=none"), {"a": 1000, "d;e": 2000, "f": 500_000})

    def test_a_dead_task_takes_no_more_time(self):
        text = ("  true-5 [000] 1.000000: funcgraph_entry:          |  do_exit() {\n"
                "  true-5 [000] 1.000010: funcgraph_entry: 2.000 us |    exit_mm();\n"
                "    sh-4 [000] 9.000000: funcgraph_entry: 1.000 us |  f();\n")
        self.assertEqual(self.stacks(text),
                         {"true;do_exit": 10_000, "true;do_exit;exit_mm": 2000, "sh;f": 1000})

    def test_modules_values_and_comments(self):
        text = trace((0, 0, "a [ext4](inode=0xffff8880, n=5) {"), (0, 1, "/* x | y() { */"),
                     (0, 1, "b(); /* = -22 */", 1), (0, 1, "c(); /* ret=0x1 */", 1),
                     (0, 0, "} /* a [ext4] = 0x0 */", 5))
        self.assertEqual(self.calls(text, "module", "values"), [
            ("a", "ext4", {"inode": "0xffff8880", "n": 5, "retval": "0x0"}),
            ("b", None, {"retval": "-EINVAL"}), ("c", None, {"retval": "0x1"})])

    def test_errors_have_their_names(self):
        for form in ["/* = -22 */", "/* = 0xffffffea */", "/* = 0xffffffffffffffea */", "(ret=-22)",
                     "(ret=0xffffffea)", "/* <-caller+0x1/0x20 ret=-22 */"]:
            [call] = self.jsonl(trace((0, 0, f"f(); {form}", 1)))
            self.assertEqual((call["error"], call["retval"]), ("-EINVAL", -22), form)
        for form in "/* = 0x16 */", "/* = 0x1ffffffea */", "/* = -5000 */":
            self.assertNotIn("error", self.jsonl(trace((0, 0, f"f(); {form}", 1)))[0])

    def test_an_interrupt_before_an_entry_is_written_counts_once(self):
        stacks = self.stacks(real("late-entry"))
        self.assertEqual((sum(stacks.values()), stacks["cat;vfs_read;__rcu_read_unlock"]),
                         (60_000, 2000))
        early = (0, 2, "irq_enter_rcu();", 50)
        for rows, own in [([(0, 1, "f();", 2)], 2), ([(0, 1, "f();", 52)], 2),
                          ([(0, 1, "f() {"), (0, 2, "g();", 4), (0, 1, "}", 57)], 3),
                          ([(0, 1, "f() {"), (0, 2, "g();", 30), (0, 1, "}", 55)], 25)]:
            stacks = self.stacks(trace((0, 0, "a() {"), early, *rows, (0, 0, "}", 200)),
                                 "--group=none")
            self.assertEqual((sum(stacks.values()), stacks["a;f"]), (200_000, own * 1000))

    def test_closing_lines_alone_give_the_same_tree(self):
        rng = random.Random(1)

        def grow(depth):
            name, rows, us = f"f{rng.randrange(9)}", [], rng.randint(1, 9)
            for _ in range(rng.randrange(4) if depth < 5 else 0):
                rows += grow(depth + 1)
                us += rows[-1][3]
            return [(0, depth, f"{name}() {{"), *rows, (0, depth, f"}} /* {name} = 0x1 */", us)]

        rows = [row for _ in range(20) for row in grow(0)]
        self.assertEqual(self.jsonl(trace(*(row for row in rows if len(row) == 4))),
                         self.jsonl(trace(*rows)))

    def test_closing_lines_whose_caller_never_ended_or_that_lost_their_depth(self):
        text = trace((0, 2, "} /* b */", 4), (1, 0, "}", 3), (0, 1, "} /* a */", 5))
        self.assertEqual(self.stacks(text, "--group=none"),
                         {"a": 1000, "a;b": 4000, "[unknown]": 3000})
        self.assertIn("lost the indentation", self.refusal(re.sub(" +", " ", text)))

    def test_a_task_that_the_text_does_not_name_is_given_no_pid(self):
        self.assertIn("| /* unnamed task */\n", self.view("tree", trace((0, 0, "a();", 1))))

    def test_what_is_no_call_is_counted(self):
        self.export(trace((0, 1, "} /* b */", 7), (0, 0, "a() {"), (0, 1, "/* printed */"),
                          "  sh-4 [000] 9.000000: sys_enter: NR 1\n", (0, 0, "}", 9)))
        self.assertIn("passed over 3 lines of other events", self.said)

    def test_a_long_duration_may_start_the_line_with_a_hash(self):
        self.assertEqual(self.stacks("              |  a() {\n# 1500.000 us |  }\n"),
                         {"[unknown];a": 1_500_000})


class Memory(GraphTest):
    def test_much_function_graph_text_in_bounded_memory(self):
        """A gigabyte with KTRAIL_SLOW=1. Either size is more than the memory allowed."""
        text = (DATA / "graph-abs-proc.txt").read_bytes()
        text *= (1 << 20) // len(text)
        for view in "tree", "flame":
            with subprocess.Popen([KTRAIL, view, "-"], stdin=subprocess.PIPE,
                                  stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
                for _ in range(GRAPH_BYTES // len(text)):
                    process.stdin.write(text)
                status = Path(f"/proc/{process.pid}/status").read_text()
                process.stdin.close()
                self.assertEqual(process.wait(TIMEOUT), 0)
            self.assertLess(int(status.partition("VmHWM:")[2].split()[0]), MOST_KIB)
