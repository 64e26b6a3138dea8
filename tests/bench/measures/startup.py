# SPDX-License-Identifier: GPL-2.0
"""Measures the time from a tracer's start to its first event."""

import shutil
import subprocess

from tests.bench.measures.loops import GETPPID, clock
from tests.harness.bench import expect
from tests.harness.guest import WORKLOAD, ktrail
from tests.harness.process import run


def time_to_first_event(*command):
    began = clock()
    with subprocess.Popen(command, text=True, stdout=subprocess.PIPE,
                          stderr=subprocess.DEVNULL) as process:
        found = any("getppid" in line for line in process.stdout)
        spent = clock() - began
        process.communicate()
    expect(f"{command[0]}'s first event", found, True)
    return spent


def loaded(loaded_first=True):
    ktrail("trace", "sys:getppid", "--", "true")
    if not loaded_first:
        run("rmmod", "ktrail")
    return time_to_first_event("ktrail", "trace", "sys:getppid", "--", WORKLOAD, "getppid")


def unloaded():
    """With the module still to load, and its index of the kernel's functions still to make."""
    return loaded(loaded_first=False)


def bpftrace():
    command = ["bpftrace", "-q", "-B", "none", "-c", f"{shutil.which(WORKLOAD)} getppid", "-e",
               f'kfunc:{GETPPID} {{ printf("getppid\\n"); }}']
    run(*command)
    return time_to_first_event(*command)
