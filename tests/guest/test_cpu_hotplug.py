# SPDX-License-Identifier: GPL-2.0
"""4 CPUs of 128 possible, coming and going, on a kernel at a random address."""

import collections
import os
import re
from pathlib import Path

from tests.harness.guest import LINUX, NEST, X86, GuestTest, call, on_cpu, outline
from tests.harness.kernel import set_online

MACHINE = ["--cpus", "4,maxcpus=128", "--kaslr", "--append", "possible_cpus=128"]
CPUS = Path("/sys/devices/system/cpu")
RING = 64 << 20


def call_on(*cpus):
    for cpu in cpus:
        with on_cpu(cpu):
            call("nest")


def free_memory():
    return int(re.search(r"MemAvailable:\s*(\d+)", Path("/proc/meminfo").read_text())[1]) << 10


class Cpus(GuestTest):
    def setUp(self):
        self.addCleanup(os.sched_setaffinity, 0, range(4))  # on_cpu() saves only those online
        super().setUp()

    def offline(self, *cpus):
        for cpu in cpus:
            self.setting(CPUS / f"cpu{cpu}/online", 0)

    def assertNestsOn(self, recording, cpus):
        by_cpu = collections.defaultdict(list)
        for this in recording.calls():
            by_cpu[this["cpu"]].append(this)
        self.assertEqual({cpu: outline(calls) for cpu, calls in by_cpu.items()},
                         {cpu: NEST * cpus.count(cpu) for cpu in cpus})
        self.assertEqual(recording.losses(), {})
        self.assertNotIn("warning", recording.stderr)

    def test_four_of_128(self):
        if X86 and LINUX < (6, 9):  # under emulation, later ones ignore absent CPUs
            self.assertEqual((CPUS / "possible").read_text(), "0-127\n")
        session = self.session("shape_*")
        call_on(0, 1, 2, 3)
        self.assertNestsOn(session.stop(), [0, 1, 2, 3])

    def test_a_hole_in_the_online_cpus(self):
        self.offline(1, 2)
        session = self.session("shape_*")
        call_on(0, 3)
        self.assertNestsOn(session.stop(), [0, 3])

    def test_a_cpu_comes_online_during_the_session(self):
        self.offline(2)
        session = self.session("shape_*")
        set_online(2, 1)
        call_on(2, 0)
        self.assertNestsOn(session.stop(), [0, 2])

    def test_a_cpu_goes_and_comes_back_with_its_calls_unread(self):
        session = self.session("shape_*")
        with session.reader_stopped():
            call_on(3)
            self.offline(3)
            set_online(3, 1)
            call_on(3)
            set_online(3, 0)
        self.assertNestsOn(session.stop(), [3, 3])

    def test_an_idle_task_restarts_with_calls_in_flight(self):
        session = self.session("do_idle", "*_idle_dead", "cpu_startup_*",
                               "*play_dead*" if X86 else "cpu_die")
        for _ in range(3):
            self.offline(1)
            set_online(1, 1)
        recording = session.stop()
        starts = [c for c in recording.calls() if c["func"] == "cpu_startup_entry"]
        self.assertEqual([(c["cpu"], c["depth"]) for c in starts], [(1, 0)] * 3)
        self.assertEqual(recording.losses(), {})

    def test_rings_take_memory_only_for_cpus_that_come_online(self):
        self.offline(2, 3)
        self.record("shape_leaf", command=["true"])
        before = free_memory()
        session = self.session("-b", RING, "shape_leaf")
        self.assertEqual(round((before - free_memory()) / RING), 2)
        set_online(3, 1)
        self.assertEqual(round((before - free_memory()) / RING), 3)
        session.stop()
