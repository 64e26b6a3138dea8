# SPDX-License-Identifier: GPL-2.0
"""ktrail diff, and folded stacks with two columns."""

from tests.harness.cli import CliTest, ktrail
from tests.harness.fixtures import reads, samples, user
from tests.harness.flame_svg import Picture

BEFORE = "main;grows 10\nmain;shrinks 40\nmain;same 30\nmain;old;x 15\nmain;old;y 5\n"
AFTER = "main;grows 40\nmain;shrinks 30\nmain;same 30\nmain;same;fresh;leaf 100\n"
COLUMNS = ("main;grows 10 40\nmain;shrinks 40 30\nmain;same 30 30\nmain;old;x 15 0\n"
           "main;old;y 5 0\nmain;same;fresh;leaf 0 100\n")

TABLE = """\
# Weight: 200 samples after, and 100 samples before (+100.0%)
#
# Self ...........................  Children .......................
# Before   After  Change         %  Before   After  Change         %  Symbol
       0     100    +100       new       0     100    +100       new  leaf
      10      40     +30   +300.0%      10      40     +30   +300.0%  grows
      15       0     -15      gone      15       0     -15      gone  x
      40      30     -10   ~-25.0%      40      30     -10   ~-25.0%  shrinks
       5       0      -5      gone       5       0      -5      gone  y
       0       0       0         =       0     100    +100       new  fresh
       0       0       0         =     100     200    +100   +100.0%  main
      30      30       0         =      30     130    +100   +333.3%  same
       0       0       0         =      20       0     -20      gone  old

# Paths only before: 20 samples
      20  main;old;...

# Paths only after: 100 samples
     100  main;same;fresh;leaf

# ~ marks a change that is within sampling noise.
"""


def tint(box):
    red, _, blue = box.rgb
    return "red" if red > blue + 20 else "blue" if blue > red + 20 else "grey"


class Diff(CliTest):
    def diff(self, before, after, *args, **options):
        return ktrail("diff", self.save(before), self.save(after), *args, **options)

    def rows(self, *args):
        rows = map(str.split, self.diff(*args).stdout.splitlines())
        return {row[-1]: " ".join(row[:-1]) for row in rows if len(row) > 8 and row[0] != "#"}

    def draw(self, *args):
        self.diff(*args, "-o", "diff.svg")
        return Picture((self.folder / "diff.svg").read_text())

    def test_noise_is_two_standard_deviations(self):
        before, after = "a 100\nb 100\n", "a 125\nb 135\n"
        rows = self.rows(before, after)
        self.assertEqual([rows[name].split()[3] for name in "ab"], ["~+25.0%", "+35.0%"])
        self.diff(before, after, "-o", "diff.svg")
        self.assertIn("(+25.0%, within noise)", (self.folder / "diff.svg").read_text())
        self.assertNotIn("(+35.0%, within noise)", (self.folder / "diff.svg").read_text())

    def test_a_scaled_baseline_keeps_the_noise_of_its_few_samples(self):
        after = "a 6000\nb 4000\n"
        self.assertIn("~+20.0%", self.rows("a 5\nb 5\n", after, "-n")["a"])
        self.assertNotIn("~", self.rows("a 5000\nb 5000\n", after, "-n")["a"])

    def test_weights_that_are_no_samples_have_no_noise(self):
        self.assertNotIn("~", self.diff("a 100\n", "a 101\n", "--unit", "bytes").stdout)

    def test_the_table(self):
        names, _, rest = self.diff(BEFORE, AFTER).stdout.partition("\n")
        self.assertRegex(names, "^# Before: '.*1.data' · After: '.*2.data'$")
        self.assertEqual(rest, TABLE)

    def test_two_columns_are_the_same_comparison(self):
        self.assertEqual(self.view("diff", COLUMNS), TABLE)
        self.assertEqual([box._replace(y=0) for box in Picture(self.view("flame", COLUMNS)).boxes],
                         [box._replace(y=0) for box in self.draw(BEFORE, AFTER).boxes])

    def test_normalised(self):
        rows = self.rows(BEFORE, AFTER, "--normalize")
        self.assertEqual(rows["grows"], "20 40 +20 +100.0% 20 40 +20 +100.0%")
        self.assertEqual(rows["main"], "0 0 0 = 200 200 0 =")
        self.assertIn("100 samples before, which is scaled", self.diff(BEFORE, AFTER, "-n").stdout)

    def test_normalising_keeps_fractions_and_the_total(self):
        rows = self.rows("m;a 1\nm;b 1\nm;c 1\n", "m;a 4\n", "-n")
        self.assertEqual(rows["a"].split()[0], "1.33")
        self.assertEqual(rows["m"], "0 0 0 = 4 4 0 =")

    def test_a_longer_run_of_the_same_work_is_no_change(self):
        longer = BEFORE * 7
        self.assertEqual({tint(box) for box in self.draw(BEFORE, longer, "-n").boxes}, {"grey"})
        self.assertEqual({tint(box) for box in self.draw(BEFORE, longer).boxes}, {"red"})

    def test_the_picture(self):
        picture = self.draw(BEFORE, AFTER)
        self.assertEqual([(box.path, box.weight, tint(box)) for box in picture.boxes], [
            ("all", 200, "red"), ("main", 200, "red"), ("main;grows", 40, "red"),
            ("main;same", 130, "red"), ("main;same;fresh", 100, "red"),
            ("main;same;fresh;leaf", 100, "red"), ("main;shrinks", 30, "blue"),
            ("only before", 20, "grey"), ("only before;main", 20, "grey"),
            ("only before;main;old", 20, "blue"), ("only before;main;old;x", 15, "blue"),
            ("only before;main;old;y", 5, "blue")])
        self.assertEqual(picture["main;grows"].title, "grows (40 samples, 20.00%; +300.0%)")
        self.assertEqual(picture["main;grows"].more,
                         "before 10 samples · change +30 samples (+300.0%)")
        root, gone = picture["all"], picture["only before"]
        self.assertGreater(gone.x, root.x + root.width)
        self.assertAlmostEqual(gone.width, root.width / 10, delta=0.01)

    def test_negated_and_reversed(self):
        picture = self.draw(BEFORE, AFTER, "--negate", "--reverse")
        self.assertEqual([tint(picture[path]) for path in ["grows;main", "shrinks", "same"]],
                         ["blue", "red", "grey"])
        self.assertEqual(picture["only before;x;old;main"].weight, 15)

    def test_recordings_of_calls(self):
        after = reads()
        after.task("sh", 9).leaf("vfs_write", 500)
        self.assertEqual(self.rows(reads(), after)["vfs_write"],
                         "1.000 us 1.500 us +0.500 us +50.0% 2.000 us 2.500 us +0.500 us +25.0%")
        self.assertEqual(self.rows(reads(), after, "--weight", "calls")["vfs_write"],
                         "1 2 +1 +100.0% 2 3 +1 +50.0%")

    def test_a_function_matches_in_a_renamed_binary(self):
        before, after = (samples("cpu", "samples", (5, user("f", name))) for name in ("v1", "v2"))
        self.assertEqual(self.rows(before, after)["f"], "5 5 0 = 5 5 0 =")

    def test_one_side_may_be_empty(self):
        empty = samples("cpu", "samples")
        self.assertEqual(self.draw("a 5\n", empty).weights(),
                         {"only before": 5, "only before;a": 5})
        self.assertEqual(self.rows(empty, "a 5\n", "-n")["a"], "0 5 +5 new 0 5 +5 new")

    def test_the_percent_limit(self):
        self.assertEqual(set(self.rows(BEFORE, AFTER, "--percent-limit", "15")),
                         {"leaf", "grows", "fresh", "main", "same"})

    def test_a_change_of_one_in_2_to_the_60(self):
        self.assertEqual(self.rows(f"a {2 ** 60}\n", f"a {2 ** 60 + 1}\n")["a"].split()[:3],
                         [str(2 ** 60), str(2 ** 60 + 1), "+1"])

    def test_refusals(self):
        self.assertIn("different units", self.diff(BEFORE, reads(), status=1).stderr)
        self.assertIn("two columns", self.diff(COLUMNS, AFTER, status=1).stderr)
        self.assertIn("name a second file", ktrail("diff", self.save(AFTER), status=1).stderr)
        self.assertIn("name two files", self.diff(BEFORE, AFTER, "third", status=2).stderr)
        self.assertIn("two columns", ktrail("flame", self.save(COLUMNS), self.save(AFTER),
                                            status=1).stderr)
