# SPDX-License-Identifier: GPL-2.0
"""Build and run the unit tests, the host tests and the guest tests."""

import argparse
import concurrent.futures
import os
import sys
from pathlib import Path

from scripts.vm.kernel import defaults
from tests.harness import TESTS, launch
from tests.harness.results import Results

KERNELS = defaults()
KINDS = {"unit": "test_*.c", "cli": "test_*.py", "guest": "test_*.py", "runner": "test_*.py"}
EPILOG = """\
examples:
  tests/run unit cli
  tests/run -k 6.12 tests/guest/test_stacks.py
  tests/run -k 6.1 tests/guest/test_calls.py:recursion
"""


def parse():
    parser = argparse.ArgumentParser(prog="tests/run", description=__doc__, epilog=EPILOG,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("what", nargs="*", default=list(KINDS), metavar="unit|cli|guest|runner|FILE[:PART_OF_NAME]")
    add("-k", "--kernel", action="append", metavar="NAME|DIR",
        help=f"may be repeated (default: {' and '.join(KERNELS)})")
    add("-j", "--jobs", type=int, default=len(os.sched_getaffinity(0)), metavar="N",
        help="suites and guests to run at once (default: %(default)s)")
    add("-v", "--verbose", action="store_true", help="also list the host tests that pass")
    add("--no-build", action="store_true", help="test what was last built")
    args = parser.parse_args()

    args.selected = {kind: {} for kind in KINDS}
    for what in args.what:
        path, _, pattern = what.partition(":")
        files = sorted((TESTS / path).glob(KINDS[path])) if path in KINDS else [Path(path)]
        for file in map(Path.resolve, files):
            if not file.is_file() or file.parent.name not in KINDS:
                parser.error(f"'{path}' is not a file in tests/{{{','.join(KINDS)}}}")
            if args.selected[file.parent.name].setdefault(file, pattern) != pattern:
                parser.error(f"'{path}' is given twice; a PART_OF_NAME may be a glob")
    return args


def guest_suites(args):
    options = ["--no-build"] if args.no_build else []
    return [(launch.guest, kernel, machine, selected, options)
            for machine, selected in launch.boots(args.selected["guest"])
            for kernel in args.kernel or KERNELS]


def main():
    args = parse()
    results = Results(args.verbose)
    units = args.selected["unit"]
    targets = ["user"] + ["probed"] * bool(args.selected["guest"])
    if args.no_build or launch.make(results, *targets, *map(launch.unit_program, units)):
        suites = [(launch.unit, file, pattern) for file, pattern in units.items()]
        suites += [(launch.host, kind, args.selected[kind])
                   for kind in ("cli", "runner") if args.selected[kind]]
        with concurrent.futures.ThreadPoolExecutor(args.jobs) as pool:
            list(pool.map(lambda suite: suite[0](results, *suite[1:]), suites + guest_suites(args)))
    return results.finish()


if __name__ == "__main__":
    sys.exit(main())
