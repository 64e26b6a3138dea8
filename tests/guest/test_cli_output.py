# SPDX-License-Identifier: GPL-2.0
"""The live tree on pipes and terminals."""

import fcntl
import os
import re
import select
import shutil
import signal
import struct
import subprocess
import termios
import unittest
from pathlib import Path
from xml.etree import ElementTree

from tests.harness.guest import WORKLOAD, call, hooked, ktrail, workload
from tests.harness.live import LiveTest, tids
from tests.harness.process import run, wait_until
from tests.harness.screen import CTRL_C, STARTED, Screen
from tests.harness.tmux import Tmux

# Far more than stopping takes on a loaded machine, and far less than the floods would last.
AT_ONCE = 30
HOSTILE = "\x1b[2J\n<b>&\"\udcff"


def unread(fd):
    return struct.unpack("i", fcntl.ioctl(fd, termios.FIONREAD, bytes(4)))[0]


class Output(LiveTest):
    def flood(self):
        """Each call of a maze has another stack, so no view can fold them."""
        return self.spawn("sh", "-c", 'while "$@"; do :; done', "sh",
                          *workload("leaf", count=5000, path="maze"), stdout=subprocess.DEVNULL)

    def test_trees_that_overlap_in_time_are_printed_one_after_the_other(self):
        tree = "continued"
        while "continued" in tree:  # a stalled machine makes calls slow enough to come in parts
            tree = ktrail("trace", "--no-stack", "test_ioctl", "shape_sleep", "--",
                          *workload("sleep", 20, count=2, threads=2)).stdout
        open_tid, trees = None, 0
        for line in tree.splitlines():
            if open_tid:
                self.assertLessEqual(set(tids(line)), {open_tid}, tree)
            if re.search(r"test_ioctl\(.*\{$", line):
                open_tid, trees = tids(line)[0], trees + 1
            elif re.search(r"\| \}", line):
                open_tid = None
        self.assertEqual((trees, len(set(tids(tree)))), (3, 3), tree)

    def test_the_commands_output_stays_between_the_lines_of_a_full_pipe(self):
        script = 'while :; do echo chatter; done & "$@"; wait'
        _, screen = self.on_pipe("ktrail", "trace", "shape_leaf", "--", "sh", "-c", script, "sh",
                                 *workload("leaf", 1024, count=200, path="maze"))
        while screen.data.count(b"shape_leaf") < 200:
            wait_until(lambda: unread(screen.fd) > 4 * select.PIPE_BUF, "the pipe fills")
            screen.data += os.read(screen.fd, select.PIPE_BUF)
        lines = screen.text.splitlines()[:-1]
        self.assertEqual({line for line in lines if "chatter" in line}, {"chatter"})

    @unittest.skipUnless(shutil.which("tmux"), "needs tmux")
    def test_a_line_that_the_command_leaves_unfinished_is_ended_on_a_terminal(self):
        with Tmux(["ktrail", "trace", "--no-stack", "sys:write", "--", "printf", "abc"]) as tmux:
            screen = tmux.until("status 0")
        self.assertRegex(screen, r"(?m)^abc *\n# +DURATION.*\n.*printf.*\n.*write")

    def test_a_call_is_shown_while_it_sleeps_and_closed_when_it_returns(self):
        process, screen = self.on_pipe("ktrail", "trace", "shape_wait", "--", *workload("wait"))
        screen.until(r"shape_wait\(")
        call("release")
        self.assertRegex(screen.to_end(), r"\d [mu]?s +\[ *\d+\] \| \}.*shape_wait")

    def test_a_flood_is_thinned_on_a_terminal_and_whole_in_a_pipe(self):
        count = 1000
        command = ["ktrail", "trace", "shape_leaf", "--",
                   *workload("leaf", 2, count=count, path="maze")]
        text = Screen(self.on_terminal(*command)[1]).to_end()
        hidden = sum(int(number.replace(",", ""))
                     for number in re.findall(r"([\d,]+) calls? not shown", text))
        self.assertGreater(hidden, 0)
        self.assertEqual(text.count("shape_leaf(") + hidden, count)
        self.assertEqual(run(*command).stdout.count("shape_leaf("), count)

    def test_ctrl_c_stops_a_flood_on_a_terminal_that_nobody_reads(self):
        process, master = self.on_terminal("ktrail", "trace", "shape_leaf", "-b", "64K")
        Screen(master).until(STARTED)
        self.flood()
        wait_until(lambda: unread(master) >= 4000, "the terminal is full")
        os.write(master, CTRL_C)
        self.assertEqual(process.wait(AT_ONCE), 0)
        self.assertEqual(hooked(), [])

    def test_ctrl_c_stops_a_flood_into_a_pager_that_has_stopped_reading(self):
        process = self.spawn("ktrail", "trace", "shape_leaf", "-b", "64K")
        Screen(process.stderr.fileno()).until(STARTED)
        self.flood()
        wait_until(lambda: unread(process.stdout) > 60000, "the pipe is full")
        process.send_signal(signal.SIGINT)
        self.assertEqual(process.wait(AT_ONCE), 0)

    def test_a_closed_pipe_stops_it_without_a_call_and_in_a_flood(self):
        for flooded in False, True:
            process = self.spawn("ktrail", "trace", "shape_leaf", "-b", "64K")
            errors = Screen(process.stderr.fileno())
            errors.until(STARTED)
            if flooded:
                self.flood()
                select.select([process.stdout], [], [])
            process.stdout.close()
            self.assertEqual(process.wait(AT_ONCE), 0)
            self.assertNotIn("error", errors.to_end())
            self.assertEqual(hooked(), [])

    def test_a_terminal_that_hangs_up_stops_it(self):
        process, master = self.on_terminal("ktrail", "record", "shape_leaf")
        Screen(master).until(STARTED)
        call("leaf")
        with open(os.devnull) as nothing:
            os.dup2(nothing.fileno(), master)
        self.assertEqual(process.wait(AT_ONCE), 0)
        self.assertIn("shape_leaf", ktrail("tree", "ktrail.data").stdout)

    def test_colour_needs_a_terminal_and_yields_to_no_color(self):
        command = ["ktrail", "trace", "shape_leaf", "-a", "--", *workload("leaf")]

        def shown(*command, **env):
            return Screen(self.on_terminal(*command, **{"TERM": "xterm"} | env)[1]).to_end()

        coloured = shown(*command)
        self.assertIn("\x1b[", coloured)
        for text in (shown(*command, NO_COLOR="1"), shown(*command, TERM="dumb"),
                     run(*command, env=os.environ | {"TERM": "xterm"}).stdout):
            self.assertIn("shape_leaf", text)
            self.assertNotIn("\x1b", text)
        self.assertIn("\x1b[", shown("ktrail", "trace", "--bogus"))
        self.assertNotIn("\x1b", shown("ktrail", "trace", "--bogus", NO_COLOR="1"))

    def test_a_hostile_name_stays_text(self):
        command = [WORKLOAD, "--name", HOSTILE, "leaf"]
        ktrail("hook", "add", "shape_leaf", "--comm", HOSTILE)
        recording = self.record("shape_leaf", command=command)
        for args, status in ((["trace", "--no-follow"], 0), (["hook", "ls"], 0),
                             (["info", recording.path], 0),
                             (["trace", "shape_leaf", "--", HOSTILE], 127)):
            with self.subTest(args=args):
                done = ktrail(*args, status=status)
                self.assertRegex(done.stdout + done.stderr, r"\[2J.+<b>&")
                self.assertNotIn("\x1b", done.stdout + done.stderr)
        self.assertEqual(recording.calls()[0]["comm"][:len(HOSTILE) - 1], HOSTILE[:-1])
        ktrail("flame", recording.path, "-o", "flame.svg")
        self.assertIn("<b>&", "".join(ElementTree.fromstring(Path("flame.svg").read_bytes())
                                      .itertext()))
