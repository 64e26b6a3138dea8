# SPDX-License-Identifier: GPL-2.0
"""Measures the events that `ktrail profile` samples: context switches and calls of malloc."""

from tests.bench.measures.loops import release, run_loop, start, waiting
from tests.bench.measures.tracers import under_bpftrace
from tests.harness.bench import expect
from tests.harness.guest import Recording, Session

TURNS = 10000
SWITCH_LOOP = waiting("ping-pong", TURNS)
MALLOC_LOOP = waiting("malloc", TURNS)


def profiled(kind, command, events, *options):
    session = Session(start("ktrail", "profile", kind, "--unwind", "fp", "--no-inline", *options,
                            "--", *command), "ktrail.data")
    with session.reader_stopped():
        spent = release(session.process, events)
    session.stop()
    info = Recording("ktrail.data").info()
    expect("ktrail's samples and losses", (min(info["samples"], 0.97 * events), info["lost"]),
           (0.97 * events, 0))
    return spent


def switch_bare():
    return run_loop(SWITCH_LOOP, 2 * TURNS)


def switch_ktrail():
    return profiled("offcpu", SWITCH_LOOP, 2 * TURNS)


def switch_ktrail_kernel():
    return profiled("offcpu", SWITCH_LOOP, 2 * TURNS, "--stacks", "kernel")


def switch_bpftrace_kernel():
    return switch_bpftrace("kstack")


def switch_bpftrace(stacks="kstack, ustack"):
    """As bcc's offcputime does it."""
    spent, sums = under_bpftrace(
        "kprobe:finish_task_switch* { @left[((struct task_struct *)arg0)->pid] = nsecs; "
        "$left = @left[tid]; if ($left) { @ns[" + stacks + ", comm] = sum(nsecs - $left); "
        "delete(@left[tid]); } }", switch_bare)
    expect("bpftrace saw the pipe", "pipe_read" in sums, True)
    return spent


def malloc_bare():
    return run_loop(MALLOC_LOOP, TURNS)


def malloc_ktrail():
    return profiled("malloc", MALLOC_LOOP, TURNS)


def malloc_bpftrace():
    """Like ktrail, it leaves out the requests that fail."""
    spent, sums = under_bpftrace(
        'uprobe:libc:malloc /comm == "ktrail-workload"/ { @size[tid] = arg0; } '
        "uretprobe:libc:malloc /@size[tid]/ { if (retval) { "
        "@bytes[ustack, comm] = sum(@size[tid]); } delete(@size[tid]); }", malloc_bare)
    expect("bpftrace saw the bytes", f": {64 * TURNS}\n" in sums, True)
    return spent
