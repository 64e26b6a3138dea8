# SPDX-License-Identifier: GPL-2.0
"""Measure what ktrail adds to a call, beside the kernel's own tracers in the same boot."""

import argparse
import statistics
import sys

from tests.bench import guest
from tests.bench.parallel import compare as compare_in_parallel
from tests.bench.rows import (INTERRUPT_ROWS, MEMORY_CPUS, MEMORY_LIMIT, PARALLEL_ROWS, ROWS,
                              SIZE_ROWS)
from tests.harness.bench import GROWTH_LIMIT

PARTS = ("instructions", "parallel", "interrupts", "wall", "size", "memory")
WALL_ROUNDS = 3
LAYOUT = "{:32} {:>13} {:>13}  {:21} {:>6} {:>8}"


def parse():
    parser = argparse.ArgumentParser(prog="tests/bench/run", description=__doc__,
                                     epilog="Exits with 1 if over a limit.")
    add = parser.add_argument
    add("-k", "--kernel", default="6.12", metavar="VERSION|DIR", help="default: %(default)s")
    add("--only", choices=PARTS, action="append", help="may be repeated")
    add("--no-build", action="store_true", help="measure what was last built")
    add("words", nargs="*", metavar="WORD", help="only the rows with one of these in their title")
    args = parser.parse_args()
    args.rows, args.parallel_rows = (
        [row for row in rows if any(word in row.what for word in args.words or [""])]
        for rows in (ROWS, PARALLEL_ROWS))
    has_rows = {"instructions": args.rows, "wall": args.rows, "parallel": args.parallel_rows}
    args.parts = [part for part in args.only or PARTS if has_rows.get(part, True)]
    if not (args.parts and args.rows + args.parallel_rows):
        titles = dict.fromkeys(row.what for row in ROWS + PARALLEL_ROWS)
        parser.error(f"no such row in these parts; all parts have: {'; '.join(titles)}")
    return args


def measure(args, machine, mode, rounds, names):
    """One boot. Returns the kernel's release, and the median of each measure."""
    release, results = guest.take(args, machine, mode, rounds, names)
    return release, {name: statistics.median(runs) for name, runs in results.items()}


def compare(args, rows, machine, mode, rounds, title):
    """Print a table. Returns whether all rows are within their limits; wall time has none."""
    names = dict.fromkeys(name for row in rows for name in (row.bare, row.ours, row.peer))
    release, cost = measure(args, machine, mode, rounds, filter(None, names))
    bound = mode != "wall"
    bare = f" (a bare getppid is {cost['calls.bare']:,.0f})" if "calls.bare" in cost else ""
    print(f"\n{title}, Linux {release}{bare}")
    print(LAYOUT.format("", "ktrail", "peer", "", "ratio", "at most" * bound))
    within = True
    for row in rows:
        ours = round(cost[row.ours] - cost.get(row.bare, 0))
        peer = row.peer and cost[row.peer] - cost.get(row.bare, 0)
        figure = ours / peer if peer else ours
        over = bound and figure > row.limit
        within &= not over
        print(LAYOUT.format(row.what, f"{ours:,}", f"{peer:,.0f}" if peer else "", row.peer_name,
                            f"{figure:.3f}" if peer else "", f"{row.limit:,g}" * bound).rstrip()
              + "  OVER" * over, flush=True)
    return within


def instructions(args):
    return compare(args, args.rows, ["--icount"], "instructions", 1, "Instructions added")


def parallel(args):
    return compare_in_parallel(args, args.parallel_rows)


def interrupts(args):
    return compare(args, INTERRUPT_ROWS, ["--icount"], "instructions", 1,
                   "The most instructions with interrupts off")


def wall(args):
    return compare(args, args.rows, ["--cpus", "1"], "wall", WALL_ROUNDS, "Nanoseconds added")


def size(args):
    return compare(args, SIZE_ROWS, ["--cpus", "1"], "size", 1, "Bytes on disk")


def memory(args):
    growths = {command: f"memory.growth:{command}" for command in ("trace", "record", "tree")}
    _, taken = measure(args, ["--cpus", str(MEMORY_CPUS)], "wall", 1,
                       ["memory.default_session", *growths.values()])
    session = taken["memory.default_session"]
    over = session > MEMORY_LIMIT
    print(f"\nKernel memory with a default session on {MEMORY_CPUS} CPUs: "
          f"{session / 2**20:.1f} MiB, at most {MEMORY_LIMIT >> 20}" + "  OVER" * over)
    for command, name in growths.items():
        growth = taken[name]
        print(f"Memory of {command} for ten times the calls: {growth:.2f} times, at most "
              f"{GROWTH_LIMIT}" + "  OVER" * (growth > GROWTH_LIMIT))
        over |= growth > GROWTH_LIMIT
    return not over


if __name__ == "__main__":
    arguments = parse()
    sys.exit(not all([globals()[part](arguments) for part in arguments.parts]))
