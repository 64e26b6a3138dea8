# SPDX-License-Identifier: GPL-2.0
"""Measures a call while 1, 2 and 4 CPUs make it at once. Each measure returns those three costs.

Under -icount the CPUs take turns, and the clock counts the instructions of them all. So the cost of
a call is the time from the first loop's start to the last one's end, over the calls of all CPUs.
"""

import shlex
import shutil

from tests.bench.measures import tracers
from tests.bench.measures.loops import GETPPID, SLOW, THEN_TIMEOUT, TIMEOUT, start
from tests.bench.measures.tracers import graph_of_reads, recording, tracer
from tests.bench.rows import BUSY_CPUS, PARALLEL_CALLS
from tests.harness.bench import expect
from tests.harness.guest import WORKLOAD, hooked
from tests.harness.process import run

READ_ZERO = "read_zero"
EVENTS_PER_READ = 6  # at least


def loops(shape, *options):
    """The command for all three runs. Nothing reads their output until the last has ended."""
    work = shlex.join([WORKLOAD, f"--count={PARALLEL_CALLS[shape]}", *options, shape])
    runs = " ".join(f"$(sleep 0.2; {work} --parallel={cpus})" for cpus in BUSY_CPUS)
    return ["sh", "-c", f"echo ready; read _; echo {runs}"]


def made(shape):
    """The calls of all three runs, with those that warm up and the shell's one getppid."""
    return sum(BUSY_CPUS) * (PARALLEL_CALLS[shape] + 1) + (shape == "getppid")


def release(process, shape):
    print(file=process.stdin, flush=True)
    times = process.stdout.readline().split()
    if len(times) != len(BUSY_CPUS):
        expect("the workload's errors", process.communicate()[1], None)
    return [int(time) / cpus / PARALLEL_CALLS[shape] for time, cpus in zip(times, BUSY_CPUS)]


def untraced(shape):
    with start(*loops(shape)) as process:
        return release(process, shape)


def timed(*options):
    with recording("--no-stack", *options, "sys:getppid", "--", *loops("getppid"),
                   calls={GETPPID: made("getppid")}) as process:
        return release(process, "getppid")


def with_duration():
    return timed("--duration", "60")


def with_count():
    return timed("--count", str(2 * made("getppid")))


def discarded():
    with recording("--no-stack", *SLOW, "sys:getppid", TIMEOUT, "--",
                   *loops("getppid", THEN_TIMEOUT),
                   calls={GETPPID: 0, TIMEOUT: len(BUSY_CPUS)}) as process:
        expect("getppid is hooked", any("sys_getppid" in name for name in hooked()), True)
        return release(process, "getppid")


def latency():
    with tracers.latency("sys:getppid", "--", *loops("getppid"), calls=made("getppid")) as process:
        return release(process, "getppid")


def graph():
    with recording("--graph", "vfs_read", "--", *loops("zero"),
                   calls={READ_ZERO: made("zero")}) as process:
        return release(process, "zero")


def graph_discarded():
    with recording("--graph", *SLOW, "vfs_read", "--", *loops("zero", THEN_TIMEOUT),
                   calls={READ_ZERO: 0, TIMEOUT: len(BUSY_CPUS)}) as process:
        return release(process, "zero")


def function_graph(shape):
    with (tracer("function_graph", GETPPID, 2 * made(shape)) if shape == "getppid" else
          graph_of_reads([], EVENTS_PER_READ * made(shape))):
        return untraced(shape)


def save_symbols():
    """For the host to name the instructions that stored. The module must not be loaded again."""
    run("modprobe", "ktrail")
    shutil.copyfile("/proc/kallsyms", "/out/kallsyms")
