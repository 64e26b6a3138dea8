# SPDX-License-Identifier: GPL-2.0
"""The /usr and /etc of a guest with a foreign processor, which cross builds link against too."""

import shutil
import sys
from pathlib import Path

from .apt import Archive, host_suite
from .arch import Arch
from .host import CACHE, cached, digest, run

PACKAGES = """
    base-passwd bash binutils bsdutils busybox-static coreutils dash diffutils e2fsprogs findutils
    grep gzip kmod libc-bin libstdc++6 mawk mount ncurses-base procps python3 sed tar util-linux
    libbpf-dev libc6-dev libdw-dev libelf-dev libiberty-dev libkmod-dev libnl-genl-3-dev
    libprotobuf-c-dev libssl3 libzstd-dev xz-utils zlib1g-dev zstd iproute2 nftables libpcap0.8
    libncurses-dev
""".split()


def _configure(root: Path) -> None:
    """What the packages' own scripts would do, which the host cannot run."""
    for name in ("passwd", "group"):
        shutil.copy(root / f"usr/share/base-passwd/{name}.master", root / "etc" / name)
    (root / "etc/hosts").write_text("127.0.0.1 localhost guest\n")
    (root / "usr/bin/awk").symlink_to("mawk")
    # Byte code is the same on every processor, and slow to make under emulation.
    for library in root.glob("usr/lib/python3.*"):
        run(sys.executable, "-m", "compileall", "-q", "-s", root, "-p", "/", library)


def fetch(arch: Arch) -> Path:
    archive = Archive(host_suite(), arch)

    def fill(draft: Path) -> None:
        archive.unpack(archive.closure(PACKAGES), draft)
        _configure(draft)

    return cached(CACHE / "roots" / f"{archive.suite}-{arch.name}-{digest(PACKAGES)[:6]}", fill,
                  f"a system for {arch.name}")
