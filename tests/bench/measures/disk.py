# SPDX-License-Identifier: GPL-2.0
"""Measures whole recordings: the time that they take, and the size of their files."""

import os
import re
import subprocess
import time
from pathlib import Path

from tests.bench.measures.loops import CPU_LIST, GETPPID, MILLION, READS, clock
from tests.bench.measures.tracers import expect_recorded
from tests.harness import tracefs
from tests.harness.bench import expect
from tests.harness.guest import WORKLOAD, ktrail
from tests.harness.process import run

RECORD = ["ktrail", "record", "--buffer", "32M", "sys:getppid", "--"]
CPUCLOCK_SCHED = 2


def warm_up(*recorder):
    """Loads the module and the files from the host, and leaves no recording to be replaced."""
    run(*recorder, WORKLOAD, "getppid")
    Path("ktrail.data").unlink(missing_ok=True)


def million(*recorder):
    warm_up(*recorder)
    began = clock()
    run(*recorder, WORKLOAD, f"--count={MILLION}", "getppid", timeout=None)
    return (clock() - began) / MILLION


def million_bare():
    return million()


def million_ktrail():
    spent = million(*RECORD)
    expect_recorded({GETPPID: MILLION})
    return spent


def million_reader():
    """The CPU time of all the reader's threads, in the kernel too, from its start to its end."""
    warm_up(*RECORD)
    with subprocess.Popen([*RECORD, WORKLOAD, f"--count={MILLION}", "getppid"],
                          stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
        spent = time.clock_gettime_ns(~process.pid << 3 | CPUCLOCK_SCHED)  # clock_getcpuclockid()
    expect_recorded({GETPPID: MILLION})
    return spent / MILLION


def million_trace_cmd():
    spent = million("trace-cmd", "record", "-b", 98304, "-p", "function_graph", "-l", GETPPID,
                    "-F")
    stats = run("trace-cmd", "report", "--stat").stdout
    events = re.findall(r"^(?:entries|read events): (\d+)", stats, re.MULTILINE)
    expect("trace-cmd's events", sum(map(int, events)), 2 * MILLION)
    run("trace-cmd", "reset")
    tracefs.write("tracing_on", 1)
    return spent


def size_ktrail():
    ktrail("record", "--buffer", "64M", "--graph", "vfs_read", "--", WORKLOAD,
           f"--count={10 * READS}", "cpu-list", timeout=None)
    size = os.path.getsize("ktrail.data")
    expect_recorded({CPU_LIST: 10 * READS})
    return size


def size_trace_cmd():
    run("trace-cmd", "record", "--compression", "zstd", "-b", 262144, "-p", "function_graph", "-g",
        "vfs_read", "-F", WORKLOAD, f"--count={10 * READS}", "cpu-list", timeout=None)
    run("trace-cmd", "reset")
    tracefs.write("tracing_on", 1)
    return os.path.getsize("trace.dat")
