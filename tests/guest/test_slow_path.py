# SPDX-License-Identifier: GPL-2.0
"""The slow path records what the fast path does."""

import json
from pathlib import Path

from tests.harness.guest import GuestTest, ktrail, workload

MACHINE = ["--icount"]
PARAMETERS = Path("/sys/module/ktrail/parameters")
COUNT = 300
VARYING = {"pid", "tid", "cpu", "start_ns", "duration_ns", "self_ns"}


def slow_calls():
    return int((PARAMETERS / "slow_calls").read_text())


class SlowPath(GuestTest):
    def on_both_paths(self, work, calls):
        """What `work` returns on the fast path and on the slow one, where it hooks `calls`."""
        self.load()
        results, slow = [], []
        for allowed in "YN":
            (PARAMETERS / "fast_path").write_text(allowed)
            before = slow_calls()
            results.append(work())
            slow.append(slow_calls() - before)
        self.assertGreaterEqual(slow[1], calls)
        self.assertLess(slow[0], slow[1] - calls / 2)
        return results

    def test_recordings_are_the_same(self):
        def record():
            recording = self.record(*options, command=workload(shape, arg, count=COUNT))
            return ([{key: value is None if key in VARYING else value
                      for key, value in call.items()} for call in recording.calls()],
                    recording.losses())

        for shape, arg, options, calls in (
                ("nest", 0, ["shape_*"], 6 * COUNT),
                ("nest", 0, ["shape_*", "--no-stack"], 6 * COUNT),
                ("nest", 0, ["shape_*", "--all-stacks"], 6 * COUNT),
                ("nest", 0, ["shape_*", "-D", 2], 3 * COUNT),
                ("nest", 0, ["shape_*", "-n", COUNT // 2], 3 * COUNT),
                ("nest", 0, ["--graph", "--no-interrupts", "shape_outer"], 6 * COUNT),
                ("tail", 0, ["shape_*"], 2 * COUNT),
                ("recurse", 9, ["shape_recurse"], 9 * COUNT)):
            with self.subTest(shape=shape, options=options):
                fast, slow = self.on_both_paths(record, calls)
                self.assertGreaterEqual(len(fast[0]), calls)
                self.assertEqual(fast, slow)

    def test_latency_sums_are_the_same(self):
        def measure():
            done = ktrail("latency", "--json", *options, "shape_delay", "--",
                          *workload("delay", 100000, count=COUNT))
            (row,) = json.loads(done.stdout[done.stdout.index("{"):])["rows"]
            return row

        for options in [], ["--by", "stack"]:
            with self.subTest(options=options):
                fast, slow = self.on_both_paths(measure, COUNT)
                self.assertEqual((fast["count"], fast.get("stack")), (COUNT, slow.get("stack")))
                self.assertEqual(slow["count"], COUNT)
                self.assertAlmostEqual(slow["p50_ns"] / fast["p50_ns"], 1, delta=0.03)
