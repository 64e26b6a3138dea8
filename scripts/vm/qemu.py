# SPDX-License-Identifier: GPL-2.0
"""Describes the virtual machine to QEMU."""

from dataclasses import dataclass
from pathlib import Path

from . import emulator
from .arch import AMD64, ARM64, Arch
from .host import note

# Any oops or panic ends a guest. The rest leaves out slow probes of hardware that is not there.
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
    take_turns: bool = False
    kaslr: bool = False
    append: str = ""
    model: str | None = None
    plugin: str | None = None


def _processor(arch: Arch, machine: Machine, program: emulator.Emulator) -> list[str]:
    one_thread = machine.icount or machine.take_turns
    if not (one_thread or machine.model or machine.plugin) and emulator.has_kvm(arch):
        return ["-accel", "kvm", "-cpu", "host"]
    if not (one_thread or program.parallel or machine.cpus == "1"):
        note("the CPUs take turns, which hides most races: this is QEMU {}.{}, and running them "
             "in parallel needs {}.{}".format(*program.version, *emulator.PARALLEL_SINCE))
    args = ["-accel", f"tcg,thread={'multi' if program.parallel and not one_thread else 'single'}",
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


def monitor(socket_fd: int) -> list[str]:
    """With it QEMU outlasts the guest, and must be told to quit."""
    return ["-no-shutdown", "-chardev", f"socket,id=monitor,fd={socket_fd}",
            "-mon", "chardev=monitor,mode=control"]


def terminal() -> list[str]:
    return ["-chardev", "stdio,id=terminal,signal=off",
            "-device", "virtconsole,chardev=terminal,name=terminal"]


def command(arch: Arch, machine: Machine, image: Path, initramfs: Path, console: Path) -> list[str]:
    # An x86 kernel moves itself while it decompresses, so there the image decides.
    fixed = " nokaslr" if arch == ARM64 and not machine.kaslr else ""
    program = emulator.find(arch)
    return [*program.command, "-nodefaults", "-no-user-config", "-no-reboot",
            "-display", "none", "-nic", "none", "-machine", BOARDS[arch],
            *_processor(arch, machine, program),
            *(["-plugin", machine.plugin] if machine.plugin else []),
            "-smp", machine.cpus, "-m", machine.memory,
            "-kernel", str(image), "-initrd", str(initramfs),
            "-append", f"{KERNEL_ARGS} {ARCH_ARGS[arch]}{fixed} {machine.append}",
            "-chardev", f"file,id=console,path={_escape(console)}", "-serial", "chardev:console",
            "-device", "virtio-serial-pci,max_ports=4"]
