# SPDX-License-Identifier: GPL-2.0
"""The processors that a guest can have, under the names that each tool knows them by."""

import platform
from dataclasses import dataclass


@dataclass(frozen=True)
class Arch:
    name: str  # Debian's and Go's
    machine: str  # GNU's and QEMU's

    @property
    def triplet(self) -> str:
        return f"{self.machine}-linux-gnu"

    @property
    def foreign(self) -> bool:
        return self != NATIVE


AMD64 = Arch("amd64", "x86_64")
ARM64 = Arch("arm64", "aarch64")
NATIVE = ARM64 if platform.machine() == ARM64.machine else AMD64
