# SPDX-License-Identifier: GPL-2.0
"""The life of an installation, with real DKMS and dpkg. Each step builds on the one before."""

import os
import re
import shutil
import unittest
from pathlib import Path

from tests.harness import ROOT, VERSION, dkms_relay, guest, process
from tests.harness.doctor import Diagnosing, doctor

WORK = Path(os.environ["WORK"])
OLD, SECOND = os.environ["OLD_VERSION"], os.environ["SECOND_RELEASE"]
RELEASE = os.uname().release
MODULES = Path("/lib/modules")
CPUS = "/sys/devices/system/cpu/online"
STATIC = WORK / "static"
PLACES = ["/usr/src", "/lib/modules", "/var/lib/dkms", "/usr/bin", "/usr/local/bin",
          *(f"{prefix}/{folder}" for prefix in ("/usr", "/usr/local") for folder in (
              "include/ktrail", "share/ktrail", "share/doc", "share/man/man1",
              "share/bash-completion/completions", "share/zsh/site-functions",
              "share/zsh/vendor-completions"))]


def run(*command, **options):
    return process.run(*command, timeout=7200, **options)


def said(*command, **options):
    done = run(*command, **options)
    return done.stdout + done.stderr


def dpkg(action, *patterns):
    packages = [path for pattern in patterns for path in (WORK / "debs").glob(pattern)]
    return said("dpkg", "--no-triggers", action, *packages or patterns)


def leftovers():
    found = run("find", *PLACES[:3], "-name", "*ktrail*", status=None).stdout.split()
    return found + run("find", *PLACES[3:], "-maxdepth", 1, "-name", "*ktrail*",
                       status=None).stdout.split()


def installed(release=RELEASE):
    [module] = (MODULES / release).glob("updates/dkms/ktrail.ko*")
    return module


def modinfo(field, release=RELEASE):
    return run("modinfo", "-F", field, installed(release)).stdout.split()[0]


def unload():
    if guest.loaded("ktrail"):
        run("rmmod", "ktrail")


def add_kernel(release, headers):
    (MODULES / release).mkdir(exist_ok=True)
    (MODULES / release / "build").symlink_to(headers)
    for name in "modules.order", "modules.builtin", "modules.builtin.modinfo":
        (MODULES / release / name).touch()


def upgrade_kernel(release):
    """What Debian's kernel packages run."""
    return said("/etc/kernel/postinst.d/dkms", release)


def setUpModule():
    """A machine that has never seen ktrail, and so few modules that depmod is quick."""
    os.chdir("/ktrail")
    os.environ["LC_ALL"] = "C"
    Path("/ktrail/bin/ktrail").unlink(missing_ok=True)
    os.environ["PATH"] = os.environ["PATH"].replace(":", ":/usr/local/bin:", 1)
    if Path("/out/relay").exists():
        Path("/ktrail/bin/make").write_text(dkms_relay.MAKE)
        Path("/ktrail/bin/make").chmod(0o755)
    headers = (MODULES / RELEASE / "build").resolve()
    dummy = shutil.copy(run("modinfo", "-n", "dummy").stdout.strip(), ".")
    Path("/var/lib/dkms").mkdir(exist_ok=True)
    for folder in MODULES, "/var/lib/dkms":
        run("mount", "-t", "tmpfs", "none", folder)
    add_kernel(RELEASE, headers)
    (MODULES / RELEASE / "kernel").mkdir()
    shutil.copy(dummy, MODULES / RELEASE / "kernel")
    run("depmod")
    dpkg("--install", "dkms_*.deb")


class Install(Diagnosing, unittest.TestCase):
    def assertTraces(self, program="ktrail"):
        """The README's first example, with the module loaded on demand."""
        unload()
        [example, *_] = re.findall(r"sudo ktrail (trace .*)", (ROOT / "README.md").read_text())
        done = run("sh", "-c", f"{program} {example}")
        self.assertRegex(done.stdout, r"(?s)vfs_read.*show_cpus_attr\(")
        self.assertNotIn("warning", done.stderr)
        self.assertEqual(Path("/sys/module/ktrail/version").read_text().strip(), VERSION)

    def assertSkips(self, needs):
        for release, need in needs.items():
            self.assertIn(f"not built for {release}: it needs {need}", upgrade_kernel(release))

    def test_01_an_old_version_installs_through_dkms(self):
        self.assertEqual(leftovers(), [])
        run("make", "-C", WORK / "clone", "BUILD=build", "install-program")
        self.assertBothSay({"dkms": ("warning", "does not know ktrail")})
        self.assertNotIn("eprecated", said("make", "-C", WORK / "old", "install-module"))
        run("modprobe", "ktrail")
        self.assertBothSay({"version": ("warning", f"is version {OLD}")}, status=0)

    def test_02_an_upgrade_that_does_not_build_leaves_the_old_version(self):
        broken = Path(shutil.copytree(f"/usr/src/ktrail-{OLD}", "broken"))
        shutil.copy(ROOT / "scripts/package/install-module", broken / "scripts/package")
        (broken / "VERSION").write_text("0.0.2\n")
        (broken / "Kbuild").write_text("$(error it is broken)\n")
        self.assertRegex(said(broken / "scripts/package/install-module", "add", status=1),
                         "(?s)it is broken.*is not installed")
        self.assertRegex(run("dkms", "status").stdout, rf"\Aktrail/{OLD},.*: installed\n\Z")

    def test_03_a_clone_upgrades_it_and_can_then_be_deleted(self):
        self.assertIn("rmmod ktrail", said("make", "-C", WORK / "clone", "BUILD=build", "install"))
        self.assertEqual([path.name for path in Path("/usr/src").glob("ktrail*")],
                         [f"ktrail-{VERSION}"])
        self.assertRegex(run("dkms", "status").stdout, rf"\Aktrail/{VERSION},.*: installed\n\Z")
        for checkout in WORK / "clone", WORK / "old":
            run("mount", "-t", "tmpfs", "gone", checkout)
        self.assertEqual(installed().name, "ktrail.ko.xz")
        self.assertTraces()
        self.assertEqual({grade for grade, _ in doctor().values()}, {"ok"})

    def test_04_a_new_kernel_gets_a_module_of_its_own(self):
        add_kernel(SECOND, os.environ["SECOND_HEADERS"])
        upgrade_kernel(SECOND)
        self.assertEqual((modinfo("vermagic", SECOND), modinfo("vermagic")), (SECOND, RELEASE))
        self.assertIn("ktrail_", Path(f"/var/lib/dkms/ktrail/kernel-{SECOND}-x86_64/module/"
                                      "Module.symvers").read_text())

    def test_05_a_kernel_that_will_not_do_is_skipped_and_its_upgrade_succeeds(self):
        headers = Path("headers").resolve()
        (headers / "include").mkdir(parents=True)
        (headers / ".config").write_text(guest.CONFIG.replace("CONFIG_FUNCTION_GRAPH_TRACER=y", ""))
        for release in "5.4.0-old", "6.9.0-plain":
            add_kernel(release, headers)
        self.assertSkips({"5.4.0-old": "Linux 5.10", "6.9.0-plain": "CONFIG_FUNCTION_GRAPH_TRACER"})
        run("dkms", "build", f"ktrail/{VERSION}", "-k", "6.9.0-plain", status=77)

    def test_06_another_module_builds_against_it(self):
        run("make", "-C", shutil.copytree(ROOT / "docs/examples", "examples"),
            "CONFIG_DEBUG_INFO_BTF_MODULES=")
        run("modprobe", "ktrail")
        run("insmod", "examples/cpus_hook.ko")
        self.addCleanup(run, "rmmod", "cpus_hook")
        Path(CPUS).read_text()
        self.assertIn("attr->show=show_cpus_attr", run("dmesg").stdout)

    def test_07_both_programs_load_it_however_it_is_compressed(self):
        packed = installed()
        plain = packed.with_suffix("")
        shutil.copy(packed, ".")
        for step in (["xz", "-d", packed], ["zstd", "--rm", plain],
                     ["sh", "-c", f"rm {plain}.zst; mv {packed.name} {packed}"]):
            run(*step)
            run("depmod")
            with self.subTest(installed().name):
                self.assertTraces()
                self.assertTraces(STATIC)
                unload()
                self.assertFinds(doctor(), "version", "ok", "both")

    def test_08_the_static_program_works_in_an_empty_container(self):
        root = Path("container")
        for folder in "proc", "sys", "dev", "tmp":
            (root / folder).mkdir(parents=True)
        shutil.copy(STATIC, root / "ktrail")
        shutil.copy("/ktrail/busybox", root)
        inside = ["unshare", "--mount", "--pid", "--fork", "sh", "-ec",
                  f"cd {root}; mount -t proc none proc; mount --rbind /sys sys; "
                  'mount --rbind /dev dev; exec chroot . /ktrail "$@"', "sh"]
        unload()
        run(*inside, "profile", "cpu", "-n", 50, "--", "/busybox", "dd", "if=/dev/zero",
            "of=/dev/null", "count=300000", status=None)
        self.assertIn("do_syscall_64", run(*inside, "report").stdout)
        run(*inside, "profile", "proc", "--", "/busybox", "sleep", 1)
        for view in (["report"], ["flame"], ["flame", "--format=html"], ["tree"],
                     ["export", "--format=folded"], ["diff", "ktrail.data", "ktrail.data"]):
            done = run(*inside, *view, *["ktrail.data"] * (view[0] != "diff"))
            self.assertIn("<html" if "--format=html" in view else "nanosleep", done.stdout)
        self.assertFalse(guest.loaded("ktrail"))
        self.assertIn("on the host", run(*inside, "list", status=1).stderr)
        run("modprobe", "ktrail")
        self.assertIn("count=", run(*inside, "trace", "vfs_read", "--args", "--", "/busybox",
                                    "head", "-n1", CPUS).stdout)

    def test_09_the_static_program_finds_other_modules_and_their_types(self):
        self.assertIn("modprobe dummy", run(STATIC, "list", "dummy:*", status=1).stderr)
        self.assertIn("dummy_setup(dev=", run(STATIC, "trace", "dummy:dummy_setup", "--args", "--",
                                              "modprobe", "dummy", "numdummies=1").stdout)

    def test_10_doctor_reads_the_state_of_dkms(self):
        unload()
        run("dkms", "uninstall", f"ktrail/{VERSION}", "-k", RELEASE)
        rows = self.assertBothSay({"dkms": ("warning", "but not installed")})
        run("sh", "-c", re.fullmatch("run 'sudo (.*)'", rows["dkms"][1][1])[1])
        self.assertFinds(doctor(), "dkms", "ok", f"ktrail/{VERSION} is installed")
        run("dkms", "unbuild", f"ktrail/{VERSION}", "--all")
        self.assertBothSay({"dkms": ("warning", "has not built")})
        upgrade_kernel(RELEASE)
        self.assertEqual(modinfo("version"), VERSION)

    def test_11_uninstall_leaves_nothing(self):
        run("umount", WORK / "clone")
        run("make", "-C", WORK / "clone", "uninstall")
        run("mount", "-t", "tmpfs", "gone", WORK / "clone")
        self.assertEqual(leftovers(), [])
        run("modprobe", "ktrail", status=1)
        shutil.rmtree(MODULES / SECOND)

    def test_12_the_packages_install_and_upgrade(self):
        dpkg("--install", f"ktrail-dkms_{OLD}_*.deb")
        self.assertEqual(modinfo("version"), OLD)
        dpkg("--install", f"ktrail_{VERSION}_*.deb", f"ktrail-dkms_{VERSION}_*.deb")
        self.assertEqual(shutil.which("ktrail"), "/usr/bin/ktrail")
        self.assertEqual(run("ktrail", "--version").stdout, f"ktrail {VERSION}\n")
        self.assertTraces()
        self.assertTrue(Path("/usr/include/ktrail/hook.h").exists())
        self.assertIn("remove it first", said(ROOT / "scripts/package/install-module", "add",
                                              status=1))

    def test_13_older_and_newer_dkms_build_it_without_a_notice_and_skip_alike(self):
        for suite in "bullseye", "trixie":
            with self.subTest(suite):
                dkms = WORK / f"dkms-{suite}/usr/sbin/dkms"
                text = said(dkms, "remove", f"ktrail/{VERSION}", "--all")
                text += said(dkms, "install", f"ktrail/{VERSION}")
                self.assertNotIn("eprecated", text)
                self.assertTraces()
                self.assertFinds(doctor(), "dkms", "ok", "is installed")
                self.assertTrue(Path(f"/var/lib/dkms/ktrail/kernel-{RELEASE}-x86_64/module/"
                                     "Module.symvers").exists())
                self.assertIn("it needs CONFIG_FUNCTION_GRAPH_TRACER",
                              said(dkms, "autoinstall", "-k", "6.9.0-plain"))

    def test_14_under_lockdown_the_key_of_dkms_must_be_enrolled(self):
        unload()
        run("mount", "-t", "securityfs", "none", "/sys/kernel/security")
        Path("/sys/kernel/security/lockdown").write_text("integrity")
        rows = self.assertBothSay({"signature": (
            "error", "signed by 'DKMS module signing key', and under lockdown.*\n"
                     ".*mokutil --import /var/lib/dkms/mok.pub")})
        self.assertFinds(rows, "lockdown", "ok", "integrity")

    def test_15_removing_the_packages_leaves_nothing(self):
        dpkg("--purge", "ktrail", "ktrail-dkms")
        self.assertEqual(leftovers(), [])
