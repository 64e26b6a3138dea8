# SPDX-License-Identifier: GPL-2.0
"""Worksheets, and handouts as Chromium prints them."""

import base64
import re
import zlib
from pathlib import Path

from tests.cli.test_learn import LESSON, MARKUP, HandoutTest, LearnTest, reads, tree_lines
from tests.cli.test_learn_tasks import FSYNC
from tests.harness.cli import ktrail
from tests.harness.handoffs import handed_off

PAPERS = {"A4": (8.27, 11.69), "Letter": (8.5, 11)}
ANSWERS = """\
Answers: Two reads

1. A miss
(1) __x64_sys_read: Asks.
(2) new_name.isra.0: Looks.

2. A hit
"""


def type_sizes(pdf):
    """For each page, the size in points of each run of text. Chromium rotates nothing."""
    pages = []
    for number in re.findall(rb"/Contents (\d+) 0 R", pdf):
        start = pdf.index(b"stream\n", pdf.index(b"\n%s 0 obj" % number)) + len(b"stream\n")
        words = zlib.decompressobj().decompress(pdf[start:]).split()
        scales, sizes = [1], []
        for at, word in enumerate(words):
            if word == b"q":
                scales.append(scales[-1])
            elif word == b"Q":
                scales.pop()
            elif word == b"cm":
                scales[-1] *= float(words[at - 6])
            elif word == b"Tf":
                font = float(words[at - 1])
            elif word == b"Tm":
                sizes.append(round(font * float(words[at - 6]) * scales[-1], 2))
        pages.append(sizes)
    return pages


class Worksheet(LearnTest):
    def sheet(self, *options, **more):
        return ktrail("learn", self.save(LESSON), "--from", self.save(reads()), *options, **more)

    def test_blanks_take_the_place_of_sentences_and_the_answers_follow(self):
        sheet, answers = re.split("\n─+\n", self.sheet("--worksheet").stdout)
        self.assertEqual([re.sub("_{30,}", "_", line) for line in tree_lines(sheet)],
                         [{"# Asks.": "# (1) _", "# Looks.": "# (2) _"}.get(line, line)
                          for line in tree_lines(self.sheet().stdout)])
        self.assertIn("It is slow.", sheet)
        self.assertEqual(answers, ANSWERS)

    def test_the_answers_can_have_a_file_of_their_own(self):
        text = self.sheet("-o", "-", "-o", "sheet.html", "--answers", "answers").stdout
        self.assertEqual(Path("answers").read_text(), ANSWERS)
        for sheet in text, Path("sheet.html").read_text():
            self.assertIn("(2)", sheet)
            self.assertNotRegex(sheet, "Asks|Looks|Answers")

    def test_the_answers_do_not_overwrite_the_sheet(self):
        self.assertIn("the answers would overwrite 'x'",
                      self.sheet("-o", "x", "--answers", "./x", status=1).stderr)
        self.assertFalse(Path("x").exists())


class Paper(HandoutTest):
    def printed(self, paper="A4"):
        width, height = PAPERS[paper]
        pdf = self.driver.execute_cdp_cmd("Page.printToPDF",
                                          {"paperWidth": width, "paperHeight": height})
        return type_sizes(base64.b64decode(pdf["data"]))

    def test_no_type_is_under_nine_points(self):
        long = "w" * 200
        for name, lesson, recording, options in [
                ("one column", LESSON.replace("Asks.", "`Asks`."),
                 reads(command="ktrail record -o ../calls f -- true"), []),
                ("long words", re.sub("Asks|Two|x >|Again|slow|A hit", long, LESSON), reads(), []),
                ("two columns", FSYNC.replace("Ends", long), handed_off(), []),
                ("worksheet", LESSON.replace("Asks", long), reads(), ["--worksheet"])]:
            self.open(lesson, recording, *options)
            for paper in PAPERS:
                with self.subTest(name, paper=paper):
                    self.assertGreaterEqual(min(map(min, self.printed(paper))), 9)

    def test_smaller_type_would_be_noticed(self):
        self.open()
        self.js("document.body.style.zoom = 0.5")
        self.assertAlmostEqual(min(map(min, self.printed())), 4.5, delta=0.1)

    def test_a_worksheet_has_its_answers_on_a_page_of_their_own(self):
        self.open(LESSON.replace("Looks.", MARKUP), reads(), "--worksheet")
        self.assertEqual(self.texts(".row > p"), ["(1)", "(2)", "", "", ""])
        self.assertEqual(self.texts(".answers dt, .answers dd"),
                         ["(1) __x64_sys_read", "Asks.", "(2) new_name.isra.0", MARKUP])
        whole = self.printed()
        self.js("document.querySelector('.answers').remove()")
        self.assertEqual(whole[:-1], self.printed())
