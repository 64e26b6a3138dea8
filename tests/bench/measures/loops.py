# SPDX-License-Identifier: GPL-2.0
"""Starts the workload's loops of known calls, and times them."""

import re
import subprocess
import sys
import time
from pathlib import Path

from tests.harness.guest import WORKLOAD, X86

COUNTING = sys.argv[1] == "instructions"
SETTLE_SECONDS = 5
CALLS = 50000
READS = 2000
MILLION = 1000000

# Functions that are called once by each of the shapes getppid, cpu-list and timeout.
GETPPID = "__do_sys_getppid" if X86 else "__arm64_sys_getppid"
CPU_LIST = "show_cpus_attr"
TIMEOUT = "sock_read_iter"

# The shape "timeout" is slow and fails. A session that keeps it was watching the loop before it.
THEN_TIMEOUT = "--then=timeout"
SLOW = ["-t", "1s"]


def waiting(shape, count, *options):
    """The command for a loop that waits to be released, and then prints its time."""
    return [WORKLOAD, "--wait", "--time", f"--count={count}", *options, shape]


def start(*command):
    process = subprocess.Popen(command, text=True, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                               stderr=subprocess.PIPE)
    if process.stdout.readline() != "ready\n":
        sys.exit(f"{command} did not start: {process.communicate()[1]}")
    return process


def release(process, calls=CALLS):
    """Let a waiting loop run, while this process sleeps, and return its time per call."""
    print(file=process.stdin, flush=True)
    return int(process.stdout.readline()) / calls


def run_loop(command, calls):
    with start(*command) as process:
        return release(process, calls)


def getppids():
    return run_loop(waiting("getppid", CALLS), CALLS)


def least_getppids():
    """The least of two, since the kernel has work of its own now and then."""
    return min(getppids(), getppids())


def clock():
    """Leaves out idle time if the clock counts instructions, since it then skips ahead."""
    idle = re.search(r"idle_sleeptime *: (\d+)", Path("/proc/timer_list").read_text())
    return time.monotonic_ns() - (int(idle[1]) if COUNTING else 0)
