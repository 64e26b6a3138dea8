# SPDX-License-Identifier: GPL-2.0
"""`make install` into a staging folder, dkms.conf, the man page and the static program."""

import itertools
import os
import re
import shutil
import subprocess
from pathlib import Path

from tests.harness import BUILD_NAME, KTRAIL, ROOT, VERSION
from tests.harness.cli import CliTest, ktrail
from tests.harness.process import run

REQUIRED = ROOT / "module/compat/required.h"
OPTIONS = sorted(set(re.findall(r"CONFIG_\w+", REQUIRED.read_text() +
                                (ROOT / "dkms.conf").read_text()))
                 - {"CONFIG_X86_64", "CONFIG_ARM64"})


def make(*args):
    env = {key: value for key, value in os.environ.items() if not key.startswith("MAKE")}
    return run("make", "-s", f"BUILD={BUILD_NAME}", *args, cwd=ROOT, env=env, timeout=None)


def files(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()}


class Install(CliTest):
    def test_a_staged_install_is_whole_and_uninstall_undoes_it(self):
        stage = self.folder / "a stage"
        where = [f"DESTDIR={stage}", "PREFIX=/opt/k"]
        make("install", *where)
        source = f"usr/src/ktrail-{VERSION}"
        self.assertLessEqual(
            {"opt/k/bin/ktrail", "opt/k/share/man/man1/ktrail.1", "opt/k/include/ktrail/hook.h",
             "opt/k/share/bash-completion/completions/ktrail",
             "opt/k/share/zsh/site-functions/_ktrail", f"{source}/dkms.conf", f"{source}/Kbuild",
             *(f"{source}/{path.relative_to(ROOT)}" for path in ROOT.glob("module/**/*.[cS]")),
             *(f"opt/k/share/ktrail/lessons/{path.name}" for path in ROOT.glob("lessons/*.lesson"))
             },
            files(stage))
        self.assertEqual(run(stage / "opt/k/bin/ktrail", "--version").stdout, f"ktrail {VERSION}\n")
        self.assertEqual(run("bash", "-c", '. "$0"; echo $PACKAGE_VERSION',
                             stage / source / "dkms.conf").stdout, f"{VERSION}\n")
        (stage / "opt/k/bin/other").touch()
        make("uninstall", *where)
        self.assertEqual(files(stage), {"opt/k/bin/other"})

    def test_a_checkout_in_the_place_of_the_source_is_left_alone(self):
        checkout = self.folder / f"usr/src/ktrail-{VERSION}"
        checkout.mkdir(parents=True)
        for name in "Makefile", "dkms.conf":
            (checkout / name).touch()
        with self.assertRaisesRegex(AssertionError, "holds a checkout"):
            make("install-module", f"DESTDIR={self.folder}")
        make("uninstall", f"DESTDIR={self.folder}")
        self.assertEqual(files(checkout), {"Makefile", "dkms.conf"})

    def test_the_man_page_has_every_word_of_every_help(self):
        make("man")
        page = Path(KTRAIL).with_name("ktrail.1")
        run("mandoc", "-T", "lint", "-W", "warning", page)
        shown = re.sub(r".\x08", "", run("mandoc", "-T", "ascii", "-O", "width=1000", page).stdout)
        commands = re.findall(r"(?m)^  ([a-z]+)  +[a-z]", ktrail("--help").stdout)
        self.assertIn("doctor", commands)
        for command in commands:
            text = re.sub(r"(?m)^(Usage|   or):", "", ktrail(command, "--help").stdout)
            self.assertIn(" ".join(text.split()), " ".join(shown.split()))

    def test_the_static_program_needs_no_library(self):
        static = Path(os.environ.get("BUILD") or "build", "static/ktrail")
        self.assertEqual(make(str(static)).stderr, "")
        self.assertNotRegex(run("readelf", "-l", ROOT / static).stdout, "INTERP|DYNAMIC")
        stacks = self.save("main;work 3\nmain 1\n")
        self.assertEqual(run(ROOT / static, "flame", stacks).stdout, ktrail("flame", stacks).stdout)
        done = subprocess.run([ROOT / static, "flame", self.save("a;b 1\n".encode("utf-16"))],
                              capture_output=True, text=True)
        self.assertEqual(done.returncode, 1)
        self.assertRegex(done.stderr, "has no converter\n.*iconv")


class Libraries(CliTest):
    def test_libiberty_may_have_no_folder_of_its_own(self):
        for path in [*Path("/usr/include").iterdir(), *Path("/usr/include").glob("libiberty/*")]:
            if path.name != "libiberty" and not Path(path.name).exists():
                Path(path.name).symlink_to(path)
        folders = [".", run("gcc", "-print-file-name=include").stdout.strip(),
                   "./" + run("gcc", "-print-multiarch").stdout.strip()]
        run("gcc", "-fsyntax-only", "-Werror", "-D_GNU_SOURCE", "-nostdinc", f"-I{ROOT}/user",
            *(f"-isystem{folder}" for folder in folders), ROOT / "user/elf/demangle.c")

    def test_a_libbpf_that_is_too_old_is_named(self):
        Path("libbpf.pc").write_text("Name: libbpf\nDescription:\nVersion: 0.8.1\n")
        done = subprocess.run(["make", "-s", f"BUILD={self.folder}/build", "user"], cwd=ROOT,
                              env=os.environ | {"PKG_CONFIG_PATH": str(self.folder)},
                              capture_output=True, text=True)
        self.assertNotEqual(done.returncode, 0)
        self.assertIn("needs libbpf 1.0 or later, and this is 0.8.1", done.stderr)


class Dkms(CliTest):
    def configure(self, options):
        Path(".config").write_text("".join(f"{option}=y\n" for option in options))

    def lack(self, release="6.1.0-1-amd64", arch="x86_64"):
        """What dkms.conf says that the kernel lacks, having excluded it; or ""."""
        script = 'action=build; . "$0"; [[ $kernelver =~ $BUILD_EXCLUSIVE_KERNEL ]]'
        done = subprocess.run(
            ["bash", "-c", script, ROOT / "dkms.conf"], capture_output=True, text=True,
            env=os.environ | {"kernelver": release, "arch": arch, "kernel_source_dir": "."})
        self.assertEqual(bool(done.returncode), bool(done.stderr))
        return done.stderr.partition("it needs ")[2].strip()

    def test_it_excludes_just_the_kernels_that_the_module_refuses(self):
        pairs = re.findall(r"(CONFIG_\w+) or (CONFIG_\w+)", REQUIRED.read_text())
        for absent in [(), *itertools.combinations(OPTIONS, 1), *pairs]:
            with self.subTest(absent):
                present = [option for option in OPTIONS if option not in absent]
                self.configure(present)
                errors = subprocess.run(
                    ["cpp", "-DCONFIG_X86_64", *(f"-D{option}" for option in present), REQUIRED],
                    capture_output=True, text=True).stderr
                named = re.search(r'needs a kernel with (.*)"|$', errors)[1] or ""
                self.assertEqual(self.lack(), named)

    def test_it_excludes_old_kernels_and_other_processors(self):
        self.configure(OPTIONS)
        for release in "6.1.0-59-arm64", "6.9.1", "6.12.0", "7.0.0", "10.1.0":
            self.assertEqual((self.lack(release), self.lack(release, "aarch64")), ("", ""))
        for release in "5.10.0-30-amd64", "5.15.0-91-generic", "6.0.12":
            self.assertEqual((self.lack(release), self.lack(release, "aarch64")),
                             ("", "Linux 6.1 or later"))
        for release in "4.19.0-20-amd64", "5.4.0-150-generic", "5.9.16", "5.1.0":
            self.assertEqual(self.lack(release), "Linux 5.10 or later")
        self.assertEqual(self.lack(arch="i686"), "x86-64 or arm64")

    def test_the_toolchain_is_the_kernels_and_pahole_is_optional(self):
        def flags():
            return run(ROOT / "scripts/package/kbuild-flags", ".",
                       env={"PATH": str(self.folder)}).stdout.split()

        for tool in "grep", "sed":
            Path(tool).symlink_to(shutil.which(tool))
        self.configure(["CONFIG_CC_IS_GCC"])
        self.assertEqual(flags(), ["CONFIG_DEBUG_INFO_BTF_MODULES="])
        Path("pahole").touch(0o755)
        self.assertEqual(flags(), [])
        self.configure(["CONFIG_CC_IS_CLANG"])
        self.assertEqual(flags(), ["CC=clang"])
        self.configure(["CONFIG_CC_IS_CLANG", "CONFIG_LD_IS_LLD"])
        self.assertEqual(flags(), ["LLVM=1"])
        Path(".config").write_text(Path(".config").read_text() + "CONFIG_CLANG_VERSION=160006\n")
        self.assertEqual(flags(), ["LLVM=1"])
        Path("clang-16").touch(0o755)
        self.assertEqual(flags(), ["LLVM=-16"])

    def test_what_dkms_appends_does_not_override_the_kernels_compiler(self):
        Path(".config").write_text("CONFIG_CC_IS_CLANG=y\nCONFIG_CLANG_VERSION=160006\n")
        Path("Makefile").write_text("modules:\n\t@echo $(CC) $(LLVM); exit $(STATUS)\n")
        Path("clang-16").touch(0o755)
        for status in 0, 1:
            done = subprocess.run(
                ["bash", "-c", '. "$0"; eval "${MAKE[0]} CC=clang LLVM=1"', ROOT / "dkms.conf"],
                env={"PATH": f"{self.folder}:{os.environ['PATH']}", "kernel_source_dir": ".",
                     "STATUS": str(status), "MAKEFLAGS": "-s"}, capture_output=True, text=True)
            self.assertEqual((done.stdout, bool(done.returncode)), ("clang-16\n", bool(status)))

    def test_the_symbols_are_kept_whether_or_not_the_folder_has_its_name_yet(self):
        Path("Module.symvers").write_text("symbols")
        for kernel, folder in ("usual", "x86_64"), ("3.1.7", ".tmp_x86_64_aB3dE9"):
            Path(kernel, folder, "module").mkdir(parents=True)
            run(ROOT / "scripts/package/keep-symvers", f"{kernel}/x86_64")
            self.assertEqual(os.listdir(kernel), [folder])
            self.assertEqual(Path(kernel, folder, "module/Module.symvers").read_text(), "symbols")
