# SPDX-License-Identifier: GPL-2.0
"""Measures a getppid with a hook on it."""

import re

from tests.bench.measures import tracers
from tests.bench.measures.loops import (CALLS, GETPPID, SLOW, THEN_TIMEOUT, TIMEOUT, getppids,
                                        least_getppids, release, start, waiting)
from tests.bench.measures.tracers import recording, tracer, under_bpftrace
from tests.harness import tracefs
from tests.harness.bench import expect
from tests.harness.guest import hooked, loaded
from tests.harness.process import run

LOOP = waiting("getppid", CALLS)
ONE_CALL = waiting("getppid", 1)


def bare():
    if loaded("ktrail"):
        run("rmmod", "ktrail")
    return least_getppids()


def unhooked():
    run("modprobe", "ktrail")
    return least_getppids()


def timed():
    with recording("--no-stack", "sys:getppid", "--", *LOOP, calls={GETPPID: CALLS}) as process:
        return release(process)


def discarded():
    with recording("--no-stack", *SLOW, "sys:getppid", TIMEOUT, "--",
                   *waiting("getppid", CALLS, THEN_TIMEOUT),
                   calls={GETPPID: 0, TIMEOUT: 1}) as process:
        expect("getppid is hooked", any("sys_getppid" in name for name in hooked()), True)
        return release(process)


def with_stack():
    with recording("sys:getppid", "--", *LOOP, calls={GETPPID: CALLS}) as process:
        return release(process)


def filtered_out():
    with recording("sys:getppid", "--", *ONE_CALL, calls={GETPPID: 1}):
        return least_getppids()


def function_graph():
    with tracer("function_graph", GETPPID, 2 * CALLS):
        return getppids()


def function_with_stack():
    with tracer("function", GETPPID, 2 * CALLS), tracefs.setting("options/func_stack_trace", 1, 0):
        return getppids()


def function_graph_filtered_out():
    with start(*ONE_CALL) as other, tracefs.setting("set_ftrace_pid", other.pid):
        with tracer("function_graph", GETPPID, 2, 2):
            spent = least_getppids()
            release(other)
            return spent


def latency(*options):
    with tracers.latency(*options, "sys:getppid", "--", *LOOP, calls=CALLS) as process:
        return release(process)


def latency_by_stack():
    return latency("--by", "stack")


def bpftrace(key=""):
    spent, histogram = under_bpftrace(
        f"kfunc:{GETPPID} {{ @start[tid] = nsecs; }} kretfunc:{GETPPID} /@start[tid]/ "
        f"{{ @ns{key} = hist(nsecs - @start[tid]); delete(@start[tid]); }}", getppids)
    counts = re.findall(r"^\[.*?[])] +(\d+) \|", histogram, re.MULTILINE)
    expect("bpftrace's count", min(CALLS, sum(map(int, counts))), CALLS)
    return spent


def bpftrace_by_stack():
    return bpftrace("[kstack]")
