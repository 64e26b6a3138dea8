# SPDX-License-Identifier: GPL-2.0
"""A kernel to boot, from Debian or a build directory, and the files derived from it."""

import gzip
import lzma
import os
import re
import shutil
import struct
import subprocess
from dataclasses import dataclass
from pathlib import Path

from . import debian, small, sysroot
from .apt import host_suite
from .arch import AMD64, ARM64, Arch
from .host import CACHE, Failure, cached, digest, run, staged, tool

BOOT_MODULES = ("virtio_pci", "virtio_console", "9pnet_virtio", "9p", "overlay")
INSTALLED = Path("/lib/modules")


@dataclass(frozen=True)
class Kernel:
    release: str
    image: Path
    headers: Path
    modules: Path  # holds modules.order, modules.builtin and the modules that they list

    @property
    def name(self) -> str:
        """Differs between two builds of one release."""
        return f"{self.release}-{digest(self.image)[:6]}"

    @property
    def derived(self) -> Path:
        return CACHE / "derived" / self.name / str(self.image.stat().st_mtime_ns)

    def has(self, option: str) -> bool:
        return f"\nCONFIG_{option}=y\n" in (self.headers / ".config").read_text()

    @property
    def variables(self) -> list[str]:
        """What make must be told to build a module as the kernel was built."""
        variables = ["ARCH=arm64", f"CROSS_COMPILE={ARM64.triplet}-"] * self.arch.foreign
        if self.has("CC_IS_CLANG"):
            config = (self.headers / ".config").read_text()
            major = re.findall(r"CONFIG_CLANG_VERSION=(\d+)\d{4}", config)[0]
            suffix = f"-{major}" if shutil.which(f"clang-{major}") else ""
            variables.append(f"LLVM={suffix or 1}" if self.has("LD_IS_LLD")
                             else f"CC=clang{suffix}")
        return variables

    @property
    def arch(self) -> Arch:
        return ARM64 if self.has("ARM64") else AMD64


def _from_build(folder: Path) -> Kernel:
    release = folder / "include/config/kernel.release"
    image = folder / ("arch/arm64/boot/Image" if (folder / "arch/arm64/include/generated").exists()
                      else "arch/x86/boot/bzImage")
    for needed in (release, image, folder / "Module.symvers", folder / "modules.order"):
        if not needed.exists():
            raise Failure(f"{needed} is missing; run 'make {image.name} modules' in {folder}")
    return Kernel(release.read_text().strip(), image, folder, folder)


def _image(root: Path, release: str) -> Path:
    folder = root / "lib/modules" / release
    places = (folder / "vmlinuz", folder / "vmlinuz.unsigned", root / f"boot/vmlinuz-{release}")
    return next(filter(Path.exists, places), places[-1])


def _installed() -> Kernel:
    """The running kernel, or else the newest that is installed with its headers."""
    releases = [config.parents[1].name for config in INSTALLED.glob("*/build/.config")
                if _image(Path("/"), config.parents[1].name).exists()]
    if not releases:
        raise Failure(f"no kernel is installed with both its image and its headers, in /boot and "
                      f"{INSTALLED}/RELEASE/build. Install them (scripts/setup lists the "
                      "packages), or give a kernel build directory")
    release = max(releases, key=lambda name: (name == os.uname().release,
                                              list(map(int, re.findall(r"\d+", name)))))
    image = _image(Path("/"), release)
    if not os.access(image, os.R_OK):
        raise Failure(f"only root can read {image}; run: sudo chmod a+r {image}")
    return Kernel(release, image, (INSTALLED / release / "build").resolve(), INSTALLED / release)


def defaults() -> list[str]:
    """The kernels of `make test`. The last is the one called "default"."""
    return ["6.1", "6.12"] if host_suite() else ["host"]


def find(name: str, newest: bool = False, image: bool = True) -> Kernel:
    """Fetches or builds the kernel if need be. Without `image` it may be fit only for builds."""
    name = defaults()[-1] if name == "default" else name
    if name == "host":
        return _installed()
    if name in small.NAMES:
        return _from_build(small.build(name))
    if Path(name).is_dir():
        return _from_build(Path(name).resolve())
    tree = debian.fetch(name, newest, image)
    release = tree.name
    return Kernel(release, _image(tree, release), tree / f"usr/src/linux-headers-{release}",
                  tree / f"lib/modules/{release}")


def _decompress(data: bytes, suffix: str) -> bytes:
    if suffix == ".zst":
        return subprocess.check_output([tool("zstd"), "-dc"], input=data)
    if suffix == ".xz":
        return lzma.decompress(data)
    return gzip.decompress(data) if suffix == ".gz" else data


def quick_image(kernel: Kernel) -> Path:
    """The image decompressed on the host, which saves seconds of emulation, if QEMU can boot it."""
    elf = kernel.derived / "vmlinux"
    if elf.exists():
        return elf
    if not kernel.has("PVH") or not (kernel.has("KERNEL_XZ") or kernel.has("KERNEL_ZSTD")):
        return kernel.image
    # The boot protocol's setup_sects, payload_offset and payload_length. A size ends the payload.
    image = kernel.image.read_bytes()
    offset, length = struct.unpack_from("<II", image, 0x248)
    start = (image[0x1f1] + 1) * 512 + offset
    payload = image[start:start + length - 4]
    with staged(elf) as draft:
        draft.write_bytes(_decompress(payload, ".xz" if kernel.has("KERNEL_XZ") else ".zst"))
    return elf


def _link_modules(kernel: Kernel, folder: Path) -> None:
    for name in ("modules.order", "modules.builtin", "modules.builtin.modinfo"):
        shutil.copy(kernel.modules / name, folder)
    (folder / "build").symlink_to(kernel.headers)
    if kernel.modules != kernel.headers:
        (folder / "kernel").symlink_to(kernel.modules / "kernel")
        return
    for line in (kernel.modules / "modules.order").read_text().split():
        module = Path(line).with_suffix(".ko")
        link = folder / "kernel" / module
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(kernel.modules / module)


def module_index(kernel: Kernel, extras: list[Path]) -> Path:
    """The kernel's /lib/modules folder, indexed as if `extras` were in its extra/ folder.

    depmod takes seconds, so its result is kept for as long as names and dependencies hold.
    """
    depends = run("modinfo", "-F", "depends", *extras) if extras else ""

    def fill(draft: Path) -> None:
        folder = draft / "lib/modules" / kernel.release
        (folder / "extra").mkdir(parents=True)
        _link_modules(kernel, folder)
        for path in extras:
            shutil.copy(path, folder / "extra")
        run("depmod", "-b", draft, kernel.release)
        shutil.rmtree(folder / "extra")

    base = cached(kernel.derived / f"index-{digest([path.name for path in extras], depends)}", fill)
    return base / "lib/modules" / kernel.release


def modules_for(kernel: Kernel, index: Path, names: tuple[str, ...] = BOOT_MODULES) -> list[Path]:
    """The files of these modules and of those that they need, in loading order."""
    try:
        plan = run("modprobe", "-C", "/dev/null", "-d", index.parents[2], "-S", kernel.release,
                   "--show-depends", "-a", *names)
    except Failure as failure:
        raise Failure("a guest kernel needs CONFIG_VIRTIO_PCI, VIRTIO_CONSOLE, NET_9P_VIRTIO, "
                      f"9P_FS and OVERLAY_FS: {failure}") from None
    return list(dict.fromkeys(Path(line.removeprefix("insmod ").strip())
                              for line in plan.splitlines() if line.startswith("insmod ")))


def module_code(module: Path) -> bytes:
    return _decompress(module.read_bytes(), module.suffix)


def initramfs(kernel: Kernel, index: Path) -> Path:
    init = Path(__file__).with_name("init.sh")
    archive = kernel.derived / f"initramfs-{digest(init.read_bytes())}"
    if archive.exists():
        return archive
    with staged(archive) as draft:
        tree = draft.with_name("tree")
        (tree / "bin").mkdir(parents=True)
        (tree / "modules").mkdir()
        shutil.copy(sysroot.fetch(kernel.arch) / "bin/busybox" if kernel.arch.foreign
                    else tool("busybox"), tree / "bin")
        shutil.copy(init, tree / "init")
        (tree / "init").chmod(0o755)
        for number, module in enumerate(modules_for(kernel, index)):
            (tree / f"modules/{number:02}.ko").write_bytes(module_code(module))
        run("sh", "-c", 'find . | busybox cpio -o -H newc -R 0:0 >"$0"', draft, cwd=tree)
    return archive
