# SPDX-License-Identifier: GPL-2.0
"""Every call is seen once, in order, and returns what it would have returned unhooked."""

import collections
import os

from tests.harness.guest import (NEST, SYSCALL_PREFIX, GuestTest, call, ktrail, on_cpu, outline,
                                 workload)
from tests.harness.process import wait_until


def end(call):
    return call["start_ns"] + call["duration_ns"]


class Calls(GuestTest):
    def test_counts_every_syscall(self):
        recording = self.record("sys:getppid", command=workload("getppid", count=1000))
        calls = recording.calls()
        self.assertEqual(len(calls), 1000)
        self.assertReturned(calls)
        self.assertEqual({(c["comm"], c["depth"]) for c in calls}, {("ktrail-workload", 0)})
        self.assertEqual(recording.info()["calls"], 1000)
        self.assertEqual(recording.losses(), {})

    def test_nested_calls_keep_their_order_and_lie_within_their_callers(self):
        calls = self.record("shape_*", command=workload("nest", count=20)).calls()
        self.assertEqual(outline(calls), NEST * 20)
        latest = []
        for this in calls:
            depth = this["depth"]
            if depth:
                self.assertLessEqual(end(this), end(latest[depth - 1]))
            if depth < len(latest):
                self.assertGreaterEqual(this["start_ns"], end(latest[depth]))
            latest[depth:] = [this]

    def test_depth_counts_only_hooked_callers(self):
        calls = self.record("shape_outer", "shape_leaf", command=workload("nest")).calls()
        self.assertEqual(outline(calls), [(0, "shape_outer")] + [(1, "shape_leaf")] * 3)

    def test_recursion_to_the_full_depth(self):
        recording = self.record("shape_recurse", command=workload("recurse", 128))
        self.assertEqual(recording.stdout, "128\n")
        self.assertEqual(outline(recording.calls()), [(n, "shape_recurse") for n in range(128)])
        self.assertEqual(recording.losses(), {})

    def test_a_tail_call_nests_and_both_return(self):
        calls = self.record("shape_tail", "shape_leaf", command=workload("tail", count=3)).calls()
        self.assertEqual(outline(calls), [(0, "shape_tail"), (1, "shape_leaf")] * 3)
        self.assertReturned(calls)

    def test_arguments_and_results_are_unchanged(self):
        x = 1 << 40
        results = {"leaf": 3 * x + 1, "tail": 3 * x + 4, "ten": 55 * x + 330,
                   "varargs": 36 * x + 168, "wide": 1001 * x + 7001, "nest": 9 * x + 12}
        self.assertEqual({shape: call(shape, x) for shape in results}, results)
        for options in ([], ["--no-stack"], ["--all-stacks"]):
            with self.subTest(options=options):
                session = self.session(*options, "shape_*")
                self.assertEqual({shape: call(shape, x) for shape in results}, results)
                calls = session.stop().calls()
                self.assertEqual([c["func"] for c in calls if c["depth"] == 0],
                                 ["shape_leaf", "shape_tail", "shape_ten", "shape_varargs",
                                  "shape_wide", "shape_outer"])

    def test_threads_and_children_each_have_their_own_calls(self):
        recording = self.record("shape_*", command=workload("nest", 1, 50, threads=3, children=2))
        self.assertEqual(recording.stdout.split(), [str(21 * 50 * 4)] * 3)
        by_thread = collections.defaultdict(list)
        for this in recording.calls():
            by_thread[this["tid"]].append(this)
        self.assertEqual(list(map(outline, by_thread.values())), [NEST * 50] * 12)

    def test_a_sleep_counts_in_the_duration(self):
        recording = self.record("shape_sleep", command=workload("sleep", 200))
        (sleep,) = recording.calls()
        self.assertGreaterEqual(int(recording.stdout), 200e6)
        self.assertGreaterEqual(sleep["duration_ns"], 0.99 * int(recording.stdout))

    def test_a_call_returns_on_another_cpu(self):
        session = self.session("shape_wait")
        with on_cpu(0):
            sleeper = self.sleepers()
        os.sched_setaffinity(sleeper.pid, {1})
        call("release")
        self.assertEqual(sleeper.communicate()[0], "42\n")
        (wait,) = session.stop().calls()
        self.assertEqual((wait["tid"], wait["cpu"]), (sleeper.pid, 0))
        self.assertGreater(wait["duration_ns"], 0)

    def test_a_call_still_running_has_no_duration(self):
        session = self.session("shape_wait")
        sleeper = self.sleepers()
        recording = session.stop()
        self.assertEqual([(c["tid"], c["duration_ns"]) for c in recording.calls()],
                         [(sleeper.pid, None)])
        self.assertRegex(recording.tree(), r"(?s)never returned.*shape_wait")
        call("release")
        self.assertEqual(sleeper.communicate()[0], "42\n")

    def test_a_call_that_began_before_the_hook_is_not_seen(self):
        sleeper = self.sleepers()
        session = self.session("shape_wait", "shape_leaf")
        call("release")
        self.assertEqual(sleeper.communicate()[0], "42\n")
        call("leaf")
        self.assertEqual(outline(session.stop().calls()), [(0, "shape_leaf")])

    def test_exec_and_fork_return_through_their_hooks(self):
        calls = self.record("sys:execve", "kernel_clone",
                            command=["sh", "-c", "/bin/true; /bin/true; exit"]).calls()
        self.assertEqual([c["func"] for c in calls],
                         ["kernel_clone", f"{SYSCALL_PREFIX}execve"] * 2)
        self.assertReturned(calls)

    def test_count_is_exact_during_a_burst(self):
        burst = self.spawn(*workload("getppid", count=10**9, threads=3))
        wait_until(lambda: len(os.listdir(f"/proc/{burst.pid}/task")) == 4, "the threads run")
        ktrail("record", "-n", 50, "-p", burst.pid, "sys:getppid")
        self.kill(burst)
        self.assertEqual(len(ktrail("export", "--format", "jsonl").stdout.splitlines()), 50)
