# SPDX-License-Identifier: GPL-2.0
"""The text of `perf script` as an input."""

import collections
import random

from tests.harness.formats import DATA, FormatTest, sample, sections

HEADER = "app 7 [001] 5.000001: 9 cycles:"


class Headers(FormatTest):
    def test_real_text_in_each_choice_of_fields(self):
        parts = sections("perf-fields.txt")
        self.assertEqual(len(parts), 9)
        for command, text in parts.items():
            weight = 1 if "comm," in command and "period" not in command else 2_000_000
            start = "my web srv 2;__libc_start_call_main;"
            with self.subTest(command):
                self.assertEqual(self.stacks(text), {
                    start + "__GI___getppid;entry_SYSCALL_64_after_hwframe;do_syscall_64": weight,
                    start + "main;box<(kind)1>::run": weight})
                self.assertEqual(self.said, "")

    def test_names_and_fields(self):
        for header, expected in [
            ("my web srv 77 [001] 5.0: 9 cycles:", ("my web srv", 0, 77, 1, 9, "cycles")),
            ("tmux: server 5/6 cpu-clock:", ("tmux: server", 5, 6, 0, 1, "samples")),
            ("dd 12 [003] 1.5: cycles:u:", ("dd", 0, 12, 3, 1, "samples")),
            ("1234 56 1.5: 7 cpu_core/cycles/P:", ("1234", 0, 56, 0, 7, "cycles")),
            (":-1 -1/-1 [002] 1.5: 4 task-clock:", (":-1", 0, 0, 2, 4, "ns")),
            ("kworker/0:1-ev 9 [000] K 1.5: 3 faults:", ("kworker/0:1-ev", 0, 9, 0, 3, "faults")),
            ("#hash 9 [001] 2020-06-01 10:00:00.000001 1.5: 3 x:", ("#hash", 0, 9, 1, 3, "x")),
            ("my web 2   15214   3  1.5: 3 x:", ("my web 2", 0, 15214, 3, 3, "x")),
            ("VM:  900 VCPU:001 a 9 [002] 1.5: 3 x:", ("a", 0, 9, 2, 3, "x")),
            ("a 1 [002] 40 cycles:", ("a", 0, 1, 2, 40, "cycles")),
        ]:
            with self.subTest(header):
                [found] = self.jsonl(sample(header, "f+0x1 (/a)"))
                self.assertEqual(tuple(found[key] for key in
                                       ("comm", "pid", "tid", "cpu", "weight", "unit")), expected)

    def test_no_header_at_all(self):
        text = "\n" + sample("", "g", "f") + sample("", "g", "f") + sample("", "f")
        self.assertEqual(self.stacks(text), {"f;g": 2, "f": 1})

    def test_the_last_sample_needs_no_blank_line_or_line_end(self):
        text = 2 * sample(HEADER, "f (/a)")
        self.assertEqual(self.stacks(text.rstrip()), {"app;f": 18})

    def test_periods_are_weights_and_samples_are_counted_too(self):
        text = sample("a 1 1.0: 900 cycles:", "f (/a)") + sample("a 1 2.0: 100 cycles:", "g (/a)")
        picture = self.view("flame", text)
        for words in "1,000 cycles", "2 samples", "90.00%", "10.00%":
            self.assertIn(words, picture)

    def test_without_call_graphs(self):
        text = ("              dd    12  1.000001: 3 cycles:u:      7fa68b1f2d84 f+0x4 (/a)\n"
                "              dd    12  1.000002: 4 cycles:k:  ffffffff9b201293 g (/vmlinux)\n")
        self.assertEqual(self.stacks(text), {"dd;f": 3, "dd;g": 4})
        self.assertIn("perf record -g", self.said)
        bare = "              dd      7fa68b1f2d84 f\n              dd  ffffffff9b201293 g\n"
        self.assertEqual(self.stacks(bare), {"dd;f": 1, "dd;g": 1})

    def test_a_data_address_is_no_frame(self):
        data = "a 1 1.0: 2 faults:     7f0000001000 table+0x8 (/a)"
        self.assertEqual(self.stacks(sample(data, "f (/a)")), {"a;f": 2})
        self.assertEqual(self.stacks(data + "           401000 f+0x1 (/a)\n"), {"a;f": 2})

    def test_the_fields_after_the_frame_are_no_part_of_it(self):
        head = "app 7 5.000001:          1 page-faults:     5624f8d6e1e0 table+0x0 (/srv/app)"
        for late in [f"{0x67f6910:16x}", f"{0:16x}", f"{0x67f6910:16x} 4K 2M", " 4K", " N/A",
                     " ilen: 3 insn: 49 39 f5", " insn: 90", " ABI:2    AX:0x1    BX:0x7f00 ",
                     " 0x4011/0x4020/P/-/-/0  0x4030(/a)/0x4040(/a)/M/-/-/3 ",
                     " f+0x1/g+0x2/P/-/-/0/ ", " \t IPC: 0.51 (51/100) "]:
            for frame in "fill+0x8 (/srv/app)", "fill":
                with self.subTest(late=late, frame=frame):
                    chain = sample(head, frame, frame.replace("fill", "main"))[:-1] + late + "\n\n"
                    self.assertEqual(self.stacks(2 * chain), {"app;main;fill": 2})
                    self.assertEqual(self.said, "")
                    self.assertEqual(self.stacks(2 * f"{head} {0x4011:16x} {frame}{late}\n"),
                                     {"app;fill": 2})
                    self.stacks(2 * f"{head} {0x4011:16x} {frame}\n  fill.c:3{late}\n")
                    self.assertNotIn("could not be read", self.said)

    def test_instructions_are_no_part_of_a_frame(self):
        self.assertEqual(self.stacks("app 7 5.0: 1 x:   4011 fill+0x8 (/a) ilen: 3 insn: 49 39 f5\n"
                                     f"app 7 5.1: 1 x: {0x4019:16x} fill+0x10 (/a)\t\ttest %rax\n"),
                         {"app;fill": 2})
        branches = "\tfill+8:\n\t0000000000004011\t\tinsn: 75 f0    # PRED 1 cycles\n\n"
        self.assertEqual(self.stacks(sample(HEADER, "fill (/a)")[:-1] + branches), {"app;fill": 9})

    def test_side_band_records_and_losses(self):
        text = ("perf-exec     0     0.000000: PERF_RECORD_COMM: perf-exec:7/7\n"
                "app 7 [001] 5.0: PERF_RECORD_MMAP2 7/7: [0x1000(0x1000) @ 0]: r-xp /a\n"
                + sample(HEADER, "f (/a)") + "app 7 [001] 5.1: PERF_RECORD_LOST lost 12\n")
        self.assertEqual(self.stacks(text), {"app;f": 9})
        self.assertRegex(self.said, r"\A.*passed over 2 lines of records that are no samples.*\n"
                                    r"ktrail: warning: lost 12 events.*\n\Z")

    def test_facts_from_the_header(self):
        text = "# hostname : web1\n# os release : 6.1.0\n# 0 [1G]: 0-7\n" + sample(HEADER, "f (/a)")
        info = self.info(text)
        self.assertEqual((info["host"], info["kernel"]), ("web1", "6.1.0"))


class Events(FormatTest):
    TEXT = (DATA / "perf-tracepoints.txt").read_text()

    def test_the_first_is_read_and_the_others_are_named(self):
        self.assertEqual(self.stacks(self.TEXT), {"sh;p9_client_rpc;schedule;__schedule": 1})
        self.assertRegex(self.said, r"left out syscalls:sys_enter_write \(1 sample\).*--event")

    def test_another_is_chosen(self):
        self.assertEqual(self.stacks(self.TEXT, "--event", "syscalls:sys_enter_write"),
                         {"sh;[unknown];__GI___libc_write": 1})

    def test_one_that_is_not_there(self):
        self.assertRegex(self.refusal(self.TEXT, "--event", "cycles"),
                         "no event 'cycles', only sched:sched_switch")

    def test_modifiers_count_together_unless_one_is_named(self):
        text = sample("a 1 1.0: 1 cycles:u:", "f (/a)") + sample("a 1 1.0: 2 cycles:k:", "g (/a)")
        self.assertEqual(self.stacks(text), {"a;f": 1, "a;g": 2})
        self.assertEqual(self.stacks(text, "--event=cycles:k"), {"a;g": 2})

    def test_the_kinds_of_core_count_together(self):
        for events in [("cpu_core/cycles:P/", "cpu_atom/cycles:P/"),
                       ("cpu_core/cycles/P", "cpu_atom/cycles/P"),
                       ("armv8_cortex_a53/cycles/", "armv8_cortex_a72/cycles:u/")]:
            text = "".join(sample(f"a 1 1.0: 10 {event}:", "f (/a)") for event in events)
            for choice in [], ["--event=cycles"]:
                self.assertEqual(self.stacks(text, *choice), {"a;f": 20})
            self.assertEqual(self.stacks(text, "--event", events[1]), {"a;f": 10})


class Frames(FormatTest):
    def test_names(self):
        for frame, name in [
            ("box<(kind)1>::run+0x8 (/a)", "box<(kind)1>::run"),
            ("std::map<int, F (*)(int)>::at(int) const+0x8 (/a)", "std::map<int, F (*)(int)>::at"),
            ("(anonymous namespace)::f(int) (/a)", "(anonymous namespace)::f"),
            ("decltype (f((g)())) run_task<int>(int)+0x8 (/a)", "run_task<int>"),
            ("decltype ({parm#1}.x()) const& ns::get<A>(A&) (/a)", "ns::get<A>"),
            ("decltype(auto) std::visit<F>(F&&) (/a)", "std::visit<F>"),
            ("decltype_of(int) (/a)", "decltype_of"),
            ("a::operator<<(int)+0x1 (/libstdc++.so)", "a::operator<<"),
            ("a::operator->() (/tmp/perf-1.map)", "a::operator->"),
            ("f(int)::{lambda(int)#1}::g(int) (/a)", "f::{lambda(int)#1}::g"),
            ("<fn(u8) -> u8 as core::Call>::call (/a)", "<fn(u8) -> u8 as core::Call>::call"),
            ("net/http.(*conn).serve+0x1f (/a)", "net/http.(*conn).serve"),
            ("La/B;::run (/tmp/perf-1.map)", "a/B:::run"),
            ("LazyCompile:*f /app/(shop)/a.js:3 (/tmp/perf-1.map)",
             "LazyCompile:*f /app/(shop)/a.js:3"),
            ("La/B;::f->La/C;::g->La/D;::h+0x4 (/tmp/perf-1.map)",
             "a/B:::f;a/C:::g_[i];a/D:::h_[i]"),
            ("say \"it's\" (/a b/c (deleted))", "say \"it's\""),
            ("[unknown] (/lib/libz.so.1 (deleted))", "[libz.so.1]"),
            ("[unknown] ([unknown])", "[unknown]"),
            ("f+0x1 (inlined)", "f"),
        ]:
            with self.subTest(frame):
                self.assertEqual(self.stacks(sample(HEADER, frame)), {f"app;{name}": 9})

    def test_spaces(self):
        text = sample(HEADER, (0xffffffffc0001000, "bpf_prog_1 (bpf_prog_1)"),
                      "m (/lib/modules/6.1/ext4.ko.xz)", "v (/boot/vmlinux-6.1)",
                      (0xffffffff81000000, "[unknown] ([unknown])"), "[unknown] ([unknown])",
                      "time ([vdso])", "j (/tmp/jitted-1-2.so)", "p (/tmp/perf-1.map)", "u (/a)")
        self.assertEqual(self.stacks(2 * text, "--kernel", "--jit"), {
            "app;u;p_[j];j_[j];time;[unknown];[unknown]_[k];v_[k];m_[k];bpf_prog_1_[k]": 18})

    def test_addresses(self):
        text = sample(HEADER, (0x10, "[unknown] (/a)"), (0x20, "[unknown] (/a)"))
        self.assertEqual(self.stacks(2 * text, "--addrs"), {"app;[a <20>];[a <10>]": 18})

    def test_a_bad_header_does_not_lend_its_frames_to_the_sample_before(self):
        text = sample(HEADER, "f (/a)") + sample("gar!bage", "g (/a)") + sample(HEADER, "f (/a)")
        self.assertEqual(self.stacks(text), {"app;f": 18})
        self.assertRegex(self.said, "line 4: .*'gar!bage'(?s:.*)2 lines of")

    def test_remembered_lines_are_never_taken_for_others(self):
        rng = random.Random(1)
        names = ["f", "ff", "f0", "f+0x", "g", "g" * 70]
        text, expected = [], collections.Counter()
        for _ in range(6000):
            stack = rng.choices(names, k=rng.randint(1, 12))
            frames = [(rng.getrandbits(rng.randint(1, 47)),
                       f"{name}+{rng.getrandbits(rng.randint(1, 20)):#x} (/{rng.choice('ab')})")
                      for name in stack]
            text.append(sample(HEADER, *frames))
            expected[";".join(["app", *reversed(stack)])] += 9
        self.assertEqual(self.stacks("".join(text) + "?\n"), expected)
        self.assertIn(f"line {''.join(text).count(chr(10)) + 1}:", self.said)
