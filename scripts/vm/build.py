# SPDX-License-Identifier: GPL-2.0
"""Builds the CLI, ktrail.ko and the test modules for a guest, away from the source files."""

import os
import shutil
from pathlib import Path

from .host import BUILD, ROOT, digest, locked, note, run
from .kernel import Kernel

JOBS = f"-j{len(os.sched_getaffinity(0))}"
PROGRAMS = (BUILD / "ktrail", BUILD / "ktrail-workload")
KBUILD_OUTPUT = (".o", ".ko", ".mod", ".mod.c", ".symvers", ".order")


def _sources(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file()
                  and not path.name.startswith(".") and not path.name.endswith(KBUILD_OUTPUT))


def _mirror(sources: list[Path], base: Path, folder: Path) -> None:
    """kbuild writes beside its input, so it gets a tree of links to the sources."""
    for link in folder.rglob("*"):
        if link.is_symlink():
            link.unlink()
    for source in sources:
        link = folder / source.relative_to(base)
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(source)


def _kbuild(kernel: Kernel, sources: list[Path], base: Path, folder: Path) -> None:
    flags = ["KCFLAGS=-Werror"] if os.environ.get("WERROR") == "1" else []
    inputs = [*sources, kernel.headers / "Module.symvers"]
    state = digest(flags, [(path, path.stat().st_mtime_ns) for path in inputs])
    stamp = folder / "stamp"
    if stamp.exists() and stamp.read_text() == state and any(folder.glob("*.ko")):
        return
    note(f"building the {folder.name} for {kernel.release}")
    stamp.unlink(missing_ok=True)
    _mirror(sources, base, folder)
    for stale in folder.glob("*.ko"):
        stale.unlink()
    run("make", "-s", JOBS, "-C", kernel.headers, f"M={folder}", *flags, "modules", warn=True)
    stamp.write_text(state)


def kernel_folder(kernel: Kernel) -> Path:
    return BUILD / "guest" / kernel.name


def module(kernel: Kernel) -> None:
    sources = [ROOT / "Kbuild", ROOT / "VERSION", *_sources(ROOT / "module")]
    with locked(kernel_folder(kernel)):
        _kbuild(kernel, sources, ROOT, kernel_folder(kernel) / "module")


def test_modules(kernel: Kernel) -> None:
    base = ROOT / "tests/module"
    with locked(kernel_folder(kernel)):
        _kbuild(kernel, _sources(base), base, kernel_folder(kernel) / "test-modules")


def programs(*targets: str) -> None:
    folder = BUILD.relative_to(ROOT) if BUILD.is_relative_to(ROOT) else BUILD
    with locked(BUILD / "programs"):
        run("make", "-s", JOBS, f"BUILD={folder}", *targets, cwd=ROOT, warn=True)


def collect(kernel: Kernel, folder: Path) -> list[Path]:
    """Copy what is built into `folder`, safe from later builds, and return the modules."""
    (folder / "bin").mkdir()
    (folder / "extra").mkdir()
    with locked(BUILD / "programs"):
        for program in filter(Path.exists, PROGRAMS):
            shutil.copy(program, folder / "bin")
    with locked(kernel_folder(kernel)):
        for built in kernel_folder(kernel).glob("*/*.ko"):
            shutil.copy(built, folder / "extra")
    return sorted((folder / "extra").iterdir())
