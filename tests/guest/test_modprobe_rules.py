# SPDX-License-Identifier: GPL-2.0
"""What modprobe.d says about the module holds when ktrail loads it by itself."""

from pathlib import Path

from tests.harness.guest import GuestTest, ktrail, loaded


class InstallCommand(GuestTest):
    def test_it_stops_the_loading_and_is_named(self):
        self.unload()
        rule = Path("/run/modprobe.d/ktrail-test.conf")
        rule.parent.mkdir(exist_ok=True)
        rule.write_text("install ktrail /bin/false\n")
        self.addCleanup(rule.unlink, missing_ok=True)
        cause = "modprobe.d has 'install ktrail /bin/false'"
        self.assertIn(cause, ktrail("trace", "shape_leaf", "-d", "0.01", status=1).stderr)
        self.assertIn(cause, ktrail("doctor", status=None).stdout)
        self.assertFalse(loaded("ktrail"))
        rule.unlink()
        ktrail("trace", "shape_leaf", "-d", "0.01")
        self.assertTrue(loaded("ktrail"))
