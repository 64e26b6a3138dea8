# SPDX-License-Identifier: GPL-2.0
"""Writes recordings from docs/recording-format.md alone, with none of ktrail's code.

    recording = Recording(kernel="6.12")
    cat = recording.task("cat", pid=7)
    with cat.call("vfs_read", stack=["ksys_read"], args={"count": 5}, retval=Error(2, "ENOENT")):
        cat.leaf("rw_verify_area", 300)
        cat.blocked(2_000_000)
    cat.sample(["inner", Frame("main", module="a.out", space=USER)], weight=9)
    path = recording.write(folder / "x.data")

All tasks share the recording's clock, `now`. Times are in nanoseconds; stacks are nearest first.
"""

import contextlib
import struct
import zlib
from typing import NamedTuple

MAGIC = b"\x89KTRAIL\n"
START = 1_000_000_000
RUN, NAMES, EVENTS, PROGRESS, END = range(1, 6)
KERNEL, USER, JIT, MARK = range(4)
UNTIMED = ["entry", "jumped", "exec", "unhooked", "instant"]
CONTEXTS = ["task", "softirq", "hardirq", "nmi"]
LOSSES = ["ring", "pool", "depth", "recursion", "paused", "overwritten", "return", "stack",
          "switch", "held", "sample", "user_stack", "imported", "link"]
FACTS = ["kernel", "arch", "host", "command", "targets", "filters", "profile", "unit", "functions",
         "start", "wall_offset", "log_offset", "cost_inside", "cost_whole", "upstream",
         "period", "waits", "follows", "tracked", "graph"]
GAP, EXIT, BREAK, PREEMPTED, BLOCKED, RESUMED, SAMPLE = range(1, 8)
HANDOFF, WORK, FATE, WOKEN, WAIT_PART, BEHIND = range(8, 14)
VIAS = ["workqueue", "kthread", "timer", "hrtimer", "tasklet", "rcu", "task_work", "ipi", "block",
        "packet", "io_uring"]
FATES = ["cancelled", "merged", "pending", "repeats", "batched"]
STATES = ["running", "runnable", "timer", "device", "unknown"]
SIGNED, UNSIGNED, WORD, STRING, FAULT = range(5)
CUT, GUESSED, RESULT, ERROR = 1, 2, 4, 8


class Frame(NamedTuple):
    """Wherever a function or frame is wanted, a plain name stands for Frame(name)."""

    name: str | bytes
    module: str = ""
    space: int = KERNEL
    offset: int = 0
    file: str = ""
    line: int = 0
    inlined: bool = False


class Value(NamedTuple):
    """Wherever a value is wanted, an int stands for a number, text for a string, None a fault."""

    type: int
    number: int = 0
    text: str | bytes = ""
    flags: int = 0


def Word(text, number=0):
    return Value(WORD, number, text)


def Error(number, name):
    return Value(WORD, -number, f"-{name}", ERROR)


def raw(text):
    return text if isinstance(text, bytes) else text.encode()


def varint(*numbers):
    out = bytearray()
    for number in numbers:
        while number >= 0x80:
            out.append(number & 0x7f | 0x80)
            number >>= 7
        out.append(number)
    return bytes(out)


def zigzag(number):
    return 2 * number if number >= 0 else -2 * number - 1


def sized(data):
    return varint(len(raw(data))) + raw(data)


def field(tag, body):
    return varint(tag) + sized(body)


def chunk(kind, sequence, payload):
    head = b"\xfeKTc" + struct.pack("<HHIIII", kind, 0, sequence, len(payload), len(payload),
                                    zlib.crc32(payload))
    return head + struct.pack("<I", zlib.crc32(head)) + payload


def pack_values(values, flags=0):
    """From a dict, or a list of pairs."""
    out = b""
    for name, value in values.items() if isinstance(values, dict) else values or []:
        if value is None:
            value = Value(FAULT)
        elif isinstance(value, int):
            value = Value(SIGNED if value < 1 << 63 else UNSIGNED, value)
        elif not isinstance(value, Value):
            value = Value(STRING, text=value)
        out += struct.pack("<BBQ", value.type, value.flags | flags, value.number % (1 << 64))
        out += raw(name) + b"\0" + raw(value.text) + b"\0"
    return out


class Recording:
    """`facts` are those in FACTS, where --async is `follows`.

    Set `lost[cause]` and `remarks` at any time.
    """

    def __init__(self, **facts):
        self.facts = {"start": START} | facts
        self.now = self.facts["start"]
        self.lost = {}
        self.remarks = ""
        self.ids = {}
        self.chunks = []
        self.names = bytearray()
        self.keys = 0
        self.links = 0
        self.start_chunk()

    def start_chunk(self):
        self.columns = [bytearray() for _ in range(8)]
        self.chunk_time = 0

    def define(self, tag, body):
        known = self.ids.setdefault(tag, {})
        if body not in known:
            known[body] = len(known) + 1
            self.names += field(tag, varint(known[body]) + body)
        return known[body]

    def func(self, frame):
        frame = frame if isinstance(frame, Frame) else Frame(frame)
        return self.define(1, sized(frame.name) + sized(frame.module) + varint(frame.space))

    def stack(self, frames, cut=False):
        if frames is None:
            return 0
        frames = [frame if isinstance(frame, Frame) else Frame(frame) for frame in frames]
        source = any(frame.file or frame.line or frame.inlined for frame in frames)
        body = varint(cut | source << 1, len(frames))
        for frame in frames:
            body += varint(self.func(frame), frame.offset)
            if source:
                body += varint(self.define(4, sized(frame.file)) if frame.file else 0,
                               frame.line << 1 | frame.inlined)
        return self.define(2, body)

    def task(self, comm="cat", pid=7, tid=None, cpu=0):
        self.keys += 1
        return Task(self, self.keys, comm, pid, pid if tid is None else tid, cpu)

    def event(self, kind, task, cpu, context, rest, func=0, stack=0, values=b""):
        """It always gives the CPU, the task and the depth, which the format lets it leave out."""
        ops, low, high, funcs, stacks, cpus, others, packed = self.columns
        delta, self.chunk_time = self.now - self.chunk_time, self.now
        ops.append(kind | 0x0c | (kind != 2) << 4 | bool(stack) << 5 | bool(values) << 6)
        low.append(delta & 0xff)
        high += varint(zigzag(delta >> 8))
        cpus += varint(cpu)
        others += varint(task, CONTEXTS.index(context)) + rest
        funcs += varint(func) if kind in (0, 3) else b""
        stacks += varint(stack) if stack else b""
        packed += sized(values) if values else b""
        if len(ops) == 65536:
            self.flush()

    def gap(self, count=0, cpu=0):
        """Events were dropped here, of nobody in particular."""
        self.event(2, 0, cpu, "task", field(GAP, varint(count)))

    def fate(self, link, fate, other=0):
        self.event(2, 0, 0, "task", field(FATE, varint(link, FATES.index(fate), other)))

    def progress(self):
        lost = varint(*(self.lost.get(cause, 0) for cause in LOSSES))
        return (field(1, varint(self.now)) + field(2, lost)
                + (field(3, self.remarks) if self.remarks else b""))

    def flush(self):
        """End the chunk."""
        if self.columns[0]:
            events = b"".join(field(tag, bytes(column))
                              for tag, column in enumerate(self.columns, 1) if column)
            self.chunks += [(PROGRESS, self.progress()), (NAMES, bytes(self.names)),
                            (EVENTS, events)]
            self.names.clear()
            self.start_chunk()

    def pieces(self):
        """The file's header, and each chunk."""
        self.flush()
        facts = b""
        for name, fact in self.facts.items():
            if isinstance(fact, int):
                fact = varint(zigzag(fact) if name.endswith("_offset") else fact)
            facts += field(FACTS.index(name) + 1, fact)
        chunks = [(RUN, facts), *self.chunks, (END, self.progress())]
        return [MAGIC + struct.pack("<I", 2),
                *(chunk(kind, sequence, body) for sequence, (kind, body) in enumerate(chunks))]

    def bytes(self):
        return b"".join(self.pieces())

    def write(self, path):
        path.write_bytes(self.bytes())
        return path


class Task:
    def __init__(self, recording, key, comm, pid, tid, cpu):
        self.recording, self.key, self.pid, self.tid, self.cpu = recording, key, pid, tid, cpu
        self.context = "task"
        self.depths = dict.fromkeys(CONTEXTS, 0)
        self.rename(comm)

    def rename(self, comm):
        self.id = self.recording.define(3, varint(self.key, self.pid, self.tid) + sized(comm))

    def work(self, ns):
        self.recording.now += ns

    def event(self, kind, rest, **details):
        self.recording.event(kind, self.id, self.cpu, self.context, rest, **details)

    def enter(self, func, stack=None, cut=False, args=None):
        self.event(0, varint(self.depths[self.context]), func=self.recording.func(func),
                   stack=self.recording.stack(stack, cut), values=pack_values(args))
        self.depths[self.context] += 1

    def leave(self, retval=..., values=None, lost=False, untimed=None):
        """With `lost`, the return is left out and counted as dropped."""
        self.depths[self.context] -= 1
        if untimed:
            self.event(3, varint(self.depths[self.context]), func=UNTIMED.index(untimed) + 1)
            return
        if lost:
            self.recording.lost["return"] = self.recording.lost.get("return", 0) + 1
            return
        result = b"" if retval is ... else pack_values({"retval": retval}, RESULT)
        self.event(1, varint(self.depths[self.context]), values=result + pack_values(values))

    @contextlib.contextmanager
    def call(self, func, stack=None, cut=False, args=None, **leaving):
        self.enter(func, stack, cut, args)
        yield
        self.leave(**leaving)

    def leaf(self, func, ns=100, **details):
        with self.call(func, **details):
            self.work(ns)

    @contextlib.contextmanager
    def interrupt(self, context="hardirq"):
        before, self.context = self.context, context
        yield
        self.context = before

    def mark(self, tag, *numbers):
        self.event(2, field(tag, varint(*numbers)))

    def blocked(self, ns, tag=BLOCKED):
        self.mark(tag)
        self.work(ns)
        self.mark(RESUMED)

    def instant(self, name, **details):
        self.leaf(name, 0, untimed="instant", **details)

    def hand_off(self, via, func=None):
        """Returns the link."""
        self.recording.links += 1
        self.mark(HANDOFF, self.recording.links, VIAS.index(via),
                  self.recording.func(func) if func else 0)
        return self.recording.links

    def take_up(self, link):
        """The next call is that work."""
        self.mark(WORK, link)

    @contextlib.contextmanager
    def asleep(self, tag=BLOCKED):
        """Other tasks run inside it, and end it with wakes() and part()."""
        self.mark(tag)
        yield
        self.mark(RESUMED)

    def wakes(self, sleeper, stack=None):
        self.mark(WOKEN, sleeper.key, self.recording.stack(stack))

    def part(self, sleeper, state, ns, stack=None, behind=None):
        """This task was on the sleeper's critical path."""
        self.mark(WAIT_PART, sleeper.key, self.recording.stack(stack), ns, STATES.index(state))
        if behind:
            behind.mark(BEHIND, sleeper.key, 0)

    def preempted(self, ns):
        self.blocked(ns, PREEMPTED)

    def gap(self, count=0):
        self.mark(GAP, count)

    def exit(self):
        self.mark(EXIT)

    def oops(self):
        self.mark(EXIT, 1)
        self.depths[self.context] = 0

    def panic(self):
        self.mark(EXIT, 2)

    def sample(self, stack, weight=1, count=1, cut=False):
        self.mark(SAMPLE, count, self.recording.stack(stack, cut), weight)
