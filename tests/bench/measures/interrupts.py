# SPDX-License-Identifier: GPL-2.0
"""Measures the longest stretch with interrupts off."""

import contextlib
from pathlib import Path

from tests.bench.measures.loops import start
from tests.harness.bench import expect
from tests.harness.guest import NO_CLOCK, Session, call, ktrail, workload
from tests.harness.process import run

TICK_NS = 20000


def interrupts_off(options, work, calls, stopped=False):
    """The longest gap between the ticks of a timer, from a session's start to its end."""
    # The page allocator fills and empties its lists with interrupts off, so keep them short.
    Path("/proc/sys/vm/percpu_pagelist_high_fraction").write_text("100000")
    run("modprobe", "ktrail_test")
    ktrail("record", "shape_leaf", "--", *workload("leaf"))  # loads the files from the host
    run("rmmod", "ktrail")
    call("ticker-start", TICK_NS)
    session = Session(start("ktrail", "record", "--no-interrupts", *options, "--", *work, "--wait"),
                      "ktrail.data")
    with session.reader_stopped() if stopped else contextlib.nullcontext():
        print(file=session.process.stdin, flush=True)
        session.process.stdout.readline()
    recording = session.stop()
    gap = call("ticker-gap")
    call("ticker-stop")
    info = recording.info()
    expect("ktrail's calls and losses", min(info["calls"] + info["lost"], calls), calls)
    return gap


def pending_trees(buffer, leaves, count, stopped=False):
    return interrupts_off(["--graph", *NO_CLOCK, "-t", "1ms", "-b", buffer, "shape_crowd"],
                          workload("crowd", leaves, count), leaves * count, stopped)


def small_tree():
    return pending_trees("1M", 5000, 1)


def large_tree():
    return pending_trees("64M", 500000, 1)


def reader_stopped():
    return pending_trees("1M", 50000, 4, stopped=True)


def new_stacks():
    return interrupts_off(["--graph", "--all-stacks", "shape_recurse"], workload("recurse", 120),
                          120)


def sleepers():
    """The session ends with them asleep."""
    sleepers = f"{' '.join(workload('wait', threads=999))} >/dev/null 2>&1 &"
    wait = f"until [ $({' '.join(workload('waiters'))}) = 1000 ]; do sleep 0.01; done"
    script = f"echo ready; read _; {sleepers} {wait}; echo"
    gap = interrupts_off(["shape_wait"], ["sh", "-c", script], 1000)
    while call("waiters"):
        call("release")
    return gap
