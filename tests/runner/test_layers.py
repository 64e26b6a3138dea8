# SPDX-License-Identifier: GPL-2.0
"""scripts/layers refuses the includes and the folders that LAYERS does not allow."""

import tempfile
import unittest
from pathlib import Path

from tests.harness import ROOT
from tests.harness.process import run

LAYERS = "# a comment\nlow\nleft right # side by side\nhigh !left\n"
FILES = {f"{folder}/own.h": "" for folder in ("low", "left", "right", "high")}


def check(files, status):
    with tempfile.TemporaryDirectory() as tree:
        for name, text in {"LAYERS": LAYERS, **FILES, **files}.items():
            Path(tree, name).parent.mkdir(exist_ok=True)
            Path(tree, name).write_text(text)
        return run(ROOT / "scripts/layers", tree, status=status).stdout


class Layers(unittest.TestCase):
    def test_a_folder_includes_itself_and_lower_ones(self):
        text = '#include "low/own.h"\n#include "right/own.h"\n#include "own.h"\n'
        self.assertEqual(check({"high/a.c": text}, 0), "")

    def test_other_includes_are_refused(self):
        for source, header in (("low/a.c", "high/own.h"), ("left/a.h", "right/own.h"),
                               ("high/a.c", "left/own.h"), ("low/a.S", "../high/own.h")):
            with self.subTest(source=source, header=header):
                self.assertIn(f"{source}: it includes {header}",
                              check({source: f'#include "{header}"\n'}, 1))

    def test_a_folder_needs_a_row(self):
        self.assertIn("new: it has sources, but no row", check({"new/a.c": ""}, 1))

    def test_a_folder_has_at_most_40_files(self):
        check({f"low/{number}.c": "" for number in range(39)}, 0)
        self.assertIn("it has 41 files", check({f"low/{n}.c": "" for n in range(40)}, 1))
