# SPDX-License-Identifier: GPL-2.0
"""What the benchmarks share. A benchmark that cannot measure ends with a message."""

import subprocess
import sys

GROWTH_LIMIT = 1.25  # of the CLI's memory, when its input grows tenfold


def run(*command, **options):
    """The stdout of a command, unless `options` send it elsewhere."""
    options.setdefault("stdout", subprocess.PIPE)
    done = subprocess.run(list(map(str, command)), stderr=subprocess.PIPE, text=True, **options)
    if done.returncode:
        sys.exit(f"bench: {' '.join(done.args)} failed:\n{done.stderr[-2000:]}")
    return done.stdout


def expect(what, found, wanted):
    if found != wanted:
        sys.exit(f"bench: {what}: {found}, not {wanted}")
