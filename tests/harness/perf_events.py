# SPDX-License-Identifier: GPL-2.0
"""Call chains as perf samples them, straight from perf_event_open()."""

import bisect
import contextlib
import ctypes
import mmap
import struct

from tests.harness.kernel import PERF_EVENT_OPEN, checked, libc

SOFTWARE, BREAKPOINT, EXECUTE = 1, 5, 4
SAMPLE, CALLCHAIN, CONTEXT_MARKS = 9, 1 << 5, 2**64 - 4095
KERNEL_ONLY = 1 << 4 | 1 << 22  # exclude_user and exclude_callchain_user
ATTRIBUTES = struct.Struct("IIQQQQQIIQQ56x")
CLOSE_ON_EXEC = 8
DATA_HEAD, DATA_SIZE = 1024, 2 << 20


class Symbols:
    def __init__(self):
        with open("/proc/kallsyms") as lines:
            rows = sorted((int(words[0], 16), words[2]) for words in map(str.split, lines))
        self.addresses, self.names = zip(*rows)

    def address(self, name):
        return self.addresses[self.names.index(name)]

    def name(self, address):
        return self.names[bisect.bisect(self.addresses, address) - 1]


def _open(kind, period, pid, cpu, flags=0, breakpoint=(0, 0, 0)):
    attributes = ATTRIBUTES.pack(kind, ATTRIBUTES.size, 0, period, CALLCHAIN, 0, flags, 0,
                                 *breakpoint)
    return checked(libc.syscall(PERF_EVENT_OPEN, attributes, pid, cpu, -1,
                                ctypes.c_ulong(CLOSE_ON_EXEC)))


def sample_stacks(cpu, period_ns):
    """Opens what `perf record -g -e cpu-clock` does. The kernel unwinds though no one reads."""
    return _open(SOFTWARE, period_ns, -1, cpu)


@contextlib.contextmanager
def _chains(kind, period, breakpoint=(0, 0, 0)):
    event = _open(kind, period, 0, -1, KERNEL_ONLY, breakpoint)
    chains = []
    with open(event, "rb"), mmap.mmap(event, mmap.PAGESIZE + DATA_SIZE) as ring:
        yield chains
        at = mmap.PAGESIZE
        end = at + struct.unpack_from("Q", ring, DATA_HEAD)[0]
        while at < end:
            record, _, size, count = struct.unpack_from("IHHQ", ring, at)
            if record == SAMPLE:
                chains.append([address for address in struct.unpack_from(f"{count}Q", ring, at + 16)
                               if address < CONTEXT_MARKS])
            at += size


def by_clock(period_ns):
    """Gives a list of this thread's kernel chains, which is filled at the end."""
    return _chains(SOFTWARE, period_ns)


def at_instruction(address):
    """Likewise."""
    return _chains(BREAKPOINT, 1, (EXECUTE, address, ctypes.sizeof(ctypes.c_long)))
