# SPDX-License-Identifier: GPL-2.0
"""Chooses a QEMU that can run a guest's CPUs in parallel, and fetches one if none is installed."""

import os
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from . import toolchain
from .apt import Archive, host_suite
from .arch import AMD64, ARM64, NATIVE, Arch
from .host import Failure, run, tool

# With a host thread for each CPU, an older QEMU can run code that another CPU has just patched
# away, and the guest dies of a stray breakpoint under any tracer.
PARALLEL_SINCE = (8, 1)

# A release stays in Debian's archive for longer than its backports do.
SUITE = "trixie"
PACKAGES = {AMD64: "qemu-system-x86", ARM64: "qemu-system-arm"}
FIRMWARE = ("usr/share/qemu", "usr/share/seabios")


@dataclass(frozen=True)
class Emulator:
    command: list[str]
    version: tuple[int, int]

    @property
    def parallel(self) -> bool:
        return self.version >= PARALLEL_SINCE


def _identify(*command: str) -> Emulator:
    version = re.search(r"QEMU emulator version (\d+)\.(\d+)", run(*command, "--version"))
    if not version:
        raise Failure(f"{command[0]} does not say which version of QEMU it is")
    return Emulator(list(command), (int(version[1]), int(version[2])))


def _fetch(arch: Arch, program: str) -> Emulator:
    root = toolchain.fetch(Archive(SUITE), [PACKAGES[arch]], f"QEMU for {arch.name}")
    return _identify("env", f"QEMU_MODULE_DIR={root}/usr/lib/{NATIVE.triplet}/qemu",
                     f"{root}/usr/bin/{program}",
                     *(word for folder in FIRMWARE for word in ("-L", f"{root}/{folder}")))


def has_kvm(arch: Arch) -> bool:
    """The device is not opened: some hosts have one that does not work, and no such flag."""
    flag = re.search(r"\b(vmx|svm)\b", Path("/proc/cpuinfo").read_text())
    return not arch.foreign and bool(flag) and os.access("/dev/kvm", os.R_OK | os.W_OK)


def find(arch: Arch) -> Emulator:
    if chosen := os.environ.get("KTRAIL_QEMU"):
        if not shutil.which(chosen):
            raise Failure(f"KTRAIL_QEMU is '{chosen}', which is not a program")
        return _identify(chosen)
    program = f"qemu-system-{arch.machine}"
    installed = _identify(tool(program))
    return installed if installed.parallel or not host_suite() else _fetch(arch, program)
