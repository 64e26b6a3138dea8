# SPDX-License-Identifier: GPL-2.0
"""-t and --errors: trees stay pending in the kernel, and only the wanted ones come out."""

import os
import select

from tests.harness import TIMEOUT
from tests.harness.guest import NO_CLOCK, GuestTest, call, ktrail, on_cpu, outline, workload

EPROBE_DEFER = 517
STALL = [(0, "shape_stall"), (1, "shape_leaf"), (1, "shape_sleep"), (1, "shape_leaf")]
CAUSE = [(0, "shape_probe"), (1, "shape_claim"), (2, "shape_find")]


class SlowAndFailingCalls(GuestTest):
    def mine(self, *options):
        return self.session("-p", os.getpid(), "--no-interrupts", *options)

    def test_only_slow_calls_and_with_a_graph_their_whole_trees(self):
        plain = self.mine("-t", "250ms", "shape_*")
        graph = self.mine("-t", "250ms", "--graph", "shape_stall")
        two = self.mine("-t", "250ms", "-n", 2, "shape_stall")
        for cpu, ms in enumerate((0, 300, 1, 0, 300, 0, 300)):
            with on_cpu(cpu % 2):
                call("stall", ms)
        calls = plain.stop().calls()
        self.assertEqual(outline(calls), [(0, "shape_stall"), (1, "shape_sleep")] * 3)
        self.assertEqual([c["cpu"] for c in calls], [1, 1, 0, 0, 0, 0])
        self.assertTrue(all(c["offcpu_ns"] > 290e6 for c in calls), calls)
        recording = graph.stop()
        calls = recording.calls()
        self.assertEqual([line for line in outline(calls) if "shape" in line[1]], STALL * 3)
        self.assertEqual([c["func"] for c in calls].count("msleep"), 3)
        self.assertReturned(calls)
        self.assertEqual(recording.losses(), {})
        self.assertEqual(len(two.stop().calls()), 2)

    def test_a_slow_call_beneath_a_hooked_one_names_its_real_callers(self):
        recording = self.record("-t", "20ms", "--all-stacks", "ktrail_test:shape_stall",
                                "ktrail_test:shape_sleep", command=workload("stall", 30))
        self.assertEqual([c["stack"][:2] for c in recording.calls()],
                         [["path_direct", "path_run"], ["shape_stall", "path_direct"]])

    def test_fast_calls_never_reach_the_ring(self):
        session = self.mine("-t", "5s", "-b", "16K", "shape_*")
        with session.reader_stopped():
            self.assertEqual(call("nest", 1, count=5000), 21 * 5000)
        recording = session.stop()
        self.assertEqual((recording.calls(), recording.losses()), ([], {}))
        self.assertIn("no call qualified", recording.stderr)

    def test_a_tree_too_large_to_hold_loses_counted_calls_only_if_it_is_kept(self):
        options = ["--graph", *NO_CLOCK, "-b", "64K", "shape_crowd"]
        kept, dropped = self.mine("-t", "45ms", *options), self.mine("-t", "60s", *options)
        call("crowd", 3000)
        recording = kept.stop()
        calls, lost = recording.calls(), recording.losses()
        self.assertEqual([c["duration_ns"] for c in calls].count(None), lost.get("return", 0))
        self.assertEqual(len(calls) + lost.get("held", 0) + lost.get("ring", 0), 3002)
        recording = dropped.stop()
        self.assertEqual((recording.calls(), recording.losses()), ([], {}))

    def test_an_overdue_call_is_reported_while_it_is_open(self):
        session = self.session("-t", "50ms", "shape_wait")
        sleeper = self.sleepers()
        self.assertTrue(select.select([session.process.stderr], [], [], TIMEOUT)[0])
        self.assertIn(f"overdue: ktrail_test:shape_wait in sleeper [{sleeper.pid}]",
                      session.process.stderr.readline())
        call("release")
        sleeper.wait()
        stuck = self.sleepers()
        call("sleep", 60)
        first, second = session.stop().calls()
        self.assertGreater(first["duration_ns"], 1e9)
        self.assertEqual((second["tid"], second["outcome"]), (stuck.pid, "running"))

    def test_tasks_that_die_or_stay_in_held_calls(self):
        recording = self.record("-t", "60s", "do_exit", "sys:*",
                                command=["sh", "-c", "for i in 1 2 3 4 5; do (:); done"])
        self.assertEqual((recording.calls(), recording.losses()), ([], {}))
        session = self.session("-t", "60s", "shape_wait")
        sleeper = self.sleepers(20)
        self.assertEqual(session.stop().calls(), [])
        session = self.session("shape_wait", "shape_leaf")
        call("release")
        self.assertEqual(sleeper.communicate()[0], f"{42 * 20}\n")
        self.assertEqual(session.stop().calls(), [])

    def test_only_failing_calls_and_with_a_graph_the_path_to_the_cause(self):
        plain = self.mine("--errors", "shape_*")
        graph = self.mine("--errors", "--graph", "shape_probe")
        self.assertEqual([call("probe", error) for error in (0, EPROBE_DEFER, 0)],
                         [0, EPROBE_DEFER, 0])
        calls = plain.stop().calls()
        alone = [(0, "shape_optional")]
        self.assertEqual(outline(calls), alone + [CAUSE[0], (1, "shape_optional"), *CAUSE[1:],
                                                  (1, "shape_complain")] + alone)
        self.assertEqual(["stack" in c for c in calls], [not c["depth"] for c in calls])
        recording = graph.stop()
        self.assertEqual(outline(recording.calls()), [CAUSE[0], (1, "shape_optional"), *CAUSE[1:],
                                                      (1, "shape_complain")])
        self.assertEqual(recording.tree().count("-EPROBE_DEFER"), 4)

    def test_why_a_syscall_fails(self):
        done = ktrail("trace", "--graph", "--errors", "sys:openat", "--",
                      "cat", "/sys/nothing", status=1)
        self.assertRegex(done.stdout, r"(?s)do_fil[ep]_open.*path_openat.*-ENOENT")
        self.assertNotIn("kmem_cache_alloc", done.stdout)

    def test_why_the_probe_of_a_module_that_is_not_loaded_yet_fails(self):
        self.unload("ktrail_twin_a")
        recording = self.record("--graph", "ktrail_twin_a:twin_init", "--errors", "-a",
                                command=["modprobe", "ktrail_twin_a", "fail=1"], status=1)
        self.assertEqual(outline(recording.calls()), [(0, "twin_init"), (1, "twin_probe")])

    def test_standing_hooks_that_choose_beside_one_that_does_not(self):
        self.load()
        ktrail("hook", "add", "-t", "250ms", "shape_stall")
        ktrail("hook", "add", "shape_leaf")
        call("stall", 0)
        call("stall", 300)
        self.assertIn("--slower-than 250ms", ktrail("hook", "ls").stdout)
        recording = self.record("-a", command=workload("getppid"))
        self.assertEqual(outline(recording.calls()),
                         [(0, "shape_leaf")] * 2 + [line for line in STALL if line != STALL[2]])

    def test_keep_last_bounds_the_file(self):
        """A call's size in the file is that of the jitter in its times, which the host decides."""
        for count in 1500000, 3000000, 6000000:
            recording = self.record("--keep-last", "1M", "-b", "64M", "sys:getppid",
                                    command=workload("getppid", count=count))
            if "overwritten" in recording.losses():
                break
        info = recording.info()
        self.assertLess(recording.path.stat().st_size, 1.1 * 2**20)
        self.assertGreater(recording.losses()["overwritten"], 0)
        self.assertEqual(info["calls"] + info["lost"], count)
