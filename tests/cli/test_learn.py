# SPDX-License-Identifier: GPL-2.0
"""Lessons without a kernel: their files, and which calls of a recording they show."""

import re
from pathlib import Path

from tests.harness import ROOT
from tests.harness.browser import BrowserTest
from tests.harness.cli import CliTest, ktrail
from tests.harness.fixtures import MARKUP as MARKUPS
from tests.harness.recordings import Error, Recording

MARKUP = " ".join(MARKUPS)
LESSON = """\
title: Two reads
about: The first paragraph,
  in two lines.
setup: echo x > data
run: head data

scene: A miss
say: It is slow.
call: sys:read
  entry: size = count or arg3
  return: retval
  where: size = 5
  say: Asks.
call: old_name or new_name
  say: Looks.
call: submit_bio
maybe: asleep
maybe: rarely

scene: A hit
call: sys:read
  entry: size = count or arg3
  where: size = 5, task = he?d
never: submit_bio
try: Again.
"""
LINES = ["__x64_sys_read(size=5) = 5", "# Asks.", "└ new_name.isra.0()", "# Looks.",
         "├ submit_bio()  x3", "└ (asleep)", "__x64_sys_read(size=5)"]


def reads(comm="head", **facts):
    recording = Recording(**{"kernel": "6.12.5-amd64"} | facts)
    head = recording.task(comm)
    head.leaf("__x64_sys_read", args={"arg3": 832}, retval=832)
    head.leaf("__x64_sys_read", args={"arg3": 5}, retval=Error(4, "EINTR"), stack=["hit"])
    with head.call("__x64_sys_read", args={"arg3": 5}, retval=5, stack=["syscall", "entry"]), \
            head.call("left_out"), head.call("new_name.isra.0"):
        for _ in range(3):
            head.leaf("submit_bio")
        head.blocked(1000)
    return recording


def tree_lines(text):
    return re.findall(r"(?m)^(?: *[\d.]+ \w?s  | {12}(?=[│ ]*#))[│ ]*(.*)$", text)


class LearnTest(CliTest):
    def learn(self, lesson=LESSON, recording=None, **options):
        return ktrail("learn", self.save(lesson), "--from", self.save(recording or reads()),
                      **options)


class BuiltIn(LearnTest):
    def test_every_file_is_built_in(self):
        names = [line.split()[0] for line in ktrail("learn").stdout.splitlines()]
        self.assertCountEqual(names, [path.stem for path in (ROOT / "lessons").glob("*.lesson")])
        for name in names:
            self.assertEqual(ktrail("learn", "--print", name).stdout,
                             (ROOT / f"lessons/{name}.lesson").read_text())

    def test_the_manual_s_example_is_a_lesson(self):
        example = re.search(r"(?s)```\n(title:.*?)```", (ROOT / "docs/lessons.md").read_text())[1]
        self.assertIn("scene 1 did not happen", self.learn(example, status=1).stderr)

    def test_mistakes_on_the_command_line(self):
        for words, status, message in [
                ("sysf", 2, "did you mean 'sysfs'"), ("./gone", 1, "cannot open './gone'"),
                ("open read", 2, "name one lesson"), ("--print", 2, "name a lesson"),
                ("open --from a --save b", 2, "only one of"), (".", 1, "Is a directory"),
                ("--workload x", 2, "is not deferred, fault, "),
                ("--worksheet", 2, "name a lesson"), ("tcp --print --answers a", 2, "not a work"),
                ("open --from gone", 1, "'gone'")]:
            with self.subTest(words):
                self.assertIn(message, ktrail("learn", *words.split(), status=status).stderr)

    def test_the_output_overwrites_no_input(self):
        lesson, recording = self.save(LESSON), self.save(reads())
        for path in lesson, recording:
            before = path.read_bytes()
            ktrail("learn", lesson, "--from", recording, "-o", path, status=1)
            self.assertEqual(path.read_bytes(), before)


class Format(LearnTest):
    def test_untidy_files_mean_the_same(self):
        expected = self.learn().stdout
        for name, text in {
            "Windows": ("\ufeff" + LESSON.replace("\n", "\r\n")).encode(),
            "UTF-16": LESSON.encode("utf-16"),
            "tabs": LESSON.replace("\n  ", "\n\t").replace(" or ", "\tor "),
            "capitals": LESSON.replace("call:", "Call :").replace("say: ", "SAY:"),
            "no indentation": LESSON.replace("\n  ", "\n").replace(",\nin", ", in"),
            "more indentation": LESSON.replace("\ncall:", "\n      call:"),
            "comments": LESSON.replace("\n", " \n\n   # so\n").rstrip(),
            "C's habits": LESSON.replace("submit_bio", "submit_bio()").replace("= 5", '== "5"'),
            "long lists": LESSON.replace(" or ", " or\n      ").replace("5, ", "5,\n    "),
        }.items():
            with self.subTest(name):
                self.assertEqual(self.learn(text).stdout, expected)

    def test_a_sentence_may_go_on_with_the_name_of_a_key_for_other_tasks(self):
        text = LESSON.replace("Asks.", "Asks.\n    Then: waits.\n    Meanwhile: sleeps.")
        self.assertIn("# Asks. Then: waits. Meanwhile: sleeps.\n", self.learn(text).stdout)

    def test_each_mistake_names_its_line(self):
        for old, new, message in [
            ("say: Asks", "sya: Asks", r":13: unknown key 'sya'\n.*did you mean 'say'"),
            ("  say: Looks", "  sya: Looks", r":15: unknown key 'sya'"),
            ("  in two", "in two", r":3: this line has no key.*\n.*indent"),
            ("run: head data", "run:", r":5: nothing follows 'run:'"),
            ("run: head data", "", r"has no 'run:'"),
            ("try: A", "run: A", r":25: a lesson has only one 'run:'"),
            ("scene: A miss\n", "", r":7: 'say:' must come after a 'scene:'"),
            ("say: It is slow", "entry: x", r":8: 'entry:' must come after a 'call:'"),
            ("say: It is slow.", "maybe: x", r":8: a scene begins with 'call:'"),
            ("say: It is slow.", "then: x", r":8: a scene begins with 'call:'"),
            ("try: A", "scene: A", r":25: this scene has no 'call:'"),
            ("old_name or", "old_name,", r":14: 'call:' takes one function"),
            ("call: submit_bio", "call: /bin/ls", r"is a path.*\n.*:16"),
            ("count or", "count-> or", r":10: .*\n  count->\n +\^"),
            ("return: retval", "entry: retval", r":11: retval belongs under 'return:'"),
            ("return: retval", "return: size = x", r":11: two values are called 'size'"),
            ("where: size = 5\n", "where: count = 5\n", r":12: 'count' is not among the values"),
            ("where: size = 5\n", "where: size >= 5\n", r":12: 'size >= 5' is not LABEL = PATTERN"),
            ("try: Again.", "options: --comm 'a", r":25: write options of 'ktrail trace'"),
            ("Again.", "\0", r"is not a lesson"),
        ]:
            with self.subTest(new):
                done = self.learn(LESSON.replace(old, new, 1), status=1)
                self.assertRegex(done.stderr, message)
                self.assertEqual(done.stdout, "")


class Rendering(LearnTest):
    def test_each_scene_takes_the_call_that_fits_it(self):
        done = self.learn()
        self.assertEqual((tree_lines(done.stdout), done.stderr), (LINES, ""))
        self.assertEqual(re.findall("In head .*", done.stdout),
                         ["In head [7]: entry > syscall", "In head [7]: hit"])
        self.assertIn("\nThe first paragraph, in two lines.\n", done.stdout)

    def test_a_wide_terminal_has_sentences_beside_their_calls(self):
        self.assertRegex(self.learn(env={"COLUMNS": "150"}).stdout, r"= 5 +# Asks\.\n")

    def test_a_sentence_is_not_told_of_a_call_that_did_not_happen(self):
        done = self.learn(LESSON.replace(" or new_name", ""))
        self.assertNotIn("Looks.", done.stdout)
        for text in done.stdout, done.stderr:
            self.assertIn("expects a call of old_name, which was not seen", text)

    def test_a_forbidden_call_is_reported(self):
        done = self.learn(LESSON.replace("maybe: rarely", "never: left_out"))
        self.assertIn("in scene 1, the lesson expects no call of left_out", done.stderr)

    def test_a_missing_scene_is_a_failure(self):
        done = self.learn(recording=reads("tail"), status=1)
        self.assertRegex(done.stderr, r"scene 2 did not happen: .* task = he\?d")
        self.assertEqual(tree_lines(done.stdout), LINES[:-1])

    def test_cues_for_one_function_take_turns(self):
        text = LESSON.replace("call: submit_bio",
                              "call: submit_bio\nsay: 1\ncall: submit_bio\nsay: 2")
        self.assertEqual(tree_lines(self.learn(text).stdout)[4:8],
                         ["├ submit_bio()", "# 1", "├ submit_bio()  x2", "# 2"])

    def test_the_unaided_command_is_the_one_that_was_run(self):
        command = "ktrail record -o ../calls f g -A 'f@a - b' -- sh -c 'echo '\\''a -b'\\'''"
        self.assertIn("    echo x > data\n    ktrail trace f g \\\n        -A 'f@a - b' \\\n"
                      "        -- sh -c 'echo '\\''a -b'\\'''\n",
                      self.learn(recording=reads(command=command)).stdout)

    def test_control_characters_are_shown(self):
        text = self.learn(re.sub("Asks|Two|x >|head d|Again", "\x1b[2J", LESSON)).stdout
        self.assertNotIn("\x1b", text)
        self.assertEqual(text.count(r"\x1b[2J"), 4)


class HandoutTest(BrowserTest):
    def open(self, lesson=LESSON, recording=None, *options):
        ktrail("learn", self.save(lesson), "--from", self.save(recording or reads()),
               "-o", "x.html", *options)
        self.driver.get(Path("x.html").resolve().as_uri())


class Handout(HandoutTest):
    def test_sentences_stand_beside_calls_that_link_to_their_source(self):
        self.open()
        self.assertEqual(self.texts(".row > p"), ["Asks.", "Looks.", "", "", ""])
        call, sentence = self.box(".row .call"), self.box(".row > p")
        self.assertEqual(call["top"], sentence["top"])
        self.assertLessEqual(call["right"], sentence["left"])
        self.assertEqual([link.get_attribute("href")
                          for link in self.driver.find_elements("css selector", ".call a")],
                         [f"https://elixir.bootlin.com/linux/v6.12.5/A/ident/{name}"
                          for name in ("sys_read", "new_name", "submit_bio", "sys_read")])

    def test_text_stays_text(self):
        self.open(re.sub(r"Asks\.|Two reads|head data|Again\.|A hit", lambda _: MARKUP,
                         LESSON.replace(", task = he?d", "")), reads("<b>&", kernel=MARKUP))
        self.assertEqual([self.texts(part)[0] for part in ("h1", ".row > p", "li", ".callers b")],
                         [MARKUP, MARKUP, MARKUP, "In <b>& [7]"])
        self.assertEqual(self.texts("script"), [])
