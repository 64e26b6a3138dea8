# SPDX-License-Identifier: GPL-2.0
"""Unwinding with a link register and signed return addresses; tests/cli covers only the host's."""

from tests.harness.folded import AWKWARD, AWKWARD_STACKS, BURN, MAIN, PROGRAMS, ProfileAssertions
from tests.harness.guest import GuestTest, ktrail, needs, read_profile


@needs("ARM64")
class UserStacks(GuestTest, ProfileAssertions):
    def profile(self, kind, *command):
        done = ktrail("profile", kind, "--no-inline", "--stacks", "user", "-F", 199, "--", *command)
        return read_profile(done)

    def test_through_libc_signals_and_threads(self):
        profile = self.profile("cpu", BURN, AWKWARD, 150)
        for among, whole in AWKWARD_STACKS.items():
            self.assertMostly(profile, whole, among, share=1)
        self.assertNever(profile, r";\$[xd]")

    def test_through_generated_code(self):
        profile = self.profile("cpu", PROGRAMS / "jit", 200, "generated")
        self.assertMostly(profile, MAIN + "generated;leaf;", ";leaf;", share=1)

    def test_a_thread_that_waits_in_a_leaf(self):
        profile = self.profile("proc", BURN, "held", 2000)
        self.assertMostly(profile, r"\[sys:clone\];_start;[^[]*;main;held;stuck;vfork;", ";vfork;",
                          share=1)

    def test_a_leafs_caller_that_nothing_names_is_not_guessed(self):
        profile = self.profile("proc", BURN, "stuck", 2000)
        self.assertMostly(profile, r";\[cut\];vfork;", ";vfork;", share=1)
