# SPDX-License-Identifier: GPL-2.0
"""Ways to watch a running ktrail through a pipe or a terminal."""

import errno
import fcntl
import os
import re
import select
import termios
import time

from harness.guest import TIMEOUT, WORKLOAD, GuestTest

STARTED = r"Ctrl-C stops"
CTRL_C = b"\x03"


class Screen:
    """The text that arrives on a descriptor."""

    def __init__(self, fd):
        self.fd, self.data = fd, b""

    @property
    def text(self):
        return self.data.decode(errors="replace").replace("\r", "")

    def _read(self, deadline):
        if not select.select([self.fd], [], [], max(deadline - time.monotonic(), 0))[0]:
            raise AssertionError(f"gave up waiting, after:\n{self.text[-2000:]}")
        try:
            data = os.read(self.fd, 1 << 16)
        except OSError as error:  # a terminal's way to say that its last user is gone
            if error.errno != errno.EIO:
                raise
            data = b""
        self.data += data
        return data

    def until(self, pattern, times=1):
        deadline = time.monotonic() + TIMEOUT
        while len(re.findall(pattern, self.text)) < times:
            if not self._read(deadline):
                raise AssertionError(f"no {pattern!r} in:\n{self.text[-2000:]}")

    def to_end(self):
        deadline = time.monotonic() + TIMEOUT
        while self._read(deadline):
            pass
        return self.text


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
