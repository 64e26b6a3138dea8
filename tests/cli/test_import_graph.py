# SPDX-License-Identifier: GPL-2.0
"""The text of the function_graph tracer as an input."""

import re

from formats import DATA, FormatTest

RULE = " " + "-" * 42 + "\n"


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
            ("b", None, {"retval": -22}), ("c", None, {"retval": "0x1"})])

    def test_a_long_duration_may_start_the_line_with_a_hash(self):
        self.assertEqual(self.stacks("              |  a() {\n# 1500.000 us |  }\n"),
                         {"[unknown];a": 1_500_000})

    def test_other_tracers_text_is_refused(self):
        self.assertIn("holds no calls", self.refusal("  sh-4 [000] 9.000000: sys_enter: NR 1\n"))
