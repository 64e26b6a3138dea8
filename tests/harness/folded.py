# SPDX-License-Identifier: GPL-2.0
"""A profile as folded stacks, and the programs of tests/programs whose stacks are known."""

import re

from tests.harness import BUILD, TESTS

SOURCES = TESTS / "programs"
PROGRAMS = BUILD / "programs.d"
BURN = PROGRAMS / "burn"
MAIN = r"^[^;]*;_start;[^[]*;main;"

# For `burn AWKWARD`: how a stack ends, and the whole of it.
AWKWARD = "sort,signalled,realigned,deep,threads"
AWKWARD_STACKS = {
    "compare;leaf;": MAIN + "sort;qsort.*;compare;leaf;",
    "handler;leaf;": MAIN + "signalled;raise;.*;handler;leaf;",
    "realigned;leaf;": MAIN + "realigned;leaf;",
    "recurse;leaf;": MAIN + "deep;(recurse;){500}leaf;",
    "worker;leaf;": "^worker;[^;[]*;[^;[]*;worker;leaf;",
}


class Profile:
    """Made of folded stacks, and of how the command that recorded them ended."""

    def __init__(self, folded, done):
        lines = (line.rpartition(" ") for line in folded.splitlines())
        self.stacks = [(stack, int(weight)) for stack, _, weight in lines]
        self.stdout, self.stderr = done.stdout, done.stderr
        self.total = self.weight("")

    def weight(self, pattern):
        """Of the stacks in which a regular expression is found. Each frame ends in a ';'."""
        return sum(weight for stack, weight in self.stacks if re.search(pattern, f"{stack};"))

    def __str__(self):
        heaviest = sorted(self.stacks, key=lambda item: -item[1])[:12]
        return "".join(f"\n{weight} {stack}" for stack, weight in heaviest) + f"\n{self.stderr}"


class ProfileAssertions:
    def assertMostly(self, profile, pattern, among="", share=0.7):
        """That share of the stacks that match `among`, and some at least, match the pattern."""
        least = max(share * profile.weight(among), 1)
        self.assertGreaterEqual(profile.weight(pattern), least, f"{pattern}{profile}")

    def assertNever(self, profile, pattern):
        self.assertEqual(profile.weight(pattern), 0, f"{pattern}{profile}")
