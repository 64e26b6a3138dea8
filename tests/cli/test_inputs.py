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

from tests.harness import KTRAIL, TIMEOUT
from tests.harness.cli import environment, ktrail
from tests.harness.formats import DATA, FormatTest, parse_folded, sample
from tests.harness.recordings import Recording

TEXTS = {
    "folded": "app;main;é 𝔸 3\napp;main 2\nidle 1\n",
    "perf": sample("app 7 1.0: 9 cycles:", "g (/a)", "f (/a)") * 2,
    "graph": (DATA / "graph-abs-proc.txt").read_text(),
    "trace-cmd": (DATA / "graph-trace-cmd.txt").read_text(),
    "ftrace": (DATA / "ftrace-events.txt").read_text(),
    "bcc": (DATA / "listing-bcc.txt").read_text(),
}
# Any line may stand between their stacks.
FREE_TEXTS = {
    "bpftrace": "@[cat, \n    vfs_read+1\n    ksys_read+111\n]: 30\n@[sh, ]: 2\n",
    "dtrace": (DATA / "listing-dtrace.txt").read_text(),
    "dmesg": (DATA / "dmesg-all-cpus.txt").read_text(),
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
                self.assertEqual(self.said == "", "1 2" not in text)

    def test_two_numbers_are_read_one_way_and_the_other_is_offered(self):
        text = "thread 4101 7\nthread 4103 3\n"
        self.assertEqual(self.export(text).stdout, "thread 8204 10\n")
        self.assertRegex(self.said, "read as a differential(?s:.*)--input-format folded")
        self.assertEqual(self.stacks(text, "--input-format=folded"),
                         {"thread 4101": 7, "thread 4103": 3})
        self.assertEqual(self.said, "")
        self.assertEqual(len(self.stacks(text + "idle 1\n")), 3)
        self.assertIn("--input-format differential", self.said)
        self.assertEqual(self.export(text + "idle 1\n", "--input-format=differential").stdout,
                         "thread 8204 10\n")
        self.assertIn("1 line of", self.said)

    def test_a_name_may_start_as_a_comment_does(self):
        self.assertEqual(self.stacks("#1-worker;f 3\n# a;b 9\nc;d 1\n"),
                         {"#1-worker;f": 3, "c;d": 1})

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
        "UTF-16, big-endian": lambda text: ("\ufeff" + text).encode("utf-16-be"),
        "UTF-32": lambda text: text.encode("utf-32"),
        "CRLF through a terminal": lambda text: text.replace("\n", "\r\r\n"),
        "quoted twice": lambda text: re.sub("(?m)^", "> > ", text),
        "in a build's log": lambda text: re.sub("(?m)^", "2026-01-02T03:04:05.6789012Z ", text),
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
        for kind, text in (TEXTS | FREE_TEXTS).items():
            clean = self.stacks(text)
            self.assertTrue(clean)
            for form, change in self.FORMS.items():
                with self.subTest(kind=kind, form=form):
                    self.assertEqual(self.stacks(change(text)), clean)
                    self.assertNotIn("warning", self.said)

    def test_where_it_comes_makes_no_difference(self):
        """Lines of an odd length put each byte of these at the end of some block that is read."""
        for odd in "a;b\xa01\n", "a;b 1\r\n", "\ufeffa;b 11\r", "a;b 1\r\r\n\n":
            weight = int(odd.split()[1])
            self.assertEqual(self.stacks("a;b 1\n" * 50_000 + odd * 200_000 + "?\n"),
                             {"a;b": 50_000 + 200_000 * weight})
            self.assertIn(f"(line {250_001 + 200_000 * odd.count(chr(10) * 2)})", self.said)

    def test_what_cannot_be_decoded_is_refused_with_the_cause(self):
        text = "a;b 1\n" * 30_000
        for content, words in [
            (text.encode("utf-16") + b"\0\xd8x\0", "UTF-16, but has an invalid character at byte "
             f"{2 * len(text) + 2}"),
            (text.encode("utf-16") + b"x", "half a character"),
            (text.encode("utf-16-be"), "UTF-16 without a byte-order mark"),
            (text.encode("utf-16-le"), "UTF-16 without a byte-order mark"),
        ]:
            self.assertIn(words, self.refusal(content))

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
            text *= 3
            clean, number = self.stacks(text), text.count("\n") + 1
            with self.subTest(kind):
                self.assertEqual(self.stacks(text + "what\x1b now?\n" * 7), clean)
                self.assertIn(f"line {number}: not ", self.said)
                self.assertIn(r"what\x1b now?", self.said)
                self.assertRegex(self.said, f"7 lines of .* could not be read .*line {number}")

    def test_counts_that_cannot_be_read_are_not_guessed(self):
        text = f"a;b 1,234\na;b -1\na;b {2**64}\na;b nan\na;b\n" + "a;c 1\n" * 5
        self.assertEqual(self.stacks(text), {"a;c": 5})
        self.assertIn("5 lines of", self.said)
        self.assertIn("5 lines of", self.view("flame", text))

    def test_a_file_with_no_stacks_makes_no_picture(self):
        for content, words in [("", "is empty"), ("# tracer: function_graph\n#\n", "only comments"),
                               ("Dear diary,\n", "no stacks"), (bytes(range(256)), "no stacks")]:
            done = ktrail("flame", self.save(content), "-o", "x.svg", status=1)
            self.assertIn(words, done.stderr)
            self.assertFalse(os.path.exists("x.svg"))

    def test_a_file_that_is_mostly_something_else_is_refused(self):
        prose = "Nothing to see here.\n" * 40
        for kind, what in ("folded", "folded stacks"), ("perf", "perf script text"):
            for text in TEXTS[kind] + prose, prose + TEXTS[kind]:
                self.assertRegex(self.refusal(text), f"seems to be {what}, but 40 of its 4. lines")
        self.assertIn("2 of its 3 lines", self.refusal("Dear diary,\ntoday\nI am 5\n"))

    def test_what_is_not_read_is_named(self):
        for content, what in [
            ('openat(AT_FDCWD, "a", O_RDONLY) = 3\nread(3, "", 5) = 0\n', "strace"),
            ('{\n  "traceEvents": [],\n  "version": 1\n}\n', "JSON"),
            ("    61.20%  app  libc.so.6  [.] memcpy\n", "a report"),
            (self.view("tree", TEXTS["graph"]), "a call tree"),
            (self.view("report", TEXTS["graph"]), "a report"),
            (self.view("flame", TEXTS["graph"]), "an SVG"),
            (self.view("flame --format html", TEXTS["graph"]), "a web page"),
            (self.view("export --format jsonl", TEXTS["graph"]), "JSON"),
            ("\x1b[32m[    1.000000] \x1b[0m f+0x1/0x2\n", "colour codes"),
            (b"\x7fELF\2\1\1", "a program"),
            (b"\xfd7zXZ\0", "xz -dc"),
        ]:
            with self.subTest(what):
                self.assertIn(what, self.refusal(content))

    def test_advice_on_recording_is_not_given_for_imports(self):
        graph = self.save(TEXTS["graph"])
        for args, status in [(["tree", self.save(" 0)  |  }\n")], 0),
                             (["latency", graph, "--by", "fd"], 1),
                             (["diff", "--paths", "--call", "x", graph, graph], 1)]:
            said = ktrail(*args, status=status).stderr
            self.assertRegex(said, "holds no calls|no recorded call has|no outermost call")
            self.assertNotRegex(said, "record -a| -A")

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
