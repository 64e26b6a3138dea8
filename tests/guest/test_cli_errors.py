# SPDX-License-Identifier: GPL-2.0
"""Loading the module on demand, and what ktrail says when it cannot start."""

import os
import shutil
from pathlib import Path

from tests.harness.guest import LINUX, GuestTest, configured, hooked, ktrail, loaded, needs
from tests.harness.process import run

RELEASE = os.uname().release
MODULES = Path("/lib/modules", RELEASE, "extra")


class Errors(GuestTest):
    def assertSays(self, text, *patterns):
        for pattern in patterns:
            with self.subTest(pattern=pattern):
                self.assertRegex(text, pattern)

    def test_unknown_names(self):
        done = ktrail("trace", "shape_leaf", "vfs_raed", "shape_inlined", "sys:raed", "sys_read",
                      "cat", "ktrail_test:shape_laef", "linux_banner", "kt_rule_new", status=1)
        self.assertSays(done.stderr,
                        r"no function 'vfs_raed'.*\n +did you mean 'vfs_read'",
                        r"'shape_inlined' is inlined, so" if configured("DEBUG_INFO") else
                        r"no function 'shape_inlined'.*\n(  .*\n)*  .*inlined",
                        r"no syscall 'raed'\n +did you mean 'sys:read'",
                        r"no function 'sys_read'.*\n.*write sys:read\n",
                        r"no function 'cat'.*\n.*put '--' before it",
                        r"no function 'shape_laef' in ktrail_test\n.*'shape_leaf'",
                        r"'kt_rule_new' is part of ktrail")
        if configured("KALLSYMS_ALL"):
            self.assertIn("'linux_banner' is data", done.stderr)
        self.assertEqual(hooked(), [])

    def test_names_that_cannot_be_hooked(self):
        done = ktrail("list", "shape_notrace", "shape_notr*", "zz*zz", "ktrail:*", "8250:*",
                      "ktrail_twin_a:work", "ktrail_twn:work", "shape_leaf", status=1)
        self.assertSays(done.stderr,
                        r"'shape_notrace' exists but cannot be hooked.*\n.*notrace",
                        r"'shape_notr\*' matches only .*notrace", r"no function matches 'zz\*zz'",
                        r"'ktrail:\*' is part of ktrail", r"8250 is built into this kernel",
                        r"modprobe ktrail_twin_a", r"no module ktrail_twn is loaded or installed")
        self.assertEqual(done.stdout, "ktrail_test:shape_leaf\n")

    @needs("IA32_EMULATION")
    def test_a_dry_run_tells_aliases_and_absent_modules(self):
        done = ktrail("trace", "--dry-run", "__x64_sys_getppid", "__ia32_sys_getppid",
                      "ktrail_twin_a:work", "ktrail_twn:work", "--", "touch", "ran")
        self.assertSays(done.stderr, "is another name for", "ktrail_twin_a is not loaded",
                        "ktrail_twn is neither loaded nor installed")
        self.assertRegex(done.stdout, r"\A\w+_sys_getppid\n\Z")
        self.assertEqual(os.listdir(), [])

    def test_tasks_and_cpus_that_do_not_exist(self):
        for args, status, cause in ((["-p", 4194303], 1, "no running process 4194303"),
                                    (["--tid", 4194303], 1, "no running thread 4194303"),
                                    (["-C", "0,9"], 1, "no CPU 9; this machine has 0-1"),
                                    (["--cgroup", "/etc"], 1, "'/etc' is not a cgroup"),
                                    (["-p", "1,x"], 2, "--pid: 'x'"),
                                    (["-a", "-p", 1], 2, "-a means everyone")):
            self.assertIn(cause, ktrail("trace", "shape_leaf", *args, status=status).stderr)

    def test_without_root(self):
        self.assertRegex(ktrail("list", status=1, user=1234).stderr, r"needs root.*\n.*sudo")
        ktrail("list", "shape_leaf")
        self.assertIn("needs root", run("unshare", "-Ur", "ktrail", "list", status=1).stderr)

    def test_the_module_is_loaded_only_by_commands_that_need_it(self):
        self.unload()
        self.assertIn("not loaded", ktrail("hook", "ls").stderr)
        self.assertIn("no standing hooks", ktrail("trace", status=1).stderr)
        done = run("setpriv", "--bounding-set=-sys_module", "ktrail", "list", status=1)
        self.assertIn("CAP_SYS_MODULE", done.stderr)
        self.assertFalse(loaded("ktrail"))
        racers = [self.spawn("ktrail", "list", "shape_leaf") for _ in range(3)]
        self.assertEqual([racer.communicate() for racer in racers],
                         [("ktrail_test:shape_leaf\n", "")] * 3)

    def test_with_no_module_installed_one_beside_the_program_will_do(self):
        self.unload()
        installed = MODULES / "ktrail.ko"
        good = installed.read_bytes()
        self.addCleanup(installed.rename(installed.with_name("hidden")).rename, installed)
        Path("build").mkdir()
        command = [shutil.copy(shutil.which("ktrail"), "build"), "list", "shape_leaf"]
        self.assertIn(f"none is installed for kernel {RELEASE}\n", run(*command, status=1).stderr)
        nearby = Path("ktrail.ko")
        nearby.write_bytes(good.replace(b"vermagic=%d" % LINUX[0], b"vermagic=4"))
        self.assertIn(f"was built for 4{RELEASE[1:]}", run(*command, status=1).stderr)
        nearby.write_bytes(good)
        os.chown(nearby, 1234, 1234)
        self.assertIn("belongs to neither root nor", run(*command, status=1).stderr)
        os.chown(nearby, 0, 0)
        self.assertEqual(run(*command).stdout, "ktrail_test:shape_leaf\n")

    def test_a_module_of_another_abi(self):
        self.unload()
        name = b"ktrail_abi"
        Path("other.ko").write_bytes((MODULES / "ktrail_abi.ko").read_bytes()
                                     .replace(name, b"ktrail".ljust(len(name), b"\0")))
        run("insmod", "other.ko")
        self.addCleanup(self.unload)
        self.assertRegex(ktrail("trace", "shape_leaf", status=1).stderr,
                         r"version 99\.0\) has ABI 99, .* needs ABI \d+\n.*rmmod ktrail")
