# SPDX-License-Identifier: GPL-2.0
"""Measure how fast the views read their inputs, beside other tools, and in how much memory."""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.harness import KTRAIL, ROOT, TESTS
from tests.harness.bench import GROWTH_LIMIT, expect, run

FLAMEGRAPH = "/usr/share/perl5/Devel/NYTProf/flamegraph.pl"
PARTS = ("text", "recording", "memory")
ROUNDS = 5
NESTS = 150_000  # of six calls each
GRAPH_SIZE = 100 << 20
LAYOUT = "{:28} {:>9} {:>9}  {:16} {:>7}  {}"

RECORD_BOTH = f"""
set -e
modprobe ktrail_test
cd /tmp
work="ktrail-workload -n {NESTS} nest"
ktrail record -b 64M -o ktrail.data shape_outer shape_middle shape_leaf -- $work
rmmod ktrail
trace-cmd record -b 131072 -p function_graph -l shape_outer -l shape_middle -l shape_leaf -F $work
cp ktrail.data trace.dat /out
"""


def save(path, *command):
    with open(path, "w") as file:
        run(*command, stdout=file)


def seconds(command):
    """CPU time and wall time."""
    start = time.monotonic()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = status
    expect(f"the status of {command}", status, 0)
    return usage.ru_utime + usage.ru_stime, time.monotonic() - start


def race(what, ours, peer_name, peer, at_most=None, at_least=None):
    """They take turns. Both use one CPU, and CPU time is the steadier, so it decides."""
    rounds = [(*seconds([KTRAIL, *ours]), *seconds(peer)) for _ in range(ROUNDS + 1)][1:]
    cpu, wall, peer_cpu, peer_wall = map(statistics.median, zip(*rounds))
    if at_most:
        ratio, within = cpu / peer_cpu, cpu / peer_cpu <= at_most
        verdict = f"times as long; at most {at_most} (wall: {wall / peer_wall:.1f})"
    else:
        ratio, within = peer_cpu / cpu, peer_cpu / cpu >= at_least
        verdict = f"times as fast; at least {at_least} (wall: {peer_wall / wall:.1f})"
    print(LAYOUT.format(what, f"{cpu * 1e3:,.0f}", f"{peer_cpu * 1e3:,.0f}", peer_name,
                        f"{ratio:.1f}", verdict + "  OVER" * (not within)), flush=True)
    return within


def heading(text):
    print(f"\n{text}\n" + LAYOUT.format("CPU milliseconds", "ktrail", "peer", "", "", "").rstrip())


def megabytes(path):
    return f"{os.path.getsize(path) / 1e6:,.0f} MB"


def make_texts():
    """A real profile, with nothing repeated."""
    if os.path.exists("stacks.folded"):
        return
    run("go", "build", "-o", "typecheck", TESTS / "bench/typecheck.go")
    run(*"perf record -o perf.data -e cpu-clock -F 10000 -g ./typecheck 10s".split())
    save("perf.txt", "perf", "script", "-i", "perf.data")
    save("stacks.folded", KTRAIL, "export", "--format=folded", "--weight=samples", "perf.txt")


def text(_):
    make_texts()
    with open("perf.txt") as lines:
        samples = sum(line == "\n" for line in lines)
    with open("stacks.folded") as lines:
        counts = [int(line.rsplit(" ", 1)[1]) for line in lines]
    expect("the samples that were read", sum(counts), samples)
    heading(f"A Go program: {samples:,} samples in {megabytes('perf.txt')}, "
            f"{len(counts):,} stacks in {megabytes('stacks.folded')}")
    return all([race("perf script text to SVG", ["flame", "perf.txt"], "wc -l",
                     ["wc", "-l", "perf.txt"], at_most=8),
                race("folded stacks to SVG", ["flame", "stacks.folded"], "flamegraph.pl",
                     ["perl", FLAMEGRAPH, "stacks.folded"], at_least=30)])


def recording(args):
    run(ROOT / "scripts/guest", "--kernel", args.kernel, "--cpus", "1", "--timeout", "900",
        "--out", Path.cwd(), *["--no-build"] * args.no_build, "--", "sh", "-c", RECORD_BOTH,
        cwd=ROOT)
    save("trace.txt", "trace-cmd", "report")
    for path in "ktrail.data", "trace.txt":
        info = json.loads(run(KTRAIL, "info", "--json", path))
        expect(f"calls and losses in {path}", (info["calls"], info["lost"]), (6 * NESTS, 0))
    heading(f"{6 * NESTS:,} nested calls, recorded by each tool")
    return all([race(f"{view} on a recording", [view, "ktrail.data"], "trace-cmd report",
                     ["trace-cmd", "report"], at_least=20) for view in ("report", "flame")])


def peak_mib(view, path, copies):
    """A child's own figure would include this process's memory, so GNU time stands between."""
    with subprocess.Popen(["cat", *[path] * copies], stdout=subprocess.PIPE) as cat:
        run("time", "-f", "%M", "-o", "peak", KTRAIL, view, "-", stdin=cat.stdout,
            stdout=subprocess.DEVNULL)
    return int(Path("peak").read_text()) / 1024


def memory(_):
    make_texts()
    graph = (ROOT / "tests/cli/data/graph-abs-proc.txt").read_text()
    Path("graph.txt").write_text(graph * (GRAPH_SIZE // len(graph)))
    print(f"\n{'Peak MiB':40} {'once':>7} {'ten times':>10}")
    within = True
    for what, view, path in [("perf script text", "flame", "perf.txt"),
                             ("folded stacks", "flame", "stacks.folded"),
                             ("function_graph text", "flame", "graph.txt"),
                             ("function_graph text", "tree", "graph.txt")]:
        once, tenfold = peak_mib(view, path, 1), peak_mib(view, path, 10)
        over = tenfold > once * GROWTH_LIMIT
        within &= not over
        print(f"{f'{view}: {megabytes(path)} of {what}':40} {once:7.1f} {tenfold:10.1f}"
              + "  OVER" * over, flush=True)
    return within


def main():
    parser = argparse.ArgumentParser(prog="tests/bench/views", description=__doc__,
                                     epilog="Exits with 1 if over a limit.")
    parser.add_argument("-k", "--kernel", default="6.12", metavar="VERSION|DIR")
    parser.add_argument("--only", choices=PARTS, action="append", help="may be repeated")
    parser.add_argument("--no-build", action="store_true", help="measure what was last built")
    args = parser.parse_args()
    for program in "go", "perf", "time", "trace-cmd":
        if not shutil.which(program):
            sys.exit(f"views: {program} is not on PATH; scripts/setup --bench installs it")
    if not args.no_build:
        run("make", "-C", ROOT, "user")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        return not all([globals()[part](args) for part in args.only or PARTS])


if __name__ == "__main__":
    sys.exit(main())
