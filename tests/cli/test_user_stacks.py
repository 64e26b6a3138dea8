# SPDX-License-Identifier: GPL-2.0
"""User stacks are whole, and their frames have the right names."""

import os
import random
import re
import shutil
import subprocess
from pathlib import Path

from tests.harness import KTRAIL, NOBODY
from tests.harness.cli import ktrail
from tests.harness.folded import AWKWARD, AWKWARD_STACKS, BURN, MAIN, PROGRAMS, SOURCES
from tests.harness.process import output, run
from tests.harness.profiling import ProfileTest

JIT = PROGRAMS / "jit"
INLINED = r"_\[i\];"
INLINES = f";main;inlines;outer{INLINED}inner{INLINED}leaf;"


class Unwinding(ProfileTest):
    def test_dwarf_gets_through_everything(self):
        profile = self.burn(f"{AWKWARD},forks,clocks", 60)
        for among, whole in {
            **AWKWARD_STACKS,
            "seventy;leaf;": MAIN + "forks;seventy;leaf;",
            "clocks;clock_gettime;": MAIN + "clocks;clock_gettime;",
        }.items():
            self.assertMostly(profile, whole, among, share=1)
        self.assertMostly(profile, MAIN + "clocks;clock_gettime;[^;]*;", "clocks;", share=0.1)
        self.assertMostly(profile, r"^[^;]*;[^[]", share=0.98)
        self.assertNotIn("cut short", profile.stderr)

    def test_frame_pointers(self):
        profile = self.burn("split,wide", 200, "--unwind", "fp", program=PROGRAMS / "burn-fp")
        self.assertMostly(profile, r"^burn-fp;[^;[]*;main;(split;(seventy|thirty)|wide);leaf;")
        self.assertNotIn("cut short", profile.stderr)

    def test_frame_pointers_that_are_not_there(self):
        profile = self.burn("split", 100, "--unwind", "fp")
        self.assertMostly(profile, r"^burn;\[cut\];leaf;")
        self.assertRegex(profile.stderr, r"(9\d|100)% of user stacks are cut .*--unwind dwarf")

    def test_nine_stacks_of_ten_are_cut(self):
        profile = self.burn("mostly_wide", 300, "-o", "cut.svg")
        cut = profile.weight(r"^burn;\[cut\];")
        self.assertAlmostEqual(cut / profile.total, 0.9, delta=0.05)
        self.assertEqual(self.facts()["lost_by_cause"]["user_stack"], cut)
        warning = re.search(r"(\d+)% of user stacks are cut short", profile.stderr)
        self.assertAlmostEqual(int(warning[1]), 90, delta=5)
        self.assertIn(warning[0], Path("cut.svg").read_text())

    def test_frames_larger_than_the_copy(self):
        self.assertMostly(self.burn("wide", 50, "--stack-size", "64K"), MAIN + "wide;leaf;",
                          ";leaf;", share=1)
        # Beneath leaf is the dynamic linker, which breaks the chain of frame pointers.
        self.assertMostly(self.burn("wide", 50, program=PROGRAMS / "burn-fp"),
                          r"^burn-fp;[^[]*main;wide;leaf;$", ";leaf;$", share=1)

    def test_go(self):
        if not shutil.which("go"):
            self.skipTest("there is no go")
        run("go", "build", "-o", "nested", SOURCES / "nested.go")
        # A leaf has no frame of its own, so frame pointers pass over its caller.
        for unwind, outer in ("dwarf", "main.outer;"), ("fp", "(main.outer;)?"):
            profile = self.profile("--unwind", unwind, command=["./nested"])
            self.assertMostly(profile, "^nested;runtime.goexit[^;]*;runtime.main;main.main;"
                              f"{outer}main.leaf;", "main.leaf;")
        run("strip", "nested")
        self.assertMostly(self.profile(command=["./nested"]),
                          "^nested;runtime.goexit;runtime.main;main.main;main.outer;main.leaf;")


class Names(ProfileTest):
    def test_no_pie_and_no_debug_data(self):
        profile = self.burn("split", 50, program=PROGRAMS / "burn-plain", inline=True)
        self.assertMostly(profile, MAIN + "split;(seventy|thirty);leaf;")

    def test_inlined_frames(self):
        self.assertMostly(self.burn("inlines", 50, inline=True), INLINES)
        self.assertMostly(self.burn("inlines", 50), ";main;inlines;leaf;")

    def test_libraries_that_take_turns_at_one_address(self):
        libraries = [PROGRAMS / "plugin.so", PROGRAMS / "other.so", PROGRAMS / "plugin.so"]
        profile = self.profile(command=[BURN, "plugins", 60, *libraries])
        self.assertMostly(profile, MAIN + "plugins;plugin_enter;plugin_leaf;", share=0.55)
        self.assertMostly(profile, MAIN + "plugins;plugin_enter;other_leaf;", share=0.25)

    def test_processes_that_live_a_millisecond(self):
        script = f"for i in $(seq 30); do {BURN} sort 1; done"
        profile = self.profile("-F", 5000, command=["sh", "-c", script])
        self.assertMostly(profile, MAIN + "sort;.*;compare;leaf;", "^burn;", share=0.3)
        self.assertNever(profile, r"(^|;)burn\+0x")

    def test_processes_of_a_millisecond_have_names_for_a_stranger_without_the_program(self):
        shutil.copy(BURN, "burn")
        self.profile("-F", 5000, command=["sh", "-c", "for i in $(seq 20); do ./burn sort 1; done"])
        Path("burn").unlink()
        shutil.copy(KTRAIL, "ktrail")
        self.folder.chmod(0o755)
        stacks = ktrail("export", "--format", "folded", "-", input=Path("ktrail.data").read_bytes(),
                        executable="./ktrail", user=None if os.getuid() else NOBODY).stdout
        self.assertRegex(stacks, "main;sort;.*;compare;leaf")
        self.assertNotRegex(stacks, r";burn\+0x")

    def test_a_binary_that_is_overwritten_replaced_and_removed(self):
        other = PROGRAMS / "burn-other"
        script = (f"cp {BURN} p; ./p naps,split 150; cp {other} p; ./p naps,sort 150; "
                  f"rm p; cp {BURN} p; ./p naps,inlines 150; rm p")
        profile = self.profile(command=["sh", "-c", script])
        for stack in "seventy;leaf;", "compare;other_leaf;", "inlines;leaf;":
            self.assertMostly(profile, MAIN + f"(.*;)?{stack}", "^p;", share=0.2)
        self.assertNever(profile, r"seventy;other_leaf|compare;leaf|;p\+0x")

    def test_a_running_program_whose_file_is_gone(self):
        process = self.start("waits,split", 60000, program=shutil.copy(BURN, "./gone"))
        Path("gone").unlink()
        shutil.copy(PROGRAMS / "burn-other", "gone")
        process.stdin.close()
        profile = self.profile("-p", process.pid, "-n", 30, command=None)
        self.assertMostly(profile, MAIN + "split;seventy;leaf;")

    def strip(self, *options):
        run("objcopy", "--only-keep-debug", "--compress-debug-sections", BURN, "burn.debug")
        run("objcopy", "--strip-all", *options, BURN, "burn")

    def test_unknown_frames_show_file_and_offset(self):
        self.strip()
        symbols = dict(line.split()[::-2] for line in output("nm", BURN).splitlines()
                       if " T " in line)
        frames = "".join(rf"burn\+{int(symbols[name], 16):#x};" for name in ("inlines", "leaf"))
        self.assertMostly(self.burn("inlines", 50, program="./burn"), rf"^burn;[^[]*;{frames}")

    def test_a_debug_file_by_build_id(self):
        self.strip()
        build_id = re.search(r"Build ID: (..)(\w+)", output("readelf", "-n", "burn"))
        path = Path("debug/.build-id", build_id[1], f"{build_id[2]}.debug")
        path.parent.mkdir(parents=True)
        Path("burn.debug").rename(path)
        profile = self.burn("inlines", 50, "--debug-dir", "debug", program="./burn", inline=True)
        self.assertMostly(profile, INLINES)

    def test_a_debug_file_by_link(self):
        for options in [], ["--remove-section=.note.gnu.build-id"]:
            self.strip("--add-gnu-debuglink=burn.debug", *options)
            self.assertMostly(self.burn("inlines", 50, program="./burn"), ";inlines;leaf;")
            run("objcopy", "--only-keep-debug", PROGRAMS / "burn-other", "burn.debug")
            self.assertNever(self.burn("inlines", 30, program="./burn"), "leaf")

    def test_a_debug_file_that_dwz_has_shared(self):
        if not shutil.which("dwz"):
            self.skipTest("there is no dwz")
        run("objcopy", "--only-keep-debug", BURN, "burn.debug")
        shutil.copy("burn.debug", "other.debug")
        Path("shared").mkdir()
        run("dwz", "-m", "shared/common", "-r", "burn.debug", "other.debug")
        run("objcopy", "--strip-all", "--add-gnu-debuglink=burn.debug", BURN, "burn")
        self.assertMostly(self.burn("inlines", 50, program="./burn", inline=True), INLINES)
        Path("shared").rename("moved")
        self.assertIn("needs dwz's file shared/common",
                      self.burn("inlines", 50, program="./burn", inline=True).stderr)
        self.assertMostly(self.burn("inlines", 50, "--debug-dir", "moved", program="./burn",
                                    inline=True), INLINES)

    def assertInlinedOrExplained(self, cause):
        """Which it is depends on the version of libdw."""
        profile = self.burn("inlines", 50, program="./burn", inline=True)
        self.assertNotEqual(cause in profile.stderr, profile.weight(INLINES) > 0, profile)

    def test_a_dwo_file_with_a_relative_name(self):
        run("cc", "-O2", "-g", "-gsplit-dwarf", f"-fdebug-prefix-map={Path.cwd()}=.", "-pthread",
            "-D_GNU_SOURCE", "-o", "burn", SOURCES / "burn.c")
        self.assertInlinedOrExplained(".dwo was not found")
        for path in Path().glob("*.dwo"):
            path.unlink()
        self.assertIn(".dwo was not found",
                      self.burn("inlines", 50, program="./burn", inline=True).stderr)

    def test_sections_in_zstd(self):
        if subprocess.run(["objcopy", "--compress-debug-sections=zstd", BURN, "burn"]).returncode:
            self.skipTest("objcopy has no zstd")
        self.assertInlinedOrExplained("cannot read zstd")

    def test_mangled_names(self):
        self.assertMostly(self.profile(command=[PROGRAMS / "mangled", 50]),
                          ";crate::module::modern;crate::module::legacy;shapes::Box<int>::run;")

    def compiled(self, compiler, *args):
        if not shutil.which(compiler) or subprocess.run([compiler, "--version"],
                                                        capture_output=True).returncode:
            self.skipTest(f"there is no {compiler}")
        run(compiler, "-g", "-o", "nested", *args)
        return self.profile(command=["./nested"], inline=True)

    def test_cxx(self):
        self.assertMostly(self.compiled("g++", "-O2", SOURCES / "nested.cc"),
                          f";shapes::outer;shapes::Box<long>::inlined{INLINED}[^;]*>::leaf;")

    def test_rust(self):
        self.assertMostly(self.compiled("rustc", "-O", SOURCES / "nested.rs"),
                          f";nested::main;nested::shapes::inlined{INLINED}nested::shapes::leaf;")

    def test_damaged_programs_do_no_harm(self):
        """The loader reads only the segments, so anything may be in the rest."""
        original = BURN.read_bytes()
        sections = output("readelf", "-SW", BURN)
        first = int(re.search(r"\.comment +PROGBITS +\w+ (\w+)", sections)[1], 16)
        rng = random.Random(4)
        for number in range(40):
            damaged = bytearray(original)
            for _ in range(rng.choice([10, 100, 1000])):
                damaged[rng.randrange(first, len(damaged))] = rng.randrange(256)
            Path(f"p{number}").write_bytes(damaged)
            Path(f"p{number}").chmod(0o755)
        script = "for p in p*; do ./$p inlines,sort 3; done"
        self.assertMostly(self.profile(command=["sh", "-c", script], inline=True), r"^p\d+;")

    def test_the_recording_needs_no_files(self):
        shutil.copy(BURN, "burn")
        self.burn("split", 30, program="./burn")
        Path("burn").unlink()
        self.assertIn("main;split;seventy;leaf", ktrail("export", "--format", "folded").stdout)


class PerfMaps(ProfileTest):
    def jit(self, lines, *more, **options):
        profile = self.profile(command=[JIT, 60, lines, *more], **options)
        self.remove_maps(profile)
        return profile

    def test_names_and_bad_lines(self):
        profile = self.jit("int a.b(long, int)\nnonsense\n12 zz name")
        self.assertMostly(profile, MAIN + r"int a\.b\(long, int\);leaf;", ";leaf;", share=1)
        self.assertIn("skipped 2 bad lines", profile.stderr)

    def test_a_new_map_after_an_exec(self):
        profile = self.jit("first", JIT, 60, "La/B;::run")
        for name in "first", "La/B.::run":
            self.assertMostly(profile, f";main;{name};leaf;", ";leaf;", share=0.35)
        self.assertNever(profile, ";::run")

    def test_a_map_older_than_the_process(self):
        profile = self.jit("stale")
        self.assertRegex(profile.stderr, r"/tmp/perf-\d+.map is older than process")
        self.assertRegex(profile.stderr, "no names: run Java with .* Node with .* Python with")
        self.assertMostly(profile, MAIN + r"\[generated code\];leaf;", ";leaf;", share=1)

    def test_a_map_that_is_written_at_exit(self):
        profile = self.profile(command=[JIT, 250, "late"], env={"MAP_AT_EXIT": "1"})
        self.remove_maps(profile)
        self.assertMostly(profile, MAIN + "late;leaf;", ";leaf;", share=1)
        self.assertNotIn("no names", profile.stderr)

    def test_python(self):
        found = subprocess.run([SOURCES / "find-python"], stdout=subprocess.PIPE, text=True)
        if found.returncode:
            self.skipTest("there is no python3.12, nor micromamba to install one")
        profile = self.profile(command=[found.stdout.strip(), "-S", "-X", "perf",
                                        SOURCES / "nested.py", 2])
        self.remove_maps(profile)
        whole = ";_start;.*;py::baz:.*;py::bar:.*;py::foo:"
        self.assertMostly(profile, whole, r"py::(foo|step):|\[cut\]", share=0.99)
        self.assertMostly(profile, whole, share=0.95)
        self.assertMostly(profile, whole + ".*;py::step:", share=0.1)
