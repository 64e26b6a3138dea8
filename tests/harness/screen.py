# SPDX-License-Identifier: GPL-2.0
"""Waits for what a running program prints, on the host or in a guest."""

import errno
import os
import re
import select
import time

from tests.harness import TIMEOUT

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
