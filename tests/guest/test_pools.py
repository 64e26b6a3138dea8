# SPDX-License-Identifier: GPL-2.0
"""The pools grow as they are needed, and what a session or a hook has used is free again."""

import os
from pathlib import Path

from tests.harness.guest import (SYSCALL_ENTRY, GuestTest, Recording, call, hooked, ktrail, on_cpu,
                                 outline, workload)
from tests.harness.live import LiveTest
from tests.harness.process import run, wait_until

THREADS = 10000


def usage(name):
    lines = Path("/sys/module/ktrail/parameters/usage").read_text().splitlines()
    return int(dict(map(str.split, lines))[name])


def standing():
    ktrail("record", "--no-follow", "-o", "standing.data")
    return Recording("standing.data")


class ShadowStacks(GuestTest):
    def test_ten_thousand_sleepers_need_no_parameter_and_leave_nothing(self):
        self.load(hook="sys:reboot")
        session = self.session("--no-stack", "shape_wait")
        sleepers = self.sleepers(THREADS)
        self.assertGreaterEqual(usage("shadow_stacks_taken"), THREADS)
        info = session.stop().info()
        self.assertEqual((info["calls"], info["lost"]), (THREADS, 0))
        wait_until(lambda: not usage("shadow_stacks_taken"), "the shadow stacks are free")

        # Those that were there before the session wake all at once.
        session = self.session("--no-stack", "-p", sleepers.pid, "finish_wait")
        call("release")
        self.assertEqual(sleepers.communicate()[0], f"{42 * THREADS}\n")
        info = session.stop().info()
        self.assertEqual(info["lost"], 0)
        self.assertGreaterEqual(info["calls"], THREADS)
        wait_until(lambda: usage("shadow_stacks") < 1000, "the pool has shrunk")

    def test_those_of_an_ended_session_serve_the_next(self):
        self.load(hook="sys:reboot", tasks=16)
        session = self.session("shape_wait")
        sleepers = self.sleepers(30)
        session.stop()
        recording = self.record("sys:getppid", command=workload("getppid", count=100))
        self.assertEqual((len(recording.calls()), recording.losses()), (100, {}))
        call("release")
        self.assertEqual(sleepers.communicate()[0], f"{42 * 30}\n")

    def test_those_of_a_removed_hook_are_freed_and_its_calls_say_so(self):
        self.load(hook="sys:reboot,shape_wait,shape_leaf")
        sleepers = self.sleepers(5)
        ktrail("hook", "rm", "shape_leaf")
        self.assertEqual(usage("shadow_stacks_taken"), 5)
        ktrail("hook", "rm", "shape_wait")
        wait_until(lambda: not usage("shadow_stacks_taken"), "the shadow stacks are free")
        call("release")
        self.assertEqual(sleepers.communicate()[0], f"{42 * 5}\n")
        recording = standing()
        self.assertEqual([c["duration_ns"] for c in recording.calls()], [None] * 5)
        self.assertNotIn("still running", recording.tree())

    def test_nothing_stays_hooked_after_the_idle_loop_was(self):
        session = self.session("do_idle", "schedule")
        call("sleep", 100)
        session.stop()
        wait_until(lambda: not hooked(all=True), "all hooks are gone")
        self.assertEqual([usage(name) for name in ("shadow_stacks", "stack_nodes", "labels")],
                         [0, 0, 0])


class Stacks(GuestTest):
    def assertWhole(self, calls):
        self.assertEqual({c["stack"][-1] for c in calls}, {SYSCALL_ENTRY})

    def test_more_than_there_was_room_for_at_the_start(self):
        self.load()
        session = self.session("-p", os.getpid(), "shape_leaf")
        before = usage("stack_nodes")
        call("leaf", 1 << 13, 1 << 13, "maze")
        self.assertGreater(usage("stack_nodes"), 1.5 * before)
        recording = session.stop()
        self.assertEqual(recording.losses(), {})
        calls = recording.calls()
        self.assertWhole(calls)
        self.assertEqual(len({tuple(c["stack"]) for c in calls}), 1 << 13)

    def test_those_of_an_ended_session_take_no_room_from_the_next(self):
        self.load(hook="sys:reboot", stack_nodes=1024)
        full = self.record("shape_leaf", command=workload("leaf", 1024, 1024, "maze"))
        self.assertIn("stack", full.losses())
        self.assertWhole(self.record("shape_leaf", command=workload("leaf", path="deep")).calls())

    def test_a_removed_hooks_stay_while_the_rings_have_its_calls_and_no_longer(self):
        self.load(stack_nodes=1024)
        ktrail("hook", "add", "-b", "16K", "shape_leaf", "shape_delay", "shape_stack", "shape_tail")
        with on_cpu(0):
            call("leaf", 16, 16, "maze")
            before = standing().calls()
            ktrail("hook", "rm", "shape_tail")
            self.assertWhole(before)
            self.assertEqual(standing().calls(), before)

            call("leaf", 1024, 1024, "maze")
            call("delay", count=2000)
            ktrail("hook", "rm", "shape_leaf")
            call("stack", path="deep")
        last = standing().calls()[-1:]
        self.assertEqual(outline(last), [(0, "shape_stack")])
        self.assertWhole(last)


class Labels(LiveTest):
    def test_a_graphs_go_with_it_and_the_standing_hooks_keep_theirs(self):
        self.load(hook="shape_leaf,shape_outer")
        call("nest")
        ktrail("hook", "rm", "shape_outer")
        before = standing().calls()
        session = self.session("--graph", "sys:getppid")
        self.assertGreater(usage("labels"), 5000)
        session.stop()
        self.assertLess(usage("labels"), 100)
        self.record("shape_*", command=workload("clones"))
        self.assertEqual(standing().calls(), before)
        self.assertEqual(before[0]["func"], "shape_outer")

    def test_a_reader_of_standing_hooks_keeps_what_it_has_learnt(self):
        self.load(hook="shape_leaf,sys:reboot")
        call("leaf")
        _, screen = self.on_pipe("ktrail", "trace")
        screen.until("shape_leaf")
        ktrail("hook", "rm", "shape_leaf")
        ktrail("hook", "add", "shape_delay")
        run(*workload("delay"))  # this process is left out, since it carries the output
        screen.until("shape_delay")
