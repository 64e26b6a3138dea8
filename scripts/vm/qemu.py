# SPDX-License-Identifier: GPL-2.0
"""Describes the virtual machine to QEMU."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from .arch import AMD64, ARM64, Arch
from .host import tool

# Any oops or panic ends QEMU. The rest leaves out slow probes of hardware that is not there.
KERNEL_ARGS = "loglevel=5 oops=panic panic=-1 printk.devkmsg=on cryptomgr.notests"
ARCH_ARGS = {AMD64: "console=ttyS0 reboot=t tsc=reliable no_timer_check i8042.noaux i8042.nokbd "
                    "8250.nr_uarts=1",
             ARM64: "console=ttyAMA0"}
BOARDS = {AMD64: "pc", ARM64: "virt,gic-version=3"}

# "max" has BTI and pointer authentication, whose standard cipher is slow to emulate.
MODELS = {AMD64: "qemu64,+smep,+smap,+rdrand", ARM64: "max,pauth-impdef=on,sve=off,sme=off"}


@dataclass(frozen=True)
class Machine:
    cpus: str = "2"
    memory: str = "2G"
    icount: bool = False
    parallel: bool = False
    kaslr: bool = False
    append: str = ""
    model: str | None = None


def _has_kvm() -> bool:
    return (bool(re.search(r"\b(vmx|svm)\b", Path("/proc/cpuinfo").read_text()))
            and os.access("/dev/kvm", os.R_OK | os.W_OK))


def _processor(arch: Arch, machine: Machine) -> list[str]:
    if not (arch.foreign or machine.icount or machine.model) and _has_kvm():
        return ["-accel", "kvm", "-cpu", "host"]
    # With a thread per CPU, QEMU before 8.1 can run code that another CPU has just patched away.
    args = ["-accel", f"tcg,thread={'multi' if machine.parallel else 'single'}",
            "-cpu", machine.model or MODELS[arch]]
    return args + ["-icount", "shift=0,sleep=off"] if machine.icount else args


def _escape(path: Path) -> str:
    return str(path).replace(",", ",,")


def share(tag: str, folder: Path, writable: bool) -> list[str]:
    return ["-virtfs", f"local,path={_escape(folder)},mount_tag={tag},security_model=none,"
            f"multidevs=remap,readonly={'off' if writable else 'on'}"]


def port(name: str, socket_fd: int) -> list[str]:
    return ["-chardev", f"socket,id={name},fd={socket_fd}",
            "-device", f"virtserialport,chardev={name},name={name}"]


def terminal() -> list[str]:
    return ["-chardev", "stdio,id=terminal,signal=off",
            "-device", "virtconsole,chardev=terminal,name=terminal"]


def command(arch: Arch, machine: Machine, image: Path, initramfs: Path, console: Path) -> list[str]:
    # An x86 kernel moves itself while it decompresses, so there the image decides.
    fixed = " nokaslr" if arch == ARM64 and not machine.kaslr else ""
    return [tool(f"qemu-system-{arch.machine}"), "-nodefaults", "-no-user-config", "-no-reboot",
            "-display", "none", "-nic", "none", "-machine", BOARDS[arch],
            *_processor(arch, machine),
            "-smp", machine.cpus, "-m", machine.memory,
            "-kernel", str(image), "-initrd", str(initramfs),
            "-append", f"{KERNEL_ARGS} {ARCH_ARGS[arch]}{fixed} {machine.append}",
            "-chardev", f"file,id=console,path={_escape(console)}", "-serial", "chardev:console",
            "-device", "virtio-serial-pci,max_ports=4"]
