# SPDX-License-Identifier: GPL-2.0
"""Builds the CLI, ktrail.ko and the test modules for a guest, away from the source files."""

import os
import shutil
from pathlib import Path

from . import sysroot
from .arch import ARM64, NATIVE, Arch
from .host import BUILD, JOBS, ROOT, digest, locked, note, run
from .kernel import Kernel

PROGRAMS = ("ktrail", "ktrail-workload")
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
    run("make", "-s", JOBS, "-C", kernel.headers, f"M={folder}", *kernel.variables, *flags,
        "modules", warn=True)
    stamp.write_text(state)


def kernel_folder(kernel: Kernel) -> Path:
    return BUILD / "guest" / kernel.name


def module(kernel: Kernel) -> None:
    sources = [ROOT / "Kbuild", ROOT / "VERSION", *_sources(ROOT / "module")]
    with locked(kernel_folder(kernel)):
        _kbuild(kernel, sources, ROOT, kernel_folder(kernel) / "module")


def test_modules(kernel: Kernel) -> None:
    base = ROOT / "tests/module"
    if not (kernel_folder(kernel) / "module/Module.symvers").exists():
        module(kernel)  # one of them uses its exports
    with locked(kernel_folder(kernel)):
        _kbuild(kernel, _sources(base), base, kernel_folder(kernel) / "test-modules")


def programs_folder(arch: Arch) -> Path:
    return BUILD / arch.name if arch.foreign else BUILD


def _cross_variables(arch: Arch) -> list[str]:
    root = sysroot.fetch(arch)
    # Signed return addresses and landing pads, as today's distributions build everything.
    flags = f"--sysroot={root}" + " -mbranch-protection=standard" * (arch == ARM64)
    return [f"CC={arch.triplet}-gcc-12 {flags}", f"CXX={arch.triplet}-g++-12 {flags}",
            f"GOARCH={arch.name}",
            f"PKG_CONFIG=PKG_CONFIG_SYSROOT_DIR={root} "
            f"PKG_CONFIG_LIBDIR={root}/usr/lib/{arch.triplet}/pkgconfig pkg-config"]


def programs(*targets: str, arch: Arch = NATIVE) -> None:
    folder = programs_folder(arch)
    name = folder.relative_to(ROOT) if folder.is_relative_to(ROOT) else folder
    variables = _cross_variables(arch) if arch.foreign else []
    with locked(folder / "programs"):
        run("make", "-s", JOBS, f"BUILD={name}", *variables, *targets, cwd=ROOT, warn=True)


def collect(kernel: Kernel, folder: Path) -> list[Path]:
    """Copy what is built into `folder`, safe from later builds, and return the modules."""
    (folder / "bin").mkdir()
    (folder / "extra").mkdir()
    source = programs_folder(kernel.arch)
    with locked(source / "programs"):
        for program in filter(Path.exists, (source / name for name in PROGRAMS)):
            shutil.copy(program, folder / "bin")
    with locked(kernel_folder(kernel)):
        for built in kernel_folder(kernel).glob("*/*.ko"):
            shutil.copy(built, folder / "extra")
    return sorted((folder / "extra").iterdir())
