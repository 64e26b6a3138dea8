# SPDX-License-Identifier: GPL-2.0
"""The slow path records what the fast path does."""

import json
import os
from pathlib import Path

from tests.harness.guest import GuestTest, call, ktrail, outline, workload

MACHINE = ["--icount"]
PARAMETERS = Path("/sys/module/ktrail/parameters")
COUNT = 300
VARYING = {"pid", "tid", "cpu", "start_ns", "duration_ns", "self_ns", "offcpu_ns", "preempted_ns",
           "self_offcpu_ns"}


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
            # A kernel that pre-empts would add the scheduler's calls to a graph, by chance.
            recording = self.record(*options, command=["chrt", "-f", "99",
                                                       *workload(shape, arg, count=COUNT)])
            rows = recording.calls()
            # Without types, --args also shows the registers that these shapes do not use.
            for row in rows if "--args" in options else ():
                for number in range(2, 9):
                    row["values"].pop(f"arg{number}", None)
            return ([{key: value is None if key in VARYING else value
                      for key, value in row.items()} for row in rows], recording.losses())

        graph = ["--graph", "--no-interrupts"]
        for shape, arg, options, calls in (
                ("nest", 0, ["shape_*"], 6 * COUNT),
                ("nest", 0, ["shape_*", "--no-stack"], 6 * COUNT),
                ("nest", 0, ["shape_*", "--all-stacks"], 6 * COUNT),
                ("nest", 0, ["shape_*", "-D", 2], 3 * COUNT),
                ("nest", 0, ["shape_*", "-n", COUNT // 2], 3 * COUNT),
                ("nest", 0, [*graph, "shape_outer"], 6 * COUNT),
                ("nest", 1, ["--args", "shape_*"], 6 * COUNT),
                ("nest", 1, [*graph, "--args", "shape_outer"], 6 * COUNT),
                ("nest", 0, ["-t", "1ns", "--no-stack", "shape_*"], 6 * COUNT),
                ("nest", 0, [*graph, "-t", "1ns", "shape_outer"], 6 * COUNT),
                ("probe", 517, ["--errors", "--no-stack", "shape_*"], 2 * COUNT),
                ("probe", 517, [*graph, "--errors", "shape_probe"], 2 * COUNT),
                ("persist", 33, [*graph, "--errors", "shape_persist"], 7 * COUNT),
                ("pair", 1, ["--no-stack", "-A", "arg1", "-A", "arg2", "t:test_*"], 2 * COUNT),
                ("pair", 1, [*graph, "-A", "t:test_*@arg1 + 1", "event_pair", "t:test_*"],
                 3 * COUNT),
                ("tail", 0, ["shape_*"], 2 * COUNT),
                ("recurse", 9, ["shape_recurse"], 9 * COUNT)):
            with self.subTest(shape=shape, options=options):
                fast, slow = self.on_both_paths(record, calls)
                self.assertGreaterEqual(len(fast[0]), calls)
                self.assertEqual(fast, slow)

    def test_the_same_calls_are_left_out(self):
        def record():
            session = self.session(*options, "-p", os.getpid())
            for shape, count in (left_out, COUNT), (kept, 3), (left_out, COUNT):
                call(*shape, count=count)
            return outline(session.stop().calls())

        for options, left_out, kept in (
                (["-t", "1ms", "shape_delay"], ("delay", 1000), ("delay", 2000000)),
                (["-t", "1ms", "--no-stack", "shape_delay"], ("delay", 1000), ("delay", 2000000)),
                (["--errors", "shape_probe"], ("probe", 0), ("probe", 517)),
                (["--if", "arg1 == 7", "shape_leaf"], ("leaf", 1), ("leaf", 7)),
                (["--if", "(int)retval < 0", "shape_probe"], ("probe", 0), ("probe", 517))):
            with self.subTest(options=options):
                self.assertEqual(self.on_both_paths(record, 2 * COUNT),
                                 [[(0, options[-1])] * 3] * 2)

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

    def test_spans_are_the_same(self):
        def measure():
            done = ktrail("latency", "--json", "t:test_begin..t:test_end", "--key", "arg1", "--",
                          *workload("pair", count=COUNT))
            return json.loads(done.stdout[done.stdout.index("{"):])["calls"]

        self.assertEqual(self.on_both_paths(measure, COUNT), [COUNT] * 2)
