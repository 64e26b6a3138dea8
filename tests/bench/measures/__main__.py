# SPDX-License-Identifier: GPL-2.0
"""Runs in a guest: takes the measures that the arguments name and prints them as JSON.

usage: tests/python -m tests.bench.measures instructions|wall|size ROUNDS NAME...

A name is MODULE.FUNCTION, with a colon before each of its arguments.
"""

import collections
import importlib
import json
import os
import re
import sys
import time
from pathlib import Path

from tests.bench.measures.loops import SETTLE_SECONDS


def show_bpftrace_the_headers():
    """Debian keeps most of them in a second folder, which the first one's Makefile names."""
    build = Path("/lib/modules", os.uname().release, "build")
    if common := re.search(r"(?m)^include (/.*)/Makefile$", (build / "Makefile").read_text()):
        os.environ.update(BPFTRACE_KERNEL_SOURCE=common[1], BPFTRACE_KERNEL_BUILD=str(build))


def take(name):
    path, *arguments = name.split(":")
    module, function = path.split(".")
    return getattr(importlib.import_module(f"{__package__}.{module}"), function)(*arguments)


def describe(result):
    figures = result if isinstance(result, list) else [result]
    return " ".join(f"{figure:,.1f}" for figure in figures if figure is not None)


def main(rounds, *names):
    os.chdir("/ktrail")
    show_bpftrace_the_headers()
    time.sleep(SETTLE_SECONDS)
    results = collections.defaultdict(list)
    for _ in range(int(rounds)):
        for name in names:
            results[name].append(take(name))
            print(f"bench: {name} {describe(results[name][-1])}", file=sys.stderr, flush=True)
    print(json.dumps({"kernel": os.uname().release, **results}))


if __name__ == "__main__":
    main(*sys.argv[2:])
