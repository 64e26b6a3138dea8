# SPDX-License-Identifier: GPL-2.0
"""Build the packages from a clone, and install, use and remove ktrail in guests."""

import argparse
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from scripts.vm import emulator, kernel
from scripts.vm.apt import Archive
from scripts.vm.arch import AMD64
from scripts.vm.host import BUILD, ROOT, Failure, note, run, tool
from tests.harness import dkms_relay

WORK = BUILD / "package"
CLONE = WORK / "clone"
JOBS = f"-j{len(os.sched_getaffinity(0))}"
OLD_VERSION = "0.0.1"
OVMF = Path("/usr/share/OVMF")
OWNER = "6b747261-696c-4000-8000-000000000000"  # of the test's Secure Boot keys; any GUID will do


def fresh(folder):
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder


def clone():
    """Of the working tree as `git add -A` would take it, so that nothing ignored can help."""
    origin = fresh(WORK / "origin")
    for name in run("git", "ls-files", "-co", "--exclude-standard", cwd=ROOT).splitlines():
        if (ROOT / name).is_file():
            (origin / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, origin / name)
    author = run("git", "log", "-1", "--format=%an%n%ae", cwd=ROOT).splitlines()
    git = ["git", "-C", origin, "-c", f"user.name={author[0]}", "-c", f"user.email={author[1]}"]
    for step in ["init"], ["add", "-A"], ["commit", "--no-gpg-sign", "-m", "Snapshot"]:
        run(*git, *step)
    run("git", "clone", origin.as_uri(), fresh(CLONE))
    (origin / "VERSION").write_text(f"{OLD_VERSION}\n")
    origin.rename(fresh(WORK / "old"))


def build():
    note("building the program, the static program and the packages from a clone")
    clone()
    run("make", JOBS, "BUILD=build", "user", "man", "static", "deb", cwd=CLONE)
    debs = fresh(WORK / "debs")
    for package in (CLONE / "build").glob("*.deb"):
        shutil.move(package, debs)
    shutil.copy(CLONE / "build/static/ktrail", WORK / "static")
    run("sh", "-c", 'scripts/package/deb "$0" --build=all', debs, cwd=WORK / "old")
    run("apt-get", "download", "dkms", cwd=debs)
    for suite in "bullseye", "trixie":
        Archive(suite).unpack(["dkms"], fresh(WORK / f"dkms-{suite}"))


def lintian(args):
    return subprocess.run([tool("lintian"), "--fail-on", "error,warning", "--allow-root",
                           *(WORK / "debs").glob("ktrail*.deb")]).returncode


def guest(test, *options, env=None):
    second = kernel.find("6.1")
    return subprocess.run(
        [ROOT / "scripts/guest", "--kernel", "6.12", "--out", WORK / "out", *options,
         "--console", WORK / f"{test}.log", "--", "env",
         f"WORK={WORK}", f"OLD_VERSION={OLD_VERSION}", f"SECOND_HEADERS={second.headers}",
         f"SECOND_RELEASE={second.release}", ROOT / "tests/python", "-m", "unittest", "-v",
         f"tests.package.{test}"],
        stdin=subprocess.DEVNULL, env=env).returncode


def install(args):
    out = fresh(WORK / "out")
    # DKMS starts thousands of programs, which QEMU translates anew if their addresses are random.
    options = ["--no-build", "--memory", "3G", "--timeout", "14400",
               "--append", "norandmaps mitigations=off"]
    if args.compile_in_guest:
        return guest("test_install", *options)
    with dkms_relay.serving(out / "relay", WORK / "kbuild"):
        return guest("test_install", *options, "--cpus", "1")


def secure_boot(args):
    """The firmware trusts Debian's kernel and one key of the test's."""
    folder = fresh(WORK / "firmware")
    run("sbattach", "--detach", "kernel.p7", kernel.find("6.12").image, cwd=folder)
    run("openssl", "pkcs7", "-inform", "DER", "-in", "kernel.p7", "-print_certs",
        "-out", "certificates.pem", cwd=folder)
    run("openssl", "x509", "-in", "certificates.pem", "-out", "kernel.pem", cwd=folder)
    run("openssl", "req", "-new", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=enrolled",
        "-keyout", "mok.key", "-out", "mok.pem", cwd=folder)
    run("openssl", "x509", "-in", "mok.pem", "-outform", "DER", "-out", "mok.der", cwd=folder)
    Archive("trixie").unpack(["python3-virt-firmware"], folder)  # Debian 12 has none
    run("env", "PYTHONPATH=usr/lib/python3/dist-packages", sys.executable, "usr/bin/virt-fw-vars",
        "-i", OVMF / "OVMF_VARS_4M.fd", "-o", "variables", "--secure-boot",
        "--set-pk", OWNER, "mok.pem", "--add-kek", OWNER, "mok.pem",
        "--add-db", OWNER, "mok.pem", "--add-db", OWNER, "kernel.pem", cwd=folder)
    qemu = folder / "qemu-system-x86_64"
    drives = ["-drive", f"if=pflash,format=raw,readonly=on,file={OVMF}/OVMF_CODE_4M.fd",
              "-drive", f"if=pflash,format=raw,file={folder}/variables"]
    command = shlex.join([*emulator.find(AMD64).command, *drives])
    qemu.write_text(f'#!/bin/sh\nexec {command} "$@"\n')
    qemu.chmod(0o755)
    return guest("test_secure_boot", "--kaslr", "--timeout", "1800", "--append", "debugfs=off",
                 env=os.environ | {"KTRAIL_QEMU": str(qemu)})


def main():
    parts = {part.__name__.replace("_", "-"): part for part in (lintian, install, secure_boot)}
    parser = argparse.ArgumentParser(prog="tests/package/run", description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts), metavar="|".join(parts))
    parser.add_argument("--no-build", action="store_true", help="test what was last built")
    parser.add_argument("--compile-in-guest", action="store_true",
                        help="do not pass DKMS's make commands to the host; slow without KVM")
    args = parser.parse_args()
    if unknown := set(args.parts) - set(parts):
        parser.error(f"there is no part '{unknown.pop()}'")
    try:
        if not args.no_build and args.parts != ["secure-boot"]:
            build()
        failed = [name for name in args.parts if parts[name](args)]
    except Failure as failure:
        sys.exit(f"test-package: {failure}")
    for name in failed:
        print(f"failed  {name}")
    print(f"{len(args.parts) - len(failed)} passed, {len(failed)} failed")
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
