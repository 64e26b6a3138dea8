# SPDX-License-Identifier: GPL-2.0
"""The test harness: tests/run on the host, and what the tests use inside a guest."""

import os
import re

TIMEOUT = 120 * int(os.environ.get("KTRAIL_PATIENCE", 1))


def short_name(test):
    """A test's MODULE.CLASS.METHOD, without the packages that hold the module."""
    return re.sub(r"^tests\.\w+\.", "", test.id())
