# SPDX-License-Identifier: GPL-2.0
"""Follows docs/driver.md to its crash, and looks for the lines that it shows."""

import re
import unittest
from pathlib import Path

from tests.harness import ROOT
from tests.harness.guest import LINUX, X86, needs, slow
from tests.harness.process import run
from tests.harness.thermo import ThermoTest

MACHINE = ["--tainted", "--append", "kasan_multi_shot"]


class Tutorial(ThermoTest):
    excused = re.compile(r"(?s).+")

    def unload(self, module="ktrail"):
        """The task that oopsed may hold the driver for good."""

    @slow
    @needs("DEBUG_INFO_BTF", "KPROBES", "HAVE_HW_BREAKPOINT")
    @unittest.skipUnless(X86 and LINUX == (6, 12), "its lines are those of this kernel's compiler")
    def test_from_the_failed_probe_to_the_crash(self):
        Path("/proc/sys/kernel/printk").write_text("0")
        self.setting("/proc/sys/kernel/panic_on_oops", 0)
        blocks = re.findall(r"(?ms)^```\n(# .*?)^```", (ROOT / "docs/driver.md").read_text())
        steps = re.findall(r"(?m)^# (.*)\n((?:[^#].*\n)*)", "".join(blocks))
        self.assertGreater(len(steps), 10)
        for command, shown in steps:
            output = run("sh", "-c", command, status=None).stdout
            lines = [re.escape(line).replace("…", ".*") + "\n" for line in shown.splitlines()]
            self.assertRegex(output, "(?s:.*)" + "(?s:.*)".join(lines), command)
