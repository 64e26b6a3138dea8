# SPDX-License-Identifier: GPL-2.0
"""A guest under UEFI Secure Boot, whose firmware trusts the key in $WORK/firmware."""

import os
import shutil
import unittest
from pathlib import Path

from tests.harness.doctor import TRACE, Diagnosing, doctor
from tests.harness.guest import ktrail
from tests.harness.process import run

MODULE = Path("/lib/modules", os.uname().release, "extra/ktrail.ko")


class SecureBoot(Diagnosing, unittest.TestCase):
    def test_the_steps_for_signing_work(self):
        os.chdir("/ktrail")
        run("mount", "-t", "securityfs", "none", "/sys/kernel/security")
        run("modprobe", "efivarfs")
        run("mount", "-t", "efivarfs", "none", "/sys/firmware/efi/efivars")
        unsigned = MODULE.read_bytes()
        rows = self.assertBothSay({"signature": ("error", "not signed, and under Secure Boot")})
        self.assertFinds(rows, "lockdown", "ok", "integrity")
        steps = dict(line.replace("sudo ", "").partition(": ")[::2]
                     for line in rows["signature"][1])

        run("sh", "-ec", f"{steps['make a key']}; {steps['sign it']}")
        self.assertBothSay({"signature": ("error", "signed by 'ktrail'.*\n.*mokutil --import")})

        # In place of mokutil and a reboot, a key that the firmware already has.
        for name in "mok.key", "mok.der":
            shutil.copy(Path(os.environ["WORK"], "firmware", name), ".")
        MODULE.write_bytes(unsigned)
        run("sh", "-ec", steps["sign it"])
        self.assertFinds(doctor(), "signature", "ok", "signed by 'enrolled'; the kernel has")
        self.assertIn("vfs_read", ktrail(*TRACE).stdout)
