# SPDX-License-Identifier: GPL-2.0
"""Finds Debian's kernel and header packages by a short name, and unpacks them into the cache."""

import re
from dataclasses import dataclass
from pathlib import Path

from . import toolchain
from .apt import Archive, host_suite
from .arch import ARM64, NATIVE, Arch
from .host import CACHE, Failure, cached, run, staged

KERNELS = CACHE / "kernels"
HEADERS = CACHE / "headers"

# What follows the series, as in 6.1.0-59, 6.1.0-0.deb11.52 and 6.12.122+deb12.
REVISION = r"(\.\d+)*(-\d[\w.]*|\+[\w.+]+)?"
NAME = re.compile(rf"(?P<version>\d+{REVISION})(?P<flavour>-rt|-cloud)?"
                  r"(-(?P<arch>amd64|arm64))?(@(?P<suite>[a-z-]+))?")

# Where to look for a series that the host's lists lack.
SUITES = {"5.10": "bullseye", "6.1": "bookworm", "6.12": "bookworm", "7": "trixie-backports"}


@dataclass(frozen=True)
class Release:
    name: str
    archive: Archive

    @property
    def headers(self) -> str:
        return f"linux-headers-{self.name}"


def arch_of(name: str) -> Arch:
    return ARM64 if "-arm64" in name else NATIVE


def _releases(archive: Archive) -> dict[str, list[str]]:
    """The releases that have both an image and headers, each with the packages of its image."""
    known = archive.names("linux-")
    found = {}
    for release in (name.removeprefix("linux-headers-") for name in known
                    if re.match(r"linux-headers-\d+\.\d+\.\d", name)):
        split = [f"linux-{part}-{release}" for part in ("binary-unsigned", "modules", "base")]
        for image in split, [f"linux-image-{release}"], [f"linux-image-{release}-unsigned"]:
            if known.issuperset(image):
                found[release] = image
                break
    return found


def series_in(suite: str) -> list[str]:
    """Such as 6.1 and 6.12, the oldest first. Of backports, only those that are backported."""
    headers = Archive(suite).names("linux-headers-")
    if suite.endswith("-backports"):
        headers -= Archive(suite.removesuffix("-backports")).names("linux-headers-")
    found = (re.match(r"linux-headers-(\d+)\.(\d+)\.\d", name) for name in headers)
    return [f"{major}.{minor}" for major, minor
            in sorted({(int(match[1]), int(match[2])) for match in found if match})]


def _newest(name: str) -> Release:
    parts = NAME.fullmatch(name)
    if not parts:
        raise Failure(f"'{name}' is neither a kernel's name, such as 6.12, 6.12-rt, 6.1-arm64, "
                      "debug or host, nor a directory")
    if not host_suite():
        raise Failure(f"fetching kernel '{name}' needs Debian and its apt. Here, give 'host' for "
                      "an installed kernel, or a kernel build directory")
    version, arch = parts["version"], arch_of(name)
    wanted = re.compile(f"{re.escape(version)}{REVISION}{parts['flavour'] or ''}-{arch.name}")
    archives = [Archive(parts["suite"] or (host_suite() if arch.foreign else None), arch)]
    if not parts["suite"]:
        archives += [Archive(suite, arch) for series, suite in SUITES.items()
                     if f"{version}.".startswith(f"{series}.")]
    known: set[str] = set()
    for archive in archives:
        known.update(_releases(archive))
        if found := [release for release in known if wanted.fullmatch(release)]:
            return Release(max(found, key=lambda text: list(map(int, re.findall(r"\d+", text)))),
                           archive)
    series = sorted({".".join(release.split(".")[:2]) for release in known} | set(SUITES))
    raise Failure(f"apt has no kernel '{name}'; there are: {', '.join(series)}. "
                  "Run apt-get update, or give a kernel build directory")


def _unpack_headers(release: Release, draft: Path, tree: Path) -> None:
    """Leaves headers that build a module with a plain `make -C`, whatever compiler they need."""
    archive = release.archive
    native = Archive(archive.suite)
    needs = archive.depends(release.headers)
    kbuild = next(name for name in needs if name.startswith("linux-kbuild-"))
    archive.unpack([release.headers, *(name for name in needs if release.name in name
                                       and name.startswith("linux-base-")),
                    *(name for name in needs if name.startswith("linux-headers-"))], draft)
    native.unpack([kbuild], draft)

    # The headers include their common part by its installed path.
    headers = draft / "usr/src" / release.headers
    makefile = headers / "Makefile"
    makefile.write_text(makefile.read_text().replace("/usr/src/", f"{tree}/usr/src/"))

    settings = {"CROSS_COMPILE": f"{archive.arch.triplet}-"}
    if archive.suite and archive.suite.removesuffix("-backports") != host_suite():
        variables = (headers / ".kernelvariables").read_text()
        compiler = re.findall(r"gcc-\d+", variables)[0]
        if archive.arch.foreign:
            compiler += f"-{archive.arch.triplet}"
        tools = toolchain.fetch(native, [compiler, "dwarves", *native.depends(kbuild)])
        toolchain.adopt(draft / "usr/lib" / kbuild, tools, native)
        settings = {"CROSS_COMPILE": f"{tools}/usr/bin/{archive.arch.triplet}-",
                    "PAHOLE": f"{tools}/usr/bin/pahole"}
    with open(headers / ".kernelvariables", "a") as file:
        file.writelines(f"override {name} = {value}\n" for name, value in settings.items())


def fetch(name: str, newest: bool = False, image: bool = True) -> Path:
    """The unpacked packages of a series or release, in a folder named after the release."""
    store = KERNELS if image else HEADERS
    alias = store / name
    if NAME.fullmatch(name) and alias.exists() and not newest:
        return alias.resolve()
    release = _newest(name)
    if (KERNELS / release.name).exists() and not image:
        return KERNELS / release.name
    tree = store / release.name

    def fill(draft: Path) -> None:
        _unpack_headers(release, draft, tree)
        if image:
            release.archive.unpack(_releases(release.archive)[release.name], draft)

    cached(tree, fill, f"Linux {release.name}")
    if alias != tree:
        with staged(alias) as draft:
            draft.symlink_to(tree.name)
    return tree


def source(series: str) -> Path:
    """Debian's source of a series, as it was when first asked for."""
    def fill(draft: Path) -> None:
        package = draft.with_name("package")
        _newest(series).archive.unpack([f"linux-source-{series}"], package)
        draft.mkdir()
        run("tar", "-xf", package / f"usr/src/linux-source-{series}.tar.xz", "-C", draft,
            "--strip-components=1", "--no-same-owner")

    return cached(CACHE / "sources" / series, fill, f"the source of Linux {series}")
