# SPDX-License-Identifier: GPL-2.0
"""The test harness: tests/run on the host, and what the tests use inside a guest."""

import os

TIMEOUT = 120 * int(os.environ.get("KTRAIL_PATIENCE", 1))
