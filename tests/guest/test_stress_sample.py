# SPDX-License-Identifier: GPL-2.0
"""A short, seeded part of `make stress`. On other kernels than 6.12 it counts as slow."""

from harness.guest import LINUX, needs, slow

from stress import test_access, test_limits, test_random, test_rounds


class Sample:
    scale, seed = 0.004, 1


if LINUX != (6, 12):
    Sample = slow(Sample)


class Access(Sample, test_access.Access):
    pass


class Limits(Sample, test_limits.Calls):
    pass


class Random(Sample, test_random.Random):
    pass


@needs("SLUB_DEBUG")
class Rounds(Sample, test_rounds.Rounds):
    pass
