# SPDX-License-Identifier: GPL-2.0
"""Very many hooks, and hooks on what the kernel and ktrail themselves depend on."""

import unittest
from pathlib import Path

from tests.harness.guest import (GuestTest, call, configured, hooked, ktrail, on_cpu, outline, slow,
                                 workload)
from tests.harness.process import run

TRACING = Path("/sys/kernel/tracing")


class ManyHooks(GuestTest):
    def test_ten_thousand_names_at_once(self):
        with open(TRACING / "available_filter_functions") as lines:
            names = set()
            while len(names) < 10000:
                name = next(lines).strip()
                if name.isidentifier() and not name.startswith("__ftrace_invalid"):
                    names.add(name)
        names &= set(ktrail("list").stdout.split())
        self.assertGreater(len(names), 9900)
        session = self.session("--comm", "chosen", "shape_leaf", *names)
        self.assertEqual(names - set(hooked(all=True)), set())
        run("ktrail-workload", "--name", "chosen", "--count", 10, "leaf")
        self.assertEqual([c["func"] for c in session.stop().calls()].count("shape_leaf"), 10)
        self.assertEqual(hooked(), [])

    @slow
    def test_every_function_for_everyone(self):
        session = self.session("*")
        self.assertEqual(call("wide", 1), 8002)
        call("sleep", 100)
        enabled = (TRACING / "enabled_functions").read_text()
        info = session.stop().info()
        self.assertGreater(enabled.count("\n"), 10000)
        self.assertNotRegex(enabled, r"(?m)^\S+ \[ktrail\]")
        self.assertGreater(info["calls"], 1000)
        self.assertEqual(hooked(), [])

    def test_every_function_for_one_command(self):
        recording = self.record("*", command=workload("recurse", 5))
        self.assertEqual(recording.stdout, "5\n")
        self.assertEqual(recording.losses(), {})
        lines = ktrail("export", "--format", "folded", recording.path).stdout.splitlines()
        deepest = max((line for line in lines if "shape_recurse" in line), key=len)
        self.assertRegex(deepest, r"test_ioctl;\w+:path_run;\w+:path_direct(;\w+:shape_recurse){5}")

    @unittest.skipIf(configured("INLINE_SPIN_LOCK") or configured("PREEMPT_RT"),
                     "wait queues do not call these functions")
    def test_spin_locks_under_contention(self):
        session = self.session("_raw_spin_lock*", "_raw_spin_unlock*", "*queued_spin_lock*")
        done = run(*workload("release", count=20000, threads=3))
        self.assertEqual(done.stdout, "0\n")
        info = session.stop().info()
        self.assertGreaterEqual(info["calls"] + info["lost"], 2 * 80000)

    def test_the_scheduler_and_the_idle_loop(self):
        session = self.session("--no-stack", "schedule*", "finish_task_switch",
                               "do_idle", "arch_cpu_idle*", "shape_sleep")
        with on_cpu(0):
            call("sleep", 10, count=5)
        calls = session.stop().calls()
        sleeps = [c for c in calls if c["func"] == "shape_sleep"]
        self.assertEqual(outline(sleeps), [(0, "shape_sleep")] * 5)
        self.assertReturned(sleeps)
        self.assertEqual({c["cpu"] for c in calls if c["func"] == "do_idle"}, {0, 1})
