# SPDX-License-Identifier: GPL-2.0
"""The fields of `export --format jsonl` and of `info`."""

import random

from tests.harness.cli import CliTest, ktrail
from tests.harness.recordings import (CUT, GUESSED, SIGNED, START, STRING, Error, Frame, Recording,
                                      Value, Word)


def pick(objects, *keys):
    return [tuple(item.get(key) for key in keys) for item in objects]


class Calls(CliTest):
    def setUp(self):
        super().setUp()
        self.recording = Recording()
        self.cat = self.recording.task("cat", pid=7, tid=8, cpu=2)

    def test_all_fields_of_a_call(self):
        with self.cat.call(Frame("read", "ext4"), stack=["vfs", "sys"], cut=True, args={"n": 5},
                           retval=Error(2, "ENOENT")):
            with self.cat.call("wait"):
                self.cat.blocked(1000)
            self.cat.preempted(200)
            with self.cat.interrupt():
                self.cat.leaf("tick", 30)
            self.cat.work(4)
        read, = [call for call in self.jsonl(self.recording) if call["func"] == "read"]
        self.assertEqual(read, {
            "func": "read", "module": "ext4", "pid": 7, "tid": 8, "comm": "cat", "cpu": 2,
            "context": "task", "depth": 0, "start_ns": START, "duration_ns": 1234, "self_ns": 204,
            "offcpu_ns": 1200, "preempted_ns": 200, "self_offcpu_ns": 200, "outcome": "returned",
            "retval": -2, "error": "-ENOENT", "values": {"n": 5, "retval": "-ENOENT"},
            "stack": ["vfs", "sys"], "stack_cut": True, "id": 1, "cause": None})

    def test_values_have_one_key_each(self):
        self.cat.leaf("f", retval=Value(SIGNED, -1, flags=GUESSED),
                      args=[("buf", ""), ("n", 2**64 - 1), ("n", 2**64 - 1), ("late", None),
                            ("bad", None), ("p", Word("NULL"))],
                      values={"buf": Value(STRING, text=b'"\xff\n', flags=CUT), "late": "x"})
        call, = self.jsonl(self.recording)
        self.assertEqual(call["values"], {"buf": "", "n": 2**64 - 1, "late": "x", "bad": None,
                                          "p": "NULL", "retval": -1, "buf@return": '"\\xff\n'})
        self.assertEqual(pick([call], "retval", "values_cut", "values_guessed"),
                         [(-1, ["buf@return"], ["retval"])])

    def test_an_error_in_a_pointer_reads_like_any_other(self):
        self.cat.leaf("f", retval=Error(2, "ENOENT")._replace(text="ERR_PTR(-ENOENT)"))
        self.assertEqual(pick(self.jsonl(self.recording), "retval", "error"), [(-2, "-ENOENT")])

    def test_source_lines_run_beside_the_stack(self):
        self.cat.leaf("f", stack=["read", Frame("main", file='a".c', line=63)])
        self.assertEqual(pick(self.jsonl(self.recording), "stack", "sources"),
                         [(["read", "main"], [None, 'a".c:63'])])

    def test_each_way_for_a_call_to_end(self):
        self.cat.leaf("lost", lost=True)
        self.cat.leaf("returned", 5)
        self.cat.enter("exited")
        self.cat.exit()
        self.recording.task().enter("running")
        calls = self.jsonl(self.recording)
        self.assertEqual(pick(calls, "outcome", "duration_ns"),
                         [("lost", None), ("returned", 5), ("exited", None), ("running", None)])
        self.assertEqual(pick([self.info(self.recording)], "calls", "unreturned", "lost"),
                         [(4, 2, 1)])

    def test_under_losses_no_call_gets_a_wrong_duration(self):
        rng = random.Random(9)
        tasks = [self.cat, self.recording.task("dog", pid=9)]
        opened, expected = {task: [] for task in tasks}, {}
        for step in range(4000):
            task = rng.choice(tasks)
            task.work(rng.randrange(1, 99))
            if opened[task] and rng.random() < .55:
                name, start = opened[task].pop()
                lost = rng.random() < .2
                task.leave(lost=lost)
                expected[name] = None if lost else self.recording.now - start
            else:
                opened[task].append((f"f{step}", self.recording.now))
                expected[f"f{step}"] = None
                task.enter(f"f{step}")
        self.assertEqual(dict(pick(self.jsonl(self.recording), "func", "duration_ns")), expected)

    def test_self_times_add_up_to_the_outermost_calls(self):
        rng = random.Random(2)

        def grow(levels):
            with self.cat.call("f"):
                for _ in range(rng.randrange(4) if levels else 0):
                    self.cat.work(rng.randrange(99))
                    rng.choice([self.cat.work, self.cat.blocked, self.cat.preempted])(7)
                    with self.cat.interrupt(rng.choice([self.cat.context] * 3 + ["hardirq"])):
                        grow(levels - 1)

        for _ in range(30):
            grow(4)
        calls = self.jsonl(self.recording)
        roots = [call for call in calls if (call["depth"], call["context"]) == (0, "task")]
        for part, whole in ("self_ns", "duration_ns"), ("self_offcpu_ns", "offcpu_ns"):
            self.assertEqual(sum(call[part] for call in calls), sum(call[whole] for call in roots))
        self.assertEqual(sum(call["duration_ns"] for call in roots), self.recording.now - START)

    def test_a_renamed_task_keeps_its_calls(self):
        with self.cat.call("execve"):
            self.cat.rename("dog")
            self.cat.leaf("inner", 9)
        self.assertEqual(pick(self.jsonl(self.recording), "comm", "depth", "duration_ns"),
                         [("cat", 0, 9), ("dog", 1, 9)])

    def test_a_thousand_calls_of_300_ns_take_300_us(self):
        for _ in range(1000):
            self.cat.leaf("getppid", 300)
        self.assertEqual(pick(self.info(self.recording)["functions"], "count", "total_ns"),
                         [(1000, 300_000)])
        self.assertRegex(self.view("info", self.recording), r"1,000 +300.000 us .* getppid")

    def test_info_tells_how_the_run_was_made_and_what_it_lost(self):
        self.recording.facts |= {"kernel": "6.12", "command": "ktrail record \x1b", "functions": 2,
                                 "wall_offset": 86_399 * 10**9, "cost_inside": 9, "cost_whole": 30}
        self.recording.lost = {"ring": 1200, "stack": 3}
        self.recording.remarks = "first\nsecond\n"
        self.cat.leaf("f", 2000)
        info = self.info(self.recording)
        self.assertEqual(
            pick([info], "version", "format", "kernel", "hooked", "started", "duration_ns",
                 "cost_ns", "complete", "calls", "threads", "lost", "warnings"),
            [(1, 2, "6.12", 2, "1970-01-02T00:00:00Z", 2000, 30, True, 1, 1, 1200,
              ["first", "second"])])
        self.assertEqual({k: v for k, v in info["lost_by_cause"].items() if v}, self.recording.lost)
        text = self.view("info", self.recording)
        for part in "record \\x1b\n", "1,200 calls (the ring was full)", "Warning:    second\n":
            self.assertIn(part, text)
        self.assertRegex(ktrail("tree", self.save(self.recording)).stderr,
                         r"warning: first\n.*warning: second\n.*lost 1,200 calls.*\n.* -b 64M")


class Samples(CliTest):
    def setUp(self):
        super().setUp()
        self.recording = Recording(profile="offcpu", unit="ns")
        task = self.recording.task("cat", pid=7)
        task.sample(["schedule", "main"], weight=2_000_000, count=3)
        task.sample(None, weight=500_000)

    def test_jsonl_has_an_object_for_each(self):
        first, second = self.jsonl(self.recording)
        self.assertEqual(first, {"profile": "offcpu", "pid": 7, "tid": 7, "comm": "cat", "cpu": 0,
                                 "context": "task", "time_ns": START, "count": 3,
                                 "weight": 2_000_000, "unit": "ns", "stack": ["schedule", "main"]})
        self.assertEqual(second["stack"], [])

    def test_info_counts_them(self):
        self.assertEqual(pick([self.info(self.recording)], "profile", "unit", "samples", "weight",
                              "stacks", "calls"), [("offcpu", "ns", 4, 2_500_000, 1, 0)])
        self.assertIn("Samples:    4\nWeight:     2.500 ms\n", self.view("info", self.recording))

    def test_folded_stacks_keep_their_fractions(self):
        folded = "a;b 31.25\na;c 10.75\n"
        self.assertEqual(pick(self.jsonl(folded), "weight"), [(31.25,), (10.75,)])
        self.assertEqual(pick([self.info(folded)], "weight", "imported"), [(42, "folded stacks")])
        self.assertIn("folded stacks\nWeight:     42 samples\n", self.view("info", folded))
        self.assertRegex(self.view("tree", folded), r" 31.25 .*\| b\n")
