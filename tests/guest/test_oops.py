# SPDX-License-Identifier: GPL-2.0
"""A task that oopses without a panic: its calls are marked, and the console is told of them."""

import os
import re
from pathlib import Path

from tests.harness.guest import SYSCALL_PREFIX, GuestTest, call, ktrail, outcomes, workload
from tests.harness.process import run

MACHINE = ["--tainted", "--append", "kasan_multi_shot log_buf_len=16M"]

CRASHED = [(0, "shape_oops", "oopsed"), (1, "shape_crash", "oopsed")]


class Marked(GuestTest):
    excused = re.compile(r"(?s).+")

    def setUp(self):
        super().setUp()
        # For good, since a thread may print later. An oops would raise any other level.
        Path("/proc/sys/kernel/printk").write_text("0")
        self.setting("/proc/sys/kernel/panic_on_oops", 0)

    def crash(self, *args):
        return self.record(*args, command=workload("oops"), status=None)

    def report(self, crash):
        """The lines that ktrail logs while a child crashes."""
        with open(os.open("/dev/kmsg", os.O_RDONLY | os.O_NONBLOCK), "rb", buffering=0) as log:
            log.seek(0, os.SEEK_END)
            crash()
            text = b"".join(iter(lambda: log.read(8192), None)).decode()
        self.assertIn("shape_crash+0x", text)
        return re.findall(r"(?m);ktrail: (.*)$", text)

    def test_calls_in_flight_are_kept_and_marked(self):
        for options in (["--errors"], ["-t", "10s"]):
            with self.subTest(options=options):
                recording = self.crash(*options, "shape_oops", "shape_crash")
                self.assertEqual(outcomes(recording.calls()), CRASHED)
        self.assertIn("shape_crash(); /* never returned: the task oopsed */", recording.tree())

    def test_a_graph_has_neither_the_printing_nor_the_exit(self):
        recording = self.crash("--graph", "--errors", "shape_oops")
        calls = recording.calls()
        self.assertEqual(outcomes(calls)[:2], CRASHED)
        self.assertEqual({row["outcome"] for row in calls} - {"returned"}, {"oopsed"})
        self.assertFalse({row["func"] for row in calls} &
                         {"_printk", "printk", "show_regs", "make_task_dead", "do_exit"})
        self.assertEqual(recording.losses(), {})

    def test_a_target_in_the_exit_is_no_callee(self):
        calls = self.crash("sys:ioctl", "shape_oops", "exit_files").calls()
        self.assertEqual(outcomes(calls)[-3:], [(0, SYSCALL_PREFIX + "ioctl", "oopsed"),
                                                (1, "shape_oops", "oopsed"),
                                                (0, "exit_files", "returned")])

    def test_the_console_gets_open_and_last_calls(self):
        self.load(hook="ktrail_test:shape_*")

        def crash():
            if not os.fork():
                try:
                    call("leaf", count=1000)
                    call("nest")
                    call("oops")
                finally:
                    os._exit(1)
            os.wait()

        lines = self.report(crash)
        self.assertRegex(lines[0], r"^\S+\[\d+\] was in 2 hooked calls, outermost first:$")
        self.assertEqual(lines[1:3], ["  shape_oops [ktrail_test]", "  shape_crash [ktrail_test]"])
        last = [re.fullmatch(r" *\d+ us  (.*) \[ktrail_test\]", line)[1] for line in lines[4:]]
        self.assertEqual(last, ["shape_leaf"] * 16 + [
            "shape_outer", "  shape_middle", "    shape_leaf", "  shape_middle", "    shape_leaf",
            "  shape_leaf", "shape_oops", "  shape_crash"])

    def test_the_console_gets_calls_that_were_pending(self):
        ktrail("hook", "add", "-t", "10s", "shape_oops", "shape_crash")
        lines = self.report(lambda: run(*workload("oops"), status=None))
        self.assertRegex("\n".join(lines),
                         r"(?s)was in 2 hooked calls.* us  shape_oops.* us    shape_crash")

    def test_the_console_gets_nothing_without_standing_hooks(self):
        self.assertEqual(self.report(lambda: self.crash("shape_oops")), [])
