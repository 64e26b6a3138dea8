# SPDX-License-Identifier: GPL-2.0
"""One function under ktrail, function_graph, a kretprobe, BPF's fexit and a livepatch."""

import contextlib
import itertools
import os
from pathlib import Path

from tests.harness import tracefs
from tests.harness.client import Client
from tests.harness.guest import SYSCALL_PREFIX, configured, hooked, needs
from tests.harness.kernel import insmod, rmmod
from tests.harness.other_tracers import FEXIT, FUNCTION, PATCH, PATCHED, PLAIN, Fexit
from tests.harness.process import wait_until
from tests.harness.stress import StressTest


@contextlib.contextmanager
def livepatch():
    insmod("ktrail_patch")
    try:
        wait_until(lambda: (PATCH / "transition").read_text() == "0\n", "the patch is in")
        yield None
    finally:
        (PATCH / "enabled").write_text("0")
        wait_until(lambda: Path("/sys/module/ktrail_patch/refcnt").read_text() == "0\n",
                   "the patch is out")
        rmmod("ktrail_patch")


@contextlib.contextmanager
def kretprobe():
    with (tracefs.setting("kprobe_events", f"r:peer {FUNCTION}"),
          tracefs.setting("events/kprobes/peer/enable", 1, 0)):
        yield lambda: int(tracefs.read("kprobe_profile").split()[1])


class Coexistence(StressTest):
    @contextlib.contextmanager
    def ktrail(self):
        with Client() as client:
            client.prepare(FUNCTION).start()
            yield None
            made = self.made["ktrail"]
            entries, returns, lost = client.collect()
        # The kernel's unwinder cannot always see through its own two trampolines at once.
        self.assertLessEqual(lost.pop("stack", 0), self.made["doubly"])
        self.assertEqual((entries, returns, lost), ({FUNCTION: made}, made, {}))

    def call_and_count(self, counters):
        sums = self.fexit.read()[1] if "fexit" in counters else 0
        before = {name: count() for name, count in counters.items() if count}
        result = PATCHED if "livepatch" in counters else PLAIN
        self.assertEqual([os.sched_get_priority_max(os.SCHED_FIFO) for _ in range(3)], [result] * 3)
        self.assertEqual({name: counters[name]() - count for name, count in before.items()},
                         dict.fromkeys(before, 3))
        if "fexit" in counters:
            self.assertEqual(self.fexit.read()[1] - sums, 3 * result)
        self.made["ktrail"] += 3 * ("ktrail" in counters)
        self.made["doubly"] += 3 * (counters.keys() >= {"ktrail", "kretprobe", "function_graph"})

    def in_order(self, tools, attaching, detaching):
        self.made, counters = {"ktrail": 0, "doubly": 0}, {}
        with contextlib.ExitStack() as all_of_them:
            exits = {name: all_of_them.enter_context(contextlib.ExitStack()) for name in attaching}
            for name in attaching:
                counters[name] = exits[name].enter_context(tools[name]())
                self.call_and_count(counters)
            for name in detaching:
                exits[name].close()
                del counters[name]
                self.call_and_count(counters)

    def test_attached_and_detached_in_every_order(self):
        self.load(tasks=64)
        self.setting("/sys/kernel/rcu_expedited", 1)
        tools = {"ktrail": self.ktrail, "function_graph": lambda: tracefs.function_graph(FUNCTION)}
        if configured("KPROBE_EVENTS"):
            tools["kretprobe"] = kretprobe
        if all(map(configured, FEXIT)):
            self.fexit = self.enterContext(contextlib.closing(Fexit(FUNCTION)))
            tools["fexit"] = self.fexit.attached
        if configured("LIVEPATCH"):
            tools["livepatch"] = livepatch
        orders = list(itertools.permutations(tools))
        count = min(self.scaled(len(orders), 2), len(orders))
        for attaching, detaching in zip(self.rng.sample(orders, count),
                                        self.rng.sample(orders, count)):
            with self.subTest(attaching=attaching, detaching=detaching):
                self.in_order(tools, attaching, detaching)
        self.report(f"{count} of the {len(orders)} orders of {', '.join(tools)}")
        wait_until(lambda: not hooked(), "all hooks are gone")

    @needs(*FEXIT)
    def test_rmmod_with_a_task_asleep_under_fexit(self):
        function = f"{SYSCALL_PREFIX}flock"
        fexit = self.enterContext(contextlib.closing(Fexit(function)))
        holder = self.spawn("flock", "lock", "sh", "-c", "echo held; read line")
        self.assertEqual(holder.stdout.readline(), "held\n")
        self.load(hook=function)
        with fexit.attached() as count:
            sleeper = self.spawn("flock", "lock", "echo", "woken")
            wait_until(lambda: "->" in Path("/proc/locks").read_text(), "it waits for the lock")
            rmmod()
            holder.communicate("\n")
            self.assertEqual(sleeper.communicate()[0], "woken\n")
            self.assertEqual(count(), 1)
        wait_until(lambda: not hooked(), "all hooks are gone")
