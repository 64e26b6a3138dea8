# SPDX-License-Identifier: GPL-2.0
"""A short part of the trial of sequences. It has a boot of its own, since a hang ends the guest."""

from tests.stress import test_sequences

MACHINE = ["--cpus", "4"]


class Sequences(test_sequences.Sequences):
    seed, scenes, longest_scene, minutes = 1, 6, 12, 4
