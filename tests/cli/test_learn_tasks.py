# SPDX-License-Identifier: GPL-2.0
"""Scenes with several tasks: handed-off work, `meanwhile` and `then`, and their columns."""

import random
import re

from tests.cli.test_learn import HandoutTest, LearnTest
from tests.harness.handoffs import at_random, handed_off
from tests.harness.recordings import Recording

OPENING = "title: Tasks\nrun: true\nscene: One\n"
FSYNC = OPENING + """\
call: fsync
call: submit_bio
call: end_bio
  say: Ends.
call: convert
  say: Converts what the disk has written, in a sentence that is longer than any column is wide.
call: wait_for_io
call: asleep
never: other_work
"""
PAIR = OPENING + "call: wait\ncall: check\nmeanwhile: wake\n  entry: n\ncall: mark\n"


def calls(text):
    """The column and the name of each call."""
    return [(before.count("┊"), name)
            for before, name in re.findall(r"(?m)^ *[\d.]+ \w?s  ([ │├└┊]*)\(?(\w+)", text)]


def pair(**values):
    recording = Recording()
    waiter, waker = recording.task("waiter", 1), recording.task("waker", 2, cpu=1)

    def wake(n):
        with waker.call("wake", args={"n": n} | values):
            waker.leaf("mark")
        waker.work(10)

    wake(1)
    waiter.leaf("wait")
    with waiter.call("wait"):
        waiter.leaf("check")
    waiter.work(10)
    with waiter.call("wait"):
        waiter.work(10)
        waker.leaf("wake", args={"n": 2})
        wake(3)
        waiter.leaf("check")
    return recording


class Text(LearnTest):
    def text(self, lesson, recording, columns=100):
        done = self.learn(lesson, recording, env={"COLUMNS": str(columns)})
        self.assertEqual(done.stderr, "")
        return done.stdout

    def test_work_stands_beside_the_call_that_waits_for_it(self):
        text = self.text(FSYNC, handed_off())
        self.assertEqual(calls(text), [(0, "fsync"), (0, "submit_bio"), (0, "wait_for_io"),
                                       (0, "asleep"), (1, "end_bio"), (1, "convert")])
        self.assertLessEqual(max(map(len, text.splitlines())), 100)

    def test_a_caption_says_where_work_ran_and_what_caused_it(self):
        words = " ".join(self.text(FSYNC, handed_off(), 99).split())
        self.assertIn("In a hardirq on top of swapper/1 [0], 5.001 ms after submit_bio handed it "
                      "off (block)", words)
        self.assertIn("In kworker/1:0 [33], 22.000 us after end_bio handed it off (work", words)

    def test_work_does_not_belong_to_the_call_in_which_it_ran(self):
        recording = Recording(follows=1)
        task = recording.task()
        with task.call("start"):
            link = task.hand_off("timer", "expire")
        with task.call("bystander"):
            task.leaf("own")
            with task.interrupt("softirq"):
                task.take_up(link)
                task.leaf("expire")
            task.leaf("own")
        lesson = (OPENING + "call: bystander\nnever: expire\ncall: own\n"
                  "scene: Two\ncall: start\ncall: expire\n")
        self.assertRegex(self.text(lesson, recording), r"(?s)own\(\)  x2.*start\(\).*expire\(\)")

    def test_meanwhile_takes_the_best_pair_that_overlaps(self):
        text = self.text(PAIR, pair())
        self.assertEqual(calls(text), [(0, "wait"), (1, "wake"), (1, "mark"), (0, "check")])
        self.assertIn("wake(n=3)", text)
        self.assertRegex(text, r"us  │ +┊ └ mark")

    def test_a_narrow_terminal_names_the_task_at_each_change(self):
        text = self.text(PAIR, pair(), 99)
        self.assertEqual(re.findall(r"(?:In|Back in) wa\w+|\w+(?=\()|┊", text),
                         ["In waiter", "wait", "In waker", "wake", "mark", "Back in waiter",
                          "check"])

    def test_long_values_stay_in_their_column(self):
        values = {name: name * 20 for name in "abc"}
        text = self.text(PAIR.replace("entry: n", "entry: n, a, b, c"), pair(**values))
        self.assertEqual(re.findall(r'┊.* (\w)="\1{20}"', text), list("abc"))
        self.assertLessEqual(max(map(len, text.splitlines())), 100)

    def test_a_partner_that_is_missing_is_reported(self):
        done = self.learn(PAIR.replace("entry: n", "entry: n\nwhere: n = 1"), pair())
        self.assertIn("expects a call of wake with n = 1, which was not seen", done.stderr)
        self.assertEqual(calls(done.stdout), [(0, "wait"), (0, "check")])

    def test_then_takes_a_call_before_the_next_of_the_first(self):
        recording = Recording()
        task = recording.task()
        for n, name in enumerate(["switch", "tick", "tick", "switch", "switch", "tick"]):
            task.leaf(name, args={"n": n})
            task.work(10)
        text = self.text(OPENING + "call: tick\nentry: n\nthen: switch\nentry: n\n", recording)
        self.assertEqual(re.findall(r"\w+\(n=\d\)|┊", text), ["tick(n=2)", "switch(n=3)"])

    def test_a_chain_of_any_length(self):
        recording = Recording(follows=1)
        task, link = recording.task(), 0
        for _ in range(100_000):
            if link:
                task.take_up(link)
            with task.call("again" if link else "first"):
                task.work(10)
                link = task.hand_off("timer", "again")
        self.assertEqual(calls(self.text(OPENING + "call: first\n", recording)), [(0, "first")])

    def test_any_order_of_events(self):
        lesson = OPENING + "call: f?\nmaybe: f?\nsay: So.\nmaybe: asleep\nmeanwhile: fb\nthen: fc\n"
        for seed in range(20):
            with self.subTest(seed):
                recording = at_random(random.Random(seed), 400)[0]
                self.assertIn("In ", self.learn(lesson, recording).stdout)


class Handout(HandoutTest):
    def test_tasks_that_overlap_stand_side_by_side_in_order_of_time(self):
        self.open(PAIR, pair())
        wait, wake, check = (self.box(f".call:has(a[href$=ident\\/{name}])")
                             for name in ("wait", "wake", "check"))
        self.assertLessEqual(wait["right"], wake["left"])
        self.assertEqual(wait["left"], check["left"])
        self.assertTrue(wait["top"] < wake["top"] < check["top"])
        self.assertEqual(self.texts(".callers"), ["In waiter [1]", "In waker [2]"])
        self.assertEqual(self.box(".row:nth-child(2) .callers")["left"], wake["left"])
