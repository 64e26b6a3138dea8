# SPDX-License-Identifier: GPL-2.0
"""The tutorial's driver, in a guest."""

import contextlib
import os
import shutil
from pathlib import Path

from tests.harness import ROOT
from tests.harness.guest import GuestTest, loaded
from tests.harness.kernel import insmod

SOURCE = (ROOT / "docs/examples/thermo/thermo.c").read_text().splitlines()


def line_of(text):
    """The number of the one line that has this text."""
    (number,) = [number for number, line in enumerate(SOURCE, 1) if text in line]
    return number


def tell(command):
    """Write to the device, whether or not that fails."""
    with contextlib.suppress(OSError), open("/dev/thermo", "wb", buffering=0) as device:
        device.write(command.encode())


def measure():
    with open("/dev/thermo", "rb", buffering=0) as device:
        return device.read(32).decode()


class ThermoTest(GuestTest):
    """The driver is not loaded, and its file is in the current folder."""

    def setUp(self):
        super().setUp()
        self.addCleanup(self.unload, "thermo")
        shutil.copy(f"/lib/modules/{os.uname().release}/extra/thermo.ko", self.folder)

    def start(self, fault=0):
        if loaded("thermo"):
            self.unload("thermo")
        insmod("thermo", f"fault={fault}")
        self.assertEqual(Path("/dev/thermo").exists(), not fault)

    def mine(self, *options):
        return self.session("-p", os.getpid(), "--no-interrupts", *options)
