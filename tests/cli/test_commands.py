# SPDX-License-Identifier: GPL-2.0
"""What all commands share: help, mistakes, where input and output go, colour and the pager."""

import os
import re
from pathlib import Path

from tests.harness.cli import CliTest, ktrail, on_terminal
from tests.harness.recordings import Recording


def small():
    recording = Recording()
    recording.task().leaf("vfs_read", 2_000_000)
    return recording


def long():
    recording = Recording()
    cat = recording.task()
    for i in range(5000):
        cat.leaf("f", args={"i": i})
    return recording


class Help(CliTest):
    def test_every_command_has_help_with_examples(self):
        commands = re.findall(r"(?m)^  ([a-z]+)  +[a-z]", ktrail("--help").stdout)
        self.assertLessEqual({"trace", "record", "tree", "info", "flame"}, set(commands))
        for command in commands:
            with self.subTest(command):
                text = ktrail(command, "--help").stdout
                self.assertRegex(text, rf"(?is)\nexamples:?\n.*ktrail {command}")
                self.assertEqual(ktrail("help", command).stdout, text)
                options = re.findall(r"(?m)^  (?:(-\w), |    )(--[\w-]+)", text)
                names = [name for pair in options for name in pair if name]
                self.assertEqual(sorted(names), sorted(set(names)))

    def test_the_examples_of_tree_and_info_run(self):
        for name in "ktrail.data", "a.data":
            small().write(self.folder / name)
        for command in "tree", "info":
            examples = re.findall(rf"(?m)^ +(?:\$ )?ktrail ({command}[^|#\n]*)",
                                  ktrail(command, "--help").stdout.partition("xamples")[2])
            self.assertGreater(len(examples), 1)
            for example in examples:
                ktrail(*example.split())


class Mistakes(CliTest):
    def test_each_names_its_cause(self):
        path = self.save(small())
        for words, message in [
            (["tre"], "did you mean 'tree'"),
            (["tree", "--feilds=cpu"], "did you mean '--fields'"),
            (["tree", "--fields", "cpu,colour"], "'colour' is not time, dmesg,"),
            (["tree", "--fields", ""], "'' is not time"),
            (["tree", "-D", "0"], "--depth: '0' is not a whole number from 1"),
            (["tree", "-t", "5"], "--slower-than: '5' is not a time"),
            (["tree", "--until", "1", "--since", "2"], "--since 2.000 s is later than --until"),
            (["tree", "-F", ""], "--function: the value is empty"),
            (["tree", "-p", "me"], "--pid: 'me' is not a whole number"),
            (["tree", "--no-fold=1"], "--no-fold takes no value"),
            (["tree", path], "reads one file"),
        ]:
            with self.subTest(words):
                done = ktrail(*words, path, status=2)
                self.assertIn(message, done.stderr)
                self.assertEqual(done.stdout, "")

    def test_only_needs_a_graph_and_kernel_functions(self):
        for command in ["trace"], ["record"], ["hook", "add"]:
            for words, message in ((["--only", "ext4:*"], "add --graph"),
                                   (["-G", "--only", "u:libc:read"], "is a user function")):
                with self.subTest(command + words):
                    self.assertIn(message, ktrail(*command, *words, "vfs_read", status=2).stderr)

    def test_what_cannot_be_followed_is_refused(self):
        for words, message in (
                (["trace", "--async"], "needs a TARGET"),
                (["trace", "--async", "--entry-only", "f"], "needs to see calls return"),
                (["trace", "-t", "1ms", "t:sched_switch"], "a watchpoint is an instant"),
                (["trace", "--track", "bio", "--graph", "f"], "cannot go with --graph"),
                (["trace", "--track", "bio", "-p", "1"], "through every task"),
                (["trace", "--track", "bio", "--packet", "udp"], "one kind of object"),
                (["record", "--packet", "udp prot 1"], "syntax error"),
                (["latency", "--key", "rq", "f"], "FROM..TO")):
            with self.subTest(words):
                self.assertIn(message, ktrail(*words, status=2).stderr)

    def test_bad_input_leaves_the_output_alone(self):
        Path("out").write_text("earlier")
        for path, message in [("absent", "cannot open 'absent'"), (self.save(b""), "is empty"),
                              (".", "irectory")]:
            for command in "tree", "info":
                self.assertIn(message, ktrail(command, "-o", "out", path, status=1).stderr)
        self.assertEqual(Path("out").read_text(), "earlier")

    def test_an_output_that_cannot_be_written_is_an_error(self):
        path = self.save(small())
        self.assertIn("No space", ktrail("tree", "-o", "/dev/full", path, status=1).stderr)
        self.assertIn("'no/x'", ktrail("tree", "-o", "no/x", path, status=1).stderr)
        self.assertIn("overwrite the input", ktrail("tree", "-o", path, path, status=1).stderr)
        self.assertEqual(path.read_bytes(), small().bytes())

    def test_a_recording_without_calls_says_so(self):
        done = ktrail("tree", self.save(Recording()))
        self.assertEqual(done.stdout, "")
        self.assertIn("holds no calls", done.stderr)


class Streams(CliTest):
    def test_the_default_input_is_a_pipe_with_data_or_else_ktrail_data(self):
        self.assertIn("ktrail record", ktrail("tree", status=1).stderr)
        small().write(self.folder / "ktrail.data")
        self.assertIn("reading 'ktrail.data'", ktrail("tree", input=b"").stderr)
        done = ktrail("tree", input=long().bytes())
        self.assertIn("reading standard input", done.stderr)
        self.assertIn("f(i=4999)", done.stdout)

    def test_a_closed_pipe_ends_it_quietly(self):
        reader, writer = os.pipe()
        os.close(reader)
        self.addCleanup(os.close, writer)
        for restore in True, False:  # whether SIGPIPE kills, or is ignored as Python does
            done = ktrail("tree", self.save(long()), stdout=writer, status=None,
                          restore_signals=restore)
            self.assertEqual((done.returncode, done.stderr), (-13 if restore else 0, ""))

    def test_colour_is_only_for_terminals_that_want_it(self):
        path = self.save(small())
        plain = ktrail("tree", path).stdout
        colored = on_terminal("tree", "--no-pager", path)
        self.assertNotEqual(colored, plain)
        self.assertEqual(re.sub(r"\x1b\[\d+m", "", colored), plain)
        for env in {"NO_COLOR": "1"}, {"TERM": "dumb"}:
            self.assertEqual(on_terminal("tree", "--no-pager", path, env=env), plain)


class Pager(CliTest):
    def paged(self, pager, recording, *args):
        return on_terminal("tree", *args, self.save(recording),
                           env={"PAGER": pager, "NO_COLOR": "1"})

    def test_text_and_warnings_go_through_it_and_it_is_waited_for(self):
        recording = small()
        recording.lost = {"ring": 2}
        self.paged("sleep 0.2; cat > part; mv part paged", recording)
        self.assertRegex(Path("paged").read_text(), r"vfs_read\(\);\n.*lost 2 calls")

    def test_the_default_is_less(self):
        Path("less").write_text('#!/bin/sh\necho "less $*"\n')
        Path("less").chmod(0o755)
        self.assertEqual(on_terminal("tree", self.save(small()), env={"PATH": str(self.folder)}),
                         "less -FRX\n")

    def test_it_is_not_used_unless_it_should_be(self):
        plain = self.view("tree", small(), env={"PAGER": "false"})
        self.assertIn("vfs_read", plain)
        self.assertEqual(self.paged("false", small(), "--no-pager"), plain)
        self.assertEqual(self.paged("", small()), plain)
        self.assertEqual(self.paged("echo paged", small(), "-o", "out"), "")

    def test_one_that_cannot_start_loses_nothing(self):
        self.assertRegex(self.paged("absent -x", small()),
                         r"(?s)cannot start the pager 'absent -x'.*vfs_read")

    def test_quitting_it_early_is_no_error(self):
        self.assertEqual(self.paged("head -n 1", long()), "#  DURATION      TID    FUNCTION\n")
