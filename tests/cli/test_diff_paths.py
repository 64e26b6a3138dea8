# SPDX-License-Identifier: GPL-2.0
"""diff --paths: where two call trees part."""

import random

from tests.harness.cli import CliTest, ktrail
from tests.harness.recordings import Error, Frame, Recording, Word

COLUMNS = 24


def calls(*trees, stack=None):
    """A tree is a name, or (name, callees...), with a dict of its values among the callees."""
    def add(tree, **details):
        name, *rest = tree if isinstance(tree, tuple) and not isinstance(tree, Frame) else [tree]
        for part in rest:
            details |= part if isinstance(part, dict) else {}
        with task.call(name, **details):
            task.work(100)
            for part in rest:
                if not isinstance(part, dict):
                    add(part)

    recording = Recording()
    task = recording.task()
    for tree in trees:
        add(tree, stack=stack)
    return recording


class Paths(CliTest):
    def diff(self, before, after, *args):
        text = ktrail("diff", "--paths", *args, self.save(before), self.save(after)).stdout
        self.verdict = text.splitlines()[1]
        return [line[COLUMNS:] for line in text.splitlines() if not line.startswith("#")]

    def test_a_hit_against_a_miss(self):
        hit = ("read", ("check", "lsm"), ("get", "find"), "copy")
        miss = ("read", ("check", "lsm"),
                ("get", "find", ("ahead", ("io", ("bio", "x", "y"))), "find"), "copy")
        self.assertEqual(self.diff(calls(hit), calls(miss)),
                         ["  read()", "    check() { 1 call }", "    get()", "      find()",
                          "+     ahead()", "+       io()", "+         bio() { 2 calls }",
                          "+     find()", "    copy()"])
        self.assertEqual(self.verdict, "# The paths first part in get: only AFTER calls ahead.")

    def test_success_against_failure(self):
        def opening(name, result, found, *more):
            return calls(("open", {"args": {"name": name}, "retval": result},
                          ("alloc", {"retval": Word(hex(ord(name) << 40), ord(name) << 40)}),
                          ("find", {"retval": found}), *more))

        enoent = Error(2, "ENOENT")
        self.assertEqual(self.diff(opening("a", 3, 0, "install"), opening("b", enoent, enoent)),
                         ['~ open(name="a" -> "b") = 3 -> -ENOENT', "    alloc() = 0x...",
                          "~   find() = 0 -> -ENOENT", "-   install()"])
        self.assertEqual(self.verdict, "# The paths first part in open: find ends differently.")

    def test_two_kernels_that_inline_rename_and_copy(self):
        old = ("__x64_sys_read", ("helper", "a", "b"), "c.isra.0", ("old", Frame("d", "ext4"), "e"))
        new = ("__arm64_sys_read", "a", "b", "c", ("new", "d", "e"))
        self.assertEqual(self.diff(calls(old), calls(new)),
                         ["  __arm64_sys_read()", "-   helper()", "      a()", "      b()",
                          "    c()", "-   old()", "+   new()", "      d()", "      e()"])

    def test_stacks_are_part_of_the_path(self):
        self.assertEqual(self.diff(calls("f", stack=["old", "entry"]),
                                   calls("f", stack=[Frame("i", inlined=True), "new", "entry"])),
                         ["  : entry", "- : old", "+ : new", "  f()"])

    def test_times_interrupts_and_results_on_one_side_make_no_difference(self):
        recording = Recording()
        task = recording.task()
        with task.call("f", retval=7):
            task.blocked(5000)
            with task.interrupt():
                task.leaf("tick")
            task.leaf("g")
        self.diff(calls(("f", "g")), recording)
        self.assertEqual(self.verdict, "# The paths are the same.")

    def test_what_is_alike_is_brief(self):
        same = [f"f{i}" for i in range(9)]
        self.assertEqual(self.diff(calls(*same, "g", "g"), calls(*same, "g", "g", "g")),
                         ["  f0()", "  f1()", "  /* 5 more alike */", "  f7()", "  f8()",
                          "~ g() x2 -> x3"])

    def test_two_calls_of_one_file(self):
        both = calls(("f", "miss", {"values": {"buf": "some text"}}), "g", ("f", "hit"))
        for second in "1", "text":
            self.assertEqual(self.diff(both, both, "--call", "-1", "--call", second),
                             ["  f()", "-   hit()", "+   miss()"])

    def test_long_runs_stay_in_step(self):
        names = [f"f{i}" for i in range(3000)]
        lines = self.diff(calls(*names), calls(*names[:1000], *names[1300:], "end"))
        self.assertEqual([line for line in lines if line[0] != " "],
                         [f"- {name}()" for name in names[1000:1300]] + ["+ end()"])

    def test_each_side_can_be_read_back_whole(self):
        rng = random.Random(8)

        def grow(depth):
            names = rng.sample("abcdefg", rng.randrange(not depth, 4 if depth < 4 else 1))
            return [(name, *grow(depth + 1)) for name in names]

        def flat(trees):
            return [name for tree in trees for name in (tree[0], *flat(tree[1:]))]

        for _ in range(40):
            sides = grow(0), grow(0)
            lines = self.diff(*(calls(*side) for side in sides), "--full")
            for side, other in zip(sides, "+-"):
                self.assertEqual([line[1:].strip("() ") for line in lines if line[0] != other],
                                 flat(side))

    def test_mistakes(self):
        path, folded = self.save(calls("f")), self.save("a;b 1\n")
        for words, status, message in [
            (["--paths", path], 2, "name two files"),
            (["--full", path, path], 2, "need --paths"),
            (["--paths", "-o", "x.svg", path, path], 2, "prints text"),
            (["--paths", "-n", path, path], 2, "--normalize"),
            (["--paths", "--call", "x", path, path], 1, "no outermost call in"),
            (["--paths", "--call", "-2", path, path], 1, "has 1 outermost call"),
            (["--paths", "-F", "g", path, path], 1, "no calls to compare after this choice"),
            (["--paths", folded, folded], 1, "holds samples"),
        ]:
            with self.subTest(message):
                self.assertIn(message, ktrail("diff", *words, status=status).stderr)
