# SPDX-License-Identifier: GPL-2.0
"""Tells a healthy guest from one that was lost, ran out of time or logged a kernel fault."""

import re

from .host import Failure
from .splat import SPLAT

# Machine check, bad page, oops, warning, soft lockup.
BAD_TAINTS = sum(1 << bit for bit in (4, 5, 7, 9, 14))
LOG_LINES = 150


class Splat(Failure):
    status = 122


class Lost(Failure):
    status = 123


class Timeout(Failure):
    status = 124


def _excerpt(console: str) -> str:
    """The console from just before the first fault, or else its end."""
    lines = console.splitlines()
    fault = next((n for n, line in enumerate(lines) if SPLAT.search(line)), None)
    shown = lines[-LOG_LINES:] if fault is None else lines[max(fault - 10, 0):][:LOG_LINES]
    return "\n".join(["The console log:", *shown])


def judge(report: str, console: str, timed_out: bool, tainted: bool = False) -> int:
    """The command's exit status, given the guest's last words: that status and the taint mask."""
    words = re.fullmatch(r"(\d+) (\d+)\n", report)
    if SPLAT.search(console) or (words and not tainted and int(words[2]) & BAD_TAINTS):
        raise Splat(f"the kernel reported a fault. {_excerpt(console)}")
    if timed_out:
        raise Timeout(f"timed out. {_excerpt(console)}")
    if not words:
        raise Lost(f"the guest was lost before its command ended. {_excerpt(console)}")
    return int(words[1])
