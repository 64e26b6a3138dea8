# SPDX-License-Identifier: GPL-2.0
"""The faults that last until a reboot. They share test_lockdown's guest, and come after it."""

import os
from pathlib import Path

from tests.harness.doctor import Diagnosing
from tests.harness.guest import GuestTest, needs
from tests.harness.process import run

MACHINE = ["--append", "debugfs=off"]
SECURITY = Path("/sys/kernel/security")


class Doctor(Diagnosing, GuestTest):
    @needs("SECURITY_LOCKDOWN_LSM")
    def test_lockdown_then_signatures_then_no_modules_at_all(self):
        if not os.path.ismount(SECURITY):
            run("mount", "-t", "securityfs", "security", SECURITY)
            run("modprobe", "ktrail")
        if "[confidentiality]" not in (SECURITY / "lockdown").read_text():
            (SECURITY / "lockdown").write_text("confidentiality")
        locked = {"lockdown": ("error", "for confidentiality\n.*lockdown=integrity")}
        self.assertBothSay(locked)
        self.unload()
        self.assertBothSay(locked)

        run("umount", SECURITY)
        Path("/sys/module/module/parameters/sig_enforce").write_text("1")
        self.assertBothSay({"signature": (
            "error", r"(?s)is not signed, and under module.sig_enforce.*openssl req.*"
                     r"sign-file sha256 \S+ \S+ \S+/ktrail.ko\n.*mokutil --import mok.der")})

        Path("/proc/sys/kernel/modules_disabled").write_text("1")
        self.assertBothSay({"loading": ("error", "modules_disabled is 1.*\n.*modules-load.d")})
