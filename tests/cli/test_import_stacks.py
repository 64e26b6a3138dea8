# SPDX-License-Identifier: GPL-2.0
"""The stacks of bpftrace, bcc, DTrace and ftrace as inputs."""

from tests.harness.formats import DATA, FormatTest, sections

SLEEP = ("entry_SYSCALL_64_after_hwframe;do_syscall_64;__x64_sys_clock_nanosleep;common_nsleep;"
         "hrtimer_nanosleep;do_nanosleep")


def listed(*lines, indent=4):
    return "".join(f"{' ' * indent}{line}\n" for line in lines)


class Bpftrace(FormatTest):
    TEXT = (DATA / "bpftrace-maps.txt").read_text()

    def test_the_first_map_of_stacks_is_read_and_the_rest_is_counted(self):
        self.assertEqual(self.stacks(self.TEXT), {SLEEP: 1})
        self.assertRegex(self.said, "passed over 3 lines(?s:.*)left out @after .*@who .*--event")

    def test_each_kind_of_map(self):
        inner = "hrtimer_nanosleep;do_nanosleep"
        for name, stacks in {"@after": {f"sleep;233;common_nsleep;{inner}": 5}, "@h": {inner: 1},
                             "@perf": {SLEEP: 1}, "@s": {inner: 233}, "@n": {"sleep": 1},
                             "@who": {f"sleep;[unknown];[unknown];{SLEEP}": 1}}.items():
            self.assertEqual(self.stacks(self.TEXT, "--event", name), stacks, name)

    def test_the_kernel_lies_beneath_the_user_in_either_order(self):
        kernel, user = listed("vfs_read+1", "do_syscall_64+9"), listed("A::read(int)+4", "main+2")
        text = f"@[\n{kernel}, \n{user}]: 30\n@[\n{user}, \n{kernel}]: 10\n"
        self.assertEqual(self.stacks(text, "--kernel"),
                         {"main;A::read;do_syscall_64_[k];vfs_read_[k]": 40})

    def test_an_empty_stack_keeps_its_weight(self):
        text = f"@calls[cat]: 1\n@[]: 2\n@[\n]: 3\n@[\n{listed('f+1')}]: 4\n"
        self.assertEqual(self.stacks(text), {"[unknown]": 5, "f": 4})

    def test_damage_and_losses_are_counted(self):
        whole = f"@[\n{listed(*'abcdefgh')}]: 4\n"
        text = f"Lost 7 events\n{whole}@[\n    f+1\n]: -1\n@[\n    g+1\n"
        self.assertEqual(self.stacks(text), {"h;g;f;e;d;c;b;a": 4})
        self.assertRegex(self.said, "5 lines of .* could not be read .*line 12(?s:.*)lost 7 events")

    def test_stacks_that_are_printed_one_by_one(self):
        twice = 2 * f"\n{listed('g+1', 'f+2')}\n"
        text = f"Attaching 1 probe...\n{twice}cat 7\n{listed('f+3')}"
        self.assertEqual(self.stacks(text), {"f;g": 2, "f": 1})


class Bcc(FormatTest):
    def test_profile(self):
        self.assertEqual(self.stacks((DATA / "listing-bcc.txt").read_text()),
                         {"writer;ksys_write;vfs_write;copy_page": 30, "app;main;crunch": 10})

    def test_offcputime_counts_microseconds(self):
        text = ("Tracing off-CPU time (us) of all threads by user + kernel stack for 5 secs.\n\n"
                + listed("b'schedule'", "do_syscall_64", "--", "[Missed User Stack]",
                         "-                Web Content (41)", "    7"))
        self.assertEqual(self.stacks(text, "--kernel"), {
            "Web Content;[Missed User Stack];-;do_syscall_64_[k];schedule_[k]": 7000})
        [found] = self.jsonl(text)
        self.assertEqual((found["unit"], found["pid"]), ("ns", 41))

    def test_stackcount(self):
        start = 'Tracing 1 functions for "submit_bio"... Hit Ctrl-C to end.\n^C\n'
        for frames in (["submit_bio", "add"], ["submit_bio+0x1", "add+0x2f"],
                       ["ffffffff81001000 submit_bio", "401000           add"]):
            stack = listed(*frames, indent=2)
            self.assertEqual(self.stacks(f"{start}{stack}    dd [7]\n    12\n\nDetaching...\n"),
                             {"dd;add;submit_bio": 12})
            self.assertNotIn("warning", self.said)
        self.assertEqual(self.stacks(f"{start}  submit_bio\n  main\n    12\n"),
                         {"main;submit_bio": 12})

    def test_offwaketime_is_as_its_folded_output(self):
        text = listed("waker:           dd 9", "vfs_write", "wake_up", "--               --",
                      "schedule", "vfs_read", "target:          cat 7", "    5")
        self.assertEqual(self.stacks(text), {"cat;vfs_read;schedule;--;wake_up;vfs_write;dd": 5})

    def test_only_the_last_report_of_memleak_counts(self):
        def report(size):
            return ("[11:16:33] Top 10 stacks with outstanding allocations:\n"
                    f"\t{size} bytes in 5 allocations from stack\n"
                    "\t\t0x0000555e31a00879\tgrow+0x1f [app]\n\t\t[unknown] [libc.so.6]\n"
                    "\t8 bytes in 1 allocations from stack\n\t\tkmalloc+0x1 [kernel]\n")

        text = "Attaching to pid 5193, Ctrl+C to quit.\n" + report(80) + report(160)
        self.assertEqual(self.stacks(text, "--kernel"), {"[libc.so.6];grow": 160, "kmalloc_[k]": 8})
        self.assertIn("the last of 2 reports", self.said)
        self.assertEqual(self.jsonl(text)[0]["unit"], "bytes")

    def test_a_stack_that_is_cut_off_is_counted(self):
        text = (DATA / "listing-bcc.txt").read_text() + listed("g", "f")
        self.assertEqual(sum(self.stacks(text).values()), 40)
        self.assertIn("2 lines of", self.said)


class Dtrace(FormatTest):
    def test_stacks(self):
        self.assertEqual(self.stacks((DATA / "listing-dtrace.txt").read_text()),
                         {"vfs_write;copy_page": 30, "idle": 10})

    def test_keys_and_both_stacks(self):
        kernel = listed("zfs`zfs_read+0x1", "unix`sys_syscall+0x2", indent=14)
        user = listed("libc.so.1`read+0xa", "0x4011", "app`A::run(int)+0x4", indent=14)
        stack = "cat;A::run;[unknown];read;sys_syscall_[k];zfs:zfs_read_[k]"
        for text in f"  cat\n{kernel}\n{user}{3:17}\n", f"{kernel}\n{user}  cat{3:60}\n":
            self.assertEqual(self.stacks(2 * f"\n{text}", "--kernel"), {stack: 6})
            self.assertEqual(self.said, "")


class Ftrace(FormatTest):
    def test_functions_with_their_stacks(self):
        parts = sections("ftrace-functions.txt")
        self.assertEqual(len(parts), 4)
        for options, text in parts.items():
            self.assertEqual(self.stacks(text), {f"sleep;{SLEEP}": 1}, options)
            self.assertEqual(self.said, "")

    def test_events_with_their_stacks(self):
        switch = "schedule;__schedule;__traceiter_sched_switch;trace_event_raw_event_sched_switch"
        self.assertEqual(self.stacks((DATA / "ftrace-events.txt").read_text()), {
            f"sleep;{SLEEP};{switch}": 1, f"sleep;[unknown];[unknown];{SLEEP};{switch}": 1})

    def test_cpus_interleave_and_events_are_chosen(self):
        text = ("# entries-in-buffer/entries-written: 6/10   #P:2\n"
                " a-2 (  1) [000] ..... 1.0: kfree: ptr=0\n b-3 [001] ..... 1.1: kmalloc: ptr=0\n"
                " a-2 (  1) [000] ..... 1.2: <stack trace>\n => f [ext4]\n"
                " b-3 [001] ..... 1.3: <stack trace>\n => g\n"
                " a-2 (  1) [000] ..... 1.4: <user stack trace>\n => /bin/a[+0x12]\n"
                " b-3 [001] ..... 1.5: kfree: ptr=0\n")
        self.assertEqual(self.stacks(text, "--group=tid"), {"a-1/2;[a];ext4:f": 1, "b-?/3;g": 1})
        self.assertRegex(self.said, "passed over 1 line of events without a stack(?s:.*)lost 4")
        self.assertEqual(self.stacks(text, "--event=kmalloc"), {"b;g": 1})

    def test_without_stacks_a_function_has_its_caller(self):
        text = " a-2 [000] ..... 1.0: g <-f\n a-2 [000] 1.1: function:      g <-- f\n"
        self.assertEqual(self.stacks(text), {"a;f;g": 2})
        self.assertIn("--func-stack", self.said)

    def test_events_without_stacks_are_refused(self):
        self.assertRegex(self.refusal("  sh-4 [000] 9.000000: sys_enter: NR 1\n"),
                         "holds no stacks or calls\n.*record -T")
