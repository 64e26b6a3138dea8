# SPDX-License-Identifier: GPL-2.0
"""Measures the memory of the module and of the CLI."""

import contextlib
import os
import re
import subprocess
import time
from pathlib import Path

from tests.bench.measures.loops import MILLION, SETTLE_SECONDS, start, waiting
from tests.harness.bench import expect
from tests.harness.guest import WORKLOAD, Session, ktrail
from tests.harness.process import run

HUGE_PAGES = Path("/sys/kernel/mm/transparent_hugepage/enabled")
IDLE = waiting("getppid", 0)


def peak_memory(*args):
    process = subprocess.Popen(["ktrail", *args], stdout=subprocess.DEVNULL,
                               stderr=subprocess.DEVNULL)
    peak = 0
    while process.poll() is None:
        with contextlib.suppress(OSError, TypeError):
            status = Path(f"/proc/{process.pid}/status").read_text()
            peak = max(peak, int(re.search(r"RssAnon:\s+(\d+)", status)[1]) * 1024)
        time.sleep(0.05)
    expect(f"{args}'s exit status", process.returncode, 0)
    return peak


def growth(command):
    """The program's own memory for ten times the calls, as a share of that for a tenth."""
    # Whether a buffer gets a huge page depends on where it lands, and one outweighs all the rest.
    if HUGE_PAGES.exists():
        HUGE_PAGES.write_text("never")
    peaks = []
    for calls in (MILLION // 5, 2 * MILLION):
        live = ["sys:getppid", "--", WORKLOAD, f"--count={calls}", "getppid"]
        if command == "tree":
            ktrail("record", "--buffer", "64M", *live, timeout=None)
            # It maps no rings, and ends too soon to be sampled, so take the kernel's own peak.
            done = run("/usr/bin/time", "-f", "%M", "ktrail", "tree", "--no-fold", "-o",
                       "/dev/null", timeout=None)
            peaks.append(int(done.stderr.split()[-1]))
        else:
            peaks.append(peak_memory(command, *["--no-fold"] * (command == "trace"), *live))
    return peaks[1] / peaks[0]


def kernel_memory():
    """Bytes in use that are neither a program's nor a file's."""
    kib = {name: int(size) for name, size in
           re.findall(r"(\S+): +(\d+)", Path("/proc/meminfo").read_text())}
    cached_pages = re.findall(r"count: +(\d+)", Path("/proc/zoneinfo").read_text())
    return ((kib["MemTotal"] - kib["MemFree"] - kib["AnonPages"] - kib["Cached"]) * 1024
            - sum(map(int, cached_pages)) * os.sysconf("SC_PAGESIZE"))


def default_session():
    """What loading the module and a default session take, the reader's page tables included."""
    ktrail("record", "sys:getppid", "--", "true")
    run("rmmod", "ktrail")
    time.sleep(SETTLE_SECONDS)
    before = kernel_memory()
    session = Session(start("ktrail", "record", "sys:getppid", "--", *IDLE), "ktrail.data")
    taken = kernel_memory() - before
    session.stop()
    return taken
