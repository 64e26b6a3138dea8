# SPDX-License-Identifier: GPL-2.0
"""Which functions a name, a glob or a module prefix hooks."""

import re

from tests.harness.guest import NEST, GuestTest, call, hooked, ktrail, outline, workload
from tests.harness.process import run

COPIES = ["shape_clone.isra.0", "shape_clone.constprop.0", "shape_clone.part.0",
          "shape_clone.constprop.0.isra.0", "shape_clone.llvm.123"]


class Targets(GuestTest):
    def test_globs(self):
        for pattern, names in (("shape_l?af", {"shape_leaf"}), ("*pe_middle", {"shape_middle"}),
                               ("shape_[mo]*", {"shape_middle", "shape_outer"}),
                               ("ktrail_test:*_outer", {"shape_outer"})):
            with self.subTest(pattern=pattern):
                calls = self.record(pattern, command=workload("nest")).calls()
                self.assertEqual({c["func"] for c in calls}, names)

    def test_overlapping_targets_record_a_call_once(self):
        recording = self.record("shape_*", "shape_leaf", "shape_leaf", "ktrail_test:shape_leaf",
                                command=workload("nest"))
        self.assertEqual(outline(recording.calls()), NEST)

    def test_a_syscall_glob_sees_each_syscall_once(self):
        calls = self.record("sys:*", command=workload("getppid", count=7)).calls()
        self.assertEqual([c["depth"] for c in calls if "getppid" in c["func"]], [0] * 7)

    def test_a_syscall_whose_function_has_another_name(self):
        program = ("import ctypes, os; os.uname(); ctypes.CDLL(None).personality(0xffffffff); "
                   "os.posix_fadvise(os.open('/bin/sh', 0), 0, 0, os.POSIX_FADV_NORMAL)")
        calls = self.record("sys:uname", "sys:personality", "sys:fadvise64",
                            command=["python3", "-Sc", program]).calls()
        self.assertRegex(" ".join(c["func"] for c in calls),
                         r"uname \w+personality \w+fadvise64")

    def test_a_name_finds_the_compilers_copies_and_says_so(self):
        session = self.session("shape_clone")
        self.assertCountEqual(hooked(), COPIES)
        self.assertEqual(call("clones"), 21)
        recording = session.stop()
        self.assertEqual([c["func"].split(".")[0] for c in recording.calls()], ["shape_clone"] * 5)
        self.assertIn("shape_clone.isra.0", recording.stderr)

    def test_a_cold_part_is_no_call_of_its_own(self):
        calls = self.record("shape_split*", "shape_rare", command=workload("split", 1)).calls()
        self.assertEqual(outline(calls), [(0, "shape_split"), (1, "shape_rare")])

    def test_padding_is_no_function(self):
        if " __pfx_shape_leaf" not in run("grep", "shape_leaf", "/proc/kallsyms").stdout:
            self.skipTest("the kernel's functions have no padding")
        self.assertEqual(ktrail("list", "ktrail_test:*shape_leaf").stdout.split(),
                         ["ktrail_test:shape_leaf"])

    def test_a_name_finds_every_static_function_of_that_name(self):
        calls = self.record("shape_namesake", command=workload("namesakes")).calls()
        self.assertEqual([c["stack"][0] for c in calls], ["call_first_namesake", "call_namesakes"])

    def test_a_glob_hooks_the_rest_when_some_matches_have_no_hook_site(self):
        calls = self.record("shape_*", command=workload("hidden")).calls()
        self.assertEqual([(c["func"], c["stack"][:2]) for c in calls],
                         [("shape_leaf", ["shape_notrace", "call_hidden"])])

    def test_all_that_list_prints_can_be_hooked(self):
        listed = ktrail("list", "shape_*").stdout.splitlines()
        names = [re.search(r"shape_\S+", line)[0] for line in listed]
        self.assertIn("shape_leaf", names)
        session = self.session(*names)
        self.assertEqual(set(hooked()), set(names))
        session.stop()

    def test_no_symbol_no_hook_site_and_no_hits_read_differently(self):
        def message(name, status):
            done = ktrail("record", name, "--", *workload("leaf"), status=status)
            return done.stderr.replace(name, "NAME")

        messages = [message("shape_absent", 125), message("shape_notrace", 125),
                    message("shape_outer", 0)]
        self.assertEqual(len(set(filter(None, messages))), 3, messages)

    def test_nothing_is_hooked_while_ftrace_is_switched_off(self):
        self.setting("/proc/sys/kernel/ftrace_enabled", 0)
        done = ktrail("record", "shape_leaf", "--", *workload("leaf"), status=125)
        self.assertIn("ftrace_enabled", done.stderr)

    def test_names_resolve_when_kernel_addresses_are_hidden(self):
        self.setting("/proc/sys/kernel/kptr_restrict", 2)
        self.load()
        (leaf,) = self.record("shape_leaf", command=workload("leaf")).calls()
        self.assertEqual(leaf["stack"][:2], ["path_direct", "path_run"])
