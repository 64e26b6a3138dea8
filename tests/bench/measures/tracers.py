# SPDX-License-Identifier: GPL-2.0
"""Runs ktrail and its peers around a loop, and checks what they caught."""

import contextlib
import json
import math
import re
import signal
from pathlib import Path

from tests.bench.measures.loops import start
from tests.harness import tracefs
from tests.harness.bench import expect
from tests.harness.guest import Recording, Session


def expect_recorded(calls):
    """`calls` has a count for each function of interest."""
    info = Recording("ktrail.data").info()
    counts = {row["func"]: row["count"] for row in info["functions"]}
    expect("ktrail's calls and losses",
           ({function: counts.get(function, 0) for function in calls}, info["lost"]), (calls, 0))


@contextlib.contextmanager
def recording(*args, calls):
    """`ktrail record` with its reader held still, so that only the kernel's part is timed."""
    session = Session(start("ktrail", "record", "--buffer", "32M", *args), "ktrail.data")
    with session.reader_stopped():
        yield session.process
    session.stop()
    expect_recorded(calls)


@contextlib.contextmanager
def latency(*args, calls):
    with start("ktrail", "latency", "-o", "latency.json", "--json", *args) as process:
        yield process
        process.communicate()
    rows = json.loads(Path("latency.json").read_text())["rows"]
    expect("latency's count", sum(row["count"] for row in rows), calls)


@contextlib.contextmanager
def tracer(name, function, least, most=math.inf):
    """Checks that the number of events is in that range, and that none was lost."""
    with tracefs.setting("buffer_size_kb", 65536, 4), tracefs.tracer(name, function):
        yield
        stats = [re.match(r"entries: (\d+)\noverrun: (\d+)", path.read_text())
                 for path in tracefs.TRACING.glob("per_cpu/cpu*/stats")]
        found, lost = (sum(int(cpu[field]) for cpu in stats) for field in (1, 2))
        expect(f"{name}'s events and losses", (found, lost), (min(max(found, least), most), 0))


@contextlib.contextmanager
def graph_of_reads(pids, least, most=math.inf):
    """function_graph beneath vfs_read, for these tasks or, if there are none, for all."""
    with (tracefs.setting("set_ftrace_pid", " ".join(map(str, pids))),
          tracefs.setting("set_graph_function", "vfs_read"),
          tracer("function_graph", "", least, most)):
        yield


def under_bpftrace(program, work):
    """Returns what the work does, and what bpftrace prints at the end."""
    program += ' interval:ms:100 /!@told/ { @told = 1; printf("ready\\n"); }'
    with start("bpftrace", "-q", "-B", "none", "-e", program) as process:
        spent = work()
        process.send_signal(signal.SIGINT)
        return spent, process.communicate()[0]
