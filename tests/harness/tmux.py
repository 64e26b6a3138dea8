# SPDX-License-Identifier: GPL-2.0
"""Runs a program in tmux, presses its keys and reads its screen."""

import re
import shlex
import subprocess
import tempfile
import time

from tests.harness import TIMEOUT
from tests.harness.cli import environment


class Tmux:
    """A server of its own, whose one window ends with the line "status N" and stays open."""

    def __init__(self, command, columns=80, rows=24, env=None):
        """`command` is a list of words, or a line for the shell."""
        self.folder = tempfile.TemporaryDirectory()
        line = command if isinstance(command, str) else shlex.join(map(str, command))
        settings = {"TERM": "screen-256color", "LC_ALL": "C.UTF-8"} | (env or {})
        script = f"trap : INT; {line}; echo status $?; exec cat"
        self.run("new-session", "-d", "-x", columns, "-y", rows, "env",
                 *(f"{name}={value}" for name, value in settings.items()), "sh", "-c", script)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.run("kill-server")
        self.folder.cleanup()

    def run(self, *words):
        return subprocess.run(
            ["tmux", "-u", "-f", "/dev/null", "-S", f"{self.folder.name}/socket", *map(str, words)],
            env=environment(), stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, check=True,
            encoding="utf-8", timeout=TIMEOUT).stdout

    def press(self, *keys):
        """By tmux's names, such as "Enter" or "C-c"; any other word is typed."""
        self.run("send-keys", "--", *keys)

    def resize(self, columns, rows):
        self.run("resize-window", "-x", columns, "-y", rows)

    def screen(self, styled=False):
        return self.run("capture-pane", "-p", *["-e"] * styled)

    def until(self, pattern, styled=False):
        """Wait until the screen matches, and return it. ^ and $ match at each line."""
        deadline = time.monotonic() + TIMEOUT / 4
        while not re.search(pattern, screen := self.screen(styled), re.MULTILINE):
            if time.monotonic() > deadline:
                raise AssertionError(f"no {pattern!r} in:\n{screen}")
            time.sleep(0.02)
        return screen
