# SPDX-License-Identifier: GPL-2.0
"""Handed-off work and explained waits, through the filters and in the exports."""

import random
import re

from tests.harness.cli import CliTest, strict_json
from tests.harness.handoffs import at_random, handed_off
from tests.harness.recordings import START, Recording


def causes(calls):
    """For each call that begins work: its cause's name, how, and the delay."""
    names = {call["id"]: call["func"] for call in calls}
    return {call["func"]: (names[cause["id"]], cause["via"], cause["delay_ns"])
            for call in calls if (cause := call["cause"])}


def named(calls, func):
    call, = [call for call in calls if call["func"] == func]
    return call


class Jsonl(CliTest):
    def test_work_names_its_cause(self):
        self.assertEqual(causes(self.jsonl(handed_off())),
                         {"end_bio": ("submit_bio", "block", 5_001_000),
                          "end_io_work": ("end_bio", "workqueue", 22_000)})

    def test_a_call_tells_the_fates_of_its_handoffs_however_late(self):
        recording = Recording(follows=1)
        cat = recording.task()
        with cat.call("first"):
            first = cat.hand_off("workqueue", "flush")
        with cat.call("second"):
            links = [cat.hand_off(via) for via in ("workqueue", "timer", "block", "rcu", "ipi")]
        recording.fate(links[0], "merged", first)
        recording.fate(links[1], "cancelled")
        recording.fate(links[2], "batched")
        recording.fate(links[3], "repeats")
        cat.take_up(links[2])
        cat.leaf("end_bio")
        recording.fate(first, "pending")
        for options in [], ["-p", "7"], ["-D", "1"]:
            calls = self.jsonl(recording, *options)
            self.assertEqual([call["func"] for call in calls], ["first", "second", "end_bio"])
            self.assertEqual(calls[0]["handoffs"], [
                {"via": "workqueue", "func": "flush", "time_ns": START, "fate": "pending"}])
            self.assertEqual([(h["fate"], h.get("merged_with"), h.get("batched"))
                              for h in calls[1]["handoffs"]],
                             [("merged", 1, None), ("cancelled", None, None), ("ran", None, True),
                              ("repeats", None, None), ("unknown", None, None)])
        self.assertEqual(self.info(recording)["handoffs"], dict.fromkeys(
            ["ran", "merged", "cancelled", "pending", "repeats", "unknown"], 1))

    def test_a_wait_names_its_waker_and_its_parts(self):
        for options in [], ["--comm", "save", "-t", "1ms"]:
            wait, = named(self.jsonl(handed_off(), *options), "wait_for_io")["waits"]
            self.assertEqual((wait["waker"]["func"], wait["waker"]["tid"], wait["runnable_ns"]),
                             ("end_io_work", 33, 80_000))
            self.assertEqual(sum(part["ns"] for part in wait["parts"]), wait["duration_ns"])
            self.assertEqual(wait["parts"][-1]["behind"], {"comm": "hog", "tid": 99})

    def test_links_whose_other_end_is_missing_are_passed_over(self):
        recording = Recording(follows=1)
        cat, worker = recording.task(), recording.task("worker", 8)
        orphan = cat.hand_off("timer")
        recording.fate(77, "cancelled")
        worker.wakes(cat)
        worker.part(cat, "running", 5)
        worker.take_up(orphan)
        worker.leaf("orphan")
        with cat.call("f"):
            worker.take_up(cat.hand_off("timer"))
        worker.gap()
        worker.leaf("unrelated")
        cat.take_up(78)
        cat.blocked(5)
        cat.exit()
        for options in [], ["-D", "3"]:
            self.assertEqual([(c["func"], c["cause"]) for c in self.jsonl(recording, *options)],
                             [("orphan", None), ("f", None), ("unrelated", None)])


class Pictures(CliTest):
    def test_work_stands_on_its_cause_and_nowhere_else(self):
        self.assertEqual(self.view("export --format folded", handed_off()), """\
kworker/1:0;other_work 20000
save;fsync;submit_bio 3000
save;fsync;submit_bio;[via block];end_bio 3000
save;fsync;submit_bio;[via block];end_bio;[via workqueue];end_io_work;convert 1000000
save;fsync;wait_for_io 6103000
""")
        self.assertIn("hand-off", self.view("flame", handed_off()))
        self.assertNotIn("[via", self.view("flame --flamechart", handed_off()))

    def test_work_inside_another_call_is_taken_out_of_it(self):
        recording = Recording(follows=1)
        cat = recording.task()
        with cat.call("send"):
            with cat.call("queue"):
                link = cat.hand_off("packet")
            with cat.call("poll"):
                cat.work(30)
                cat.take_up(link)
                cat.leaf("receive", 70)
        self.assertEqual(self.view("export --format folded", recording),
                         "cat;send;poll 30\ncat;send;queue;[via packet];receive 70\n")

    def test_chrome_has_a_flow_for_each_link(self):
        events = strict_json(self.view("export --format chrome", handed_off()))["traceEvents"]
        start, finish, _, _ = flows = [event for event in events if event["ph"] in "sf"]
        self.assertEqual([(flow["ph"], flow["name"]) for flow in flows],
                         [("s", "block"), ("f", "block"), ("s", "workqueue"), ("f", "workqueue")])
        self.assertEqual([flow["id"] == start["id"] for flow in flows], [True, True, False, False])
        self.assertEqual((start["tid"], start["ts"]), (181, START / 1000 + 2))
        begin = next(event for event in events[events.index(finish):] if event["ph"] == "B")
        self.assertEqual((begin["name"], begin["tid"], begin["ts"]),
                         ("end_bio", finish["tid"], finish["ts"]))


class AnyOrder(CliTest):
    def test_each_call_is_shown_once_and_parts_add_up(self):
        for seed in range(3):
            recording, calls = at_random(random.Random(seed), 3000)
            self.assertEqual(sorted(call["id"] for call in self.jsonl(recording)),
                             list(range(1, calls + 1)))
            for options in [], ["--by-time"]:
                tree = self.view("tree --no-fold", recording, *options)
                self.assertEqual(len(re.findall(r"f[abc]\(", tree)), calls)
            for row in strict_json(self.view("why --json", recording))["rows"]:
                self.assertEqual(sum(part["ns"] for part in row["parts"]), row["duration_ns"])


class Filters(CliTest):
    def funcs(self, *options):
        return {call["func"] for call in self.jsonl(handed_off(), *options)}

    def test_kept_calls_keep_their_work_and_nobody_elses(self):
        for options in ["--comm", "save"], ["-F", "submit_bio"], ["-C", "0"]:
            calls = self.jsonl(handed_off(), *options)
            self.assertEqual(causes(calls), causes(self.jsonl(handed_off())))
            self.assertNotIn("other_work", {call["func"] for call in calls})

    def test_excluded_calls_take_their_work_along(self):
        self.assertEqual(self.funcs("-N", "submit_bio"), {"fsync", "wait_for_io", "other_work"})
        submit = named(self.jsonl(handed_off(), "-N", "end_bio"), "submit_bio")
        self.assertEqual(submit["handoffs"][0]["fate"], "filtered")

    def test_work_can_be_chosen_by_itself(self):
        self.assertEqual(self.funcs("--tid", "33"), {"end_io_work", "convert", "other_work"})

    def test_work_moves_to_the_nearest_kept_caller(self):
        calls = self.jsonl(handed_off(), "-D", "1")
        self.assertEqual(causes(calls)["end_bio"], ("fsync", "block", 5_001_000))
        self.assertNotIn("convert", {call["func"] for call in calls})

    def test_slow_work_does_not_overtake_a_cause_that_is_not_yet_known_to_be_slow(self):
        recording = Recording(follows=1)
        cat, worker = recording.task(), recording.task("worker", 8)
        with cat.call("flush"):
            with cat.call("queue"):
                link = cat.hand_off("workqueue")
            with cat.asleep():
                worker.take_up(link)
                worker.leaf("slow", 2_000_000)
        self.assertEqual(causes(self.jsonl(recording, "-t", "1ms")),
                         {"slow": ("flush", "workqueue", 0)})

    def test_work_is_kept_inside_a_call_that_is_not(self):
        recording = Recording(follows=1)
        cat, other = recording.task(), recording.task("other", 8)
        with cat.call("send"):
            link = cat.hand_off("packet")
        with other.call("poll"):
            other.take_up(link)
            with other.call("receive"):
                other.leaf("deliver")
        self.assertEqual([call["func"] for call in self.jsonl(recording, "-p", "7", "-D", "2")],
                         ["send", "receive", "deliver"])
