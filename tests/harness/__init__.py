# SPDX-License-Identifier: GPL-2.0
"""All that tests, runners and benchmarks share. docs/testing.md lists the modules."""

import os
import re
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1]
ROOT = TESTS.parent
BUILD_NAME = os.environ.get("BUILD") or "build"
BUILD = ROOT / BUILD_NAME
VERSION = (ROOT / "VERSION").read_text().strip()
KTRAIL = os.environ.get("KTRAIL") or str(BUILD / "ktrail")

TIMEOUT = 120 * int(os.environ.get("KTRAIL_PATIENCE", 1))
NOBODY = 65534


def short_name(test):
    """A test's MODULE.CLASS.METHOD, without the packages that hold the module."""
    return re.sub(r"^tests\.\w+\.", "", test.id())
