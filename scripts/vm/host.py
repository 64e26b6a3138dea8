# SPDX-License-Identifier: GPL-2.0
"""Paths, locks and child processes on the host."""

import contextlib
import fcntl
import hashlib
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / (os.environ.get("BUILD") or "build")
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").resolve() / "ktrail"
JOBS = f"-j{len(os.sched_getaffinity(0))}"

# kbuild says this of every module where the headers come without a vmlinux.
NOISE = re.compile(r"^Skipping BTF generation .*\n", re.MULTILINE)


class Failure(Exception):
    """The guest could not be prepared. The message is for the user."""

    status = 125


def note(message: str) -> None:
    print(f"guest: {message}", file=sys.stderr, flush=True)


def tool(name: str) -> str:
    """Find a program, also in the folders that are only on root's PATH."""
    path = shutil.which(name, path=os.environ.get("PATH", os.defpath) + ":/usr/sbin:/sbin")
    if not path:
        raise Failure(f"{name} is not installed; run scripts/setup")
    return path


def run(name: str, *args: str | Path, cwd: Path | None = None, warn: bool = False) -> str:
    """Run a program and return its output. With `warn`, pass on what it wrote to stderr."""
    env = {key: value for key, value in os.environ.items()
           if key not in ("MAKEFLAGS", "MFLAGS", "MAKELEVEL")}
    done = subprocess.run([tool(name), *args], cwd=cwd, env=env | {"LC_ALL": "C"},
                          stdin=subprocess.DEVNULL, capture_output=True, text=True,
                          errors="replace")
    if done.returncode:
        raise Failure(f"{name} {' '.join(map(str, args))} failed:\n{done.stderr.rstrip()}")
    if warn:
        sys.stderr.write(NOISE.sub("", done.stderr))
    return done.stdout


def digest(*facts: object) -> str:
    """A short name for a cache entry that depends on `facts`."""
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]


@contextlib.contextmanager
def locked(path: Path) -> Iterator[None]:
    """Keep other runners away from `path`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(path.with_name(f".{path.name}.lock"), "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


@contextlib.contextmanager
def staged(path: Path) -> Iterator[Path]:
    """Give a scratch path that becomes `path` only if the block ends without an error."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".partial-") as folder:
        draft = Path(folder) / path.name
        yield draft
        draft.replace(path)


def cached(path: Path, fill: Callable[[Path], object], what: str = "") -> Path:
    """`path`, which the first runner to want it makes, by having `fill` write a draft of it."""
    with locked(path):
        if not path.exists():
            if what:
                note(f"fetching {what} into {path}")
            with staged(path) as draft:
                fill(draft)
    return path
