# SPDX-License-Identifier: GPL-2.0
"""Choosing calls and samples after the event, and subtracting the tracer's cost."""

import random
import re
from typing import NamedTuple

from tests.harness.cli import CliTest, ktrail
from tests.harness.recordings import START, Frame, Recording

LINE = re.compile(r" *(?:([\d.]+) us)? \| ( *)(?:(\S+)\(\)(;| \{)|\} /\* .* \*/)$")


def calls_in(tree):
    """The (level, name, duration) of each call of a tree with only that column, callers first."""
    calls, opened = [], []
    for us, indent, name, end in (m.groups() for m in map(LINE.match, tree.splitlines()) if m):
        ns = us and round(float(us) * 1000)
        if name:
            opened += [len(calls)] if end == " {" else []
            calls.append((len(indent) // 2, name, ns))
        else:
            index = opened.pop()
            calls[index] = (*calls[index][:2], ns)
    return calls


class Call(NamedTuple):
    name: str
    start: int
    duration: int
    callees: list


class Filters(CliTest):
    def setUp(self):
        super().setUp()
        self.recording = Recording(cost_inside=20, cost_whole=50)
        self.cat = self.recording.task("cat", pid=7)

    def tree(self, *args):
        return self.view("tree --no-fold", self.recording, *args)

    def calls(self, *args):
        return calls_in(self.tree("--fields=duration", *args))

    def names(self, *args):
        return [name for _, name, _ in self.calls(*args)]

    def test_any_mixture_of_options_keeps_what_it_should(self):
        rng = random.Random(3)

        def grow(levels):
            name, start = rng.choice("abcde"), self.recording.now
            with self.cat.call(name):
                self.cat.work(rng.randrange(1, 300))
                callees = [grow(levels - 1) for _ in range(rng.randrange(4) if levels else 0)]
                self.cat.work(1)
            return Call(name, start - START, self.recording.now - start, callees)

        def kept(calls, level, o):
            for call in calls:
                inside = level or call.name in o.get("-F", call.name)
                if (call.name == o.get("-N") or level >= o.get("-D", 9)
                        or call.duration < o.get("-t", 0) or call.start > o.get("--until", 1e9)
                        or call.start + call.duration < o.get("--since", 0)):
                    continue
                if inside:
                    yield level, call.name, call.duration
                yield from kept(call.callees, level + bool(inside), o)

        forest = [grow(4) for _ in range(20)]
        half = (self.recording.now - START) // 2
        for _ in range(40):
            options = {"-F": rng.choice("ab"), "-N": "c", "-D": rng.randrange(1, 4),
                       "-t": rng.randrange(900), "--since": rng.randrange(half),
                       "--until": half + rng.randrange(half)}
            options = dict(rng.sample(list(options.items()), rng.randrange(1, 5)))
            words = [word for name, value in options.items()
                     for word in (name, value if name in ("-F", "-N", "-D") else f"{value}ns")]
            with self.subTest(words):
                self.assertEqual(self.calls(*words), list(kept(forest, 0, options)))

    def test_functions_are_named_as_targets_are(self):
        for name in "f", "f.isra.0", "fg", Frame("work", "a"), Frame("work", "b"), "__x64_sys_read":
            self.cat.leaf(name)
        self.assertEqual(self.names("-F", "f"), ["f", "f.isra.0"])
        self.assertEqual(self.names("-F", "f?", "-F", "a:*"), ["fg", "a:work"])
        self.assertEqual(self.names("-F", "work"), ["a:work", "b:work"])
        self.assertEqual(self.names("-F", "sys:read"), ["__x64_sys_read"])

    def test_the_calls_above_a_chosen_function_join_its_stack(self):
        with self.cat.call("a", stack=["entry"]), self.cat.call("b"):
            self.cat.leaf("c", args={"x": 1}, retval=2)
        self.assertEqual(self.tree("-F", "c", "-f", "none"),
                         "/* cat */\n: entry\n: a\n: b\nc(x=1) = 2;\n")

    def test_tasks_and_cpus(self):
        self.cat.leaf("a")
        self.recording.task("cat", pid=7, tid=8, cpu=1).leaf("b")
        self.recording.task("dog", pid=9, cpu=2).leaf("c")
        self.assertEqual(self.names("-p", "7"), ["a", "b"])
        self.assertEqual(self.names("--tid", "8,9"), ["b", "c"])
        self.assertEqual(self.names("--comm", "dog"), ["c"])
        self.assertEqual(self.names("-C", "1-2", "--comm", "cat"), ["b"])

    def test_a_hidden_calls_time_becomes_its_callers_own(self):
        with self.cat.call("a"):
            for _ in range(3):
                with self.cat.call("b"):
                    self.cat.blocked(1000)
            self.cat.work(500)
        for option in ["-t", "2us"], ["-D", "1"], ["-N", "b"]:
            self.assertRegex(self.tree("-f", "duration,self,offcpu", *option),
                             r"3.500 us +3.500 us +3.000 us \| .*\ba\b")

    def test_calls_that_never_returned_are_still_listed(self):
        dog = self.recording.task("dog", pid=8)
        for task in self.cat, dog:
            task.enter("wait")
            task.enter("deep")
            task.work(2500)
        dog.exit()
        self.assertIn("# 2 calls never returned:\n#   wait in cat [7]: still running after 5.000 us"
                      "\n#   wait in dog [8]: the task exited after 2.500 us\n",
                      self.tree("-D", "1", "-t", "1us"))

    def test_the_cost_comes_off_each_call_and_all_above_it(self):
        with self.cat.call("a"):
            self.cat.work(100)
            with self.cat.call("b"):
                self.cat.leaf("c", 100)
                self.cat.blocked(1000)
                self.cat.work(100)
            self.cat.leaf("quick", 5)
            self.cat.work(100)
        self.cat.leaf("d", 100)
        self.assertEqual(self.calls("--subtract-cost"),
                         [(0, "a", 1405 - 20 - 2 * 50 - 35), (1, "b", 1200 - 20 - 50),
                          (2, "c", 80), (1, "quick", 0), (0, "d", 80)])
        self.assertEqual(self.calls("--subtract-cost", "-D", "1"), [(0, "a", 1250), (0, "d", 80)])
        self.assertRegex(self.tree("--subtract-cost"), r" 1.000 us .* schedule")

    def test_an_unmeasured_cost_is_reported(self):
        recording = Recording()
        recording.task().leaf("f", 300)
        done = ktrail("tree", "--subtract-cost", self.save(recording))
        self.assertIn("0.300 us", done.stdout)
        self.assertIn("cost was not measured", done.stderr)

    def test_samples(self):
        self.recording.facts |= {"profile": "cpu", "unit": "samples"}
        for stack in ["c", "b", "a"], ["d", "a"]:
            self.cat.work(1000)
            self.cat.sample(stack)

        def stacks(*args):
            return "".join(self.tree("-f", "none", *args).splitlines()[1:]).replace(": ", "")

        self.assertEqual(stacks(), "abcad")
        self.assertEqual(stacks("-F", "b"), "abc")
        self.assertEqual(stacks("-N", "b"), "ad")
        self.assertEqual(stacks("-D", "2"), "abad")
        self.assertEqual(stacks("-F", "b", "-D", "1"), "ab")
        self.assertEqual(stacks("--since", "1.5us"), "ad")

    def test_an_empty_result_says_why(self):
        self.cat.leaf("f")
        done = ktrail("tree", "-F", "g", "-p", "7", self.save(self.recording))
        self.assertEqual(done.stdout, "")
        self.assertIn("nothing is left after filtering: beneath g, pid 7", done.stderr)
