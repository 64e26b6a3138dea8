# SPDX-License-Identifier: GPL-2.0
"""Boots a guest to take measures in it."""

import json
import subprocess
import sys

from tests.harness import ROOT, TESTS


def take(args, machine, mode, rounds, names):
    """One boot. Returns the kernel's release, and each measure's results."""
    done = subprocess.run(
        [ROOT / "scripts/guest", "--kernel", args.kernel, *machine, "--timeout", "1800",
         *["--no-build"] * args.no_build, "--", TESTS / "python", "-m",
         "tests.bench.measures", mode, str(rounds), *names],
        stdout=subprocess.PIPE)
    if done.returncode:
        sys.exit(f"bench: the guest ended with status {done.returncode}")
    results = json.loads(done.stdout)
    return results.pop("kernel"), results
