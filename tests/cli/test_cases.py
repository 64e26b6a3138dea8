# SPDX-License-Identifier: GPL-2.0
"""Cases that have broken other profilers, and that no other file covers."""

import os
import shutil
import subprocess
from pathlib import Path

from tests.harness.cli import KTRAIL, ROOT, TIMEOUT, CliTest, ktrail
from tests.harness.profiling import BURN, ProfileTest

NOBODY = 65534
GRAPH_BYTES = 1 << 30 if os.environ.get("KTRAIL_SLOW") else 48 << 20
MOST_KIB = 32 << 10


class Afterwards(ProfileTest):
    def test_processes_of_a_millisecond_have_names_for_a_stranger_without_the_program(self):
        shutil.copy(BURN, "burn")
        self.profile("-F", 5000, command=["sh", "-c", "for i in $(seq 20); do ./burn sort 1; done"])
        Path("burn").unlink()
        shutil.copy(KTRAIL, "ktrail")
        self.folder.chmod(0o755)
        stacks = ktrail("export", "--format", "folded", "-", input=Path("ktrail.data").read_bytes(),
                        executable="./ktrail", user=None if os.getuid() else NOBODY).stdout
        self.assertRegex(stacks, "main;sort;.*;compare;leaf")
        self.assertNotRegex(stacks, r";burn\+0x")


class Size(CliTest):
    def test_much_function_graph_text_in_bounded_memory(self):
        """A gigabyte with KTRAIL_SLOW=1. Either size is more than the memory allowed."""
        text = (ROOT / "tests/cli/data/graph-abs-proc.txt").read_bytes()
        text *= (1 << 20) // len(text)
        for view in "tree", "flame":
            with subprocess.Popen([KTRAIL, view, "-"], stdin=subprocess.PIPE,
                                  stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
                for _ in range(GRAPH_BYTES // len(text)):
                    process.stdin.write(text)
                status = Path(f"/proc/{process.pid}/status").read_text()
                process.stdin.close()
                self.assertEqual(process.wait(TIMEOUT), 0)
            self.assertLess(int(status.partition("VmHWM:")[2].split()[0]), MOST_KIB)
