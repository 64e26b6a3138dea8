# SPDX-License-Identifier: GPL-2.0
"""Measure how soon ktrail tui shows a million calls, and how soon it answers each key."""

import argparse
import fcntl
import os
import pty
import random
import select
import statistics
import struct
import subprocess
import sys
import tempfile
import termios
import time
from pathlib import Path

from tests.harness import KTRAIL, ROOT, TIMEOUT
from tests.harness.bench import run
from tests.harness.recordings import Error, Recording

CALLS = 1_000_000
ROUNDS = 3
OPEN_LIMIT, KEY_LIMIT = 1, 0.05
QUIET = 0.15
# Each changes the screen. The last of a string is timed; the searches and `x` pass every call.
KEYS = ["j", " ", "s", "e", "E", "G", "g", "x", "g/absent\r", "gN", "C", "2", "j", "j", "\r", "n",
        "/function_7\r", "3", "\r", "o", "s"]


def trees(path):
    """Trees of 100 calls on random paths, each with values. Only the last call fails."""
    rng = random.Random(1)
    recording = Recording()
    task = recording.task()
    for number in range(CALLS - 1):
        depth = task.depths["task"]
        for _ in range(depth if number % 100 == 0 else min(rng.randrange(3), depth - 1)):
            task.leave(retval=number)
        task.enter(f"function_{int(rng.paretovariate(0.7)) % 2000}",
                   args={"flags": number % 64, "name": "a-file-name"})
        task.work(rng.randrange(1, 900))
    task.leaf("last", retval=Error(2, "ENOENT"))
    return recording.write(path)


def cpu_seconds(process):
    return int(Path(f"/proc/{process.pid}/schedstat").read_text().split()[0]) / 1e9


def answer(terminal, start, until=b""):
    """The time from `start` to the last byte of what is drawn."""
    shown, latest = b"", start
    while select.select([terminal], [], [], QUIET if shown and until in shown else TIMEOUT)[0]:
        shown += os.read(terminal, 1 << 16)
        latest = time.monotonic()
    if not shown or until not in shown:
        sys.exit("tui: nothing was drawn")
    return latest - start


def session(path):
    """Wall time and CPU time: of the first screen, and then of each key."""
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 50, 200, 0, 0))
    start = time.monotonic()
    with subprocess.Popen([KTRAIL, "tui", path], stdin=theirs, stdout=theirs,
                          stderr=subprocess.DEVNULL,
                          env=os.environ | {"TERM": "xterm-256color"}) as process:
        times = [(answer(ours, start, b"quit"), cpu_seconds(process))]
        for keys in KEYS:
            if keys[:-1]:
                os.write(ours, keys[:-1].encode())
                answer(ours, 0)
            used, start = cpu_seconds(process), time.monotonic()
            os.write(ours, keys[-1].encode())
            times.append((answer(ours, start), cpu_seconds(process) - used))
        os.write(ours, b"q")
        process.wait(TIMEOUT)
    os.close(ours)
    os.close(theirs)
    return times


def medians(pairs):
    return tuple(map(statistics.median, zip(*pairs)))


def main():
    parser = argparse.ArgumentParser(prog="tests/bench/tui", description=__doc__,
                                     epilog="Exits with 1 if over a limit.")
    parser.add_argument("--file", type=Path, help="keep the recording here, or use it again")
    parser.add_argument("--no-build", action="store_true", help="measure what was last built")
    args, _ = parser.parse_known_args()
    if not args.no_build:
        run("make", "-C", ROOT, "user")
    with tempfile.TemporaryDirectory() as folder:
        path = args.file or Path(folder, "calls.data")
        if not path.exists():
            trees(path)
        opening, *keys = map(medians, zip(*(session(path) for _ in range(ROUNDS))))
    print(f"\nktrail tui on {CALLS:,} calls with values, at 200 x 50")
    print(f"{'milliseconds':28} {'wall':>7} {'CPU':>7}")
    rows = [("the first screen", opening, OPEN_LIMIT), ("the median key", medians(keys), KEY_LIMIT),
            *((f"the key {name!r}", times, KEY_LIMIT)
              for times, name in sorted(zip(keys, KEYS), reverse=True)[:5])]
    for what, (wall, cpu), limit in rows:
        print(f"{what:28} {wall * 1e3:7.1f} {cpu * 1e3:7.1f}  at most {limit * 1e3:,.0f}"
              + "  OVER" * (wall > limit))
    return any(wall > limit for _, (wall, _), limit in rows)


if __name__ == "__main__":
    sys.exit(main())
