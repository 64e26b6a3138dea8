# SPDX-License-Identifier: GPL-2.0
"""Programs of another Debian release, unpacked and run on that release's own libraries."""

import os
import shlex
import struct
from pathlib import Path

from .apt import Archive
from .host import CACHE, cached, digest

PT_INTERP = 3


def _is_dynamic_program(path: Path) -> bool:
    if path.is_symlink() or not path.is_file() or not os.access(path, os.X_OK):
        return False
    with path.open("rb") as file:
        start = file.read(4096)
    if not start.startswith(b"\x7fELF\x02") or ".so" in path.suffixes:
        return False
    table, size, count = struct.unpack_from("<Q14xHH", start, 32)
    return any(struct.unpack_from("<I", start, table + n * size)[0] == PT_INTERP
               for n in range(count))


def adopt(folder: Path, toolchain: Path, archive: Archive, draft: Path | None = None) -> None:
    """Put a script in place of each program in `folder` that starts it with the toolchain's loader.

    `draft` is the toolchain while it is not yet in its place.
    """
    libraries = Path("usr/lib", archive.arch.triplet)
    loader = next(((draft or toolchain) / libraries).glob("ld-linux-*")).name
    start = shlex.join([str(toolchain / libraries / loader),
                        "--library-path", str(toolchain / libraries)])
    for program in list(filter(_is_dynamic_program, folder.rglob("*"))):
        program.rename(f"{program}.elf")
        program.write_text(f"#!/bin/sh\nPATH={shlex.quote(str(toolchain))}/usr/bin:$PATH\n"
                           'self=$0\n[ ! -L "$0" ] || self=$(/usr/bin/readlink -f "$0")\n'
                           f'exec {start} "$self.elf" "$@"\n')
        program.chmod(0o755)
        # Debian's modpost and objtool go on to a program whose name is theirs with such an ending.
        if ".real-" in program.name:
            program.with_name(program.name.replace(".real-", ".elf.real-")).symlink_to(program.name)


def fetch(archive: Archive, packages: list[str], what: str = "the compiler") -> Path:
    """A root that holds `packages` and all that they depend on."""
    root = CACHE / "toolchains" / f"{archive.suite}-{digest(sorted(packages))[:6]}"

    def fill(draft: Path) -> None:
        archive.unpack(archive.closure(packages), draft)
        for folder in ("usr/bin", "usr/libexec/gcc", "usr/lib/gcc", "usr/libexec/gcc-cross",
                       "usr/lib/gcc-cross"):
            adopt(draft / folder, root, archive, draft)

    return cached(root, fill, f"{what} from {archive.suite}")
