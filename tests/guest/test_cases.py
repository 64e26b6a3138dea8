# SPDX-License-Identifier: GPL-2.0
"""Cases that have broken other tracers, and that no other file covers."""

import json
from pathlib import Path

from tests.harness.guest import GuestTest, ktrail, run, workload

OWN = "ktrail_test:"


class Cases(GuestTest):
    def test_a_write_of_5_bytes_to_descriptor_7(self):
        recording = self.record("--args", "sys:write", command=[
            "perl", "-MPOSIX", "-e", "dup2(1, 7); POSIX::write(7, 'hello', 5)"])
        self.assertEqual([(c["values"]["fd"], c["values"]["count"]) for c in recording.calls()],
                         [(7, 5)])

    def test_a_slow_call_beneath_a_hooked_one_names_its_real_callers(self):
        recording = self.record("-t", "20ms", "--all-stacks", f"{OWN}shape_stall",
                                f"{OWN}shape_sleep", command=workload("stall", 30))
        self.assertEqual([c["stack"][:2] for c in recording.calls()],
                         [["path_direct", "path_run"], ["shape_stall", "path_direct"]])

    def test_padding_is_no_function(self):
        if " __pfx_shape_leaf" not in run("grep", "shape_leaf", "/proc/kallsyms").stdout:
            self.skipTest("the kernel's functions have no padding")
        self.assertEqual(ktrail("list", f"{OWN}*shape_leaf").stdout.split(), [f"{OWN}shape_leaf"])

    def test_stacks_that_share_a_hash_bucket_keep_their_own_weights(self):
        """With 1,024 keys in 32,768 buckets, the odds that no two share one are 1 in 10^7."""
        script = "; ".join(" ".join(workload("leaf", 1024, count, "maze")) for count in (1024, 512))
        ktrail("latency", "--json", "--by", "stack", "-o", "rows", f"{OWN}shape_leaf", "--",
               "sh", "-c", script)
        digits = {"path_zero": "0", "path_one": "1"}
        weights = {int("".join(digits.get(name, "") for name in row["stack"]), 2): row["count"]
                   for row in json.loads(Path("rows").read_text())["rows"]}
        self.assertEqual(weights, {number: 1 + (number < 512) for number in range(1024)})
