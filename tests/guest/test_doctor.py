# SPDX-License-Identifier: GPL-2.0
"""Brings about each fault that `ktrail doctor` knows, but for those that last until a reboot."""

import os
import re
from pathlib import Path

from tests.harness import VERSION
from tests.harness.doctor import TRACE, Diagnosing, doctor, in_namespace
from tests.harness.guest import X86, GuestTest, configured, ktrail, loaded, slow
from tests.harness.process import run

RELEASE = os.uname().release
MODULES = Path("/lib/modules", RELEASE)
NO_MODULE = f"mount -t tmpfs none {MODULES}/extra"


class Doctor(Diagnosing, GuestTest):
    def test_a_sound_machine_has_no_error_and_nothing_is_loaded(self):
        self.unload()
        rows = doctor()
        self.assertFalse(loaded("ktrail"))
        self.assertEqual({check for check, (grade, _) in rows.items() if grade != "ok"} - {"dkms"},
                         set() if configured("DEBUG_INFO_BTF") else {"btf"})

    def test_privileges(self):
        self.assertBothSay({"privileges": ("error", "needs root.*\n.*sudo")}, user=1234)

    def test_headers_and_dkms(self):
        self.unload()
        self.assertBothSay(
            {"module": ("error", "none is installed"), "dkms": ("warning", "make install"),
             "headers": ("warning", rf"no headers.*\n.*install.*{re.escape(RELEASE)}")},
            *in_namespace("mount -t tmpfs none /lib/modules; mount -t tmpfs none /var/lib"))

    @slow
    def test_states_of_dkms(self):
        """`make test-package` has real DKMS make such folders."""
        self.unload()
        script = f"{NO_MODULE}; mount -t tmpfs none /var/lib; mkdir -p /var/lib/dkms/ktrail/1.0; " \
                 "cd /var/lib/dkms/ktrail/1.0; mkdir build"
        for step, pattern in (
            ("ln -s code source", "lost the source"),
            ("mkdir code; touch code/dkms.conf", "has not built.*\n.*dkms install ktrail/1.0'"),
            ("touch build/make.log", "failed to build.*1.0/build/make.log"),
            (f"mkdir -p {RELEASE}/any/module", "but not installed"),
            (f"ln -s 1.0/{RELEASE}/any ../kernel-{RELEASE}-any", "modprobe does not find it"),
        ):
            script += f"; {step}"
            with self.subTest(step):
                self.assertBothSay({"dkms": ("warning", pattern)}, *in_namespace(script))

    def test_an_old_kernel(self):
        self.unload()
        oldest = r"5\.10" if X86 else r"6\.1"
        self.assertBothSay({"kernel": ("error", rf"{oldest} or later.* 2\.6.*\n.*profile cpu")},
                           "setarch", "--uname-2.6")

    def test_a_module_of_another_version(self):
        self.unload()
        other = "9" + VERSION[1:]
        Path("other.ko").write_bytes((MODULES / "extra/ktrail.ko").read_bytes()
                                     .replace(f"{VERSION}\0".encode(), f"{other}\0".encode()))
        rows = doctor(*in_namespace(f"mount --bind other.ko {MODULES}/extra/ktrail.ko"))
        self.assertFinds(rows, "version", "warning", f"ktrail.ko is version {other}")
        run("insmod", "other.ko")
        self.addCleanup(self.unload)
        self.assertBothSay({"version": ("warning", f"{other}, but .* {VERSION}\n.*rmmod")},
                           status=0)

    def test_a_module_of_another_abi(self):
        self.unload()
        Path("other.ko").write_bytes((MODULES / "extra/ktrail_abi.ko").read_bytes()
                                     .replace(b"ktrail_abi", b"ktrail\0\0\0\0"))
        run("insmod", "other.ko")
        self.addCleanup(self.unload)
        self.assertBothSay({"version": ("error", "has ABI 99")})

    def test_ftrace_switched_off(self):
        self.setting("/proc/sys/kernel/ftrace_enabled", 0)
        self.assertBothSay({"ftrace": ("error", "sysctl kernel.ftrace_enabled=1")})

    def test_hidden_addresses(self):
        self.setting("/proc/sys/kernel/kptr_restrict", 2)
        rows = doctor()
        self.assertFinds(rows, "addresses", "warning", "sysctl kernel.kptr_restrict=1")
        said = ktrail("profile", "cpu", "-a", "-n", 20).stderr
        self.assertIn("; ".join(rows["addresses"][1]).removeprefix("in 'profile cpu', "), said)

    def test_without_btf_and_tracefs_hooks_work(self):
        prefix = in_namespace("umount /sys/kernel/tracing; "
                              "[ ! -e /sys/kernel/btf ] || mount -t tmpfs none /sys/kernel/btf")
        rows = doctor(*prefix)
        self.assertFinds(rows, "tracefs", "warning", "mount -t tracefs")
        self.assertFinds(rows, "btf", "warning", "CONFIG_DEBUG_INFO_BTF")
        finding, remedy, _ = rows["btf"][1]
        done = run(*prefix, "ktrail", TRACE[0], "--args", *TRACE[1:])
        self.assertIn(f"{finding.replace('kernel functions', 'vfs_read')}\n  {remedy}", done.stderr)
        self.assertIn("vfs_read(arg1=", done.stdout)

    @slow
    def test_containers(self):
        def container(script="true"):
            return in_namespace(script, "--pid", "--fork", "--mount-proc")

        inside = {"container": ("warning", "on the host.*\n.*--privileged")}
        self.unload()
        self.assertBothSay(inside | {"module": ("error", "not loaded")}, *container(NO_MODULE))
        self.assertBothSay({"loading": ("error", "CAP_SYS_MODULE")},
                           *container(), "setpriv", "--bounding-set=-sys_module")
        self.assertBothSay(inside | {"privileges": ("error", "privileged container")},
                           *container(), "setpriv", "--bounding-set=-sys_admin")
        if Path("/proc/self/ns/user").exists():
            self.assertBothSay(inside | {"privileges": ("error", "rootless")}, "unshare", "-Ur")
        run("modprobe", "ktrail")
        self.assertBothSay({"device": ("error", "--device /dev/ktrail")},
                           *container("mount -t tmpfs none /dev"))
        self.assertIn("vfs_read", run(*container(NO_MODULE), "ktrail", *TRACE).stdout)
