# SPDX-License-Identifier: GPL-2.0
"""Source lines and inlined functions on kernel frames, from the test module's DWARF."""

import json
import os
import shutil
from pathlib import Path

from tests.harness import TESTS
from tests.harness.guest import GuestTest, ktrail, needs, slow, workload
from tests.harness.process import run

MODULES = Path(f"/lib/modules/{os.uname().release}/extra")
SOURCES = TESTS / "module"


def frames(event):
    """The frames that have a source, nearest first, each with the text of its line."""
    found = []
    for name, source in zip(event["stack"], event.get("sources", [])):
        file, _, line = (source or "").partition(":")
        if (SOURCES / Path(file).name).is_file():
            text = (SOURCES / Path(file).name).read_text().splitlines()[int(line) - 1]
            found.append((name, text.strip()))
    return found


@needs("DEBUG_INFO")
class SourceLines(GuestTest):
    def maze(self, *options):
        return self.record("shape_leaf", *options, command=workload("leaf", 2, path="maze"))

    def test_each_frame_names_the_line_of_its_call(self):
        recording = self.maze("--debug-dir", MODULES)
        found = frames(recording.calls()[0])
        start = [name for name, _ in found].index("path_direct")
        self.assertEqual(found[start:start + 5], [
            ("path_direct", "job->result += job->shape->call(job->arg);"),
            ("path_turn", "return path_direct(job);"),
            ("path_zero", "return no_tail_call(path_turn(job, turns));"),
            ("path_turn",
             "return turns & 1 ? path_one(job, turns >> 1) : path_zero(job, turns >> 1);"),
            ("path_maze", "path_turn(&step, job->arg + i);")])
        self.assertRegex(recording.tree(),
                         r": ktrail_test:path_turn at \S*paths\.c:\d+ \(inlined\)\n")

    @slow
    def test_a_cold_part_has_its_own_lines(self):
        shutil.copy(MODULES / "ktrail_test.ko", ".")
        call = self.record("shape_rare", command=workload("split", 1)).calls()[0]
        self.assertEqual(frames(call)[0][0], "shape_split")
        self.assertIn("shape_rare(", frames(call)[0][1])

    @slow
    def test_no_inline_and_another_build_give_no_lines(self):
        self.assertEqual(frames(self.maze("--debug-dir", MODULES, "--no-inline").calls()[0]), [])
        note = Path("/sys/module/ktrail_test/notes/.note.gnu.build-id").read_bytes()
        code = (MODULES / "ktrail_test.ko").read_bytes()
        Path("ktrail_test.ko").write_bytes(code.replace(note, note[:-1] + bytes([note[-1] ^ 1])))
        self.assertEqual(frames(self.maze().calls()[0]), [])

    @slow
    def test_a_sleeper_s_stack(self):
        sleeper = self.sleepers()
        run("ktrail", "profile", "proc", "-p", sleeper.pid, "-n1", "--debug-dir", MODULES,
            "--state", "S,D")
        sample = json.loads(ktrail("export", "--format", "jsonl").stdout.splitlines()[0])
        self.assertIn(("path_direct", "job->result += job->shape->call(job->arg);"), frames(sample))
