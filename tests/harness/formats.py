# SPDX-License-Identifier: GPL-2.0
"""The base class of tests of other tools' formats."""

import re

from tests.harness import TESTS
from tests.harness.cli import CliTest, ktrail

# Real output: of perf 6.1, and of Linux 6.12, trace-cmd 3.1 and bpftrace 0.17 in a guest. Only
# listing-*, dmesg-warning.txt and graph-late-entry.txt were written for the tests.
DATA = TESTS / "cli/data"
NASTY = "</script><b>&\"'\\n]]>"


def parse_folded(text):
    pairs = [line.rsplit(" ", 1) for line in text.splitlines()]
    stacks = {stack: int(weight) for stack, weight in pairs}
    assert len(stacks) == len(pairs), f"a stack is repeated in:\n{text}"
    return stacks


def sections(name):
    """The parts of a file of data, by the titles after "####"."""
    parts = re.split(r"^#### (.*)\n", (DATA / name).read_text(), flags=re.M)[1:]
    return dict(zip(parts[::2], parts[1::2]))


def sample(header, *frames):
    """A sample as perf prints it. Frames are "SYMBOL (OBJECT)", or (ADDRESS, that)."""
    located = [frame if isinstance(frame, tuple) else (0x1000, frame) for frame in frames]
    return header + " \n" + "".join(f"\t{ip:16x} {rest}\n" for ip, rest in located) + "\n"


class FormatTest(CliTest):
    def export(self, content, *args, kind="folded", **options):
        """Returns the finished process, and keeps its stderr as `said`."""
        done = ktrail("export", "--format", kind, *args, self.save(content), **options)
        self.said = done.stderr
        return done

    def stacks(self, content, *args):
        return parse_folded(self.export(content, *args).stdout)

    def refusal(self, content, *args):
        done = self.export(content, *args, status=1)
        self.assertEqual(done.stdout, "")
        return done.stderr
