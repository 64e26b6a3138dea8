# SPDX-License-Identifier: GPL-2.0
"""Counts and prints test results as they arrive from suites that run side by side."""

import collections
import textwrap
import threading

REPEATED_LINES = 60


class Results:
    def __init__(self, verbose):
        self.verbose = verbose
        self.counts = collections.Counter()
        self.failures = []
        self.lock = threading.Lock()

    def add(self, where, name, status, detail="", seconds=0.0):
        with self.lock:
            self.counts[status] += 1
            if status == "failed":
                self.failures.append((f"{where} {name}", detail))
            if status != "passed" or self.verbose or where not in ("unit", "cli"):
                print(f"{status:7} {where:6} {name} ({seconds:.1f} s)", flush=True)
            if detail:
                print(textwrap.indent(detail.rstrip(), "    "), flush=True)

    def finish(self):
        """Print the summary and return the exit status. Running nothing is a failure."""
        if not self.counts["passed"] and not self.failures:
            self.add("run", "selection", "failed", "no test ran")
        print()
        # Once more, since the end of a log may be all that anyone gets to see.
        for failure, detail in self.failures:
            print(f"failed  {failure}")
            for line in detail.strip().splitlines()[:REPEATED_LINES // len(self.failures)]:
                print(f"    {line}")
        if self.counts["skipped"]:
            print(f"{self.counts['skipped']} skipped")
        print(f"{self.counts['passed']} passed, {self.counts['failed']} failed")
        return int(bool(self.failures))
