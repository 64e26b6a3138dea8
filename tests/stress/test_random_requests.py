# SPDX-License-Identifier: GPL-2.0
"""Random requests, programs and writes to the rings, beside a session that must not notice."""

import collections
import contextlib
import ctypes
import mmap
import struct
from pathlib import Path

from tests.harness import abi
from tests.harness.client import Client, Refused, heads
from tests.harness.guest import call, hooked, workload
from tests.harness.kernel import checked, libc
from tests.harness.random_requests import EDGES, FUNCTIONS, RandomRequests
from tests.harness.stress import SHAPES, StressTest

USUAL = ["PREPARE", *["ADD_TARGETS"] * 2, *["ADD_PROGRAM", "BIND"] * 3, "START", "STATUS", "LABELS",
         "STACK_NODES", "ADD_PROGRAM", "BIND"]
HEADERS = 20  # netlink's and generic netlink's, which say that the request is for ktrail
SHAPES_AND_RESULTS = [("nest", 1, 21), ("recurse", 140, 140), ("tail", 1, 7), ("ten", 1, 385),
                      ("wide", 1, 8002), ("stall", 1, 2)]
ROUND = {"shape_outer": 1, "shape_tail": 1, "shape_ten": 1}


class Random(StressTest):
    def setUp(self):
        super().setUp()
        self.load(tasks=64)
        self.setting("/proc/sys/kernel/kptr_restrict", 1)
        Path("never-run").write_bytes(b"\x90" * 8192)
        self.make = RandomRequests(self.rng, self.enterContext(open("never-run", "rb")).fileno())
        self.counts = collections.Counter()

    @contextlib.contextmanager
    def witnessed(self):
        """Its hooks also spare most of the other sessions the slow work of patching code."""
        with Client() as spare, Client() as witness:
            spare.prepare(SHAPES, count=0).start()
            witness.prepare(*(f"ktrail_test:{name}" for name in ROUND), stacks=1).start(1 << 20)
            call("ticker-start", 10**7)
            yield
            entries, returns, lost = witness.collect()
            witness.ask("UNHOOK")
        rounds = self.counts["rounds of calls"]
        self.assertEqual((entries, returns, lost), (dict.fromkeys(ROUND, rounds), 3 * rounds, {}))
        self.assertEqual(hooked(), [])
        self.report(dict(self.counts))

    def call_shapes(self):
        for shape, arg, result in SHAPES_AND_RESULTS:
            self.assertEqual(call(shape, arg), result)
        self.counts["rounds of calls"] += 1

    def send(self, client, command, spoilt):
        request = client.request(command, **self.make.arguments(command))
        if spoilt:
            body = request[HEADERS:]
            body = body + self.make.junk() if self.make.one_in(3) else self.make.damage(body)
            number = self.rng.randrange(24) if self.make.one_in(8) else abi.COMMANDS[command]
            request = client.message(number, body, (command in abi.DUMPS) != self.make.one_in(16))
        client.socket.send(request)
        try:
            client.receive()
        except Refused:
            self.counts["refused"] += 1
            return False
        self.counts["accepted"] += 1
        return True

    def test_requests(self):
        with self.witnessed():
            for _ in range(self.scaled(500, 8)):
                with Client() as client:
                    for command in USUAL:
                        while not self.make.one_in(3):
                            self.send(client, self.rng.choice(sorted(abi.COMMANDS.keys()
                                                                     - {"UNSPEC"})),
                                      not self.make.one_in(4))
                        if self.send(client, command, self.make.one_in(20)) and command == "START":
                            self.counts["started"] += 1
                            self.call_shapes()
                    self.call_shapes()
                    if self.make.one_in(6):
                        client.ask("UNHOOK")
        self.assertGreater(min(self.counts[key] for key in ("started", "refused", "accepted")), 0)
        self.assertNoLeaks()

    def test_programs(self):
        with self.witnessed():
            for _ in range(self.scaled(200, 3)):
                with Client() as client:
                    client.prepare(SHAPES, **self.rng.choice(
                        [{}, {}, {"sum_by": 7}, {"errors": True}, {"user_stacks": 1}]))
                    for index, name in enumerate(FUNCTIONS):
                        while not self.send(client, "ADD_PROGRAM", False):
                            continue
                        client.ask("BIND", index=index, module="ktrail_test", name=name)
                    client.start(1 << 18)
                    self.call_shapes()
                    client.ask("STOP")
                    with client.rings() as rings:
                        self.counts["records of values"] += sum(
                            head & 0xfff == abi.KINDS["VALUES"] << 5
                            for ring in rings for head in heads(ring))
        self.assertGreater(min(self.counts["records of values"], self.counts["refused"]), 0)

    def scribble(self, ring):
        head, = struct.unpack_from("Q", ring)
        value = self.rng.choice([head, head, head - 3 * abi.BLOCK, head + abi.BLOCK, 2**63,
                                 -self.rng.choice(EDGES), self.rng.getrandbits(64)])
        struct.pack_into("Q", ring, self.rng.choice([0, 64, 64, 64, 128]), value % 2**64)
        place = self.rng.randrange(len(ring) - 512)
        ring[place:place + 512] = self.rng.randbytes(512)
        self.counts["writes"] += 2

    def test_writes_to_the_rings(self):
        rules = [{}, {"slower_than": 1}, {"user_stacks": 2}, {"profile": 5, "frees": True}]
        with self.witnessed():
            busy = self.spawn(*workload("namesakes", 1, 10**12, "deep"))
            for rule in rules * self.scaled(10):
                with Client() as client:
                    client.prepare(SHAPES, **rule).start(abi.SMALLEST_RING)
                    with client.rings(mmap.ACCESS_WRITE) as rings:
                        for _ in range(self.scaled(10, 2)):
                            for ring in rings * 20:
                                self.scribble(ring)
                            self.call_shapes()
            self.assertIsNone(busy.poll())
            self.kill(busy)

    def test_nothing_else_can_be_written_or_mapped(self):
        page = mmap.PAGESIZE
        with Client() as own, Client() as standing:
            own.prepare(SHAPES, sum_by=0).start(abi.SMALLEST_RING, table_size=256 << 10)
            standing.prepare(SHAPES).start(standing=True).ask("ATTACH")
            for client, offset in (own, 0), (own, abi.TABLE_OFFSET), (standing, page):
                for access in mmap.ACCESS_WRITE, mmap.ACCESS_COPY:
                    self.assertRaises(PermissionError, mmap.mmap, client.fd, page, access=access,
                                      offset=offset)
                with mmap.mmap(client.fd, page, access=mmap.ACCESS_READ, offset=offset):
                    self.refuses_to_become_writable()
            for size, offset in ((2 * page, 0), (2 * page + abi.SMALLEST_RING, page),
                                 (page, 2 * page), (page, 1 << 40), (1 << 20, abi.TABLE_OFFSET)):
                self.assertRaises(OSError, mmap.mmap, own.fd, size, access=mmap.ACCESS_READ,
                                  offset=offset)

    def refuses_to_become_writable(self):
        line, = (line for line in Path("/proc/self/maps").read_text().splitlines()
                 if line.endswith("/dev/ktrail"))
        address = int(line.partition("-")[0], 16)
        with self.assertRaises(PermissionError):
            checked(libc.mprotect(ctypes.c_void_p(address), mmap.PAGESIZE, mmap.PROT_WRITE))
        with self.assertRaises(OSError), open("/proc/self/mem", "r+b", buffering=0) as memory:
            memory.seek(address)
            memory.write(b"x")
