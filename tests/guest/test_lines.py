# SPDX-License-Identifier: GPL-2.0
"""--lines, and source files, lines, offsets and inlined functions as targets."""

import contextlib
import os
import re
import shutil
import socket
import subprocess
import unittest
import urllib.request
from pathlib import Path

from tests.harness.guest import (SYSCALL_ENTRY, X86, call, configured, ktrail, needs, outline, slow,
                                 workload)
from tests.harness.process import run, wait_until
from tests.harness.stress import mount_debugfs
from tests.harness.thermo import SOURCE, ThermoTest, line_of, measure, tell

STORE = line_of("t->limit = limit;")


def name(function, text):
    return f"{function}:{line_of(text)}: {SOURCE[line_of(text) - 1].strip()}"


def kprobes():
    mount_debugfs()
    return Path("/sys/kernel/debug/kprobes/list").read_text().splitlines()


def first_call_site(function):
    """The offset in the function that its first hooked callee returns to."""
    text = ktrail("trace", "--no-inline", "thermo_sample", "-n", 1, "--",
                  "cat", "/dev/thermo").stdout
    return re.search(rf"{function}\+(0x\w+)", text)[1]


def has_indexed(url):
    with contextlib.suppress(OSError), urllib.request.urlopen(f"{url}/metrics") as reply:
        return b"found_debuginfo_total" in reply.read()


@needs("KPROBES")
class Lines(ThermoTest):
    def test_which_of_several_equal_errors_it_was(self):
        self.start()
        session = self.mine("--lines", "--errors", "thermo_set_limit")
        for limit in "x", 200, 50, 5:
            tell(f"limit {limit}")
        recording = session.stop()
        calls = recording.calls()
        ends = [at - 1 for at, c in enumerate(calls) if not c["depth"]][1:] + [-1]
        tests = [[c["func"] for c in calls[:end + 1 or None] if "if (" in c["func"]][-1]
                 for end in ends]
        self.assertEqual(tests, [name("thermo_set_limit", text) for text in
                                 ("if (kstrtoint", "if (limit > 125)", "if (limit <= ")])
        self.assertEqual([c["func"] for c in calls if re.search(r"t->limit|return 0", c["func"])],
                         [])
        self.assertRegex(recording.tree(),
                         r"\|   thermo:thermo_set_limit:\d+: if \(limit > 125\)\n")
        self.assertEqual(kprobes(), [])

    def test_lines_stand_among_the_callees_of_a_module_that_loads_later(self):
        recording = self.record("--lines", "-G", "--no-interrupts", "-N", "_dev_err",
                                "thermo:thermo_start", command=["insmod", "thermo.ko", "fault=3"])
        self.assertRegex(recording.stderr, r"\Aktrail: recorded .*\n\Z")
        optional = re.compile(r"if \(err|return|int err|: }$")
        self.assertEqual([c["func"] for c in recording.calls()[1:]
                          if not optional.search(c["func"])],
                         [name("thermo_start", "/* not every"), "thermo_load_trim",
                          name("thermo_start", "!= THERMO_ID"), "thermo_read_id",
                          name("thermo_start", "err = thermo_reset"), "thermo_reset",
                          name("thermo_start", "if (!thermo_is_ready"), "thermo_is_ready",
                          name("thermo_start", "still warming")])

    def test_the_last_function_of_a_module_is_probed_or_counted(self):
        """The kernel oopses on some kprobes in a function that ends a module's code."""
        init = "init_module" if configured("CC_IS_CLANG") else "thermo_init"  # it keeps one name
        recording = self.record("--lines", f"thermo:{init}", command=["insmod", "thermo.ko"])
        self.assertNotEqual(len(recording.calls()) > 1, "passed over" in recording.stderr)

    def test_places_are_instants_with_their_callers(self):
        self.start()
        offset = first_call_site("thermo_measure")
        session = self.mine(f"thermo_set_limit:{STORE}", "thermo_count", "thermo_read",
                            f"thermo:thermo_measure+{offset}/0x40")
        for command in "limit 200", "limit 60":
            tell(command)
        self.assertEqual(measure(), "21 of 60\n")
        calls = session.stop().calls()
        self.assertEqual(outline(calls), [(0, name("thermo_set_limit", "t->limit = limit;")),
                                          (0, "thermo_read"),
                                          (1, "thermo_count (inlined in thermo_measure)"),
                                          (1, f"thermo_measure+{offset}")])
        self.assertEqual((calls[0]["outcome"], calls[0]["context"]), ("instant", "task"))
        self.assertEqual((calls[0]["stack"][0], calls[0]["stack"][-1]),
                         ("thermo_write", SYSCALL_ENTRY))

    def test_a_place_in_an_interrupt_and_in_the_kernel_itself(self):
        text = ktrail("trace", "--no-inline", "-n", 1, "vfs_read", "--",
                      "cat", "/proc/uptime").stdout
        place = re.search(r"ksys_read\+0x\w+", text)[0]
        self.assertIn(place, [c["func"] for c in
                              self.record(place, command=["cat", "/proc/uptime"]).calls()])
        text = ktrail("trace", "--no-inline", "shape_leaf", "--", *workload("nest")).stdout
        session = self.session(re.search(r"shape_middle\+0x\w+", text)[0])
        for path in "hardirq", "softirq", "direct":
            call("nest", path=path)
        self.assertEqual([c["context"] for c in session.stop().calls()],
                         ["hardirq"] * 2 + ["softirq"] * 2 + ["task"] * 2)

    def test_a_source_file(self):
        self.start()
        listed = ktrail("trace", "--dry-run", "f:therm?.c").stdout.split()
        self.assertLessEqual({"thermo:thermo_reset", "thermo:thermo_write"}, set(listed))
        self.assertEqual([item for item in listed if not item.startswith("thermo:thermo_")], [])

    def test_standing_places_follow_their_module_and_go_one_by_one(self):
        ktrail("hook", "add", f"thermo:thermo_set_limit:{STORE}", "thermo:thermo_count")
        for _ in range(2):
            self.start()
            tell("limit 60")
        self.assertRegex(ktrail("hook", "ls").stdout, rf"thermo_set_limit:{STORE} +1\n")
        ktrail("hook", "rm", f"thermo:thermo_set_limit:{STORE}")
        self.assertEqual(len(kprobes()), 1)
        tell("limit 60")
        measure()
        self.unload("thermo")
        text = ktrail("trace", "--no-follow", "--no-fold").stdout
        self.assertEqual((text.count("t->limit = limit;"), text.count("(inlined in")), (2, 1))

    def test_refusals(self):
        self.start()
        for target, words in (
                ("thermo_set_limit:1", r"no statement of thermo_set_limit starts at line 1 of "
                                       r".*thermo.c\n  the nearest is at line \d+"),
                ("thermo_measure+0x9999", "allows no probe there"),
                ("ksys_read+" + ("1" if X86 else "2"), "allows no probe there"),
                ("no_such_function+4", "no function is named no_such_function")):
            with self.subTest(target):
                self.assertRegex(ktrail("trace", "-d", 1, target, status=1).stderr, words)

    @unittest.skipIf(os.uname().release.endswith("-debug"), "this kernel's debug data is at hand")
    def test_without_debug_data_the_package_is_named(self):
        self.assertRegex(ktrail("trace", "-d", 1, "vfs_read:500", status=1).stderr,
                         "needs the debug data of the kernel(?s:.*)"
                         f"linux-image-{re.escape(os.uname().release)}-dbg")

    def test_a_name_that_a_named_file_lacks(self):
        done = ktrail("trace", "thermo:probe", "--", "insmod", "./thermo.ko", status=125)
        self.assertIn("did you mean 'thermo:thermo_probe'", done.stderr)

    @slow
    def test_debug_data_from_a_debuginfod_server(self):
        if not shutil.which("debuginfod"):
            self.skipTest("this guest has no debuginfod")
        Path("served").mkdir()
        run("objcopy", "--only-keep-debug", "thermo.ko", "served/thermo.debug")
        run("objcopy", "--strip-debug", "thermo.ko")
        trace = ["trace", "--lines", "thermo:thermo_start", "--", "insmod", "thermo.ko"]
        installed = Path(f"/lib/modules/{os.uname().release}/extra/thermo.ko")
        run("mount", "--bind", "thermo.ko", installed)
        self.addCleanup(run, "umount", installed)
        self.assertIn("build it with -g", ktrail(*trace, status=125).stderr)
        with socket.create_server(("127.0.0.1", 0)) as unused:
            port = unused.getsockname()[1]
        self.spawn("debuginfod", "-p", port, "-d", ":memory:", "-F", "served",
                   stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        url = f"http://127.0.0.1:{port}"
        wait_until(lambda: has_indexed(url), "the server has found the file")
        done = ktrail(*trace, env=os.environ | {
            "DEBUGINFOD_URLS": url, "DEBUGINFOD_CACHE_PATH": str(self.folder / "cache")})
        self.assertIn(f"thermo_start:{line_of('err = thermo_reset')}", done.stdout)
