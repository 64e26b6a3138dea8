# SPDX-License-Identifier: GPL-2.0
"""The base class of host tests, and ways to run ktrail."""

import contextlib
import json
import os
import pty
import subprocess
import tempfile
import unittest
from pathlib import Path

from tests.harness import KTRAIL, TIMEOUT


def environment(changes=None):
    """Without the user's own choices of colour, pager and time zone."""
    kept = {name: value for name, value in os.environ.items()
            if name not in ("NO_COLOR", "PAGER", "LESS")}
    return kept | {"TERM": "xterm", "TZ": "UTC"} | (changes or {})


def ktrail(*args, status=0, input=None, binary=False, env=None, **options):
    """Run it to its end and check its exit status, unless `status` is None.

    `input` is text or bytes. stderr comes back as text, and so does stdout unless `binary`.
    """
    if input is None:
        options.setdefault("stdin", subprocess.DEVNULL)
    options.setdefault("stdout", subprocess.PIPE)
    done = subprocess.run([KTRAIL, *map(str, args)], stderr=subprocess.PIPE, timeout=TIMEOUT,
                          input=input.encode() if isinstance(input, str) else input,
                          env=environment(env), **options)
    done.stderr = done.stderr.decode()
    if status is not None and done.returncode != status:
        raise AssertionError(f"ktrail {' '.join(done.args[1:])[:300]}: exit status "
                             f"{done.returncode}, not {status}\n{done.stderr[-2000:]}")
    if done.stdout is not None and not binary:
        done.stdout = done.stdout.decode()
    return done


def on_terminal(*args, env=None):
    """What a terminal gets from stdout and stderr together, with plain line ends."""
    ours, theirs = pty.openpty()
    shown = b""
    with open(ours, "rb", buffering=0) as terminal, \
            subprocess.Popen([KTRAIL, *map(str, args)], stdin=subprocess.DEVNULL, stdout=theirs,
                             stderr=theirs, env=environment(env)):
        os.close(theirs)
        with contextlib.suppress(OSError):  # EIO, once the other side is closed
            while data := terminal.read(65536):
                shown += data
    return shown.decode().replace("\r\n", "\n")


def strict_json(text):
    """Refuses an object with a key twice."""
    def unique(pairs):
        if len(dict(pairs)) != len(pairs):
            raise AssertionError(f"a key is repeated in {pairs}")
        return dict(pairs)

    return json.loads(text, object_pairs_hook=unique)


class CliTest(unittest.TestCase):
    """Each test starts in an empty folder."""

    maxDiff = 6000

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.enterContext(contextlib.chdir(self.folder))
        self.files = 0

    def save(self, content):
        """Put a Recording, bytes or text in a new file, and return its path."""
        self.files += 1
        path = self.folder / f"{self.files}.data"
        if isinstance(content, str):
            content = content.encode()
        path.write_bytes(content if isinstance(content, bytes) else content.bytes())
        return path

    def view(self, command, content, *args, **options):
        """The stdout of a command, such as "export --format folded", on that content."""
        return ktrail(*command.split(), *args, self.save(content), **options).stdout

    def jsonl(self, content, *args):
        lines = self.view("export --format jsonl", content, *args).splitlines()
        return list(map(strict_json, lines))

    def info(self, content):
        return strict_json(self.view("info --json", content))
