# SPDX-License-Identifier: GPL-2.0
"""A large tree that was pending for -t reaches the ring in pieces, and still arrives whole."""

import os
from collections import Counter

from tests.harness.guest import NO_CLOCK, GuestTest, call, on_cpu, outline, workload

LEAVES = 6000
TREE = [(0, "shape_crowd"), *[(1, "shape_leaf")] * LEAVES, (1, "shape_delay")]
OPTIONS = ["--graph", "--no-interrupts", *NO_CLOCK, "-t", "1ms", "shape_crowd"]


class LargeTrees(GuestTest):
    def assertTrees(self, recording, count):
        self.assertEqual(recording.losses(), {})
        calls = recording.calls()
        self.assertReturned(calls)
        self.assertTrue(outline(calls) == TREE * count, Counter(outline(calls)))

    def test_of_a_task_that_goes_on_from_cpu_to_cpu(self):
        session = self.session("-p", os.getpid(), *OPTIONS)
        for cpu in (0, 1, 0):
            with on_cpu(cpu):
                call("crowd", LEAVES)
        self.assertTrees(session.stop(), 3)

    def test_of_a_task_that_dies_at_once_while_the_worker_cannot_run(self):
        with on_cpu(0):
            self.setting("/sys/devices/system/cpu/cpu1/online", 0)
            recording = self.record(*OPTIONS,
                                    command=["chrt", "-f", "1", *workload("crowd", LEAVES)])
        self.assertTrees(recording, 1)
        self.assertEqual({c["comm"] for c in recording.calls()}, {"ktrail-workload"})

    def test_with_the_reader_stopped_each_call_is_delivered_or_counted(self):
        session = self.session("-p", os.getpid(), "-b", "64K", *OPTIONS)
        with session.reader_stopped():
            call("crowd", LEAVES, count=8)
        recording = session.stop()
        calls, lost = recording.calls(), recording.losses()
        self.assertEqual(len(calls) + lost["ring"] + lost.get("held", 0), 8 * len(TREE))
        self.assertEqual(sum(c["duration_ns"] is None for c in calls), lost.get("return", 0))
        self.assertEqual({c["depth"] for c in calls if c["func"] == "shape_leaf"}, {1})
