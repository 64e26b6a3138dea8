# SPDX-License-Identifier: GPL-2.0
"""Each way to drop an event has its own counter, and recorded + lost = made."""

import json
import os

from tests.harness.guest import (NEST, SYSCALL_ENTRY, GuestTest, call, ktrail, losses, needs,
                                 on_cpu, outline, workload)
from tests.harness.process import run

POOL = 16


class Losses(GuestTest):
    def test_a_full_ring(self):
        session = self.session("-b", "16K", "shape_*")
        with session.reader_stopped(), on_cpu(0):
            self.assertEqual(call("nest", 1, count=1000), 21000)
        recording = session.stop()
        calls, lost = recording.calls(), recording.losses()
        self.assertGreater(lost["ring"], 0)
        self.assertEqual(len(calls) + lost.pop("ring"), 6000)
        self.assertEqual(outline(calls), (NEST * 1000)[:len(calls)])
        self.assertEqual(sum(c["duration_ns"] is None for c in calls), lost.pop("return", 0))
        lost.pop("switch", 0)  # a kernel may pre-empt the call that is open as the ring fills
        self.assertEqual(lost, {})
        self.assertIn("ring was full", recording.stderr)

    def test_an_entry_is_never_paired_with_a_later_calls_return(self):
        session = self.session("-b", "16K", "shape_wait", "shape_leaf")
        with on_cpu(0):
            sleeper = self.spawn(*workload("wait", count=2))
            self.until_asleep()
            with session.reader_stopped():
                call("leaf", count=5000)
                call("release")  # the first call's return and the second's entry find no room
                call("sleep", 100)
                self.until_asleep()
            call("sleep", 500)  # the reader makes room for the second's return
            call("release")
            sleeper.wait()
            call("leaf")
        recording = session.stop()
        waits = [c for c in recording.calls() if c["func"] == "shape_wait"]
        self.assertEqual([c["duration_ns"] for c in waits], [None])
        self.assertEqual(recording.losses()["return"],
                         [c["duration_ns"] for c in recording.calls()].count(None))
        self.assertRegex(recording.tree(), r"/\*.*(lost|dropped).*\*/")

    def until_asleep(self):
        while not call("waiters"):
            call("sleep", 10)

    def test_a_reader_that_races_a_small_ring(self):
        recording = self.record("-b", "16K", "shape_*",
                                command=workload("nest", 1, count=10000, threads=2))
        self.assertEqual(recording.stdout, f"{21 * 30000}\n")
        info = recording.info()
        self.assertEqual(info["calls"] + losses(info).get("ring", 0), 6 * 30000)

    def test_an_empty_pool(self):
        self.load(tasks=POOL)
        session = self.session("shape_wait")
        sleepers = self.sleepers(POOL + 10)
        call("release")
        self.assertEqual(sleepers.communicate()[0], f"{42 * (POOL + 10)}\n")
        recording = session.stop()
        calls = recording.calls()
        self.assertEqual((len(calls), recording.losses()), (POOL, {"pool": 10}))
        self.assertReturned(calls)

    def test_unrelated_sleepers_take_nothing_from_the_pool(self):
        self.load(tasks=POOL)
        session = self.session("-p", os.getpid(), "shape_wait", "shape_leaf")
        self.sleepers(200)
        call("leaf", count=10)
        recording = session.stop()
        calls = recording.calls()
        self.assertEqual((outline(calls), recording.losses()), ([(0, "shape_leaf")] * 10, {}))
        self.assertReturned(calls)

    def test_tasks_that_die_inside_a_call_give_their_shadow_stack_back(self):
        self.load(tasks=POOL)
        recording = self.record("do_exit", command=["sh", "-c", "for i in $(seq 60); do (:); done"])
        self.assertEqual([c["duration_ns"] for c in recording.calls()], [None] * 62)
        self.assertEqual(recording.losses(), {})

    def test_recursion_past_the_shadow_stack(self):
        recording = self.record("shape_recurse", command=workload("recurse", 200, count=2))
        self.assertEqual(recording.stdout, "400\n")
        calls = recording.calls()
        self.assertEqual([c["depth"] for c in calls], list(range(128)) * 2)
        self.assertReturned(calls)
        self.assertEqual(recording.losses(), {"depth": 2 * 72})

    @needs("X86")
    def test_nmis_that_land_inside_ktrail(self):
        session = self.session("--no-stack", "shape_leaf", "shape_nmi")
        made = 0
        with session.reader_stopped():
            with on_cpu(1):
                # A process for each: NMIs that follow at once all strike the same instruction.
                sender = self.spawn("sh", "-c",
                                    f"for i in $(seq 60); do {' '.join(workload('nmi'))}; done")
            with on_cpu(0):
                while sender.poll() is None:
                    made += call("leaf", count=20000)
        made += sum(map(int, sender.communicate()[0].split()))
        info = session.stop().info()
        lost = losses(info)
        self.assertGreater(lost["recursion"], 0)
        self.assertEqual(info["calls"] + lost.get("ring", 0) + lost["recursion"], made)

    def test_a_full_stack_table(self):
        self.load(stack_nodes=1024)
        recording = self.record("shape_leaf", command=workload("leaf", 1024, 1024, "maze"))
        calls = recording.calls()
        cut = [c for c in calls if c.get("stack", [])[-1:] != [SYSCALL_ENTRY]]
        self.assertEqual(len(calls), 1024)
        self.assertGreater(len(cut), 0)
        self.assertEqual(recording.losses(), {"stack": len(cut)})

    @needs("HIBERNATION", "PM_DEBUG")
    def test_calls_during_hibernation(self):
        self.addCleanup(run, "sh", "-c", "echo none >/sys/power/pm_test")
        run("sh", "-c", "echo freezer >/sys/power/pm_test")
        recording = self.record("hibernate", "freeze_processes",
                                command=["sh", "-c", "echo disk >/sys/power/state"])
        calls = recording.calls()
        self.assertEqual(outline(calls), [(0, "hibernate")])
        self.assertReturned(calls)
        self.assertEqual(recording.losses(), {"paused": 1})

    def test_a_standing_hook_overwrites_its_oldest_calls(self):
        self.load()
        ktrail("hook", "add", "-b", "16K", "shape_leaf")
        with on_cpu(0):
            call("leaf", count=5000)
        ktrail("record", "--no-follow")
        info = json.loads(ktrail("info", "--json").stdout)
        self.assertGreater(info["calls"], 0)
        self.assertEqual(losses(info), {"overwritten": 5000 - info["calls"]})
