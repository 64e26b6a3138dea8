# SPDX-License-Identifier: GPL-2.0
"""Spins in foo, called by bar, called by baz, for as many seconds as its argument says."""

import os
import sys
import time


def step(number):
    return number + 1


def foo():
    end = time.process_time() + float(sys.argv[1])
    while time.process_time() < end:
        for number in range(10000):
            step(number)


def bar():
    foo()


def baz():
    bar()


baz()
print(f"/tmp/perf-{os.getpid()}.map")
