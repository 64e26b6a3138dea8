# SPDX-License-Identifier: GPL-2.0
"""--async: handed-off work under its cause, and what became of work that did not run."""

import os
import sys
import unittest

from tests.harness import TESTS
from tests.harness.disk import slow_disk
from tests.harness.guest import LINUX, GuestTest, ktrail, needs, workload
from tests.harness.network import NetworkTest, sender

WAYS = "workqueue delayed kthread timer hrtimer tasklet rcu ipi repeat".split()
MS = 10**6


def script(*commands):
    return ["sh", "-c", "; ".join(" ".join(command) for command in commands)]


class Links:
    """The calls of a recording, joined by their causes."""

    def __init__(self, recording):
        self.calls = recording.calls()
        self.by_id = {call["id"]: call for call in self.calls}
        self.parents, lanes = {}, {}
        for call in self.calls:
            lane = lanes.setdefault((call["tid"] or -call["cpu"] - 1, call["context"]), {})
            lane[call["depth"]] = call
            self.parents[call["id"]] = lane.get(call["depth"] - 1)

    def named(self, func):
        return [call for call in self.calls if call["func"] == func]

    def origin(self, call):
        """The ways by which work came from an outermost call that has no cause, and that call."""
        ways = []
        while call["cause"] or self.parents[call["id"]]:
            if call["cause"]:
                ways.insert(0, call["cause"]["via"])
                call = self.by_id[call["cause"]["id"]]
            else:
                call = self.parents[call["id"]]
        return ways, call

    def ways_to(self, func):
        return [(ways, root["func"]) for ways, root in map(self.origin, self.named(func))]

    def fates(self, func):
        return [handoff["fate"] for _, handoff in sorted(
            (handoff["time_ns"], handoff) for call in self.calls
            for handoff in call.get("handoffs", []) if handoff["func"] == func)]


class Async(GuestTest):
    def follow(self, *args, command):
        recording = self.record("--async", *args, command=command)
        self.assertEqual(recording.losses(), {})
        return Links(recording), recording

    def check_every_way(self, *options):
        has_ipi = LINUX >= (6, 5) and os.cpu_count() > 1
        ways = [way for way in WAYS[:-1] if way != "ipi" or has_ipi]
        links, recording = self.follow(*options, "handoff_wait", command=script(
            *(workload("handoff", WAYS.index(way)) for way in ways)))
        self.assertEqual("are not followed: ipi" in recording.stderr, LINUX < (6, 5))
        found = {func: links.ways_to(f"on_{func}")
                 for func in "work kthread_work timer hrtimer tasklet rcu ipi".split()}
        self.assertEqual({func: [ways for ways, _ in each] for func, each in found.items()}, {
            "work": [["workqueue"], ["timer", "workqueue"]], "kthread_work": [["kthread"]],
            "timer": [["timer"]], "hrtimer": [["hrtimer"]], "tasklet": [["tasklet"]],
            "rcu": [["rcu"]], "ipi": [["ipi"]] * has_ipi})
        self.assertEqual({root for each in found.values() for _, root in each}, {"handoff_wait"})
        self.assertGreaterEqual(links.named("on_hrtimer")[0]["cause"]["delay_ns"], 19 * MS)
        return links, recording

    def test_every_way_in_a_graph(self):
        links, recording = self.check_every_way("--graph")
        # Each callback has its own callees.
        self.assertEqual(len(links.named("shape_leaf")), len(links.named("handoff_wait")))
        self.assertRegex(recording.tree(), r"-> hrtimer, after \d+\.\d+ ms.*\n.*on_hrtimer\(\) {")
        self.assertRegex(recording.tree(),
                         r"woken by \S*on_work in kworker.*; then \S+ .s waiting for a CPU")
        self.assertEqual([c["func"] for c in links.calls if c["cause"] and "tick" in c["func"]], [])

    def test_every_way_without_a_graph_and_with_targets_inside_the_work(self):
        links, _ = self.check_every_way("shape_leaf")
        self.assertEqual([root for _, root in links.ways_to("shape_leaf")],
                         ["handoff_wait"] * len(links.named("handoff_wait")))

    def test_depth_counts_afresh_in_each_piece_of_work(self):
        """The timer's interrupt strikes the graph that has started it, below the limit."""
        links, _ = self.follow("--graph", "-D", 2, "handoff_spin", command=workload("handoff-spin"))
        self.assertEqual(links.ways_to("shape_leaf"), [(["hrtimer"], "handoff_spin")])
        work, = links.named("on_hrtimer")
        callees = [call for call in links.calls if links.parents[call["id"]] is work]
        self.assertEqual([call["func"] for call in callees], ["shape_leaf", "complete"])
        self.assertEqual([call for call in links.calls if links.parents[call["id"]] in callees], [])

    def test_work_that_does_not_run_and_other_work_on_the_same_kworker(self):
        links, recording = self.follow(
            "--graph", "handoff_fates", "handoff_wait",
            command=script(workload("handoff-fates"), workload("handoff", WAYS.index("repeat"))))
        self.assertEqual({func: links.fates(f"on_{func}")
                          for func in ("work", "hrtimer", "timer", "repeat")},
                         {"work": ["cancelled", "ran", "merged"], "hrtimer": ["cancelled"],
                          "timer": ["pending"], "repeat": ["ran", "repeats"]})
        self.assertEqual(links.named("on_other_work") + links.named("on_gate"), [])
        self.assertEqual(len(links.named("on_repeat")), 1)
        for words in "cancelled", "merged with the same work", "still pending at the end":
            self.assertIn(words, recording.tree())

    def test_only_the_work_of_kept_calls_is_kept(self):
        """A call's work comes after 20 ms: before the call is kept, or after it is discarded."""
        for options in ["-t", "200ms"], ["--errors"], ["-G", "-t", "200ms"], ["-G", "--errors"]:
            with self.subTest(options):
                links, _ = self.follow(*options, "handoff_briefly", command=script(
                    workload("handoff-brief", 0, 3), workload("handoff-brief", 301),
                    workload("handoff-brief", 40)))
                self.assertEqual(len(links.named("handoff_briefly")), 1)
                self.assertEqual(links.ways_to("on_hrtimer"), [(["hrtimer"], "handoff_briefly")])
                self.assertEqual({links.origin(call)[1]["func"] for call in links.calls
                                  if call["cause"]}, {"handoff_briefly"})

    def test_a_count_is_of_causes_and_waits_for_their_work(self):
        links, _ = self.follow("-n", 2, "handoff_briefly", command=workload("handoff-brief", 0, 50))
        self.assertEqual(len(links.named("handoff_briefly")), 2)
        self.assertEqual(len(links.named("on_hrtimer")), 2)

    def test_a_full_table_is_a_counted_loss(self):
        """A table for rings of 16K has 128 links, and each of these timers stays pending."""
        timers = ("import ctypes; c = ctypes.CDLL(None); spec = (ctypes.c_long * 4)(0, 0, 99, 0)\n"
                  "import time\nfor _ in range(200):\n"
                  "    c.timerfd_settime(c.timerfd_create(1, 0), 0, spec, None); time.sleep(.002)")
        recording = self.record("--async", "--no-stack", "-b", "16K", "sys:timerfd_settime",
                                command=[sys.executable, "-c", timers])
        self.assertGreaterEqual(recording.losses()["link"], 72)

    @needs("IO_URING")
    @unittest.skipIf(LINUX < (5, 12), "io_uring's workers are no threads of their task yet")
    def test_task_work_and_io_uring(self):
        links, _ = self.follow("sys:io_uring_enter", "fput", "-a", command=[
            TESTS / "python", "-m", "tests.harness.io_uring"])
        self.assertEqual(links.ways_to("io_wq_submit_work")[0][0], ["io_uring"])
        self.assertIn((["task_work"], "fput"), links.ways_to("____fput"))

    @needs("BLK_DEV_NULL_BLK")
    def test_block_io_down_to_its_completion_and_merged_bios(self):
        disk = slow_disk(self, 30 * MS)
        write = f"import os; f = os.open('{disk}', 1); os.write(f, bytes(16384)); os.fsync(f)"
        links, _ = self.follow("sys:fsync", command=[sys.executable, "-IS", "-c", write])
        ends = [call for call in links.calls if call["cause"] and call["cause"]["via"] == "block"]
        # Beside the four pages there is a flush, for which this disk has nothing to do.
        self.assertEqual(sum(call["cause"]["delay_ns"] >= 30 * MS for call in ends), 4)
        bios = [each for call in links.calls for each in call.get("handoffs", [])
                if each["via"] == "block"]
        self.assertEqual([each["fate"] for each in bios], ["ran"] * len(ends))
        self.assertEqual(sum("batched" in each for each in bios), 3 * (LINUX >= (5, 11)))

    def test_standing_hooks_refuse_it(self):
        self.assertIn("--async", ktrail("hook", "add", "--async", "shape_leaf", status=2).stderr)


@needs("VETH")
class Packets(NetworkTest):
    def test_a_packet_through_veth_and_the_answer_that_it_causes(self):
        links = Links(self.record("--async", "sys:sendto", "udp_rcv", "icmp_rcv", command=sender()))
        self.assertEqual([ways for ways, _ in links.ways_to("udp_rcv")], [["packet"]])
        self.assertEqual([ways for ways, _ in links.ways_to("icmp_rcv")], [["packet", "packet"]])
