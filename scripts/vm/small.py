# SPDX-License-Identifier: GPL-2.0
"""Builds small kernels from Debian's source and the fragments in configs/."""

from pathlib import Path

from . import debian
from .host import CACHE, JOBS, Failure, locked, note, run

CONFIGS = Path(__file__).with_name("configs")
SERIES = "6.12"
NAMES = ("fp", "debug", "cfi")
VARIABLES = {"cfi": ["LLVM=-19"]}


def _settings(text: str) -> set[str]:
    return {line for line in text.splitlines() if line.startswith("CONFIG_")}


def _check(wanted: str, folder: Path) -> None:
    """Kconfig drops without a word an option whose dependencies are not met."""
    config = (folder / ".config").read_text()
    unwanted = {f"{line.split()[1]}=y" for line in wanted.splitlines() if line.endswith(" not set")}
    wrong = _settings(wanted) - _settings(config) | unwanted & _settings(config)
    if wrong:
        raise Failure(f"{folder}/.config differs from {CONFIGS} in: {' '.join(sorted(wrong))}")


def build(name: str) -> Path:
    """The kernel's build directory, brought up to date with its fragments."""
    folder = CACHE / "built" / name
    wanted = "".join((CONFIGS / f"{part}.config").read_text() for part in ("guest", name))
    stamp = folder / "stamp"
    with locked(folder):
        if stamp.exists() and stamp.read_text() == wanted:
            return folder
        make = ("make", "-s", JOBS, "-C", str(debian.source(SERIES)), f"O={folder}",
                *VARIABLES.get(name, []))
        note(f"building the kernel '{name}' in {folder}, which takes minutes")
        folder.mkdir(exist_ok=True)
        stamp.unlink(missing_ok=True)
        (folder / "wanted.config").write_text(wanted)
        run(*make, f"KCONFIG_ALLCONFIG={folder}/wanted.config", "allnoconfig")
        _check(wanted, folder)
        run(*make, "bzImage", "modules")
        stamp.write_text(wanted)
    return folder
