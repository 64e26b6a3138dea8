# SPDX-License-Identifier: GPL-2.0
"""Runs the ktrail commands in the manual's blocks and tables, in order, as a reader would."""

import os
import re
import shutil
import signal
import subprocess

from tests.harness import ROOT
from tests.harness.guest import LINUX, WORKLOAD, X86, GuestTest, configured, ktrail, needs, slow

# The kernel from which the manual's output is.
AS_SHOWN = LINUX == (6, 12) and X86 and os.uname().release.endswith("+deb12-amd64")
COMMAND = re.compile(r"(?m)^(?:\$ )?(?:sudo )?(ktrail (?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)")


def examples(page):
    """Each command, with the output that is shown for it after a prompt."""
    for kind, block in re.findall(r"(?ms)^```(\w*)\n(.*?)^```", page.read_text()):
        for part in re.split(r"(?m)(?<!\\\n)^" if kind == "sh" else r"(?m)^(?=\$ )", block):
            if found := COMMAND.match(part):
                yield found[1], found[2]
    for command in re.findall(r"\| `sudo (ktrail [^`]*)` \|", page.read_text()):
        yield command, ""


@needs("DEBUG_INFO_BTF")
class Manual(GuestTest):
    def follow(self, page, answers=False):
        """With `answers`, each command must find something."""
        found = list(examples(ROOT / page))
        self.assertGreater(len(found), 0)
        busy = self.spawn("sh", "-c", "while :; do read -r line </proc/uptime; sleep 0.2; done")
        for command, shown in found:
            if re.search(r" '?w:", command) and not configured("KALLSYMS_ALL"):
                continue
            with self.subTest(command):
                output = self.perform(re.sub(r"-p 1234\b", f"-p {busy.pid}", command))
                if answers:
                    self.assertNotRegex(self.messages, "no calls|no spans| 0 samples")
                for name in re.findall(r"([\w.]+)[(+]", shown) if AS_SHOWN else []:
                    self.assertIn(name, output)

    def perform(self, command):
        with open("output", "w+", errors="replace") as output:
            process = self.spawn("sh", "-c", f"exec {command}", stdout=output,
                                 stdin=subprocess.DEVNULL)
            self.messages = ""
            for line in process.stderr:
                self.messages += line
                if "Ctrl-C stops" in line and not re.search(r" -d [1-3]\b", command):
                    process.send_signal(signal.SIGINT)
            self.assertNotIn("ktrail: error", self.messages)
            # A traced command may be meant to fail.
            self.assertIn(process.wait(), (0, 1, 2) if " -- " in command else (0,), self.messages)
            output.seek(0)
            return output.read()

    def test_the_readme(self):
        self.follow("README.md", answers=True)

    def test_the_tutorial(self):
        self.follow("docs/tutorial.md")

    @slow
    def test_the_recipes(self):
        self.follow("docs/recipes.md")

    @slow
    def test_the_table_of_other_tools(self):
        program = shutil.which(WORKLOAD)
        busy = self.spawn("sh", "-c", "while :; do read -r line </proc/uptime; sleep 0.2; done")
        ktrail("record", "-o", "kept.data", "vfs_read", "--", "cat", "/proc/uptime")
        words = {"F": "vfs_read", "NAME": "vfs_read", "ARG": "count", "PID": str(busy.pid),
                 "CMD": "cat /proc/uptime", "u:BINARY:FUNCTION": f"u:{program}:main",
                 "u:./app:FUNCTION": f"u:{program}:main", "./app": f"{program} getppid",
                 **dict.fromkeys(("A", "B", "FILE", "perf.data"), "kept.data")}
        commands = re.findall(r"`(ktrail [^`]*)`", (ROOT / "docs/other-tools.md").read_text())
        self.assertGreater(len(commands), 40)
        for command in dict.fromkeys(commands):
            shutil.copy("kept.data", "ktrail.data")
            with self.subTest(command):
                self.perform(" ".join(words.get(word, word) for word in command.split()))
