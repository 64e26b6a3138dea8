# SPDX-License-Identifier: GPL-2.0
"""Folded stacks, and what holds for every input: encodings, bad lines, limits, several files."""

import collections
import gzip
import os
import pty
import random
import re
import select
import subprocess

from common import KTRAIL, TIMEOUT, environment, ktrail
from formats import DATA, FormatTest, parse_folded, sample
from recordings import Recording

TEXTS = {
    "folded": "app;main;é 𝔸 3\napp;main 2\nidle 1\n",
    "perf": sample("app 7 1.0: 9 cycles:", "g (/a)", "f (/a)") * 2,
    "graph": (DATA / "graph-abs-proc.txt").read_text(),
    "trace-cmd": (DATA / "graph-trace-cmd.txt").read_text(),
}


def zstd(data):
    return subprocess.run(["zstd", "-c"], input=data, stdout=subprocess.PIPE, check=True).stdout


def in_halves(pack, text):
    return pack(text.encode()[:9]) + pack(text.encode()[9:])


class Folded(FormatTest):
    def test_what_is_read_is_written_back(self):
        for text in ["a;b 31.23\na;c 0.001\n", "a;b 1 2\na;c 0 5\na;d 7 0\n",
                     "a;-;f_[k];--;w_[w] 1\na;g_[j];h_[i] 2\n", "a;f 1\na;f_[k] 2\n",
                     "a;thread 1 5\nb 2\n", "Web Content 3\nWeb Content;f 4\n",
                     f"a {2**53 + 1}\nb {2**63}\n", "m`f;g(int) const;<T as U>::h 1\n"]:
            with self.subTest(text):
                self.assertCountEqual(self.export(text).stdout.splitlines(), text.splitlines())
                self.assertEqual(self.said, "")

    def test_lines_that_start_alike_are_told_apart(self):
        rng = random.Random(1)
        names = ["f", "ff", "g" * 15, "g" * 16, "g" * 17]
        stacks = [";".join(rng.choices(names, k=rng.randint(1, 6))) for _ in range(4000)]
        for lines in stacks, sorted(stacks):
            self.assertEqual(self.stacks("".join(f"{stack} 1\n" for stack in lines)),
                             collections.Counter(stacks))

    def test_filters_and_jsonl_see_the_stacks_too(self):
        text = "a;b;c 1\na;d 2\n"
        self.assertEqual(self.stacks(text, "--exclude=b"), {"a;d": 2})
        self.assertEqual([line["stack"] for line in self.jsonl(text)], [list("cba"), list("da")])

    def test_counts_add_up_exactly(self):
        text = f"a 0.1\na .2\na 1.5e+02\na 19.0\nb {2**53}\nb 1\n"
        self.assertEqual(self.export(text).stdout, f"a 169.3\nb {2**53 + 1}\n")
        self.assertEqual(self.export("a 0.1234567896\n").stdout, "a 0.12345679\n")

    def test_sums_past_64_bits_are_refused(self):
        self.assertIn("64 bits", self.refusal(f"a {2**63}\nb {2**63}\n"))

    def test_counts_in_a_column(self):
        self.assertEqual(self.stacks(f"a;b{12:20}\na;c{5:20}\n"), {"a;b": 12, "a;c": 5})

    def test_odd_bytes_become_visible(self):
        self.assertEqual(self.stacks(b"a\x00b;\x1b[2J;\xff 1\n"), {r"a\x00b;\x1b[2J;\xff": 1})
        text = sample("a@b 1 1.0: cycles:", "f@g (/a)").replace("@", "\0")
        self.assertEqual(self.stacks(text), {r"a\x00b;f\x00g": 1})


class Forms(FormatTest):
    FORMS = {
        "CRLF": lambda text: text.replace("\n", "\r\n"),
        "CR": lambda text: text.replace("\n", "\r"),
        "BOM": lambda text: text.encode("utf-8-sig"),
        "UTF-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        "UTF-16 without a mark": lambda text: text.encode("utf-16-be"),
        "blank lines": lambda text: "\n" + text.replace("\n", "\n\n"),
        "trailing blanks": lambda text: text.replace("\n", " \t \n"),
        "no last line end": str.rstrip,
        "tabs": lambda text: re.sub(r" (?=\d+\n)|  +", "\t", text),
        "no tabs": str.expandtabs,
        "squeezed blanks": lambda text: re.sub("[ \t]+", " ", text),
        "no-break spaces": lambda text: text.replace(" ", "\xa0"),
        "a title": lambda text: "Profile of run 3\nRun 3 results:\n=======\n" + text,
        "a banner": lambda text: "Sampling at 49 Hertz... Hit Ctrl-C to end.\n^C\n" + text,
        "comments": lambda text: "# made by: a tool 1\n" * 5000 + text,
        "gzip": lambda text: in_halves(gzip.compress, text),
        "zstd": lambda text: in_halves(zstd, text),
        "UTF-16 in gzip": lambda text: gzip.compress(text.encode("utf-16")),
    }

    def test_each_gives_the_same_result_as_a_clean_file(self):
        for kind, text in TEXTS.items():
            clean = self.stacks(text)
            self.assertTrue(clean)
            for form, change in self.FORMS.items():
                with self.subTest(kind=kind, form=form):
                    self.assertEqual(self.stacks(change(text)), clean)
                    self.assertNotIn("warning", self.said)

    def test_a_recording_may_be_compressed(self):
        recording = Recording()
        recording.task().leaf("f", 5)
        self.assertEqual(self.stacks(gzip.compress(recording.bytes())), {"cat;f": 5})

    def test_a_damaged_archive_is_an_error(self):
        for pack in gzip.compress, zstd:
            self.assertRegex(self.refusal(pack(TEXTS["graph"].encode())[:-9]), "cannot decompress")


class BadInput(FormatTest):
    def test_bad_lines_are_counted_and_named(self):
        for kind, text in TEXTS.items():
            clean, number = self.stacks(text), text.count("\n") + 1
            with self.subTest(kind):
                self.assertEqual(self.stacks(text + "what\x1b now?\n" * 7), clean)
                self.assertIn(f"line {number}: not ", self.said)
                self.assertIn(r"what\x1b now?", self.said)
                self.assertRegex(self.said, f"7 lines of .* could not be read .*line {number}")

    def test_counts_that_cannot_be_read_are_not_guessed(self):
        text = f"a;b 1,234\na;b -1\na;b {2**64}\na;b nan\na;b\na;c 1\n"
        self.assertEqual(self.stacks(text), {"a;c": 1})
        self.assertIn("5 lines of", self.said)
        self.assertIn("5 lines of", self.view("flame", text))

    def test_a_file_with_no_stacks_makes_no_picture(self):
        for content, words in [("", "is empty"), ("# tracer: function_graph\n#\n", "only comments"),
                               ("Dear diary,\n", "no stacks"), (bytes(range(256)), "no stacks")]:
            done = ktrail("flame", self.save(content), "-o", "x.svg", status=1)
            self.assertIn(words, done.stderr)
            self.assertFalse(os.path.exists("x.svg"))

    def test_other_tools_own_data_gets_the_line_to_use(self):
        for content, line in [(b"PERFILE2h\0\0\0", "perf script -i my.data | ktrail"),
                              (b"\x17\x08Dtracing7\0", "trace-cmd report -i my.data | ktrail")]:
            (self.folder / "my.data").write_bytes(content)
            self.assertIn(line, ktrail("report", "my.data", status=1).stderr)

    def test_limits(self):
        self.assertEqual(len(self.stacks("f;" * 32767 + "f 1\n")), 1)
        for text in ["f;" * 32768 + "f 1\n", sample("a 1 1.0: cycles:", *["f (/a)"] * 32769)]:
            self.assertIn("deeper than the limit of 32,768", self.refusal(text))
        for start, line in ("", 1), ("a;b 1\n" * 99, 100):
            self.assertIn(f"line {line}: longer than the limit of 16 MiB",
                          self.refusal(start + "x" * (17 << 20) + " 1\n"))

    def test_an_endless_line_is_refused(self):
        self.assertIn("longer than the limit", ktrail("flame", "/dev/zero", status=1).stderr)


class SeveralFiles(FormatTest):
    def test_they_merge_whatever_their_format(self):
        files = map(self.save, ["app;f;g 4\n", sample("app 7 1.0: cycles:", "g (/a)", "f (/a)")])
        done = ktrail("export", "--format=folded", *files, "-", input="app;f 2\n")
        self.assertEqual(parse_folded(done.stdout), {"app;f": 2, "app;f;g": 5})

    def test_different_units_are_refused(self):
        cycles = self.save(TEXTS["perf"])
        self.assertRegex(self.refusal("app;f;g 1\n", cycles), "different units.*cycles.*samples")
        self.assertEqual(self.stacks("app;f;g 1\n", cycles, "--unit=cycles"), {"app;f;g": 19})

    def test_mistakes_in_later_names_lose_nothing(self):
        first, second = self.save("a 1\n"), self.save("b 1\n")
        for args, words in [(["missing"], "cannot open 'missing'"), (["-", "-"], "only once"),
                            ([second, "-o", second], "would overwrite")]:
            self.assertIn(words, ktrail("flame", first, *args, status=1).stderr)
        self.assertEqual(second.read_text(), "b 1\n")


class Progress(FormatTest):
    def test_a_terminal_sees_it_and_it_is_cleared(self):
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        self.addCleanup(os.close, theirs)
        with subprocess.Popen([KTRAIL, "flame", "-", "-o", "x.svg"], stdin=subprocess.PIPE,
                              stderr=theirs, env=environment(), bufsize=0) as process:
            for _ in range(TIMEOUT * 10):
                process.stdin.write(b"a;b 1\n" * 1000)
                if select.select([ours], [], [], 0.1)[0]:
                    break
        os.write(theirs, b"END")
        shown = b""
        while not shown.endswith(b"END"):
            shown += os.read(ours, 65536)
        self.assertRegex(shown, rb"\A(\r\x1b\[Kktrail: read [\d.]+ \w+|\r\x1b\[K)+\r\x1b\[KEND\Z")
