# SPDX-License-Identifier: GPL-2.0
"""Durations are right where the CPUs' clocks disagree."""

import os
import time
from pathlib import Path

from tests.harness import perf_events
from tests.harness.guest import GuestTest, call, needs, on_cpu

# A boot of its own, since the kernel never trusts its clock again.
MACHINE = ["--append", "ktrail_test_clocks"]

SKEW_MS = 5000
CLOCKSOURCE = Path("/sys/devices/system/clocksource/clocksource0")


@needs("X86")
class Skew(GuestTest):
    def skew(self, cpu, **parameters):
        self.load("ktrail_skew", scale=perf_events.Symbols().address("cyc2ns"), cpu=cpu,
                  ms=SKEW_MS, **parameters)

    def check(self, session, source):
        """Sleeps on each CPU in turn, and moves from one to the other inside calls."""
        bounds = []
        for cpu in (0, 1, 0, 1, 0):
            began = time.monotonic_ns()
            with on_cpu(cpu):
                bounds.append((call("sleep", 20), time.monotonic_ns() - began))
        self.assertEqual(Path("/sys/module/ktrail/parameters/clock").read_text(), source + "\n")
        calls = session.stop().calls()
        sleeps = [c["duration_ns"] for c in calls if c["func"] == "shape_sleep"]
        self.assertEqual(len(sleeps), len(bounds))
        for duration, (least, most) in zip(sleeps, bounds):
            self.assertTrue(0.999 * least <= duration <= 1.001 * most, (least, duration, most))
        moves = [c["duration_ns"] for c in calls if c["func"] != "shape_sleep"]
        self.assertLess(max(moves), SKEW_MS * 10**6 / 2)
        self.assertGreater(min(moves), 100)

    def start(self):
        return self.session("-p", os.getpid(), "shape_sleep", "sys:sched_setaffinity")

    def keep_time_without_the_tsc(self):
        names = (CLOCKSOURCE / "available_clocksource").read_text().split()
        self.setting(CLOCKSOURCE / "current_clocksource", next(n for n in names if n != "tsc"))

    def test_0_the_counter_is_read_only_while_the_kernel_keeps_time_by_it(self):
        self.check(self.start(), "cycles")
        self.keep_time_without_the_tsc()
        self.check(self.start(), "sched_clock")

    def test_1_from_the_start_and_unknown_to_the_kernel(self):
        self.keep_time_without_the_tsc()
        self.skew(1)
        self.addCleanup(self.skew, 0)
        self.check(self.start(), "timekeeper")

    def test_2_found_by_the_kernel_during_a_session(self):
        session = self.start()
        self.skew(1, announce=1)
        self.check(session, "timekeeper")

    def test_3_known_to_the_kernel_from_the_start(self):
        self.check(self.start(), "timekeeper")
