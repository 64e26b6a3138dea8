# SPDX-License-Identifier: GPL-2.0
"""Random sequences of ordinary actions, beside a session that must count exactly.

The actions are those of harness/activities.py, interleaved. They come in phases, each about one of
harness/scenarios.py, and now and then every session ends, after which ktrail may be loaded anew.
"""

import contextlib
import itertools
import math
import os
import threading
import time
from collections.abc import Generator
from dataclasses import dataclass
from pathlib import Path

from tests.harness import other_tracers
from tests.harness.activities import ACTIVITIES, Activity, remove_livepatch, until
from tests.harness.guest import configured, hooked, loaded
from tests.harness.kernel import insmod, rmmod
from tests.harness.scenarios import SCENARIOS
from tests.harness.stress import StressTest, start_all_cpus

# Seconds after which an action counts as hung. The slowest take a few on an idle host.
LIMIT = 400 if configured("KASAN") else 100

USAGE = Path("/sys/module/ktrail/parameters/usage")
EXACT, GRAPH = ACTIVITIES["exact_session"], ACTIVITIES["graph_of_nothing"]


@dataclass
class Running:
    kind: Activity
    actions: Generator
    next: str | None


class Watchdog(threading.Thread):
    """Ends the guest, with the stacks of the stuck, since a hung kernel lets nothing clean up."""

    def __init__(self, log):
        super().__init__(daemon=True)
        self.log, self.fed, self.done = log, time.monotonic(), threading.Event()
        self.longest = 0
        self.start()

    def feed(self):
        now = time.monotonic()
        self.longest, self.fed = max(self.longest, now - self.fed), now

    def run(self):
        while not self.done.wait(1):
            if time.monotonic() > self.fed + LIMIT:
                os.write(self.log, f"BUG: the last step has not ended in {LIMIT} s\n".encode())
                for key in "lwc":
                    Path("/proc/sysrq-trigger").write_text(key)


class Sequences(StressTest):
    minutes = float(os.environ.get("STRESS_MINUTES", 1))
    phases = longest_phase = math.inf
    without = set(os.environ.get("STRESS_WITHOUT", "").split(",")) - {""}

    def setUp(self):
        super().setUp()
        self.kinds = [kind for name, kind in ACTIVITIES.items() if name not in self.without]
        self.scenarios = [scenario for scenario in SCENARIOS if scenario.name not in self.without]
        names = {*ACTIVITIES, *(scenario.name for scenario in SCENARIOS), "interrupt_stacks"}
        self.assertLessEqual(self.without, names, "no such activity or scenario")
        self.running, self.unused, self.steps, self.counted = [], {}, 0, 0
        self.number = itertools.count(1).__next__
        self.priorities = {other_tracers.PLAIN}  # what the function under the livepatch may return
        self.shared = False  # another tracer may have replaced a return address after ktrail
        self.watchdog = Watchdog(self.kmsg)
        self.addCleanup(self.watchdog.done.set)
        self.addCleanup(start_all_cpus)
        for module in "ktrail_twin_a", "ktrail_twin_b":
            self.addCleanup(self.unload, module)
        self.setting("/sys/kernel/rcu_expedited", 1)
        self.load()
        self.addCleanup(lambda: [one.actions.close() for one in self.running])

    def maybe(self, share):
        return self.rng.random() < share

    def combination(self, *lists):
        """One of each list, at random, but no combination again until all have had their turn."""
        unused = self.unused.setdefault(repr(lists), [])
        if not unused:
            unused += itertools.product(*lists)
            self.rng.shuffle(unused)
        return unused.pop()

    def step(self, text):
        self.check_log()
        self.watchdog.feed()
        self.steps += 1
        super().step(f"seed {self.seed}, {self.steps}: {text}")

    def work(self):
        for _ in range(self.rng.randint(1, 2)):
            for text in self.scenario.work(self):
                self.step(text)

    def advance(self, one):
        if one.next:
            self.step(one.next)
        one.next = next(one.actions, None)
        if not one.next:
            self.running.remove(one)

    def begin(self, kind):
        actions = kind.begin(self)
        self.running.append(Running(kind, actions, next(actions, None)))
        self.advance(self.running[-1])

    def act(self):
        """Begins an activity, or takes the next action of one."""
        others = sum(one.kind.session and one.kind not in (EXACT, GRAPH) for one in self.running)
        kinds = [kind for kind in self.kinds
                 if sum(one.kind is kind for one in self.running) < kind.most
                 and (self.exact if kind is EXACT
                      else not kind.session or others < self.most_sessions)]
        one, = self.rng.choices(kinds + self.running, [kind.weight for kind in kinds]
                                + [4 * one.kind.step_weight for one in self.running])
        (self.begin if isinstance(one, Activity) else self.advance)(one)

    def end(self, wanted):
        """Runs these activities to their ends, in any order."""
        while left := [one for one in self.running if wanted(one.kind)]:
            self.advance(self.rng.choice(left))
            if self.maybe(0.5):
                self.work()

    def unloads(self):
        with contextlib.suppress(BlockingIOError, FileNotFoundError):
            rmmod()
        return not loaded("ktrail")

    def await_nothing_left(self):
        self.step("wait until ktrail has given everything back")
        until(lambda: not loaded("ktrail") or set(USAGE.read_text().split()[1::2]) == {"0"})

    def reload(self):
        """Sleepers hold the module only if another tracer has hidden its return address."""
        if self.shared:
            self.step("rmmod ktrail, which may be busy")
            self.unloads()
            self.end(lambda kind: True)
        if self.maybe(0.5):
            self.await_nothing_left()
        self.step("rmmod ktrail")
        until(self.unloads)
        self.shared = False
        self.step("insmod ktrail")
        insmod()

    def phase(self, scenario, graphs, deadline):
        self.scenario, self.graphs = scenario, graphs
        self.step(f"turn to {scenario.name}, {'with' if graphs else 'without'} graphs")
        # The first session to start and the last to end do more, so sessions are often alone.
        self.most_sessions, self.exact = (3, True) if graphs else self.combination(
            [(1, False), (1, True), (8, True)])[0]
        if graphs:
            self.begin(GRAPH)
        if not self.exact:
            self.end(lambda kind: kind is EXACT)
        for _ in range(min(scenario.length, self.longest_phase)):
            if time.monotonic() > deadline:
                return
            self.act()
            self.work()
            if not graphs and self.maybe(0.06):
                self.end(lambda kind: kind.session)
                if self.maybe(0.25):
                    self.reload()
        self.end(lambda kind: not kind.lasting)

    def test_ordinary_actions_in_any_order(self):
        deadline, phases = time.monotonic() + 60 * self.minutes, 0
        while phases < self.phases and time.monotonic() < deadline:
            self.phase(*self.combination(self.scenarios, [False, True]), deadline)
            phases += 1
        self.end(lambda kind: True)
        self.await_nothing_left()
        self.step("unload everything")
        until(self.unloads)
        until(lambda: remove_livepatch() and not hooked())
        self.watchdog.done.set()
        self.assertNoLeaks()
        self.report(f"seed {self.seed}: {self.steps} actions in {phases} phases, the longest "
                    f"{self.watchdog.longest:.1f} s; {self.counted} calls counted exactly")
