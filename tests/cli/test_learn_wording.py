# SPDX-License-Identifier: GPL-2.0
"""The built-in lessons still make sense where their optional calls are absent.

This knows two ways in which a sentence leans on another, and no grammar.
"""

import re
import unittest

from tests.harness import ROOT

FIELD = re.compile(r"(?m)^ *(\w+): (.*(?:\n +(?! |\w+: ).*)*)")
# "the flag", "that thread", "the new stack"
REFERENCE = re.compile(r"(?i)\b(?:the|that|those|these) (?:(?:new|old|same|other) )?(\w+)")
CONTINUATION = re.compile(r"(And|But|So|Then|Such|That|Those|This one)\b")


def stem(word):
    return re.sub(r"(ies|ied|y|ing|ed|es|e|s)$", "", word.lower())


def sentences(lesson):
    """Each piece of prose, and whether it belongs to an optional call."""
    optional = False
    for key, text in FIELD.findall(lesson):
        if key in ("scene", "call", "maybe", "meanwhile", "then", "try"):
            optional = key == "maybe"
        if key in ("title", "about", "scene", "say", "try"):
            yield " ".join(text.split()), optional


def dangling(lesson):
    """The words that refer to what only an optional call's sentence has introduced."""
    certain, uncertain, after_optional, found = set(), set(), False, []
    for text, optional in sentences(lesson):
        if after_optional:
            found += CONTINUATION.findall(text[:10])
        found += [match[0] for match in REFERENCE.finditer(text)
                  if stem(match[1]) in uncertain - certain
                  and stem(match[1]) not in map(stem, re.findall(r"\w+", text[:match.start()]))]
        (uncertain if optional else certain).update(map(stem, re.findall(r"\w+", text)))
        after_optional = optional
    return found


class OptionalCalls(unittest.TestCase):
    def test_no_sentence_leans_on_one(self):
        for path in sorted(ROOT.glob("lessons/*.lesson")):
            with self.subTest(path.stem):
                self.assertEqual(dangling(path.read_text()), [])

    def test_both_ways_of_leaning_are_noticed(self):
        lesson = ("scene: Sending\ncall: send\n{}: mark\n  say: Flags a\n    thread.\n"
                  "call: wake\n  say: And wakes it.\nscene: Delivery\nsay: It sees the flag.\n")
        self.assertEqual(dangling(lesson.format("maybe")), ["And", "the flag"])
        self.assertEqual(dangling(lesson.format("call")), [])
