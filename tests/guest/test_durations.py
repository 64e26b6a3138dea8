# SPDX-License-Identifier: GPL-2.0
"""Durations, on a clock that counts instructions, so that the host's load cannot move them."""

from tests.harness.guest import GuestTest, ktrail, workload

MACHINE = ["--icount"]

# What a duration may hold besides the function's own measure: ktrail's part, or a timer tick.
HOOK_NS = 600
TICK_NS = 50000


class Durations(GuestTest):
    def test_a_duration_is_what_the_function_measured_itself(self):
        for shape, arg, least in (("delay", 10**5, 10**5), ("delay", 10**7, 10**7),
                                  ("sleep", 30, 30 * 10**6), ("sleep", 5000, 5 * 10**9)):
            with self.subTest(shape=shape, arg=arg):
                recording = self.record(f"shape_{shape}", command=workload(shape, arg))
                (call,) = recording.calls()
                measured = int(recording.stdout)
                self.assertGreaterEqual(measured, least)
                self.assertAlmostEqual(call["duration_ns"], measured,
                                       delta=TICK_NS + measured / 1000)

    def test_short_calls_add_up(self):
        recording = self.record("shape_delay", command=workload("delay", 300, count=1000))
        durations = sorted(call["duration_ns"] for call in recording.calls())
        self.assertEqual(len(durations), 1000)
        self.assertGreaterEqual(durations[0], 300)
        self.assertLessEqual(durations[500], 300 + HOOK_NS)
        folded = ktrail("export", "--format", "folded", recording.path).stdout
        self.assertEqual(sum(int(line.split()[-1]) for line in folded.splitlines()), sum(durations))
