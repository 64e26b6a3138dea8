# SPDX-License-Identifier: GPL-2.0
"""Each limit can be reached, and past it the refusal names it."""

import os
import shutil
import signal

from tests.harness.abi import MAX, program, step
from tests.harness.client import Control, Refused
from tests.harness.guest import WORKLOAD, call, ktrail, needs, outline, workload
from tests.harness.process import run, wait_until
from tests.harness.stress import StressTest

LEAF = "ktrail_test:shape_leaf"


class Limits(StressTest):
    def refused(self, words, *args):
        self.assertRegex(ktrail("record", *args, "--", "touch", "ran", status=125).stderr, words)
        self.assertFalse(os.path.exists("ran"))

    def test_sessions(self):
        clients = [self.enterContext(self.client()).prepare(LEAF).start() for _ in range(15)]
        self.refused("15 traces are running, which is the limit", LEAF)
        call("leaf")
        for client in clients:
            self.assertEqual(client.collect(), ({"shape_leaf": 1}, 1, {}))

    def test_open_files(self):
        for _ in range(MAX["FILES"]):
            self.enterContext(self.client())
        self.refused("open 64 times, which is the limit", LEAF)

    def test_rules(self):
        with self.client() as client:
            for number in range(MAX["RULES"]):
                client.prepare(LEAF, comment=str(number)).start(standing=True)
        self.refused("all 32 rules are in use", LEAF)

    def test_ring_size_and_memory(self):
        self.refused("16K to 1G", "-b", "2G", LEAF)
        self.refused("over half of the available memory", "-b", "1G", LEAF)
        with self.client() as client:
            client.prepare(LEAF, sum_by=0)
            self.assertRaisesRegex(Refused, "16 KiB to 1 GiB", client.start, 2**31)
            self.assertRaisesRegex(Refused, "256 KiB to 1 GiB", client.start, table_size=2**31)
            self.assertRaisesRegex(Refused, "half of the", client.start, table_size=2**30)

    def test_the_largest_pools(self):
        for name, most in ("tasks", 1 << 18), ("stack_nodes", 1 << 24):
            self.load(**{name: most})
            recording = self.record("-t", "1ns", LEAF, command=workload("leaf"))
            self.assertEqual(outline(recording.calls()), [(0, "shape_leaf")])
            self.unload()
            run("modprobe", "ktrail", f"{name}={most + 1}", status=1)

    def test_a_request_that_would_take_hours_can_be_killed(self):
        with self.client() as client:
            client.ask("RESOLVE", target="vfs_read")
            client.ask("PREPARE")
            for _ in range(50):
                client.ask("ADD_TARGETS", target=["*no*such*"] * 1000)
            for command, values in ("START", {}), ("RESOLVE", {"target": ["*no*such*"] * 10000}):
                pid = os.fork()
                if not pid:
                    try:
                        with Control() as own:
                            own.socket.send(client.request(command, **values))
                    finally:
                        os._exit(0)
                call("sleep", 1000)
                os.kill(pid, signal.SIGKILL)
                wait_until(lambda: os.waitpid(pid, os.WNOHANG) == (pid, signal.SIGKILL), "it dies")

    def test_what_one_command_line_may_hold(self):
        self.refused("600 bytes", "f" * 601)
        self.refused("at most 256", "-p", ",".join(map(str, range(1, 258))), LEAF)
        self.refused("at most 256", "--comm", ",".join(map(str, range(257))), LEAF)
        self.refused("512", "-A", "1+" * 256 + "1", LEAF)
        self.refused("32 values", *(f"-Aarg1+{n}" for n in range(33)), LEAF)
        self.refused("64K", "-u", "--unwind", "dwarf", "--stack-size", "128K", LEAF)

    @needs("UPROBES")
    def test_what_one_rule_may_hold(self):
        file = self.enterContext(open(shutil.which(WORKLOAD), "rb"))
        probe = {"file_fd": file.fileno(), "address": 0, "name": "f", "module": "m", "role": 0}
        cases = [("262144 targets", MAX["TARGETS"] // 512, "ADD_TARGETS", {"target": ["f"] * 512}),
                 ("262144 programs", MAX["PROGRAMS"] // 1024, "ADD_PROGRAM",
                  {"program": [program()] * 1024}),
                 ("64 MiB", 2048, "ADD_PROGRAM", {"program": program(text=bytes(32 << 10))}),
                 ("16384 user functions", MAX["UPROBES"], "ADD_UPROBE", probe)]
        for words, count, command, values in cases:
            with self.subTest(words), self.client() as client:
                client.ask("PREPARE")
                request = client.request(command, **values)
                for _ in range(count):
                    client.socket.send(request)
                    client.receive()
                self.assertRaisesRegex(Refused, words, client.ask, command, **values)


class Calls(StressTest):
    @needs("UPROBES")
    def test_depth_with_user_functions_around_the_kernels(self):
        recording = self.record(f"u:{shutil.which(WORKLOAD)}:main", "ktrail_test:shape_recurse",
                                command=workload("recurse", 200))
        self.assertEqual(outline(recording.calls()),
                         [(0, "main")] + [(depth, "shape_recurse") for depth in range(1, 128)])
        self.assertEqual(recording.losses(), {"depth": 200 - 127})

    def test_the_size_of_a_program(self):
        word, text = [step("CONST"), step("WORD")], [step("CONST"), step("CONST")]
        cases = {
            "512 steps": lambda more: [step("CONST"), *[step("NOT")] * (510 + more), step("WORD")],
            "32 values": lambda more: word * (32 + more),
            "16 words": lambda more: [step("CONST")] * (16 + more) + [step("WORD")] * (16 + more),
            "1024 bytes": lambda more: [*text, step("STRING", size=1024 + more)],
        }
        with self.client() as client:
            client.prepare(LEAF)
            for words, steps in cases.items():
                client.ask("ADD_PROGRAM", program=program(entry=steps(0)))
                self.assertRaisesRegex(Refused, words, client.ask, "ADD_PROGRAM",
                                       program=program(entry=steps(1)))
