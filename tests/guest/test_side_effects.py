# SPDX-License-Identifier: GPL-2.0
"""What tracing leaves alone: devices, other CPUs, and on request return addresses."""

import ctypes
import mmap
import os
import re
from pathlib import Path

from tests.harness import tracefs
from tests.harness.guest import GuestTest, call, ktrail, needs, on_cpu, outline, workload
from tests.harness.process import run

IORESOURCE_MEM = 0x200


def memory_bar():
    for resources in sorted(Path("/sys/bus/pci/devices").glob("*/resource")):
        for number, line in enumerate(resources.read_text().splitlines()[:6]):
            if int(line.split()[2], 16) & IORESOURCE_MEM:
                return resources.with_name(f"resource{number}")


class Devices(GuestTest):
    def test_a_programs_mapping_of_one_is_not_read(self):
        with open(memory_bar(), "r+b") as file, mmap.mmap(file.fileno(), mmap.PAGESIZE) as device:
            with mmap.mmap(-1, mmap.PAGESIZE) as memory:
                memory[:4] = b"\x01\x02\x03\x04"
                session = self.session("-p", os.getpid(), "sys:fgetxattr",
                                       "-A", "((char *)arg2):hex(4)")
                for mapping in (memory, device):
                    address = ctypes.addressof(ctypes.c_char.from_buffer(mapping))
                    ctypes.CDLL(None).fgetxattr(-1, ctypes.c_void_p(address), None, 0)
                tree = session.stop().tree()
        self.assertRegex(tree, r"(?s)01 ?02 ?03 ?04.*<fault>")


class OtherCpus(GuestTest):
    def test_the_end_of_a_session_does_not_stop_the_machine(self):
        session = self.session("shape_wait")
        self.sleepers()
        with tracefs.tracer("function", "multi_cpu_stop"):
            session.stop()
            run("rmmod", "ktrail")
            self.assertNotIn("multi_cpu_stop", tracefs.read("trace"))
            self.setting("/sys/devices/system/cpu/cpu1/online", 0)
            self.assertIn("multi_cpu_stop", tracefs.read("trace"))

    @needs("X86")
    def test_one_outside_the_chosen_is_not_interrupted(self):
        def sent_by_tasks():
            """The kernel's own wake-ups and load balancing send theirs from interrupts."""
            stacks = re.findall(r"\[000\].*<stack trace>\n((?: =>.*\n)+)", tracefs.read("trace"))
            return [stack for stack in stacks if not re.search("sysvec_|_interrupt|softirq", stack)]

        rounds = 20
        with on_cpu(1):
            # Round robin, since under PREEMPT_RT RCU's thread has the same priority and must run.
            self.spawn("chrt", "-r", "1", "sh", "-c", "while :; do :; done")
        with on_cpu(0):
            session = self.session("-C", "0", "shape_leaf")
            with (tracefs.tracer("function", "native_send_call_func*"),
                  tracefs.setting("options/func_stack_trace", 1, 0)):
                tracefs.write("trace", "")
                for turn in range(rounds):
                    open("/dev/ktrail", "rb").close()
                    call("leaf", 1024 + turn, path="maze")
                    call("sleep", 20)
                disturbed = sent_by_tasks()
                # Patching the kernel's code does interrupt every CPU.
                with tracefs.setting("events/sched/sched_process_exec/enable", 1, 0):
                    self.assertGreater(len(sent_by_tasks()), len(disturbed))
            self.assertEqual(len(session.stop().calls()), rounds)
        # Other tasks have a few of their own. Each open, close and fetch of stacks would add one.
        self.assertLess(len(disturbed), rounds / 2, disturbed)

    def test_one_that_fills_its_ring_on_the_way_offline_does_not_hang_the_session(self):
        online = "/sys/devices/system/cpu/cpu1/online"
        self.addCleanup(Path(online).write_text, "1")
        for turns in (3, 4):
            script = f"for i in $(seq {turns}); do echo 1 >{online}; echo 0 >{online}; done"
            recording = self.record("-a", "-C", 1, "-b", "16K", "--no-interrupts", "--all-stacks",
                                    "--graph", "hrtimers_cpu_dying", "sched_cpu_dying",
                                    "stop_machine_park", command=["sh", "-c", script])
            self.assertGreater(recording.info()["calls"], turns)


class EntryOnly(GuestTest):
    def test_a_function_finds_its_own_return_address(self):
        untraced = call("caller")
        session = self.session("--entry-only", "-A", "arg1", "shape_caller")
        self.assertEqual(call("caller"), untraced)
        (seen,) = session.stop().calls()
        self.assertEqual((seen["duration_ns"], seen["stack"][0]), (None, "path_direct"))
        session = self.session("shape_caller")
        self.assertNotEqual(call("caller"), untraced)
        session.stop()

    def test_calls_do_not_nest_and_none_is_lost(self):
        recording = self.record("--entry-only", "shape_*", command=workload("nest"))
        self.assertEqual([depth for depth, _ in outline(recording.calls())], [0] * 6)
        self.assertEqual(recording.losses(), {})

    def test_a_standing_one_inside_a_call_that_is_held(self):
        self.load()
        ktrail("hook", "add", "-t", "1h", "shape_outer")
        ktrail("hook", "add", "--entry-only", "shape_leaf")
        call("nest")
        self.assertEqual(ktrail("trace", "--no-follow", "--no-fold").stdout.count("shape_leaf"), 3)
