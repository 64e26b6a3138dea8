# SPDX-License-Identifier: GPL-2.0
"""A debugger stops where it means to, whether it comes before the probes or after them."""

import re
import shutil
import unittest

from tests.harness.folded import PROGRAMS
from tests.harness.guest import GuestTest
from tests.harness.process import run, wait_until

PROBED = PROGRAMS / "probed"
LEAF = f"u:{PROBED}:step_leaf"
GDB = ["gdb", "-q", "-nx", "-nh", "--readnever", "-iex", "set auto-solib-add off", "-iex",
       "set auto-load off", "-iex", "set prompt"]


@unittest.skipUnless(shutil.which("gdb"), "this guest has no gdb")
class Debugger(GuestTest):
    def setUp(self):
        super().setUp()
        code = run("objdump", "-d", "--disassemble=step_leaf", PROBED).stdout
        start = int(re.search(r"(\w+) <step_leaf>:", code)[1], 16)
        self.ret = int(re.search(r"(\w+):.*\tret", code)[1], 16) - start
        self.breaks = ["break *step_leaf", f"break *step_leaf+{self.ret}"]

    def tell(self, *commands):
        print(*commands, "echo done\\n", sep="\n", file=self.gdb.stdin, flush=True)
        return "".join(iter(lambda: self.gdb.stdout.readline() or "done\n", "done\n"))

    def start(self):
        self.program = self.spawn(PROBED, "wait")
        self.assertEqual(self.program.stdout.readline(), "ready\n")

    def attach(self):
        self.gdb = self.spawn(*GDB, "-p", self.program.pid)
        self.tell(*self.breaks)

    def feed(self, text):
        print(text, end="", file=self.program.stdin, flush=True)

    def assertStops(self):
        self.feed("a")
        self.assertIn("Breakpoint 1, ", self.tell("continue"))
        self.assertRegex(self.tell("stepi", "x/i $pc"), r"=> .*<step_leaf\+\d+>")
        self.assertIn("Breakpoint 2, ", self.tell("continue"))
        self.assertRegex(self.tell("stepi", "x/i $pc"), r"=> .*<main\+\d+>")

    def is_probed(self):
        with open(f"/proc/{self.program.pid}/maps") as maps:
            base = int(maps.readline().partition("-")[0], 16)
        offset = int(re.search(r"(\w+) t step_leaf", run("nm", PROBED).stdout)[1], 16)
        with open(f"/proc/{self.program.pid}/mem", "rb", buffering=0) as memory:
            memory.seek(base + offset)
            return memory.read(4) != PROBED.read_bytes()[offset:offset + 4]

    def test_it_attaches_to_a_probed_program_which_is_probed_again_when_it_has_gone(self):
        self.start()
        session = self.session("-p", self.program.pid, LEAF)
        with session.reader_stopped():
            self.assertTrue(self.is_probed())
            self.attach()
            self.assertStops()
            self.assertStops()
            self.tell("detach")
            wait_until(self.is_probed, "the probes are back")
        self.assertEqual(self.program.communicate("bcd")[0], "5\n")
        recording = session.stop()
        self.assertEqual([c["outcome"] for c in recording.calls()], ["returned"] * 3)
        self.assertIn(f"process {self.program.pid} was being debugged", recording.stderr)

    def test_it_was_there_first_and_stays_longer(self):
        self.start()
        self.session("-p", self.program.pid, LEAF).stop()
        self.attach()
        for _ in "while the kernel remembers the earlier probes", "and once it has forgotten":
            print("continue", file=self.gdb.stdin, flush=True)
            wait_until(self.is_probed, "its breakpoints are in")
            recording = self.session("-p", self.program.pid, LEAF).stop()
            self.assertIn("being debugged", recording.stderr)
            session = self.session("-p", self.program.pid, LEAF)
            self.feed("a")
            self.assertIn("Breakpoint 1, ", self.tell())
            self.assertIn("Breakpoint 2, ", self.tell("continue"))
            self.assertEqual(session.stop().calls(), [])
        self.tell("detach")
        self.assertEqual(self.program.communicate("b")[0], "3\n")

    def test_it_runs_the_program_under_ktrail(self):
        script = [word for command in ["set startup-with-shell off", "starti", *self.breaks,
                                       "continue", "continue", "delete", "continue"]
                  for word in ("-ex", command)]
        recording = self.record(LEAF, command=[*GDB, "-batch", *script, "--args", PROBED, "jump"])
        self.assertRegex(recording.stdout, r"(?s)Breakpoint 1, .*Breakpoint 2, .*\n3\n.*normally")
        self.assertIn("left alone, as it was being debugged", recording.stderr)
