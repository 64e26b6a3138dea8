# SPDX-License-Identifier: GPL-2.0
"""The base class of tests that profile their own processes on the host."""

import functools
import os
import subprocess
import tempfile
from pathlib import Path

from tests.harness import BUILD, ROOT
from tests.harness.cli import CliTest, ktrail, strict_json
from tests.harness.folded import BURN, Profile, ProfileAssertions
from tests.harness.process import run


@functools.cache
def prepare():
    """Builds the programs. Returns why this host forbids perf events, if it does."""
    build = BUILD.relative_to(ROOT) if BUILD.is_relative_to(ROOT) else BUILD
    run("make", "-s", "-C", ROOT, f"BUILD={build}", "programs", env=os.environ | {"MAKEFLAGS": ""})
    with tempfile.TemporaryDirectory() as folder:
        errors = ktrail("profile", "cpu", "--", "true", status=None, cwd=folder).stderr
    refusals = ("Permission denied", "Operation not permitted", "Function not implemented")
    return errors if any(f"perf events: {refusal}" in errors for refusal in refusals) else None


class ProfileTest(CliTest, ProfileAssertions):
    needs_perf = True

    def setUp(self):
        super().setUp()
        if prepare() and self.needs_perf:
            self.skipTest(prepare().splitlines()[0])

    def profile(self, *args, command, kind="cpu", inline=False, **options):
        """Without `inline` no debug data is read, which is much quicker."""
        done = ktrail("profile", kind, *([] if inline else ["--no-inline"]), *args,
                      *(["--", *command] if command else []), **options)
        return Profile(ktrail("export", "--format", "folded", "ktrail.data").stdout, done)

    def burn(self, shapes, milliseconds, *args, program=BURN, **options):
        return self.profile(*args, command=[program, shapes, milliseconds], **options)

    def facts(self):
        return strict_json(ktrail("info", "--json", "ktrail.data").stdout)

    def start(self, shapes, milliseconds, program=BURN):
        """Start burn, and return once it is in the shape "waits"."""
        process = self.enterContext(subprocess.Popen(
            [program, shapes, str(milliseconds)], stdin=subprocess.PIPE, stdout=subprocess.PIPE))
        self.addCleanup(process.kill)
        self.assertEqual(process.stdout.readline(), b"ready\n")
        return process

    def remove_maps(self, profile):
        """The programs that write perf maps print their paths."""
        for path in set(profile.stdout.split()):
            Path(path).unlink()
