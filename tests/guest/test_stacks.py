# SPDX-License-Identifier: GPL-2.0
"""A recorded stack equals what the kernel's own unwinder gives when nothing is hooked."""

import json
import mmap
import os
import unittest
from pathlib import Path

from tests.harness import tracefs
from tests.harness.guest import (LINUX, SYSCALL_ENTRY, SYSCALL_PREFIX, X86, GuestTest, call,
                                 configured, kernel_stack, ktrail, outline, workload)

TASK_PATHS = ("direct", "alloca", "left", "right", "deep", "kworker")
INTERRUPT_ENTRY = "asm_sysvec_apic_timer_interrupt" if X86 else "el1h_64_irq"
READ_PATH = ["dev_attr_show", "sysfs_kf_seq_show", "seq_read_iter", "vfs_read", "ksys_read"]


def syscall_callers():
    stack = kernel_stack("direct")
    # Clang's entry point jumps to __se_sys_ioctl, and leaves no frame.
    return stack[max(n for n, name in enumerate(stack) if name.endswith("_sys_ioctl")) + 1:]


def maze_number(stack):
    digits = {"path_zero": "0", "path_one": "1"}
    return int("1" + "".join(digits.get(frame, "") for frame in stack), 2)


class Stacks(GuestTest):
    def test_equal_to_the_kernels_when_first_met_and_when_remembered(self):
        trips = [(path, arg) for arg in (0, 500, 16, 1000) for path in TASK_PATHS]
        expected = [kernel_stack(*trip) for trip in trips]
        self.assertEqual(expected[0][-1], SYSCALL_ENTRY)
        self.load()
        session = self.session("shape_stack")
        for path, arg in trips:
            call("stack", arg, path=path)
        recording = session.stop()
        self.assertEqual([c["stack"] for c in recording.calls()], expected)
        self.assertEqual(recording.losses(), {})

    def test_hooked_callers_in_flight_are_seen_through(self):
        expected = [kernel_stack(path) for path in TASK_PATHS]
        session = self.session("--all-stacks", "shape_stack", "path_*", "test_ioctl", "sys:ioctl")
        for path in TASK_PATHS:
            call("stack", path=path)
        calls = session.stop().calls()
        self.assertEqual([c["stack"] for c in calls if c["func"] == "shape_stack"], expected)

    def test_another_sessions_hooks_are_seen_through(self):
        expected = kernel_stack("deep")
        outer, inner = self.session("path_*", "test_ioctl"), self.session("shape_stack")
        call("stack", path="deep")
        self.assertEqual([c["stack"] for c in inner.stop().calls()], [expected])
        outer.stop()

    @unittest.skipUnless(configured("UNWINDER_ORC") and LINUX >= (5, 16), "there they cut a stack")
    def test_another_tracers_hooks_are_seen_through_in_either_order(self):
        expected = kernel_stack("deep")
        for peer in (tracefs.kretprobe, tracefs.function_graph):
            with self.subTest(peer=peer.__name__):
                with peer("path_direct"):
                    session = self.session("--all-stacks", "shape_stack", "path_direct")
                    call("stack", count=2, path="deep")
                with peer("path_direct"):
                    call("stack", count=2, path="deep")
                calls = session.stop().calls()
                self.assertEqual([c["stack"] for c in calls if c["func"] == "shape_stack"],
                                 [expected] * 4)

    def test_a_tail_callee_has_its_callers_stack(self):
        expected = kernel_stack("direct")
        calls = self.record("--all-stacks", "shape_*", command=workload("tail")).calls()
        self.assertEqual([(c["func"], c["stack"]) for c in calls],
                         [("shape_tail", expected), ("shape_leaf", expected)])

    def test_many_stacks_that_differ_in_one_frame_stay_apart(self):
        calls = self.record("shape_leaf", command=workload("leaf", 1024, 1024, "maze")).calls()
        self.assertEqual([maze_number(c["stack"]) for c in calls], list(range(1024, 2048)))

    def test_stacks_that_share_a_hash_bucket_keep_their_own_weights(self):
        """With 1,024 keys in 32,768 buckets, the odds that no two share one are 1 in 10^7."""
        script = "; ".join(" ".join(workload("leaf", 1024, count, "maze")) for count in (1024, 512))
        ktrail("latency", "--json", "--by", "stack", "-o", "rows", "ktrail_test:shape_leaf", "--",
               "sh", "-c", script)
        digits = {"path_zero": "0", "path_one": "1"}
        weights = {int("".join(digits.get(name, "") for name in row["stack"]), 2): row["count"]
                   for row in json.loads(Path("rows").read_text())["rows"]}
        self.assertEqual(weights, {number: 1 + (number < 512) for number in range(1024)})

    def test_stack_offset_randomisation_does_not_change_the_stack(self):
        calls = self.record("sys:getppid", command=workload("getppid", count=300)).calls()
        (stack,) = {tuple(c["stack"]) for c in calls}
        self.assertEqual(list(stack), syscall_callers())

    def test_only_outermost_calls_have_one_by_default(self):
        for options, having in (([], [0]), (["--no-stack"], []), (["--all-stacks"], range(6))):
            with self.subTest(options=options):
                calls = self.record(*options, "shape_*", command=workload("nest")).calls()
                self.assertEqual(len(calls), 6)
                self.assertEqual([n for n, c in enumerate(calls) if c.get("stack")], list(having))

    def test_an_interrupts_stack_ends_at_its_entry(self):
        stack = kernel_stack("hardirq")
        expected = stack[:stack.index(INTERRUPT_ENTRY) + 1]
        session = self.session("shape_stack")
        for _ in range(3):
            call("stack", path="hardirq")
        self.assertEqual([c["stack"] for c in session.stop().calls()], [expected] * 3)

    def test_through_a_page_fault_in_the_kernel_when_first_met_and_when_remembered(self):
        session = self.session("-p", os.getpid(), "handle_mm_fault")
        with open("/dev/zero", "rb", buffering=0) as zeros, mmap.mmap(-1, 8 * mmap.PAGESIZE) as new:
            zeros.readinto(new)
        stacks = [c["stack"] for c in session.stop().calls() if "vfs_read" in c["stack"]]
        self.assertGreaterEqual(len(stacks), 8)
        self.assertEqual(stacks, stacks[:1] * len(stacks))
        self.assertEqual(stacks[0][-1], SYSCALL_ENTRY)

    def test_a_frame_in_a_cold_part_counts_for_its_function(self):
        calls = self.record("shape_rare", command=workload("split", 1)).calls()
        self.assertEqual([c["stack"][:2] for c in calls], [["shape_split", "path_direct"]])

    def test_the_cpu_list(self):
        recording = self.record("show_cpus_attr", command=["cat", "/sys/devices/system/cpu/online"])
        self.assertEqual(recording.stdout, "0-1\n")
        (show,) = recording.calls()
        if configured("UNWINDER_ORC") and LINUX in ((6, 1), (6, 12)):
            self.assertEqual(show["stack"], [*READ_PATH, "do_syscall_64", SYSCALL_ENTRY])
        self.assertEqual([frame for frame in show["stack"] if frame in READ_PATH], READ_PATH)
        self.assertEqual(show["stack"][-1], SYSCALL_ENTRY)
        self.assertGreater(show["duration_ns"], 0)

    def test_the_read_path_shows_what_tail_calls_keep_off_the_stack(self):
        calls = self.record("sys:read", "vfs_read", "seq_read_iter", "kernfs_fop_read_iter",
                            "kernfs_seq_show", "sysfs_kf_seq_show",
                            command=["cat", "/sys/devices/system/cpu/online"]).calls()
        names = [f"{SYSCALL_PREFIX}read", "vfs_read", "kernfs_fop_read_iter", "seq_read_iter",
                 "kernfs_seq_show", "sysfs_kf_seq_show"]
        last = outline(calls).index((5, names[-1]))
        self.assertEqual(outline(calls)[last - 5:last + 1], list(enumerate(names)))
