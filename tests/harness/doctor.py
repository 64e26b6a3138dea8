# SPDX-License-Identifier: GPL-2.0
"""Reads `ktrail doctor`, and compares it with what a failing command says."""

import re

from tests.harness.process import run

TRACE = ("trace", "vfs_read", "--", "true")


def in_namespace(script, *options):
    """What to put before a command to run it after `script`, with mounts of its own."""
    return ("unshare", "--mount", *options, "sh", "-ec", f'{script}; exec "$@"', "sh")


def doctor(*prefix, **options):
    """Each check's grade, and its lines: the finding, then the remedy."""
    done = run(*prefix, "ktrail", "doctor", status=None, **options)
    rows = {name: (grade, [line.strip() for line in text.splitlines()]) for grade, name, text in
            re.findall(r"(?m)^(ok|warning|error) +(\w+) +(.*(?:\n .*)*)", done.stdout)}
    failed = any(grade == "error" for grade, _ in rows.values())
    if not rows or done.stderr or done.returncode != failed:
        raise AssertionError(f"doctor: exit status {done.returncode}\n{done.stdout}{done.stderr}")
    return rows


class Diagnosing:
    """For a TestCase."""

    def assertFinds(self, rows, check, grade, pattern):
        self.assertEqual(rows[check][0], grade, rows[check])
        self.assertRegex("\n".join(rows[check][1]), pattern)

    def assertBothSay(self, findings, *prefix, command=TRACE, status=125, **options):
        """`findings` maps checks to a grade and a pattern. The command must print each in full."""
        rows = doctor(*prefix, **options)
        said = run(*prefix, "ktrail", *command, status=status, **options).stderr
        for check, (grade, pattern) in findings.items():
            self.assertFinds(rows, check, grade, pattern)
            self.assertIn("\n  ".join(rows[check][1]) + "\n", said)
        return rows
