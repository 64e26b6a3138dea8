# SPDX-License-Identifier: GPL-2.0
"""Each allocation of each operation fails in turn: a clean error, and nothing left behind."""

import collections
import contextlib
import errno
import itertools
import os
import re
import shutil
import struct
from pathlib import Path

from tests.harness.abi import SMALLEST_RING, program, step
from tests.harness.client import DEVICE, Client, Refused
from tests.harness.guest import WORKLOAD, hooked, loaded, needs
from tests.harness.kernel import insmod, rmmod
from tests.harness.stress import DEBUGFS, StressTest, mount_debugfs

TWIN, OTHER = "ktrail_twin_a", "ktrail_twin_b"
WORK, CALLER = f"{TWIN}:work", f"{TWIN}:twin_a_call"
WIDEST_STRIDE = 7  # at a small scale, only one allocation in so many fails
SMALL = "tasks=4 stack_nodes=64"
PROGRAM = program(entry=[step("REGISTER"), step("WORD")])
OWN = struct.pack("I", os.getpid())
SETTINGS = {"failslab/ignore-gfp-wait": "N", "failslab/verbose": 0, "fail_page_alloc/verbose": 0,
            "fail_page_alloc/ignore-gfp-wait": "N", "fail_page_alloc/ignore-gfp-highmem": "N",
            "fail_page_alloc/min-order": 0, "fail_usercopy/verbose": 0}

# The allocator's own account of a failure, which has a stack but is no fault.
COMPLAINT = re.compile(r"(?s)(vmalloc error|page allocation failure|percpu: allocation failed)"
                       r".*?</TASK>")


def work(module=TWIN):
    Path(f"/sys/module/{module}/parameters/call").write_text("3")


@needs("FAILSLAB", "FAIL_PAGE_ALLOC", "FAULT_INJECTION_DEBUG_FS")
class AllocationFailures(StressTest):
    excused = COMPLAINT

    def setUp(self):
        super().setUp()
        mount_debugfs()
        for name, value in SETTINGS.items():
            if (DEBUGFS / name).exists():
                self.setting(DEBUGFS / name, value)
        self.setting("/proc/sys/kernel/printk", 1)  # check_log() reads what the console misses
        self.nth = os.open("/proc/thread-self/fail-nth", os.O_RDWR)
        self.addCleanup(os.close, self.nth)
        self.unload()
        self.load(TWIN)
        self.addCleanup(self.unload)

    def fail_nth(self, nth, action):
        """Returns the action's error or 0, and whether it came to that many allocations."""
        error, left = 0, b"1"
        os.pwrite(self.nth, b"%d" % nth, 0)
        try:
            action()
        except OSError as failure:
            error = failure.errno
        with contextlib.suppress(OSError):
            left = os.pread(self.nth, 16, 0)
        with contextlib.suppress(OSError):
            os.pwrite(self.nth, b"0", 0)
        return error, not int(left)

    def in_turn(self, name, attempt):
        """`attempt` gets a function that runs an action with the fault, and returns its error."""
        outcomes, reached = collections.Counter(), True
        stride = min(max(round(1 / self.scale), 1), WIDEST_STRIDE)

        def faulty(action, then=lambda: None):
            nonlocal reached
            error, reached = self.fail_nth(nth, action)
            try:
                error or then()
            except OSError as failure:
                error = failure.errno
            self.assertIn(error, (0, errno.ENOMEM, errno.ENOBUFS, errno.EFAULT) if reached else [0])
            outcomes[errno.errorcode.get(error, "success")] += 1
            return error

        for nth in itertools.count(1 + self.rng.randrange(stride), stride):
            try:
                attempt(faulty)
            except Exception as error:
                error.add_note(f"in {name}, when allocation {nth} failed")
                raise
            if not reached:
                break
        self.report(f"{name}: {dict(outcomes)}")
        return outcomes

    def ask(self, faulty, client, command, **values):
        """With ENOBUFS the answer is what was lost, and the request may have taken effect."""
        request = client.request(command, **values)
        error = faulty(lambda: client.socket.send(request), client.receive)
        with contextlib.suppress(OSError):
            while True:
                client.receive()
        return error

    def finish(self):
        if loaded("ktrail"):
            rmmod()
        self.assertEqual(hooked(), [])
        self.assertNoLeaks()

    def test_drafts_and_questions(self):
        insmod(parameters=SMALL)
        file = self.enterContext(open(shutil.which(WORKLOAD), "rb")).fileno()
        cgroup = os.open("/sys/fs/cgroup", os.O_RDONLY)
        self.addCleanup(os.close, cgroup)
        requests = {
            "PREPARE": dict(pids=OWN, tids=OWN, comms=bytes(16), cpus=1, cgroup_fd=cgroup,
                            comment="n",
                            value_spec=b"r"),
            "ADD_TARGETS": dict(target=[WORK, CALLER]), "ADD_PROGRAM": dict(program=PROGRAM),
            "BIND": dict(index=0, name="work"), "RESOLVE": dict(target=f"{TWIN}:*"),
            "ADD_UPROBE": dict(file_fd=file, address=0, name="f", module="m", role=0),
            "STATUS": {}, "LABELS": {}, "STACK_NODES": {}, "HOOKS": {}, "HOLDERS": {}}
        self.in_turn("open", lambda faulty: faulty(lambda: os.close(os.open(DEVICE, os.O_RDWR))))
        with Client() as client:
            client.prepare(WORK).start()
            work()
            for command, values in requests.items():
                def attempt(faulty):
                    client.prepare(WORK)
                    if command == "BIND":
                        client.ask("ADD_PROGRAM", program=PROGRAM)
                    self.ask(faulty, client, command, **values)
                self.in_turn(command, attempt)
            self.assertEqual(client.collect(), ({"work": 3}, 3, {}))
        self.finish()

    def test_starting(self):
        """One rule needs all that a call can need, the other all that a profile can."""
        def detailed(client):
            client.prepare(WORK, slower_than=1, user_stacks=2, user_bytes=64)
            client.ask("ADD_PROGRAM", program=PROGRAM)
            client.ask("BIND", index=0, module=TWIN, name="work")

        for prepare in detailed, lambda client: client.prepare(WORK, profile=3):
            def attempt(faulty):
                with Client() as client:
                    prepare(client)
                    error = self.ask(faulty, client, "START", **sizes)
                    if error == errno.ENOMEM:
                        self.assertEqual(hooked(), [])
                    if prepare is detailed and (not error or self.rng.random() < .1):
                        with contextlib.suppress(Refused):
                            client.start(**sizes)
                        work()
                        self.assertEqual(client.collect(), ({"work": 3}, 3, {}))

            sizes = {"ring_size": SMALLEST_RING, "table_size": 256 << 10}
            insmod(parameters=SMALL)
            self.assertIn("ENOMEM", self.in_turn("START", attempt))
            rmmod()
        self.finish()

    def test_beside_a_running_session(self):
        """Whatever fails, the session that was there first has all of its calls."""
        def start_and_stop(faulty):
            with Client() as client:
                self.ask(faulty, client.prepare(CALLER).start(), "STOP")

        def add_standing(faulty):
            with Client() as client:
                client.prepare(WORK).start(SMALLEST_RING, standing=True)
                self.ask(faulty, client.prepare(CALLER), "START", standing=True)
                client.ask("UNHOOK")

        def remove_standing(faulty):
            with Client() as client:
                client.prepare(WORK, CALLER).start(SMALLEST_RING, standing=True)
                self.ask(faulty, client, "UNHOOK", target=CALLER)
                client.ask("UNHOOK")

        def resolve_in_a_new_module(faulty):
            insmod(OTHER)
            with Client() as client:
                self.ask(faulty, client, "RESOLVE", target=f"{OTHER}:work")
                self.assertEqual(len(client.nests("RESOLVE", target=f"{OTHER}:work")), 1)
            rmmod(OTHER)

        insmod(parameters=SMALL)
        for attempt in start_and_stop, add_standing, remove_standing, resolve_in_a_new_module:
            with Client() as first:
                first.prepare(WORK).start()
                made = 3 * self.in_turn(attempt.__name__,
                                        lambda faulty: (attempt(faulty), work())).total()
                self.assertEqual(first.collect(), ({"work": made}, made, {}))
        self.finish()

    def fail_only_beneath(self, function):
        symbols = [line.split() for line in Path("/proc/kallsyms").read_text().splitlines()]
        start, = (int(symbol[0], 16) for symbol in symbols if symbol[2] == function)
        end = min(address for symbol in symbols if (address := int(symbol[0], 16)) > start)
        for kind in "failslab", "fail_page_alloc", "fail_usercopy":
            self.setting(DEBUGFS / kind / "require-start", hex(start))
            self.setting(DEBUGFS / kind / "require-end", hex(end))

    @needs("FAULT_INJECTION_STACKTRACE_FILTER")
    def test_loading_the_module(self):
        """The kernel's loader is spared: it warns if it cannot link any module's jump labels."""
        def attempt(faulty):
            if not faulty(lambda: insmod(parameters=f"{SMALL} hook={WORK}")):
                self.assertEqual(hooked(), ["work"])
                rmmod()
            self.assertEqual(hooked(), [])
            self.assertFalse(os.path.exists(DEVICE))

        self.fail_only_beneath("do_one_initcall")
        self.assertIn("ENOMEM", self.in_turn("insmod", attempt))
        self.finish()
