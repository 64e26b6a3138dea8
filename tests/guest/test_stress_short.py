# SPDX-License-Identifier: GPL-2.0
"""A short, seeded part of `make stress`."""

from tests.harness.guest import needs
from tests.stress import test_access, test_limits, test_random_requests, test_reload


class Short:
    scale, seed = 0.004, 1


class Access(Short, test_access.Access):
    pass


class Limits(Short, test_limits.Calls):
    pass


class Random(Short, test_random_requests.Random):
    pass


@needs("SLUB_DEBUG")
class Reload(Short, test_reload.Reload):
    pass
