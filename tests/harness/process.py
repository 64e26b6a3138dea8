# SPDX-License-Identifier: GPL-2.0
"""Runs commands and waits for processes, on the host or in a guest."""

import subprocess
import time
from pathlib import Path

from tests.harness import TIMEOUT


def run(*command, status=0, **options):
    """Run a command to its end and check its exit status, unless `status` is None."""
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True,
                          errors="replace", **{"timeout": TIMEOUT} | options)
    if status is not None and done.returncode != status:
        raise AssertionError(f"{' '.join(done.args)[:300]}: exit status {done.returncode}, not "
                             f"{status}\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
    return done


def output(*command, **options):
    """The stdout of a command that must succeed."""
    return run(*command, **options).stdout


def wait_until(condition, what):
    deadline = time.monotonic() + TIMEOUT
    while not condition():
        if time.monotonic() > deadline:
            raise AssertionError(f"gave up waiting until {what}")
        time.sleep(0.02)


def task_state(pid):
    """The letter that ps shows, such as "S" for asleep."""
    return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0]
