# SPDX-License-Identifier: GPL-2.0
"""Views of a running kernel: hidden calls in trace and latency, and top."""

import json
import re
import shutil
import unittest

from tests.harness.guest import call, hooked, ktrail, workload
from tests.harness.live import LiveTest
from tests.harness.tmux import Tmux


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
        process, screen = self.on_pipe("ktrail", "trace", "shape_*", "--brief-list", names, "--",
                                       *workload("stall", 5000))
        screen.until(r"(?s)shape_stall\(.*shape_sleep\(.*still running")
        self.assertNotIn("shape_leaf", screen.text)
        process.wait()  # no signal ends that sleep, and later tests would meet it

    def test_frames_are_hidden_from_the_kernel_s_sums(self):
        done = ktrail("latency", "--json", "--by", "stack", "--hide", "path_*", "shape_leaf", "--",
                      *workload("leaf", 0, 5, "left"))
        rows = json.loads(done.stdout)["rows"]
        self.assertEqual(sum(row["count"] for row in rows), 5)
        self.assertNotIn("path_left", rows[0]["stack"])
        self.assertRegex(done.stderr, r"hidden: frames of \d stack")


@unittest.skipUnless(shutil.which("tmux"), "needs tmux")
class Top(LiveTest):
    def test_counts_errors_and_callers(self):
        with Tmux("ktrail top shape_leaf shape_find shape_optional -i 200ms", 120) as tmux:
            tmux.until("No call has returned yet")
            tmux.press("t")
            call("leaf", 0, 30, "left")
            call("leaf", 0, 50, "right")
            call("probe", 5, 7)
            call("probe", 0, 2)
            screen = tmux.until(r"^ +98 +[\d.]+ +0 .*shape_leaf\n +9 +[\d.]+ +7 .*shape_find\n"
                                r" +9 +[\d.]+ +9 .*shape_optional")
            length, unit = re.search(r"\(everyone\) in all (\S+) (m?s)", screen).groups()
            self.assertAlmostEqual(float(re.search(r"(?m)^ +98 +(\S+)", screen)[1]),
                                   98 / float(length) * (1000 if unit == "ms" else 1), delta=1)
            tmux.press("Enter", "Enter")
            tmux.until(r"Callers of .*shape_leaf\n.*\n +50 .*path_right\n +30 .*path_left")
            tmux.press("Escape", "t")
            tmux.until(r"in the last (.*\n)+ +0 +0\.0 +0( +-){5}")
            tmux.press("q")
            tmux.until(r"^ +98 .*shape_leaf\n(.*\n)+status 0")
        self.assertFalse(hooked())

    def test_a_target_without_a_result_has_no_errors(self):
        with Tmux("ktrail top t:test_begin --no-callers") as tmux:
            tmux.until("No call has returned yet")
            call("begin", 0, 4)
            tmux.until(r"^ +[\d.]+( +-){4} +t:test_begin")
            tmux.press("C-c")
            tmux.until(r"^ +4( +-){4} +t:test_begin\n(.*\n)*status 0")
