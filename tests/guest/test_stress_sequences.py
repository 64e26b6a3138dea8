# SPDX-License-Identifier: GPL-2.0
"""A short run of stress/test_sequences.py, in a boot of its own, since a hang ends the guest."""

from tests.stress import test_sequences

MACHINE = ["--cpus", "4"]


class Sequences(test_sequences.Sequences):
    seed, phases, longest_phase, minutes = 1, 6, 12, 4
