# SPDX-License-Identifier: GPL-2.0
"""The mitigations that the emulator can force on, and how the kernel shows that each is on.

Each changes how a function returns or is called. The kernel picks SRSO's by the processor's family,
and 7.x wants none on a Zen 2 without SMT. 7.x tracks call depth only on Intel's processors. 5.10
and 6.1 guard against Retbleed only on those that have it.
"""

from typing import NamedTuple

PLAIN = "qemu64,+smep,+smap,+rdrand"
ZEN_2 = f"{PLAIN},family=23,model=49"
FLAWS = "/sys/devices/system/cpu/vulnerabilities"
RETPOLINES = {f"{FLAWS}/spectre_v2": r"^Mitigation: Retpolines"}
SAFE_RET = {f"{FLAWS}/spec_rstack_overflow": r"^\w+: [Ss]afe RET"}


class Boot(NamedTuple):
    options: tuple  # the kernel must have one of these, which are old and new names
    proof: dict  # files in the guest, or "dmesg", and what they must hold
    append: str = ""
    model: str = ""
    later_model: str = ""  # from Linux 7 on, if that needs another

    def model_for(self, release):
        return int(release.split(".")[0]) >= 7 and self.later_model or self.model


BOOTS = {
    "unret": Boot(("CPU_UNRET_ENTRY", "MITIGATION_UNRET_ENTRY"),
                  RETPOLINES | {f"{FLAWS}/retbleed": r"^Mitigation: untrained return thunk",
                                "/proc/cpuinfo": r"\bpti\b"},
                  "spectre_v2=retpoline retbleed=unret spec_rstack_overflow=off pti=on", ZEN_2),
    "call-depth": Boot(("CALL_DEPTH_TRACKING", "MITIGATION_CALL_DEPTH_TRACKING"),
                       RETPOLINES | {f"{FLAWS}/retbleed": r"^Mitigation: Stuffing"},
                       "spectre_v2=retpoline retbleed=force,stuff",
                       f"{PLAIN},vendor=GenuineIntel,family=6,model=94"),
    "its": Boot(("MITIGATION_ITS",),
                {f"{FLAWS}/indirect_target_selection": r"^Mitigation: Aligned branch/return"},
                "spectre_v2=retpoline indirect_target_selection=force", PLAIN),
    "srso": Boot(("CPU_SRSO", "MITIGATION_SRSO"), SAFE_RET, "spec_rstack_overflow=safe-ret",
                 ZEN_2, f"{PLAIN},family=26,model=2"),
    "srso-alias": Boot(("CPU_SRSO", "MITIGATION_SRSO"), SAFE_RET, "spec_rstack_overflow=safe-ret",
                       f"{PLAIN},family=25,model=1"),
    "kcfi": Boot(("FINEIBT",), {"dmesg": r"Using kCFI"}, "cfi=kcfi"),
    "fineibt": Boot(("FINEIBT",), {"dmesg": r"Using FineIBT"}, "cfi=fineibt"),
    "pac": Boot(("ARM64_PTR_AUTH_KERNEL",), {"/proc/cpuinfo": r"\bpaca\b.*\bbti\b"}),
}
