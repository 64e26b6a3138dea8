# SPDX-License-Identifier: GPL-2.0
"""Load, attach, detach or kill -9, and rmmod, over and over, with tasks inside hooked calls."""

import collections
import errno
import os
import signal
import time
import traceback

from tests.harness import TIMEOUT
from tests.harness.client import Client, Control, number
from tests.harness.guest import call, hooked, workload
from tests.harness.kernel import insmod, rmmod
from tests.harness.process import task_state, wait_until
from tests.harness.stress import SHAPES, StressTest, kernel_memory

SLEEPERS = 4
WARM_UP = 2
SLACK = 512 << 10
RULES = [{}, {"stacks": 2}, {"sum_by": 7}, {"slower_than": 10**6}, {"errors": True},
         {"user_stacks": 1}, {"excluded": ["ktrail_test:shape_middle"]}, {"profile": 3}]


class Reload(StressTest):
    def reader(self, rule):
        """Forks a process that attaches. Returns it and a pipe that ends once it has."""
        ours, theirs = os.pipe()
        pid = os.fork()
        if pid:
            os.close(theirs)
            return pid, open(ours, "rb", buffering=0)
        try:
            signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGTERM})
            client = Client(traceable=False).prepare(SHAPES, **rule).start()
            os.close(theirs)
            signal.sigwait({signal.SIGTERM})
            client.ask("STOP")
            os._exit(0)
        except BaseException:
            traceback.print_exc()
        os._exit(1)

    def sleep_anew(self):
        call("release")
        wait_until(lambda: self.sleeps() and call("waiters") == SLEEPERS, "the sleepers are back")

    def sleeps(self):
        return {task_state(process.pid) for process in self.asleep} == {"S"}

    def remove(self):
        """Only a task that an interrupt caught in the trampoline may hold it, and not for long."""
        deadline = time.monotonic() + TIMEOUT
        while True:
            try:
                return rmmod()
            except BlockingIOError:
                self.counts["busy"] += 1
            with Control() as control:
                holders = {number(holder["pid"]) for holder in control.nests("HOLDERS")}
            self.assertFalse(holders & {process.pid for process in self.asleep})
            self.assertLess(time.monotonic(), deadline, f"still held by {holders}")

    def round(self):
        ending = self.rng.choice(["detach", "kill", "kill while attaching"])
        standing = self.rng.choice(["", f"hook={SHAPES}"])
        limits = self.rng.choice(["", "tasks=128 stack_nodes=1024"])
        insmod(parameters=f"{limits} {standing}")
        pid, attached = self.reader(self.rng.choice(RULES))
        with attached:
            if ending == "kill while attaching":
                time.sleep(self.rng.random() / 10)
            else:
                attached.read()
                self.sleep_anew()
                with self.assertRaises(OSError) as refusal:
                    rmmod()
                self.assertEqual(refusal.exception.errno, errno.EWOULDBLOCK)
        os.kill(pid, signal.SIGTERM if ending == "detach" else signal.SIGKILL)
        self.assertEqual(os.waitpid(pid, 0)[1], 0 if ending == "detach" else signal.SIGKILL)
        self.remove()
        self.counts[ending] += 1

    def rounds(self, count):
        with self.under_load():
            for _ in range(count):
                self.round()
        self.assertEqual(hooked(), [])

    def test_attach_detach_kill_and_rmmod(self):
        self.unload()
        self.counts = collections.Counter()
        self.asleep = [self.spawn(*workload(shape, 41, count=10**5))
                       for shape in ("wait", "tail-wait") * (SLEEPERS // 2)]
        count = self.scaled(1000, WARM_UP + 1)
        self.rounds(WARM_UP)
        before = kernel_memory()
        self.rounds(count - WARM_UP)
        growth = {kind: now - before[kind] for kind, now in kernel_memory().items()}
        self.report(f"{count} rounds: {dict(self.counts)}; growth in bytes: {growth}")
        self.sleep_anew()
        self.assertLess(max(growth.values()), SLACK, growth)
        self.assertNoLeaks()
