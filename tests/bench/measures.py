# SPDX-License-Identifier: GPL-2.0
"""Runs in a guest: takes the measures that the arguments name and prints them as JSON.

usage: measures.py instructions|wall ROUNDS NAME...

A measure returns nanoseconds per call, and fails unless its tracer caught what it should have.
"""

import collections
import contextlib
import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path

from harness import tracefs
from harness.guest import WORKLOAD, Recording, Session, ktrail, loaded, run

COUNTING = sys.argv[1] == "instructions"
CALLS = 50000
MILLION = 1000000
SETTLE_SECONDS = 5
FUNCTION = "__do_sys_getppid"
LOOP = [WORKLOAD, "--wait", "--time", f"--count={CALLS}", "getppid"]
IDLE = [WORKLOAD, "--wait", "--count=0", "getppid"]


def expect(what, found, wanted):
    if found != wanted:
        sys.exit(f"{what}: {found}, not {wanted}")


def expect_recorded(calls):
    info = Recording("ktrail.data").info()
    expect("ktrail's calls and losses", (info["calls"], info["lost"]), (calls, 0))
    os.unlink("ktrail.data")


def start(*command):
    process = subprocess.Popen(command, text=True, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                               stderr=subprocess.PIPE)
    if process.stdout.readline() != "ready\n":
        sys.exit(f"{command} did not start: {process.communicate()[1]}")
    return process


def release(process):
    """Let a waiting loop run, while this process sleeps, and return its time per call."""
    print(file=process.stdin, flush=True)
    return int(process.stdout.readline()) / CALLS


def loop():
    with start(*LOOP) as process:
        return release(process)


@contextlib.contextmanager
def recording(*args, calls):
    """`ktrail record` with its reader held still, so that only the kernel's part is timed."""
    session = Session(start("ktrail", "record", "--buffer", "16M", *args), "ktrail.data")
    with session.reader_stopped():
        yield session.process
    session.stop()
    expect_recorded(calls)


@contextlib.contextmanager
def tracer(name, events):
    with tracefs.setting("buffer_size_kb", 16384, 4), tracefs.tracer(name, FUNCTION):
        yield
        stats = tracefs.read("per_cpu/cpu0/stats")
        expect(f"{name}'s events", int(re.match(r"entries: (\d+)", stats)[1]), events)


def getppid_bare():
    if loaded("ktrail"):
        run("rmmod", "ktrail")
    return loop()


def getppid_loaded():
    run("modprobe", "ktrail")
    return loop()


def getppid_timed():
    with recording("--no-stack", "sys:getppid", "--", *LOOP, calls=CALLS) as process:
        return release(process)


def getppid_stack():
    with recording("sys:getppid", "--", *LOOP, calls=CALLS) as process:
        return release(process)


def getppid_bystander():
    with recording("sys:getppid", "--", *IDLE, calls=0):
        return loop()


def getppid_graph():
    with tracer("function_graph", 2 * CALLS):
        return loop()


def getppid_function_stack():
    with tracer("function", 2 * CALLS), tracefs.setting("options/func_stack_trace", 1, 0):
        return loop()


def getppid_graph_bystander():
    with start(*IDLE) as other, tracefs.setting("set_ftrace_pid", other.pid):
        with tracer("function_graph", 0):
            return loop()


def clock():
    """The guest's clock skips ahead while it idles, so counting leaves idle time out."""
    idle = re.search(r"idle_sleeptime *: (\d+)", Path("/proc/timer_list").read_text())
    return time.monotonic_ns() - (int(idle[1]) if COUNTING else 0)


def million(*recorder):
    run(*recorder, WORKLOAD, "getppid")  # loads the files from the host, and the module
    began = clock()
    run(*recorder, WORKLOAD, f"--count={MILLION}", "getppid", timeout=None)
    return (clock() - began) / MILLION


def million_bare():
    return million()


def million_ktrail():
    spent = million("ktrail", "record", "--buffer", "32M", "sys:getppid", "--")
    expect_recorded(MILLION)
    return spent


def million_trace_cmd():
    spent = million("trace-cmd", "record", "-b", 98304, "-p", "function_graph", "-l", FUNCTION,
                    "-F")
    stats = run("trace-cmd", "report", "--stat").stdout
    events = re.findall(r"^(?:entries|read events): (\d+)", stats, re.MULTILINE)
    expect("trace-cmd's events", sum(map(int, events)), 2 * MILLION)
    run("trace-cmd", "reset")
    tracefs.write("tracing_on", 1)
    return spent


def kernel_memory():
    """Bytes in use that are neither a program's nor a file's."""
    kib = {name: int(size) for name, size in
           re.findall(r"(\S+): +(\d+)", Path("/proc/meminfo").read_text())}
    cached_pages = re.findall(r"count: +(\d+)", Path("/proc/zoneinfo").read_text())
    return ((kib["MemTotal"] - kib["MemFree"] - kib["AnonPages"] - kib["Cached"]) * 1024
            - sum(map(int, cached_pages)) * os.sysconf("SC_PAGESIZE"))


def memory():
    """What loading the module and a default session take, the reader's page tables included."""
    ktrail("record", "sys:getppid", "--", "true")
    run("rmmod", "ktrail")
    time.sleep(SETTLE_SECONDS)
    before = kernel_memory()
    session = Session(start("ktrail", "record", "sys:getppid", "--", *IDLE), "ktrail.data")
    taken = kernel_memory() - before
    session.stop()
    return taken


def main(rounds, *names):
    os.chdir("/ktrail")
    time.sleep(SETTLE_SECONDS)
    results = collections.defaultdict(list)
    for _ in range(int(rounds)):
        for name in names:
            results[name].append(globals()[name]())
    print(json.dumps({"kernel": os.uname().release, **results}))


if __name__ == "__main__":
    main(*sys.argv[2:])
