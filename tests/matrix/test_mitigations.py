# SPDX-License-Identifier: GPL-2.0
"""Hooks work in a guest that was booted with one of mitigations.BOOTS."""

import re
from pathlib import Path

from tests.harness.guest import NEST, GuestTest, call, hooked, kernel_stack, outline, workload
from tests.harness.process import run
from tests.matrix.mitigations import BOOTS

BOOT = BOOTS[re.search(r"KTRAIL_BOOT=(\S+)", Path("/proc/cmdline").read_text())[1]]


class Mitigated(GuestTest):
    def test_the_mitigation_is_on(self):
        for path, pattern in BOOT.proof.items():
            self.assertRegex(run(path).stdout if path == "dmesg" else Path(path).read_text(),
                             pattern)

    def test_calls_return_with_their_results(self):
        session = self.session("shape_*")
        results = [call("nest", 1, path="hardirq"), call("tail", 1), call("recurse", 40),
                   call("wide", 1)]
        calls = session.stop().calls()
        self.assertEqual(results, [21, 7, 40, 8002])
        self.assertEqual(outline(calls[:8]), [*NEST, (0, "shape_tail"), (1, "shape_leaf")])
        self.assertReturned(calls)

    def test_a_stack_through_hooked_callers(self):
        expected = kernel_stack("deep")
        session = self.session("--all-stacks", "shape_stack", "path_*", "test_ioctl")
        call("stack", path="deep")
        calls = session.stop().calls()
        self.assertEqual([c["stack"] for c in calls if c["func"] == "shape_stack"], [expected])

    def test_the_kernels_own_functions_and_then_unloading(self):
        recording = self.record("sys:read", "vfs_*", "seq_*", "kernfs_*", "schedule",
                                command=workload("cpu-list", count=20))
        self.assertEqual([c["func"] for c in recording.calls()].count("kernfs_fop_open"), 20)
        run("rmmod", "ktrail")
        self.assertEqual(hooked(), [])
