# SPDX-License-Identifier: GPL-2.0
"""What the kernel's own tracer records, as an input of the views."""

import json
import shutil
import unittest

from tests.harness.guest import GuestTest, ktrail, workload
from tests.harness.process import run


@unittest.skipUnless(shutil.which("trace-cmd"), "the guest has no trace-cmd")
class TraceCmd(GuestTest):
    def test_trace_dat_is_read_as_it_is(self):
        self.addCleanup(run, "trace-cmd", "reset")
        run("trace-cmd", "record", "--compression", "none", "-p", "function_graph",
            "-l", "shape_outer", "-l", "shape_middle", "-F", *workload("nest"))
        lines = ktrail("export", "--format=jsonl", "trace.dat").stdout.splitlines()
        self.assertEqual([(call["depth"], call["func"]) for call in map(json.loads, lines)],
                         [(0, "shape_outer"), (1, "shape_middle"), (1, "shape_middle")])
