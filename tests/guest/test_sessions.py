# SPDX-License-Identifier: GPL-2.0
"""Sessions side by side, and what is left when one dies."""

import json

from tests.harness.guest import NEST, GuestTest, Recording, call, hooked, ktrail, outline
from tests.harness.process import run, wait_until


class Sessions(GuestTest):
    def test_each_sees_its_own_functions_at_its_own_depths(self):
        expected = {
            ("shape_*",): NEST,
            ("shape_outer",): [(0, "shape_outer")],
            ("shape_leaf",): [(0, "shape_leaf")] * 3,
            ("shape_outer", "shape_leaf"): [(0, "shape_outer")] + [(1, "shape_leaf")] * 3,
        }
        sessions = {targets: self.session(*targets) for targets in expected}
        self.assertEqual(call("nest", 1, count=10), 210)
        for targets, session in sessions.items():
            calls = session.stop().calls()
            self.assertEqual(outline(calls), expected[targets] * 10)
            self.assertReturned(calls)

    def test_each_sees_its_own_tasks(self):
        counts = {"first": 3, "second": 5}
        sessions = {name: self.session("--comm", name, "shape_leaf") for name in counts}
        for name, count in counts.items():
            run("ktrail-workload", "--name", name, "--count", count, "leaf")
        for name, session in sessions.items():
            self.assertEqual([c["comm"] for c in session.stop().calls()], [name] * counts[name])

    def test_one_ending_leaves_the_others_hooks(self):
        brief, lasting = self.session("shape_leaf", "shape_outer"), self.session("shape_leaf")
        call("leaf")
        self.assertEqual(len(brief.stop().calls()), 1)
        self.assertEqual(hooked(), ["shape_leaf"])
        call("leaf")
        self.assertEqual(len(lasting.stop().calls()), 2)
        self.assertEqual(hooked(), [])

    def test_a_return_never_reaches_a_later_session(self):
        first = self.session("shape_wait")
        early = self.sleepers(name="early")
        first.stop()
        second = self.session("shape_wait")
        late = self.sleepers(name="late")
        call("release")
        self.assertEqual([early.communicate()[0], late.communicate()[0]], ["42\n"] * 2)
        calls = second.stop().calls()
        self.assertEqual([c["comm"] for c in calls], ["late"])
        self.assertReturned(calls)

    def test_kill_9_removes_the_hooks_and_the_file_opens(self):
        session = self.session("shape_leaf", "shape_wait")
        call("leaf", count=100)
        sleeper = self.sleepers()

        def written():
            done = ktrail("info", "--json", session.path, status=None)
            return done.stdout and json.loads(done.stdout)["calls"] == 101

        wait_until(written, "the calls are in the file")
        session.process.kill()
        session.process.wait()
        self.assertEqual(hooked(), [])
        call("release")
        self.assertEqual(sleeper.communicate()[0], "42\n")
        self.assertEqual(outline(Recording(session.path).calls()),
                         [(0, "shape_leaf")] * 100 + [(0, "shape_wait")])
