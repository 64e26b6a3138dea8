# SPDX-License-Identifier: GPL-2.0
"""Random netlink requests and value programs. Most are nearly valid, to get past the policy."""

import os
import re
import struct
from pathlib import Path

from tests.harness import abi
from tests.harness.abi import MAX, step

FUNCTIONS = ["shape_leaf", "shape_middle", "shape_outer", "shape_recurse", "shape_tail",
             "shape_ten", "shape_wide", "shape_stall", "shape_sleep", "shape_tick", "shape_tock",
             "shape_probe"]
TARGETS = [f"ktrail_test:{name}" for name in (*FUNCTIONS, "shape_*", "[", "*_t?[a-z]*", "none")]
TARGETS += ["t:ktrail_test:*", "t:test_ten", "t:none:[", "t:"]
BINARY = "ADD MULTIPLY DIVIDE SIGNED_DIVIDE AND OR EQUAL BELOW SIGNED_BELOW BOTH EITHER".split()
MODULES = ["ktrail_test", "ktrail_twin_a", "vmlinux", "none", ""]
VARIABLES = ["__this_module", "jiffies", "none", ""]
TEXT = b"ktrail_test\0__this_module\0none\0".ljust(100, b"\0")
EDGES = [0, 1, 2, 3, 7, 8, 63, 64, 255, 256, 1024, 1025, 4095, 4096, 2**31, 2**32 - 1]


def addresses():
    """Of each kind: memory, devices, the guards between them, users' pages, and nonsense."""
    areas = re.findall(r"(?m)^0x(\w+)-0x(\w+)", Path("/proc/vmallocinfo").read_text())
    areas += re.findall(r"(?m)^(\w+)-(\w+)", Path("/proc/self/maps").read_text())
    return [int(edge, 16) for area in areas for edge in area] + [
        0, 2**47, 2**63, 2**64 - 4096, 2**64 - 2**47, 0xffff888000000000, 0xffff8880000a0000,
        0xffffffff81000000, 0xffffffffff5fc000, 0xffffffffff600000] * 10


class RandomRequests:
    def __init__(self, rng, file):
        self.rng, self.choice, self.file = rng, rng.choice, file
        self.addresses = addresses()

    def one_in(self, count):
        return not self.rng.randrange(count)

    def damage(self, data):
        data = bytearray(data)
        for _ in range(self.rng.randint(1, 3) if data else 0):
            place = self.rng.randrange(len(data))
            data[place] = self.choice([0, 1, 255, *self.rng.randbytes(2)])
        return bytes(data[:self.rng.randrange(len(data) + 1)] if self.one_in(8) else data)

    def word(self, sources, depth=3):
        """Steps that leave one word."""
        kind = self.rng.randrange(8 if depth else 3)
        if kind == 0:
            return [self.choice([*sources, step("CURRENT"), step("CONST", self.choice([0, -1])),
                                 step("VARIABLE", 0, self.choice([0, 0, 12, 26, 98]))])]
        if kind < 3:
            return [step("CONST", self.choice(self.addresses) + self.rng.randint(-9, 9))]
        first = self.word(sources, depth - 1)
        if kind == 3:
            return first + self.word(sources, depth - 1) + [step(self.choice(BINARY))]
        if kind < 6:
            return first + [step("LOAD", self.choice([0, -1, 8]), self.choice([1, 2, 4, 8]))]
        low = self.rng.randrange(64)
        return first + [self.choice([
            step("NOT"), step("IS_TEXT", 0, self.rng.randrange(101)),
            step("SWAP", 0, self.choice([1, 2, 4, 8])),
            step(self.choice(["BITS", "SIGNED_BITS"]), low, self.rng.randint(1, 64 - low))])]

    def values(self, sources):
        steps = []
        for _ in range(self.choice([0, 1, 3, MAX["VALUES"]])):
            steps += self.word(sources, 1)
            steps += [step("WORD")] if self.one_in(3) else [
                step("CONST", self.choice([*EDGES, -1, -1])),
                step(self.choice(["STRING", "BYTES"]), self.choice([0, 0, 1, MAX["VALUES"]]),
                     self.choice([0, 1, 63, MAX["STRING"], MAX["STRING"]]))]
        return steps

    def key(self, sources):
        return [step for _ in range(self.rng.randrange(3)) for step in self.word(sources, 1)]

    def program(self):
        saved = self.rng.randrange(MAX["SAVED"])
        early = [step("REGISTER", self.rng.randrange(6)),
                 step("STACKED", self.rng.randrange(MAX["STACKED"])), step("OBJECT")]
        late = [step("RESULT", 0), step("RESULT", 1), step("SAVED", saved)]
        sound = abi.program(self.word(early) if self.one_in(4) else [],
                            self.word(early) + [step("SAVE", saved)] + self.values(early),
                            self.word(late) if self.one_in(4) else [], self.values(late),
                            TEXT, self.rng.randrange(5), self.key(early), self.key(late),
                            self.rng.randrange(5),
                            self.rng.randbytes(self.choice([0, 1, 1, 90, MAX["LAYOUT"] + 1])),
                            [(self.choice(MODULES).encode(), self.rng.randbytes(20))
                             for _ in range(self.choice([0, 0, 0, 1, MAX["BUILDS"]]))])
        return self.damage(sound) if self.one_in(3) else sound

    def rule(self):
        """Graphs and followed work hook every function, which takes long, so they are rare."""
        own = struct.pack("I", os.getpid())
        options = {
            "stacks": [0, 1, 2], "pids": [own, b""], "tids": [own], "children": [True],
            "comms": [b"python3".ljust(16, b"\0"), b"x" * 32], "cpus": [1, 2**32 - 1],
            "exec_pid": [os.getpid()], "count": EDGES, "duration": [0, 10**9, 2**64 - 1],
            "depth": EDGES, "no_interrupts": [True], "slower_than": [0, 1, 10**6, 2**64 - 1],
            "errors": [True], "sum_by": range(8), "comment": ["a", "b"],
            "user_stacks": [1, 2], "user_bytes": [1, 4097, MAX["USER_BYTES"]], "profile": range(9),
            "frees": [True], "states": EDGES, "threads": range(3), "follow": [2, 3, 4],
            "packet_filter": [b"", self.rng.randbytes(800)]}
        names = self.rng.sample(sorted(options), self.rng.randrange(5))
        return {name: self.choice(options[name]) for name in names} | (
            self.choice([{"graph": True}, {"follow": 1}]) if self.one_in(300) else {})

    def arguments(self, command):
        targets = self.rng.sample(TARGETS, self.rng.randint(1, 6))
        makers = {
            "PREPARE": self.rule,
            "ADD_TARGETS": lambda: {"target": targets, "excluded": [True] * self.one_in(5),
                                    "observed": [True] * self.one_in(8)},
            "RESOLVE": lambda: {"target": targets},
            "UNHOOK": lambda: {"target": targets[:self.rng.randrange(2)]},
            "ADD_PROGRAM": lambda: {"program": [self.program() for _ in range(1 + self.one_in(4))]},
            "BIND": lambda: {"index": self.rng.randrange(4), "module": "ktrail_test",
                             "name": self.rng.sample(FUNCTIONS, self.rng.randrange(4)),
                             "beneath": [True] * self.one_in(6)},
            "ADD_UPROBE": lambda: {"file_fd": self.file, "address": self.choice(EDGES), "name": "f",
                                   "module": "m", "role": self.rng.randrange(9)},
            "ADD_PROBE": lambda: {
                "target": self.choice(targets), "name": "p", "module": "ktrail_test",
                "symbol": self.choice(FUNCTIONS),
                "probe": struct.pack("qIII20x", self.rng.randrange(-2, 40),
                                     self.choice([0, 0, 4, 9]), self.rng.randrange(5),
                                     self.rng.randrange(3))},
            "START": lambda: {"ring_size": abi.SMALLEST_RING << self.rng.randrange(5),
                              "table_size": 256 << 10, "standing": [True] * self.one_in(5)},
            "EXCLUDE": lambda: {"pids": self.rng.randbytes(self.choice([0, 3, 4, 1024]))},
            "LABELS": lambda: {"index": self.choice(EDGES), "count": self.choice(EDGES[:9])},
            "STACK_NODES": lambda: {"index": self.choice(EDGES)},
            "LAYOUT": lambda: {"index": self.choice(EDGES)},
            "RESUME": lambda: {"module": self.choice(MODULES)},
            "VARIABLE": lambda: {"name": self.choice(VARIABLES),
                                 "module": self.rng.sample(MODULES, self.rng.randrange(2))},
            "LOCATE": lambda: {"address": self.choice(self.addresses)},
        }
        return makers.get(command, dict)()

    def junk(self):
        """Attributes of any kind and size."""
        return b"".join(abi.attribute(self.rng.randrange(len(abi.ATTRIBUTES) + 2),
                                      self.rng.randbytes(self.choice([0, 1, 4, 4, 8, 700])))
                        for _ in range(self.rng.randrange(3)))
