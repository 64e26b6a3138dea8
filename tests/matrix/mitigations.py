# SPDX-License-Identifier: GPL-2.0
"""The mitigations that the emulator can force on, and how the kernel shows that each is on.

Each changes how a function returns or is called. The kernel picks SRSO's by the processor's
family, and 7.x tracks call depth only on Intel's.
"""

from typing import NamedTuple

PLAIN = "qemu64,+smep,+smap,+rdrand"
FLAWS = "/sys/devices/system/cpu/vulnerabilities"
RETPOLINES = {f"{FLAWS}/spectre_v2": r"^Mitigation: Retpolines"}
SAFE_RET = {f"{FLAWS}/spec_rstack_overflow": r"^\w+: [Ss]afe RET"}


class Boot(NamedTuple):
    options: tuple  # the kernel must have one of these, which are old and new names
    proof: dict  # files in the guest, or "dmesg", and what they must hold
    append: str = ""
    model: str = ""


BOOTS = {
    "unret": Boot(("CPU_UNRET_ENTRY", "MITIGATION_UNRET_ENTRY"),
                  RETPOLINES | {f"{FLAWS}/retbleed": r"^Mitigation: untrained return thunk",
                                "/proc/cpuinfo": r"\bpti\b"},
                  "spectre_v2=retpoline retbleed=force,unret pti=on", PLAIN),
    "call-depth": Boot(("CALL_DEPTH_TRACKING", "MITIGATION_CALL_DEPTH_TRACKING"),
                       RETPOLINES | {f"{FLAWS}/retbleed": r"^Mitigation: Stuffing"},
                       "spectre_v2=retpoline retbleed=force,stuff",
                       f"{PLAIN},vendor=GenuineIntel,family=6,model=94"),
    "its": Boot(("MITIGATION_ITS",),
                {f"{FLAWS}/indirect_target_selection": r"^Mitigation: Aligned branch/return"},
                "spectre_v2=retpoline indirect_target_selection=force", PLAIN),
    "srso": Boot(("CPU_SRSO", "MITIGATION_SRSO"), SAFE_RET, "spec_rstack_overflow=safe-ret",
                 f"{PLAIN},family=23,model=49"),
    "srso-alias": Boot(("CPU_SRSO", "MITIGATION_SRSO"), SAFE_RET, "spec_rstack_overflow=safe-ret",
                       f"{PLAIN},family=25,model=1"),
    "kcfi": Boot(("FINEIBT",), {"dmesg": r"Using kCFI"}, "cfi=kcfi"),
    "fineibt": Boot(("FINEIBT",), {"dmesg": r"Using FineIBT"}, "cfi=fineibt"),
    "pac": Boot(("ARM64_PTR_AUTH_KERNEL",), {"/proc/cpuinfo": r"\bpaca\b.*\bbti\b"}),
}
