# SPDX-License-Identifier: GPL-2.0
"""A netlink client of the module, since the CLI is slow to start and sends nothing invalid."""

import collections
import contextlib
import functools
import mmap
import os
import socket
import struct

from tests.harness import abi

NETLINK_GENERIC, SOL_NETLINK, CAP_ACK, EXT_ACK = 16, 270, 10, 11
REQUEST, ACK, DUMP, HAS_WORDS = 1, 4, 0x300, 0x200
ERROR, DONE, CONTROLLER = 2, 3, 16
DEVICE = "/dev/ktrail"


class Refused(OSError):
    """The module's answer. Its strerror is the extended ack."""


class Control(contextlib.AbstractContextManager):
    def __init__(self):
        self.socket = socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, NETLINK_GENERIC)
        for option in CAP_ACK, EXT_ACK:
            self.socket.setsockopt(SOL_NETLINK, option, 1)
        self.family = CONTROLLER
        self.socket.send(self.message(3, abi.attribute(2, b"ktrail\0")))
        self.family, = struct.unpack("H", dict(self.receive())[1])

    def __exit__(self, *error):
        self.socket.close()

    def message(self, command, body, dump=False):
        return struct.pack("IHHIIBBH", 20 + len(body), self.family,
                           REQUEST | (DUMP if dump else ACK), 0, 0, command, 1, 0) + body

    def receive(self):
        """All attributes of the answer, which the kernel has ready once the request is sent."""
        found = []
        while True:
            data = self.socket.recv(1 << 15, socket.MSG_DONTWAIT)
            while data:
                size, kind, flags = struct.unpack_from("IHH", data)
                if kind in (ERROR, DONE):
                    error, = struct.unpack_from("i", data, 16)
                    if error >= 0:
                        return found
                    words = data[36 if kind == ERROR else 20:size] if flags & HAS_WORDS else b""
                    raise Refused(-error, dict(abi.unpack(words)).get(1, b"\0")[:-1].decode())
                found += abi.unpack(data[20:size])
                data = data[size + -size % 4:]

    def request(self, command, **values):
        return self.message(abi.COMMANDS[command], abi.pack(**values), command in abi.DUMPS)

    def ask(self, command, **values):
        self.socket.send(self.request(command, **values))
        return self.receive()

    def nests(self, command, **values):
        names = {number: name.lower() for name, number in abi.ATTRIBUTES.items()}
        return [{names[kind]: data for kind, data in abi.unpack(nest)}
                for _, nest in self.ask(command, **values)]


def number(data):
    return int.from_bytes(data, "little")


@functools.cache
def _opener():
    """A process that opens the device for this one: whoever opens it is never traced."""
    ours, theirs = socket.socketpair()
    if os.fork():
        theirs.close()
        return ours
    try:
        os.closerange(0, theirs.fileno())
        os.closerange(theirs.fileno() + 1, 1024)
        while theirs.recv(1):
            with contextlib.suppress(OSError), open(DEVICE, "r+b", buffering=0) as device:
                socket.send_fds(theirs, [b"+"], [device.fileno()])
            theirs.send(b".")
    finally:
        os._exit(0)


def _open_through_opener():
    _opener().send(b"?")
    _, fds, *_ = socket.recv_fds(_opener(), 1, 1)
    if not fds:
        raise OSError(f"cannot open {DEVICE}")
    _opener().recv(1)
    return fds[0]


class Client(Control):
    """An open device, and the session that it may have."""

    def __init__(self, traceable=True):
        self.fd = _open_through_opener() if traceable else os.open(DEVICE, os.O_RDWR)
        super().__init__()

    def __exit__(self, *error):
        os.close(self.fd)
        super().__exit__()

    def request(self, command, **values):
        return super().request(command, **({} if command in abi.WITHOUT_FD else {"fd": self.fd})
                               | values)

    def prepare(self, *targets, excluded=(), **options):
        self.ask("PREPARE", **options)
        if options.get("profile") not in abi.WITHOUT_TARGETS:
            self.ask("ADD_TARGETS", target=list(targets))
        if excluded:
            self.ask("ADD_TARGETS", target=list(excluded), excluded=True)
        return self

    def start(self, ring_size=16 * abi.BLOCK, **options):
        self.ask("START", ring_size=ring_size, **options)
        return self

    @contextlib.contextmanager
    def rings(self, access=mmap.ACCESS_READ):
        status = dict(self.ask("STATUS"))
        size = mmap.PAGESIZE + number(status[abi.ATTRIBUTES["RING_SIZE"]])
        cpus = number(status[abi.ATTRIBUTES["CPUS"]])
        with contextlib.ExitStack() as stack:
            yield [stack.enter_context(mmap.mmap(self.fd, size, access=access,
                                                 offset=mmap.PAGESIZE + cpu * size))
                   for cpu in range(cpus.bit_length()) if cpus >> cpu & 1]

    def collect(self):
        """Stops its own session. Returns the entries by function, the returns, and the losses."""
        self.ask("STOP")
        entries, lost, returns = collections.Counter(), collections.Counter(), 0
        with self.rings() as rings:
            for ring in rings:
                lost.update(dict(zip(abi.LOSSES, struct.unpack_from("16Q", ring, 128))))
                for head in heads(ring):
                    entries[head >> 12] += head & 7 in (1, 2)
                    returns += head & 7 == 3
        names = collections.Counter()
        for label, count in (+entries).items():
            names[self.nests("LABELS", index=label, count=1)[0]["name"][:-1].decode()] += count
        return names, returns, +lost


def heads(ring):
    """The first word of each record, of a ring that no reader has taken from."""
    at, end = 0, number(ring[:8])
    while at < end:
        head, = struct.unpack_from("I", ring, mmap.PAGESIZE + at)
        size = (head >> 12, 8, 12, 8, 8)[head & 7]
        assert size >= 8 and size % 4 == 0 and at % abi.BLOCK + size <= abi.BLOCK, (at, hex(head))
        assert at % abi.BLOCK or head & 0xfff == abi.KINDS["BLOCK"] << 5, (at, hex(head))
        at += size if head & 0xfff else abi.BLOCK - at % abi.BLOCK
        yield head
