# SPDX-License-Identifier: GPL-2.0
"""Ways to watch a running ktrail through a pipe or a terminal."""

import fcntl
import os
import re
import termios

from tests.harness.guest import WORKLOAD, GuestTest
from tests.harness.screen import Screen


def tids(tree):
    """The TID column of a tree, line by line."""
    return [int(tid) for tid in re.findall(r"\[ *(\d+)\] \|", tree)]


def take_terminal():
    fcntl.ioctl(0, termios.TIOCSCTTY, 0)


class LiveTest(GuestTest):
    def on_terminal(self, *command, **env):
        """Start a command on a new terminal. Returns the process and the terminal's master."""
        master, slave = os.openpty()
        self.addCleanup(os.close, master)
        with open(slave, "rb", buffering=0):
            process = self.spawn(*command, stdin=slave, stdout=slave, stderr=slave,
                                 preexec_fn=take_terminal, env=os.environ | env)
        return process, master

    def on_pipe(self, *command):
        """Start a command with stdout and stderr on one pipe. Returns it and their Screen."""
        read, write = os.pipe()
        self.addCleanup(os.close, read)
        with open(write, "wb", buffering=0):
            return self.spawn(*command, stdout=write, stderr=write), Screen(read)

    def waiting(self, *args, **options):
        """Start a workload that makes its calls when communicate() is called."""
        process = self.spawn(WORKLOAD, "--wait", *args, **options)
        self.assertEqual(process.stdout.readline(), "ready\n")
        return process
