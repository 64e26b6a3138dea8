# SPDX-License-Identifier: GPL-2.0
"""Compiles the module against every series of headers that Debian's archive has."""

import contextlib
import io
import re
import shutil

from scripts.vm import build, debian, kernel
from scripts.vm.host import Failure, run

SUITES = ("bullseye", "bullseye-backports", "bookworm", "bookworm-backports", "trixie",
          "trixie-backports", "sid")
VARIANTS = ("-rt", "-cloud", "-arm64")
UNSUPPORTED = {("5.10", "-arm64")}


def names(results):
    """Each series of each suite that the mirror serves, and variants of the first and the last."""
    found = []
    for suite in SUITES:
        try:
            found += [(series, suite) for series in debian.series_in(suite)]
        except Failure as failure:
            results.add("headers", suite, "skipped", str(failure))
    ends = found[:1] + found[-1:]
    return ([f"{series}@{suite}" for series, suite in found]
            + [f"{series}{variant}@{suite}" for series, suite in ends for variant in VARIANTS
               if (series, variant) not in UNSUPPORTED])


def _missing_symbols(target, module):
    exported = {line.split()[1]
                for line in (target.headers / "Module.symvers").read_text().splitlines()}
    wanted = set(re.findall(r"\sUND (\S+)", run("readelf", "--wide", "--symbols", module)))
    if not wanted & exported:
        raise Failure(f"{module} seems to use nothing of the kernel")
    return sorted(wanted - exported)


def check(name):
    """The release, and what is wrong: anything that the compiler, objtool or modpost said."""
    release, said = "", io.StringIO()
    try:
        target = kernel.find(name, newest=True, image=False)
        release = target.release
        folder = build.kernel_folder(target) / "module"
        shutil.rmtree(folder, ignore_errors=True)
        with contextlib.redirect_stderr(said):
            build.module(target)
        faults = [line for line in said.getvalue().splitlines() if not line.startswith("guest: ")]
        module = folder / "ktrail.ko"
        faults += [f"{symbol} is not exported" for symbol in _missing_symbols(target, module)]
        if target.has("UNWINDER_ORC") and ".orc_unwind" not in run("readelf", "-SW", module):
            faults.append("objtool did not run")
    except Failure as failure:
        faults = [str(failure)]
    return release, "\n".join(faults)
