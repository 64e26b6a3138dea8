# SPDX-License-Identifier: GPL-2.0
"""Calls that are over and have no duration."""

from tests.harness.cli import CliTest, strict_json
from tests.harness.recordings import UNTIMED, Recording


def untimed():
    """main takes 5.1 ms. Inside it one call returns, and four end 1 ms after their entries."""
    recording = Recording()
    cat = recording.task()
    with cat.call("main"):
        cat.leaf("timed", 1_100_000)
        for reason in UNTIMED:
            cat.leaf(f"by_{reason}", 1_000_000, untimed=reason)
    return recording


class Untimed(CliTest):
    def test_each_reason_is_told_and_none_is_still_running(self):
        for options in [], ["-F", "main"]:
            tree = self.view("tree", untimed(), *options)
            for line in ("by_entry(); /* entry only */", "by_exec(); /* left by exec */",
                         "by_jumped(); /* left by a jump or an exception */"):
                self.assertRegex(tree, r"(?m)^ +\[.*\| +" + line.replace("*", r"\*")
                                 .replace("()", r"\(\)"))
            self.assertNotIn("running", tree)
        self.assertEqual(self.info(untimed())["unreturned"], 0)

    def test_no_view_gives_them_time(self):
        self.assertEqual([(c["outcome"], c["duration_ns"]) for c in self.jsonl(untimed())],
                         [("returned", 5_100_000), ("returned", 1_100_000),
                          *((reason, None) for reason in UNTIMED)])
        latency = strict_json(self.view("latency --json", untimed()))
        self.assertEqual(({row["func"] for row in latency["rows"]}, latency["untimed"]),
                         ({"main", "timed"}, 4))
        self.assertEqual(self.view("export --format folded", untimed()),
                         "cat;main 4000000\ncat;main;timed 1100000\n")
        self.assertNotIn("by_", self.view("tree -t 1us", untimed()))
        self.assertEqual(self.view("export --format folded --weight calls", untimed()).count("by_"),
                         4)
