# SPDX-License-Identifier: GPL-2.0
"""Every function hooked at once, with stacks, while stress-ng works and checks its own results."""

import json
import re

from tests.harness import NOBODY
from tests.harness.client import Client
from tests.harness.guest import Recording, hooked, ktrail, losses
from tests.harness.process import run
from tests.harness.stress import LONGEST, StressTest

STRESSORS = ["fork", "exec", "signal", "sigsegv", "mmap", "sock", "hdd", "open", "timer"]
FULL = 600


class AllFunctions(StressTest):
    def stress_ng(self, seconds):
        self.folder.chmod(0o777)
        # stress-ng will not exec as root.
        return ["setpriv", f"--reuid={NOBODY}", "stress-ng", "--verify", "--metrics-brief",
                f"--timeout={seconds}", f"--seed={self.seed}",
                *(f"--{name}=1" for name in STRESSORS),
                "--exec-max=2", "--mmap-bytes=1M", "--hdd-bytes=1M", "--open-max=64",
                "--timer-freq=20"]

    def check(self, report, recording, seconds):
        self.assertRegex(report, r"\] successful run completed")
        work = {name: int(count) for name, count in re.findall(r"\] (\w+) +(\d+) +\d+\.", report)}
        info = json.loads(ktrail("info", "--json", recording.path, timeout=LONGEST).stdout)
        self.report(f"{seconds} s; operations: {work}; {info['calls']} calls in the file, "
                    f"and not: {losses(info)}")
        self.assertTrue(info["complete"])
        self.assertGreater(info["calls"], 1000)
        stacks = ktrail("export", "--format", "folded", recording.path, timeout=LONGEST).stdout
        self.assertNotRegex(stacks, "kt_arch_trampoline|kt_hooked_call")
        # In a short run under emulation, some do not get to start.
        busy = [name for name in STRESSORS if work.get(name)]
        self.assertGreaterEqual(len(busy), len(STRESSORS) if seconds >= FULL else 1, report)

    def test_for_everyone_and_every_interrupt(self):
        """A standing ring is never full, so every call returns through the trampoline."""
        seconds = self.scaled(FULL, 5)
        with self.client() as client:
            client.prepare("*").start(1 << 18, standing=True)
        self.assertGreater(len(hooked()), 10000)
        report = run(*self.stress_ng(seconds), timeout=LONGEST).stderr
        recording = Recording(self.new_file())
        ktrail("record", "--no-follow", "-o", recording.path, timeout=LONGEST)
        with Client() as client:
            client.ask("UNHOOK")
        self.check(report, recording, seconds)

    def test_with_a_stack_for_every_call(self):
        seconds = self.scaled(FULL / 10, 5)
        self.load()
        recording = self.record("*", "--all-stacks", "--keep-last", "1M", "-b", "256K",
                                command=self.stress_ng(seconds), timeout=LONGEST)
        self.check(recording.stderr, recording, seconds)
