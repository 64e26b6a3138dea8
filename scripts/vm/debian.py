# SPDX-License-Identifier: GPL-2.0
"""Downloads Debian's kernel and header packages and unpacks them without installing."""

import re
from pathlib import Path

from .host import CACHE, Failure, locked, note, run, staged

KERNELS = CACHE / "kernels"


def _newest_release(version: str) -> str:
    """The newest release in apt's lists that has both an image and headers."""
    wanted = re.compile(rf"{re.escape(version)}(\.\d+(-\d+|\+\w+)?-amd64)?")

    def releases(prefix: str) -> set[str]:
        return {name.removeprefix(prefix) for name in run("apt-cache", "pkgnames", prefix).split()}

    known = releases("linux-headers-") & releases("linux-image-")
    found = [release for release in known if wanted.fullmatch(release)]
    if not found:
        series = sorted({match[0] for name in known if (match := re.match(r"\d+\.\d+", name))})
        raise Failure(f"apt has no kernel '{version}'; it has: {', '.join(series) or 'none'}. "
                      "Run apt-get update, or give a kernel build directory")
    return max(found, key=lambda release: [int(n) for n in re.findall(r"\d+", release)])


def _packages(release: str) -> list[str]:
    headers = f"linux-headers-{release}"
    parts = re.findall(r"Depends: (linux-(?:headers|kbuild)-\S+)",
                       run("apt-cache", "depends", headers))
    return [f"linux-image-{release}", headers, *parts]


def _unpack(release: str, tree: Path) -> None:
    note(f"fetching Linux {release} into {KERNELS}")
    with staged(tree) as draft:
        run("apt-get", "download", *_packages(release), cwd=draft.parent)
        for package in draft.parent.glob("*.deb"):
            run("dpkg-deb", "-x", package, draft)
        # The headers include their common part by its installed path.
        makefile = draft / f"usr/src/linux-headers-{release}/Makefile"
        makefile.write_text(makefile.read_text().replace("/usr/src/", f"{tree}/usr/src/"))


def fetch(version: str, newest: bool = False) -> Path:
    """The unpacked packages of a series or release, in a folder named after the release."""
    if not re.fullmatch(r"\d+\.\d+[\w.+-]*", version):
        raise Failure(f"'{version}' is neither a kernel version such as 6.12 nor a directory")
    alias = KERNELS / version
    if alias.exists() and not newest:
        return alias.resolve()
    tree = KERNELS / _newest_release(version)
    with locked(tree):
        if not tree.exists():
            _unpack(tree.name, tree)
    if alias != tree:
        with staged(alias) as draft:
            draft.symlink_to(tree.name)
    return tree
