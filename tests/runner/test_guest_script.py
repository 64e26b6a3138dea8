# SPDX-License-Identifier: GPL-2.0
"""scripts/guest itself: a guest test's verdict is only as good as the runner's."""

import os
import pty
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from tests.harness import ROOT

GUEST = [ROOT / "scripts/guest", "--build", "tests"]


def guest(script, *options, **env):
    return subprocess.run([*GUEST, "--timeout", "200", *options, "--", "sh", "-c", script],
                          stdin=subprocess.DEVNULL, capture_output=True, env=os.environ | env)


class Guest(unittest.TestCase):
    def test_passes_on_output_and_status_and_writes_only_to_out(self):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory(suffix=" a,b")))
        (folder / "input").write_text("from the host\n")
        done = guest(f"cd '{folder}'; cp input /out/copy; echo changed >input; sleep 1000 & "
                     r"ls /sys/class/net >/dev/stderr; printf '\0\r\n\377'; seq 50000; exit 7",
                     "--out", folder / "out")
        self.assertEqual(done.returncode, 7)
        self.assertEqual(done.stdout, b"\0\r\n\xff" + subprocess.check_output(["seq", "50000"]))
        self.assertRegex(done.stderr, rb"\A(guest: .*\n)*lo\n\Z")
        self.assertEqual((folder / "out/copy").read_text(), "from the host\n")
        self.assertEqual((folder / "input").read_text(), "from the host\n")

    def test_a_warning_fails_a_command_that_succeeds(self):
        done = guest("modprobe ktrail_test && ktrail-workload warn")
        self.assertEqual((done.returncode, done.stdout), (122, b"1\n"))
        self.assertRegex(done.stderr, rb"(?s)reported a fault.*WARNING:.*shape_warn")

    def test_a_silenced_warning_fails_by_its_taint_unless_that_is_expected(self):
        script = "dmesg -n 1; modprobe ktrail_test && ktrail-workload warn"
        self.assertEqual([guest(script, *options).returncode for options in ([], ["--tainted"])],
                         [122, 0])

    def test_a_lost_guest(self):
        done = guest("echo b >/proc/sysrq-trigger", "--memory", "400M")
        self.assertEqual(done.returncode, 123)
        self.assertRegex(done.stderr, rb"(?s)guest was lost.*sysrq: Resetting")
        self.assertNotIn(b"last calls", done.stderr)

    def test_a_timeout(self):
        done = guest("sleep 1000", "--timeout", "2", "--memory", "400M")
        self.assertEqual(done.returncode, 124)
        self.assertIn(b"timed out", done.stderr)

    def test_cpus_take_turns_under_an_old_qemu_and_the_runner_says_so(self):
        qemu = Path(self.enterContext(tempfile.TemporaryDirectory()), "qemu")
        for version, threads in ("7.2.22", b"single"), ("10.0.2", b"multi"):
            qemu.write_text(f'#!/bin/sh\necho "QEMU emulator version {version}" "$@"\n')
            qemu.chmod(0o755)
            done = guest("true", "--cpu-model", "qemu64", KTRAIL_QEMU=str(qemu))
            self.assertIn(b"-accel tcg,thread=" + threads, done.stdout)
            self.assertEqual(b"the CPUs take turns" in done.stderr, threads == b"single")

    def test_a_boot_is_repeated_once_if_qemu_crashes_before_the_command(self):
        qemu = Path(self.enterContext(tempfile.TemporaryDirectory()), "qemu")
        begin = r""": >"$(echo "$*" | sed 's/.*path=\(.*\),mount_tag=job.*/\1/')/status" """
        for ending, boots in ("kill -ABRT $$", 2), (f"{begin}; kill -ABRT $$", 1), ("exit 1", 1):
            qemu.write_text('#!/bin/sh\nulimit -c 0\necho "QEMU emulator version 10.0"\n'
                            f'[ "$1" = --version ] && exit\n{ending}\n')
            qemu.chmod(0o755)
            done = guest("true", "--no-build", KTRAIL_QEMU=str(qemu))
            self.assertEqual((done.returncode, done.stdout.count(b"QEMU")), (123, boots), ending)

    @unittest.skipUnless(shutil.which("apt-get"), "only apt knows other kernels")
    def test_an_unknown_kernel_names_the_known_ones(self):
        done = guest("true", "--kernel", "2.4")
        self.assertEqual(done.returncode, 125)
        self.assertRegex(done.stderr, rb"no kernel '2\.4'.*6\.12")

    def test_without_apt_what_is_missing_is_listed(self):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        for name in "cat", "dirname", "grep", "make", "uname":
            (folder / name).symlink_to(shutil.which(name))
        done = subprocess.run([GUEST[0].with_name("setup")], env={"PATH": str(folder)},
                              capture_output=True, text=True)
        self.assertEqual(done.returncode, 1)
        self.assertRegex(done.stderr, r"(?s)Install these.*\n  gcc .*libkmod-dev +kmod-devel")
        self.assertNotIn(" make", done.stderr)

    def test_a_root_shell_on_a_terminal(self):
        near, far = pty.openpty()
        with subprocess.Popen([*GUEST, "--timeout", "200"], stdin=far, stdout=far,
                              stderr=far) as shell, open(near, "r+b", buffering=0) as terminal:
            os.close(far)
            self.read_until(terminal, b"# ")
            terminal.write(b"echo uid=$(id -u); exit 3\n")
            self.read_until(terminal, b"uid=0")
            self.assertEqual(shell.wait(), 3)

    def read_until(self, terminal, wanted):
        """Reading fails once the runner has closed its end."""
        seen = b""
        while wanted not in seen:
            seen += terminal.read(4096)
