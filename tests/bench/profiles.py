# SPDX-License-Identifier: GPL-2.0
"""A DWARF CPU profile beside perf's: the wait for its stacks, and the size of its file.

Both sample the same program on the host at 999 Hz. ktrail's wait runs from the program's end until
the folded stacks are written. perf's is `perf script --no-inline` alone, its quickest form.
"""

import os
import resource
import statistics
import sys
import tempfile
import time
from pathlib import Path

from tests.harness import KTRAIL, ROOT
from tests.harness.bench import run

SECONDS = 5
ROUNDS = 3
PROGRAM = ["sh", "-c", f'"$0" "$1" {SECONDS}; date +%s.%N >ended', sys.executable,
           ROOT / "tests/programs/nested.py"]
ROWS = [  # name, format, the limit on ktrail's share of perf's figure
    ("from the end to stacks", "{:.3f} s", 0.2),
    ("file", "{:,.0f} B", 0.1),
    ("CPU in all, less the program's", "{:.2f} s", None),
    ("samples", "{:,.0f}", None),
]


def children_cpu():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure_ktrail():
    cpu = children_cpu()
    run(KTRAIL, "profile", "cpu", "-F", "999", "--", *PROGRAM)
    folded = run(KTRAIL, "export", "--format", "folded", "ktrail.data")
    wait = time.time() - float(Path("ended").read_text())
    samples = sum(int(line.split()[-1]) for line in folded.splitlines())
    return wait, os.path.getsize("ktrail.data"), children_cpu() - cpu - SECONDS, samples


def measure_perf():
    cpu = children_cpu()
    run("perf", "record", "--no-buildid-cache", "-e", "cpu-clock", "-F", "999", "--call-graph",
        "dwarf", "-o", "perf.data", "--", *PROGRAM)
    began = time.time()
    text = run("perf", "script", "--no-inline", "-i", "perf.data")
    wait = time.time() - began
    return (wait, os.path.getsize("perf.data"), children_cpu() - cpu - SECONDS,
            text.count(" cpu-clock"))


def main():
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        rounds = [(measure_ktrail(), measure_perf()) for _ in range(ROUNDS)]
    ours, theirs = ([*map(statistics.median, zip(*tool))] for tool in zip(*rounds))
    print(f"{'DWARF CPU profile':32}{'ktrail':>14}{'perf':>16}{'ratio':>9}{'limit':>7}")
    failed = False
    for (name, form, limit), own, peer in zip(ROWS, ours, theirs):
        over = limit and own / peer > limit
        failed |= bool(over)
        print(f"{name:32}{form.format(own):>14}{form.format(peer):>16}{own / peer:9.4f}"
              f"{limit or '':>7}{'  over the limit' if over else ''}")
    return failed


if __name__ == "__main__":
    sys.exit(main())
