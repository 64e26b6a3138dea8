# SPDX-License-Identifier: GPL-2.0
"""Calls made in interrupts are counted, and never taken for the interrupted task's."""

import collections
import os
import re
from pathlib import Path

from tests.harness.guest import NEST, GuestTest, call, needs, on_cpu, outline, workload


def context_switches():
    return int(re.search(r"ctxt (\d+)", Path("/proc/stat").read_text())[1])


class Interrupts(GuestTest):
    def test_calls_from_a_timer(self):
        for path in ("hardirq", "softirq"):
            with self.subTest(path=path):
                session = self.session("shape_*")
                self.assertEqual(call("nest", 1, count=5, path=path), 5 * 21)
                calls = session.stop().calls()
                self.assertEqual(outline(calls), NEST * 5)
                self.assertEqual({c["context"] for c in calls}, {path})
                self.assertReturned(calls)

    def test_an_interrupt_is_no_callee_of_the_call_that_it_lands_in(self):
        session = self.session("path_interrupted", "shape_leaf")
        call("leaf", path="hardirq")
        self.assertEqual(outline(session.stop().calls()),
                         [(0, "path_interrupted"), (0, "shape_leaf")])

    def test_a_task_filter_leaves_out_interrupts_and_kworkers(self):
        session = self.session("-p", os.getpid(), "shape_*")
        for path in ("hardirq", "softirq", "kworker"):
            call("nest", path=path)
        call("leaf")
        self.assertEqual(outline(session.stop().calls()), [(0, "shape_leaf")])

    def test_the_end_of_an_interrupt_is_not_passed_off_as_a_callee(self):
        recording = self.record("--all-stacks", "shape_delay", "irq_enter_rcu", "irq_exit_rcu",
                                "idle_cpu", "tick_irq_enter",
                                command=workload("delay", 100 * 10**6))
        # The scheduler calls idle_cpu() for the task itself too.
        self.assertEqual([c["func"] for c in recording.calls() if c["func"] != "idle_cpu"
                          or {"irq_enter_rcu", "irq_exit_rcu"} & set(c["stack"])], ["shape_delay"])

    def test_a_storm_of_ticks_amid_hooked_calls(self):
        session = self.session("--no-stack", "shape_*")
        with on_cpu(0):
            call("ticker-start", 100000)
            self.assertEqual(call("nest", 1, count=2000), 2000 * 21)
            call("delay", 10**7)
            ticks = call("ticker-stop")
        recording = session.stop()
        by_context = collections.defaultdict(list)
        for this in recording.calls():
            by_context[this["context"]].append(this)
        self.assertGreater(ticks, 0)
        self.assertEqual(recording.losses(), {})
        self.assertEqual(outline(by_context["task"]), NEST * 2000 + [(0, "shape_delay")])
        self.assertEqual(outline(by_context["hardirq"]),
                         [(0, "shape_tick"), (1, "shape_tock")] * ticks)

    def send_nmis(self, cpu):
        """From CPU 0. Returns the calls, the losses, and how many context switches there were."""
        session = self.session("shape_nmi")
        with on_cpu(0), session.reader_stopped():
            before = context_switches()
            self.assertEqual(call("nmi", cpu, count=20), 20)
            switches = context_switches() - before
        recording = session.stop()
        calls = recording.calls()
        self.assertEqual({(c["context"], c["cpu"], c["stack"][0]) for c in calls},
                         {("nmi", cpu, "nmi_arrived")})
        self.assertReturned(calls)
        return len(calls), recording.losses(), switches

    @needs("X86")
    def test_calls_from_an_nmi(self):
        """The sender's own CPU takes each at once, so none can land inside ktrail."""
        self.assertEqual(self.send_nmis(0)[:2], (20, {}))

    @needs("X86")
    def test_an_idle_cpu_loses_an_nmi_only_to_a_context_switch(self):
        calls, lost, switches = self.send_nmis(1)
        self.assertEqual((calls + lost.pop("recursion", 0), lost), (20, {}))
        self.assertLessEqual(20 - calls, switches)
