# SPDX-License-Identifier: GPL-2.0
"""Views of a running kernel: hidden calls in trace and latency."""

import json

from tests.harness.guest import ktrail, workload
from tests.harness.live import LiveTest


class Hiding(LiveTest):
    def test_a_brief_open_keeps_its_path(self):
        tree = ktrail("trace", "--graph", "do_sys_openat2", "--brief", "--",
                      *workload("cpu-list")).stdout
        self.assertRegex(tree, r"(?s)path_openat\(.*link_path_walk.*vfs_open\(.*kernfs_fop_open\(")
        self.assertRegex(tree, r"\n# Hidden: [\d,]+ of [\d,]+ calls \(.* RCU, .* allocator, ")

    def test_a_listed_call_shows_while_it_sleeps(self):
        names = self.new_file()
        with open(names, "w") as file:
            file.write("shape_leaf\nshape_sleep\n")
        _, screen = self.on_pipe("ktrail", "trace", "shape_*", "--brief-list", names, "--",
                                 *workload("stall", 60_000))
        screen.until(r"(?s)shape_stall\(.*shape_sleep\(.*still running")
        self.assertNotIn("shape_leaf", screen.text)

    def test_frames_are_hidden_from_the_kernel_s_sums(self):
        done = ktrail("latency", "--json", "--by", "stack", "--hide", "path_*", "shape_leaf", "--",
                      *workload("leaf", 0, 5, "left"))
        rows = json.loads(done.stdout)["rows"]
        self.assertEqual(sum(row["count"] for row in rows), 5)
        self.assertNotIn("path_left", rows[0]["stack"])
        self.assertRegex(done.stderr, r"hidden: frames of \d stack")
