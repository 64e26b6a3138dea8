# SPDX-License-Identifier: GPL-2.0
"""Calls that are over and have no duration."""

from tests.harness.cli import CliTest, strict_json
from tests.harness.recordings import UNTIMED, Frame, Recording

REASONS = [reason for reason in UNTIMED if reason != "instant"]


def untimed():
    """main takes 5.1 ms. Inside it one call returns, and four end 1 ms after their entries."""
    recording = Recording()
    cat = recording.task()
    with cat.call("main"):
        cat.leaf("timed", 1_100_000)
        for reason in REASONS:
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
                          *((reason, None) for reason in REASONS)])
        latency = strict_json(self.view("latency --json", untimed()))
        self.assertEqual(({row["func"] for row in latency["rows"]}, latency["untimed"]),
                         ({"main", "timed"}, 4))
        self.assertEqual(self.view("export --format folded", untimed()),
                         "cat;main 4000000\ncat;main;timed 1100000\n")
        self.assertNotIn("by_", self.view("tree -t 1us", untimed()))
        self.assertEqual(self.view("export --format folded --weight calls", untimed()).count("by_"),
                         4)


class Instants(CliTest):
    def setUp(self):
        super().setUp()
        self.recording = Recording()
        cat = self.recording.task()
        with cat.call("main"):
            for _ in range(2):
                cat.work(500)
                cat.instant(Frame("t:ext4_sync", "ext4"), args={"ino": 12})

    def test_they_stand_in_the_tree_without_module_or_remark(self):
        for options in [], ["-F", "main"]:
            self.assertIn("main() {\n  t:ext4_sync(ino=12); /* x2 */\n}",
                          self.view("tree -f none", self.recording, *options))

    def test_exports_count_them_and_give_them_no_time(self):
        self.assertEqual([(c["module"], c["outcome"], c["duration_ns"])
                          for c in self.jsonl(self.recording)[1:]], [("ext4", "instant", None)] * 2)
        self.assertEqual(self.view("export --format folded --weight calls", self.recording),
                         "cat;main 1\ncat;main;t:ext4_sync 2\n")
        events = strict_json(self.view("export --format chrome", self.recording))["traceEvents"]
        self.assertEqual([(e["ph"], e["args"]) for e in events if e["name"] == "t:ext4_sync"],
                         [("i", {"ino": 12})] * 2)

    def test_latency_gives_only_their_count(self):
        latency = strict_json(self.view("latency --json", self.recording))
        row = latency["rows"][0]
        self.assertEqual((row["count"], row["p50_ns"], row["histogram"], latency["untimed"]),
                         (2, None, [], 0))
        text = self.view("latency", self.recording)
        self.assertRegex(text, r"(?m)^ +2( +-){7}  t:ext4_sync$")
        self.assertEqual(text.count("t:ext4_sync"), 1)
