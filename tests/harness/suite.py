# SPDX-License-Identifier: GPL-2.0
"""Runs Python tests, on the host or in a guest, and reports them as JSON lines on stdout.

usage: tests/python -m tests.harness.suite MODULE[:PATTERN]...

The lines are {"plan": [names]} and then one {"name", "status", "detail", "seconds"} per test.
"""

import fnmatch
import json
import os
import signal
import sys
import time
import unittest

from tests.harness import short_name

TEST_TIMEOUT = 300 * int(os.environ.get("KTRAIL_PATIENCE", 1))
DETAIL_LINES, DETAIL_WIDTH = 150, 600


class Reporter(unittest.TestResult):
    def __init__(self, channel):
        super().__init__()
        self.channel = channel
        self.running = None

    def send(self, **fields):
        print(json.dumps(fields), file=self.channel, flush=True)

    def startTest(self, test):
        super().startTest(test)
        self.running = {"name": short_name(test), "status": "passed", "detail": ""}
        self.started = time.monotonic()
        signal.alarm(TEST_TIMEOUT)

    def stopTest(self, test):
        signal.alarm(0)
        self.send(**self.running, seconds=time.monotonic() - self.started)
        self.running = None

    def fail(self, test, detail):
        detail = "".join(f"{line[:DETAIL_WIDTH]}\n" for line in detail.splitlines()[:DETAIL_LINES])
        if self.running:
            self.running["status"] = "failed"
            self.running["detail"] += detail
        else:  # in a class's or module's fixture
            self.send(name=str(test), status="failed", detail=detail, seconds=0)

    def addError(self, test, err):
        self.fail(test, self._exc_info_to_string(err, test))

    addFailure = addError

    def addSubTest(self, test, subtest, err):
        if err:
            self.fail(test, f"{subtest}\n{self._exc_info_to_string(err, test)}")

    def addUnexpectedSuccess(self, test):
        self.fail(test, "expected to fail, but passed\n")

    def addSkip(self, test, reason):
        if self.running and self.running["status"] == "passed":
            self.running.update(status="skipped", detail=reason)

    def addExpectedFailure(self, test, err):
        self.addSkip(test, "a known failure")


def flatten(suite):
    for item in suite:
        yield from flatten(item) if isinstance(item, unittest.TestSuite) else [item]


def load(selector):
    module, _, pattern = selector.partition(":")
    tests = flatten(unittest.defaultTestLoader.loadTestsFromName(module))
    return [test for test in tests
            if fnmatch.fnmatchcase(short_name(test), f"*{pattern}*") or "_FailedTest" in test.id()]


def on_alarm(number, frame):
    signal.alarm(TEST_TIMEOUT)  # the clean-up may hang too
    raise TimeoutError(f"the test took more than {TEST_TIMEOUT} s")


def main(*selectors):
    # Whatever the tests and their children print goes to stderr, clear of the report.
    reporter = Reporter(os.fdopen(os.dup(1), "w"))
    os.dup2(2, 1)
    signal.signal(signal.SIGALRM, on_alarm)
    tests = [test for selector in selectors for test in load(selector)]
    reporter.send(plan=list(map(short_name, tests)))
    unittest.TestSuite(tests).run(reporter)


if __name__ == "__main__":
    main(*sys.argv[1:])
