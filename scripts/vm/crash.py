# SPDX-License-Identifier: GPL-2.0
"""Saves what ktrail had recorded in a guest that panicked or hung."""

import re
import shlex
from pathlib import Path

from . import build
from .arch import Arch
from .host import BUILD, Failure, run

NAME = "crash.data"
NOTHING_TO_SAVE = re.compile("has no ktrail in it\n|recorded no calls")


def save(memory: Path, arch: Arch, out: Path) -> str:
    """Turn a dump of its memory into a recording. Returns what to tell the user, if anything."""
    program, recording = BUILD / "ktrail", out / NAME
    try:
        if arch.foreign or not program.exists():
            build.programs("user")
        run(str(program), "export", "--format", "recording", "-o", recording, memory)
    except Failure as failure:
        if NOTHING_TO_SAVE.search(str(failure)):
            return ""
        return f"cannot save the guest's last calls: {failure}"
    return (f"the guest's last calls are saved in {recording}; to see them, run: "
            f"{shlex.join([str(program), 'tree', str(recording)])}")
