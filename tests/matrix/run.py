# SPDX-License-Identifier: GPL-2.0
"""Test every supported kernel, and print a table. A result is kept until its part runs again."""

import argparse
import concurrent.futures
import json
import os
import subprocess
import sys
from pathlib import Path

from scripts.vm import kernel
from scripts.vm.host import Failure, staged
from tests.harness import BUILD, TESTS, launch
from tests.harness.results import Results
from tests.matrix import headers
from tests.matrix.mitigations import BOOTS

HERE = Path(__file__).resolve().parent
# In the order in which they run: the two that `make test` covers come last.
KERNELS = ("6.12-arm64", "6.12-rt", "fp", "cfi", "7", "5.10", "6.1-arm64", "6.12", "6.1")
# Guests of this kernel hang in QEMU's stale code if their CPUs run in parallel.
IN_TURNS = {"5.10": ["--take-turns"]}
PARTS = ("guest", "mitigations", "headers")
RESULTS = BUILD / "matrix"
EPILOG = f"""\
kernels: {" ".join(KERNELS)}

examples:
  tests/matrix/run
  tests/matrix/run -k 5.10 guest
  tests/matrix/run -k 6.12 --mitigation srso mitigations
  tests/matrix/run -k 6.12-cloud@trixie headers
  tests/matrix/run --table
"""


def parse():
    parser = argparse.ArgumentParser(prog="tests/matrix/run", description=__doc__, epilog=EPILOG,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("parts", nargs="*", default=PARTS, metavar="|".join(PARTS), help="default: all three")
    add("-k", "--kernel", action="append", metavar="NAME", help="may be repeated (default: all)")
    add("--mitigation", action="append", choices=BOOTS, help="may be repeated (default: all)")
    add("-j", "--jobs", type=int, default=len(os.sched_getaffinity(0)), metavar="N",
        help="guests to run at once (default: %(default)s)")
    add("--table", action="store_true", help="run nothing; print the results that are kept")
    args = parser.parse_args()
    for part in set(args.parts) - set(PARTS):
        parser.error(f"there is no part '{part}'; there are: {', '.join(PARTS)}")
    return args


class Part:
    """Passes results on to those of the whole run, and keeps its own counts in a file."""

    def __init__(self, results, part, name, release=""):
        self.results = results
        self.result = {"part": part, "name": name, "release": release, "commit": commit(),
                       "passed": 0, "skipped": 0, "failed": 0}

    def add(self, where, name, status, detail="", seconds=0.0):
        with self.results.lock:
            self.result[status] += 1
        self.results.add(where, name, status, detail, seconds)

    def keep(self):
        name = f"{self.result['part']} {self.result['name']}.json".replace("/", "-")
        with staged(RESULTS / name) as draft:
            draft.write_text(json.dumps(self.result))


def commit():
    done = subprocess.run(["sh", "-c", "git describe --always --dirty --exclude '*'"],
                          cwd=HERE, capture_output=True, text=True)
    return done.stdout.strip() or "?"


def plan(results, args, name):
    """The parts of one kernel, each with its boots."""
    try:
        target = kernel.find(name, newest=True)
    except Failure as failure:
        part = Part(results, "guest", name)
        part.add(name, "fetching", "failed", str(failure))
        return [(part, [])]
    parts = []
    if "guest" in args.parts:
        files = dict.fromkeys(sorted(TESTS.glob("guest/test_*.py")), "")
        parts.append((Part(results, "guest", name, target.release), launch.boots(files)))
    for title in (args.mitigation or BOOTS) if "mitigations" in args.parts else ():
        boot = BOOTS[title]
        if any(map(target.has, boot.options)):
            machine = ["--append", f"KTRAIL_BOOT={title} {boot.append}"]
            machine += ["--cpu-model", boot.model_for(target.release)] * bool(boot.model)
            parts.append((Part(results, title, name, target.release),
                          [(machine, {HERE / "test_mitigations.py": ""})]))
    return parts


def boot_all(results, args):
    """A kernel's first boot takes most of its time, so those of several kernels run at once."""
    parts = [(name, *part) for name in args.kernel or KERNELS for part in plan(results, args, name)]
    with concurrent.futures.ThreadPoolExecutor(args.jobs) as pool:
        running = [(part, [pool.submit(launch.guest, part, name, *boot, IN_TURNS.get(name, []))
                           for boot in boots])
                   for name, part, boots in parts]
        for part, boots in running:
            for boot in boots:
                boot.result()
            part.keep()


def compile_against(results, name):
    release, faults = headers.check(name)
    part = Part(results, "headers", name, release)
    unserved = not release and "404  Not Found" in faults
    part.add("headers", name, "skipped" if unserved else "failed" if faults else "passed", faults)
    part.keep()


def print_table(*rows):
    widths = [max(map(len, column)) for column in zip(*rows)]
    print()
    for row in rows[0], ["-" * width for width in widths], *rows[1:]:
        print("|", " | ".join(map(str.ljust, row, widths)), "|")


def verdict(result):
    if result["failed"] or not (result["passed"] or result["skipped"]):
        return "FAILED"
    return "passed" if result["passed"] else "skipped"


def report():
    kept = [json.loads(path.read_text()) for path in sorted(RESULTS.glob("*.json"))]
    latest = {(result["part"], result["name"]): result for result in kept}
    rows = []
    for name in dict.fromkeys([*KERNELS, *(name for part, name in latest if part != "headers")]):
        guest = latest.get(("guest", name))
        forced = {title: latest[title, name] for title in BOOTS if (title, name) in latest}
        ran = [guest] * bool(guest) + list(forced.values())
        rows.append([name, *(" ".join(sorted({result[key] for result in ran}))
                             for key in ("release", "commit")),
                     "{passed} passed, {skipped} skipped, {failed} failed".format(**guest)
                     if guest else "not run",
                     ", ".join(title if verdict(result) == "passed" else f"{title} FAILED"
                               for title, result in forced.items())])
    print_table(["kernel", "release", "commit", "guest tests", "forced mitigations"], *rows)
    if builds := [result for result in kept if result["part"] == "headers"]:
        print_table(["headers", "release", "commit", "build"],
                    *([build["name"], build["release"], build["commit"], verdict(build)]
                      for build in builds))


def main():
    args = parse()
    if args.table:
        return report()
    results = Results(verbose=False)
    if set(args.parts) - {"headers"} and launch.make(results, "user", "probed"):
        boot_all(results, args)
    if "headers" in args.parts:
        for name in args.kernel or headers.names(results):
            compile_against(results, name)
    report()
    return results.finish()


if __name__ == "__main__":
    sys.exit(main())
