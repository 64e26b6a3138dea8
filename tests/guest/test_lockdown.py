# SPDX-License-Identifier: GPL-2.0
"""A locked-down kernel with neither debugfs nor tracefs. Lockdown cannot be undone."""

from pathlib import Path

from tests.harness.guest import NEST, GuestTest, ktrail, outline, workload
from tests.harness.process import run

MACHINE = ["--append", "debugfs=off"]
LOCKDOWN = Path("/sys/kernel/security/lockdown")


class Lockdown(GuestTest):
    def test_integrity_mode_works_and_confidentiality_mode_refuses(self):
        run("umount", "/sys/kernel/tracing")
        run("mount", "-t", "securityfs", "security", LOCKDOWN.parent)
        run("modprobe", "ktrail")  # unsigned, so it has to come first

        LOCKDOWN.write_text("integrity")
        self.assertEqual(outline(self.record("shape_*", command=workload("nest")).calls()), NEST)

        LOCKDOWN.write_text("confidentiality")
        done = ktrail("record", "shape_*", "--", *workload("nest"), status=125)
        self.assertRegex(done.stderr, "lockdown|locked down")
