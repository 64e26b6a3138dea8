# SPDX-License-Identifier: GPL-2.0
"""Downloads and unpacks Debian packages of any suite and architecture. Nothing is installed."""

import contextlib
import os
import platform
import re
import shutil
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from .arch import NATIVE, Arch
from .host import CACHE, Failure, locked, note, run

KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"
LISTS_LAST_SECONDS = 6 * 3600
UNPACK = ('dpkg-deb --fsys-tarfile "$0" | tar -x -C "$1" --keep-directory-symlink --no-same-owner '
          "--exclude=./usr/share/{doc,man,locale}")

# The host's hooks act on the host's own lists and cache.
CONFIGURATION = """\
#clear APT::Update::Pre-Invoke;
#clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success;
#clear APT::Architectures;
APT::Architecture "{arch}";
APT::Default-Release "";
APT::Sandbox::User "root";
Acquire::Languages "none";
Dir::Cache "{folder}";
Dir::Cache::pkgcache "pkgcache.bin";
Dir::State "{folder}";
Dir::State::status "{folder}/status";
Dir::Etc::sourcelist "{folder}/sources.list";
Dir::Etc::sourceparts "{folder}/empty";
Dir::Etc::preferencesparts "{folder}/empty";
"""


def host_suite() -> str | None:
    """The host's Debian release, or None on another system."""
    with contextlib.suppress(OSError):
        release = platform.freedesktop_os_release()
        if release["ID"] == "debian" and shutil.which("apt-get"):
            return release.get("VERSION_CODENAME")
    return None


def _sources(suite: str) -> str:
    """Another suite, from the mirrors that the host uses."""
    listed = run("apt-get", "indextargets", "--format", "$(REPO_URI) $(LABEL)").splitlines()
    mirrors = {label: uri for uri, _, label in (line.partition(" ") for line in listed)}
    if "Debian" not in mirrors:
        raise Failure("apt's lists name no Debian mirror; run apt-get update")
    base = suite.removesuffix("-backports")
    sources = [(mirrors["Debian"], name) for name in dict.fromkeys((base, suite))]
    if "Debian-Security" in mirrors and base != "sid":
        sources.append((mirrors["Debian-Security"], f"{base}-security"))
    return "".join(f"deb [signed-by={KEYRING}] {uri} {name} main\n" for uri, name in sources)


@dataclass(frozen=True)
class Archive:
    """The host's own package lists, or private ones for a suite."""

    suite: str | None = None
    arch: Arch = NATIVE

    @property
    def _folder(self) -> Path:
        return CACHE / "apt" / f"{self.suite}-{self.arch.name}"

    def _refresh(self, suite: str) -> None:
        folder, stamp = self._folder, self._folder / "stamp"
        if stamp.exists() and time.time() - stamp.stat().st_mtime < LISTS_LAST_SECONDS:
            return
        note(f"fetching the package lists of {suite} for {self.arch.name}")
        for name in ("lists/partial", "empty"):
            (folder / name).mkdir(parents=True, exist_ok=True)
        (folder / "status").touch()
        (folder / "sources.list").write_text(_sources(suite))
        (folder / "apt.conf").write_text(CONFIGURATION.format(folder=folder, arch=self.arch.name))
        run("apt-get", "-c", folder / "apt.conf", "update", "--error-on=any")
        stamp.touch()

    def _run(self, program: str, *args: str, cwd: Path | None = None) -> str:
        if not self.suite:
            return run(program, *args, cwd=cwd)
        with locked(self._folder):
            self._refresh(self.suite)
            return run(program, "-c", self._folder / "apt.conf", *args, cwd=cwd)

    def names(self, prefix: str) -> set[str]:
        return set(self._run("apt-cache", "pkgnames", prefix).split())

    def depends(self, package: str) -> list[str]:
        return re.findall(r"Depends: <?([\w.+-]+)", self._run("apt-cache", "depends", package))

    def closure(self, packages: list[str]) -> list[str]:
        """What installing them on an empty system would bring. Only for private lists."""
        plan = self._run("apt-get", "install", "--simulate", "--no-install-recommends", *packages)
        return re.findall(r"^Inst (\S+)", plan, re.MULTILINE)

    def unpack(self, packages: list[str], root: Path) -> None:
        """Into a root with a merged /usr, whose links all stay inside it."""
        for name in ("bin", "sbin", "lib"):
            if not (root / name).exists():
                (root / "usr" / name).mkdir(parents=True, exist_ok=True)
                (root / name).symlink_to(f"usr/{name}")
        with tempfile.TemporaryDirectory(dir=root.parent) as folder:
            self._run("apt-get", "download", *packages, cwd=Path(folder))
            for package in Path(folder).glob("*.deb"):
                run("bash", "-o", "pipefail", "-c", UNPACK, package, root)
                _confine_links(root)


def _confine_links(root: Path) -> None:
    for name in run("find", root, "-lname", "/*").splitlines():
        link = Path(name)
        target = os.path.relpath(f"{root}{link.readlink()}", link.parent)
        link.unlink()
        link.symlink_to(target)
