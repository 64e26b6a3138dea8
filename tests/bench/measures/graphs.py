# SPDX-License-Identifier: GPL-2.0
"""Measures a file read inside a graph of vfs_read, and a getppid outside it."""

import json

from tests.bench.measures.loops import (CALLS, CPU_LIST, GETPPID, READS, SLOW, THEN_TIMEOUT,
                                        TIMEOUT, getppids, release, run_loop, start, waiting)
from tests.bench.measures.tracers import graph_of_reads, recording
from tests.harness.bench import expect
from tests.harness.process import run

LOOP = waiting("cpu-list", READS)
ONE_READ = waiting("cpu-list", 1)
EVENTS_PER_READ = 20  # at least


def bare():
    return run_loop(LOOP, READS)


def kept(*options):
    with recording("--graph", *options, "vfs_read", "--", *LOOP,
                   calls={CPU_LIST: READS}) as process:
        return release(process, READS)


def with_args():
    spent = kept("--args")
    first = run("sh", "-c", f"ktrail export --format jsonl | grep -m1 {CPU_LIST}").stdout
    expect("the arguments were recorded", "attr" in json.loads(first).get("values", {}), True)
    return spent


def discarded(*options):
    with recording("--graph", *options, "vfs_read", "--", *waiting("cpu-list", READS, THEN_TIMEOUT),
                   calls={CPU_LIST: 0, TIMEOUT: 1}) as process:
        return release(process, READS)


def only_errors():
    return discarded("--errors")


def only_slow():
    return discarded(*SLOW)


def function_graph():
    with start(*LOOP) as process, graph_of_reads([process.pid], EVENTS_PER_READ * READS):
        return release(process, READS)


def outside_untraced():
    with recording("--graph", "vfs_read", "--", *ONE_READ, calls={CPU_LIST: 1, GETPPID: 0}):
        return getppids()


def outside_traced():
    with recording("--graph", "-a", "vfs_read", "--", *waiting("getppid", CALLS, THEN_TIMEOUT),
                   calls={TIMEOUT: 1, GETPPID: 0}) as process:
        return release(process)


def function_graph_outside_untraced():
    with start(*ONE_READ) as other, graph_of_reads([other.pid], EVENTS_PER_READ, CALLS):
        spent = getppids()
        release(other)
        return spent


def function_graph_outside_traced():
    with start(*waiting("getppid", CALLS)) as process, graph_of_reads([], EVENTS_PER_READ, CALLS):
        return release(process)
