# SPDX-License-Identifier: GPL-2.0
"""Targets in modules that come, go and come back."""

import collections
from pathlib import Path

from tests.harness.guest import GuestTest, hooked, outline
from tests.harness.process import run

A, B = "ktrail_twin_a", "ktrail_twin_b"


def work(module, count):
    Path(f"/sys/module/{module}/parameters/call").write_text(str(count))


def counts(calls):
    return collections.Counter((c["module"], c["func"], c["stack"][0]) for c in calls)


class Modules(GuestTest):
    def test_a_module_prefix_picks_one_of_two_namesakes(self):
        self.load(A)
        self.load(B)
        one, both = self.session(f"{A}:work"), self.session("work")
        work(A, 3)
        work(B, 5)
        self.assertEqual(counts(one.stop().calls()), {(A, "work", "twin_a_call"): 3})
        self.assertEqual(counts(both.stop().calls()),
                         {(A, "work", "twin_a_call"): 3, (B, "work", "twin_b_call"): 5})

    def test_hooked_before_its_init_runs_and_again_after_a_reload(self):
        session = self.session(f"{A}:twin_probe", f"{A}:work")
        self.assertEqual(hooked(), [])
        for count in (1, 2, 4):
            self.load(A)
            work(A, count)
        self.assertEqual(counts(session.stop().calls()),
                         {(A, "twin_probe", "twin_init"): 3, (A, "work", "twin_a_call"): 7})

    def test_the_init_function_itself(self):
        session = self.session(f"{A}:*")
        self.load(A)
        calls = session.stop().calls()
        self.assertEqual(outline(calls), [(0, "twin_init"), (1, "twin_probe")])
        self.assertEqual(calls[0]["stack"][0], "do_one_initcall")
        self.assertReturned(calls)

    def test_a_module_loaded_in_the_place_of_a_hooked_one_is_left_alone(self):
        self.load(A)
        session = self.session(f"{A}:*")
        work(A, 2)
        self.unload(A)
        self.load(B)
        work(B, 3)
        self.assertEqual(hooked(), [])
        calls = session.stop().calls()
        self.assertEqual(outline(calls), [(0, "twin_a_call"), (1, "work"), (1, "work")])

    def test_frames_keep_their_names_when_another_module_takes_the_address(self):
        session = self.session(f"{A}:work", f"{B}:work")
        for module, count in ((A, 1), (B, 2), (A, 4), (B, 8)):
            self.load(module)
            work(module, count)
            self.unload(module)
        self.assertEqual(counts(session.stop().calls()),
                         {(A, "work", "twin_a_call"): 5, (B, "work", "twin_b_call"): 10})

    def test_a_module_that_fails_to_load_leaves_no_hook(self):
        session = self.session(f"{A}:work")
        run("modprobe", A, "call=many", status=1)
        self.assertEqual(hooked(), [])
        self.load(A)
        work(A, 1)
        self.assertEqual(counts(session.stop().calls()), {(A, "work", "twin_a_call"): 1})

    def test_ktrails_own_work_is_no_part_of_a_modules_loading(self):
        self.unload("ktrail_twin_a")
        self.addCleanup(self.unload, "ktrail_twin_a")
        recording = self.record("--graph", "--no-interrupts", "do_init_module",
                                command=["modprobe", "ktrail_twin_a"])
        functions = {row["func"] for row in recording.info()["functions"]}
        self.assertIn("twin_probe", functions)
        self.assertEqual([name for name in functions if "ftrace_set_filter" in name], [])
