# SPDX-License-Identifier: GPL-2.0
"""What `ktrail report` prints: top-down and bottom-up trees, and flat tables."""

import random
import re

from tests.harness.cli import CliTest, ktrail, on_terminal
from tests.harness.fixtures import UNSAFE, reads, samples, user
from tests.harness.recordings import Recording

TREE = """\
# Hooks: vfs_read · Traced: everyone · Host: web1 · Kernel: 6.12
# Weight: wall time inside hooked calls, 10.000 us in all, from 7 calls · Lost: nothing
# A line is called by the line above it, or the line that its |-- hangs from.
#
# Children      Self  Calls       Total         Own  Command  Shared Object  Symbol
# ........  ........  .....  ..........  ..........  .......  .............  ......
    80.00%     0.00%      0    8.000 us           0  cat      -              cat
    80.00%     0.00%      0    8.000 us           0  cat      [kernel]       do_syscall_64
    80.00%     0.00%      0    8.000 us           0  cat      [kernel]       ksys_read
    80.00%    30.00%      2    8.000 us    3.000 us  cat      [kernel]       vfs_read
    40.00%    40.00%      1    4.000 us    4.000 us  cat      [ext4]         |-- ext4:ext4_read
    10.00%    10.00%      2    1.000 us    1.000 us  cat      [kernel]       `-- rw_verify_area

    20.00%     0.00%      0    2.000 us           0  sh       -              sh
    20.00%     0.00%      0    2.000 us           0  sh       [kernel]       do_syscall_64
    20.00%     0.00%      0    2.000 us           0  sh       [kernel]       ksys_write
    20.00%    10.00%      1    2.000 us    1.000 us  sh       [kernel]       vfs_write
    10.00%    10.00%      1    1.000 us    1.000 us  sh       [kernel]       rw_verify_area
"""

STACKS = "main;a;leaf 50\nmain;b;leaf 20\nmain;b 25\nmain;b;rare 5\n"

BOTTOM_UP = """\
    70.00%    70.00%       70  -        -              leaf
         -    50.00%       50  -        -                |-- a
         -    50.00%       50  -        -                |   main
         -    20.00%       20  -        -                `-- b
         -    20.00%       20  -        -                    main

    50.00%    25.00%       25  -        -              b
         -    25.00%       25  -        -                main
"""

CALLEE_GRAPH = """\
   100.00%     0.00%        0  -        -              [.] main
            |
            ---main
               |
               |--50.00%--a
               |          leaf
               |
                --50.00%--b
                          |
                          |--20.00%--leaf
                          |
                           --5.00%--rare

    70.00%    70.00%       70  -        -              [.] leaf
"""

CALLER_GRAPH = """\
    70.00%    70.00%       70  -        -              [.] leaf
            |
            ---leaf
               |
               |--50.00%--a
               |          main
               |
                --20.00%--b
                          main
"""


class Report(CliTest):
    def body(self, content, *args):
        return re.sub("(?m)^#.*\n", "", self.view("report", content, *args))

    def rows(self, content, *args):
        return [line.split() for line in self.body(content, *args).splitlines() if line]

    def test_top_down(self):
        self.assertEqual(self.view("report", reads()), TREE)

    def test_bottom_up(self):
        self.assertEqual(self.body(STACKS, "--bottom-up", "--percent-limit=10"), BOTTOM_UP + "\n")

    def test_perfs_layout_and_options(self):
        self.assertEqual(self.body(STACKS, "--stdio", "-n", "-g")[:len(CALLEE_GRAPH)], CALLEE_GRAPH)
        self.assertEqual(self.body(STACKS, "-g", "--bottom-up")[:len(CALLER_GRAPH)], CALLER_GRAPH)

    def test_flat_in_each_order(self):
        for options, names in [([], "main leaf a b rare"), (["--sort=self"], "leaf b rare main a")]:
            self.assertEqual([row[-1] for row in self.rows(STACKS, "--flat", *options)],
                             names.split())
        rows = self.rows(reads(), "--flat", "--sort", "count")
        self.assertEqual([(row[2], row[-1]) for row in rows[:2]],
                         [("2", "vfs_read"), ("2", "rw_verify_area")])

    def test_children_count_a_recursive_stack_once(self):
        for seed in range(10):
            generator = random.Random(seed)
            stacks = [generator.choices("abcde", k=generator.randint(1, 8)) for _ in range(50)]
            text = "".join(";".join(stack) + " 2\n" for stack in stacks)
            self.assertEqual(
                {row[-1]: row[:2] for row in self.rows(text, "--flat")},
                {name: [f"{2 * sum(name in stack for stack in stacks)}.00%",
                        f"{2 * sum(name == stack[-1] for stack in stacks)}.00%"]
                 for name in "abcde"}, seed)

    def test_samples_have_a_count_a_weight_and_objects(self):
        recording = samples("malloc", "bytes", (3072, user("main"), user("get", "libc.so.6")),
                            (1024, user("main"), user("get", "libz.so")), (4096,))
        self.assertEqual([" ".join(row) for row in self.rows(recording, "--flat")], [
            "50.00% 50.00% 1 4 KiB 4 KiB app - [.] app",
            "50.00% 0.00% 0 4 KiB 0 app app [.] main",
            "37.50% 37.50% 1 3 KiB 3 KiB app libc.so.6 [.] get",
            "12.50% 12.50% 1 1 KiB 1 KiB app libz.so [.] get"])

    def test_weights_past_2_to_the_53_are_exact(self):
        self.assertEqual(self.rows(f"a {2 ** 53}\na 1\n")[0][2], str(2 ** 53 + 1))

    def test_the_percent_limit(self):
        for form in ["--top-down", "--bottom-up", "--flat", "-g"]:
            self.assertIn("rare", self.view("report", STACKS, form, "--percent-limit", "5"))
            limited = self.view("report", STACKS, form, "--percent-limit", "5.1%")
            self.assertNotIn("rare", limited)
            self.assertIn("Lines under 5.1% are left out", limited)

    def test_only_large_trees_have_a_limit_by_default(self):
        def lines(count, *options):
            return len(self.rows("big 100000\n" + "".join(f"f{n} 1\n" for n in range(count)),
                                 *options))

        self.assertEqual([lines(100), lines(1000), lines(1000, "--flat"),
                          lines(1000, "--percent-limit=0")], [101, 1, 1001, 1001])

    def test_the_graphs_of_a_deep_stack_grow_as_it_does(self):
        short, long = (self.view("report -g", ";".join(f"f{i}" for i in range(depth)) + " 1\n")
                       for depth in (3000, 6000))
        self.assertLess(len(long), 2 * len(short))
        first = long.split("\n\n")[0]
        self.assertEqual(re.findall(r"f(\d+)\n", first + "\n")[1:], list(map(str, range(6000))))
        self.assertIn("... as above", long)

    def test_a_very_deep_tree_that_forks_at_every_level(self):
        recording = Recording()
        cat = recording.task()
        for _ in range(5000):
            cat.enter("f")
            cat.leaf("g")
        lines = self.body(recording, "--percent-limit", "0").splitlines()
        self.assertEqual(len(lines), 10001)
        self.assertLess(max(map(len, lines)), 600)

    def test_mistakes(self):
        for options, words in [(["--flat", "--bottom-up"], "choose one of --flat and --bottom-up"),
                               (["--percent-limit", "101"], "'101' is not a percentage"),
                               (["--sort", "name"], "children, self or count")]:
            self.assertIn(words, ktrail("report", *options, status=2).stderr)

    def test_unsafe_bytes_become_visible(self):
        for raw, shown in UNSAFE.items():
            recording = samples("cpu", raw, (1, user(raw, raw)), host=raw)
            recording.remarks = raw
            self.assertEqual(self.view("report", recording).count(shown), 5)

    def test_a_terminal_gets_a_pager_and_colour(self):
        path = self.save(STACKS)
        pager = {"PAGER": "sed s/^/paged:/"}
        self.assertRegex(on_terminal("report", path, env=pager), "paged:.*\033\\[31m +100.00%")
        self.assertNotIn("paged:", on_terminal("report", "--no-pager", path, env=pager))
        self.assertNotRegex(ktrail("report", path, env=pager).stdout, "paged:|\033")
