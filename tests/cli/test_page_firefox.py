# SPDX-License-Identifier: GPL-2.0
"""The tests of the page and of the SVG again, in Firefox: a core, or with KTRAIL_SLOW=1 all."""

import os
import unittest

from tests.cli import test_flame_browser, test_page, test_page_address, test_page_panels
from tests.harness.browser import Firefox
from tests.harness.suite import flatten

MODULES = [test_page, test_page_address, test_page_panels, test_flame_browser]


def load_tests(loader, *_):
    suite = unittest.TestSuite()
    for test in flatten(map(loader.loadTestsFromModule, MODULES)):
        name = test.id().rpartition(".")[2]
        if os.environ.get("KTRAIL_SLOW") or hasattr(getattr(test, name), "core"):
            members = {"browser": Firefox, "__module__": __name__}
            suite.addTest(type(type(test).__name__, (type(test),), members)(name))
    return suite
