# SPDX-License-Identifier: GPL-2.0
"""`ktrail latency` on a recording."""

import math
import random
import textwrap

from tests.harness.cli import CliTest, ktrail, strict_json
from tests.harness.recordings import START, Error, Frame, Recording


class Latency(CliTest):
    def setUp(self):
        super().setUp()
        self.recording = Recording(cost_inside=20, cost_whole=50)
        self.cat = self.recording.task("cat", pid=7)

    def result(self, *args):
        return strict_json(self.view("latency --json", self.recording, *args))

    def rows(self, keys, *args):
        return [tuple(row.get(key) for key in keys.split()) for row in self.result(*args)["rows"]]

    def test_the_table_and_its_histogram(self):
        for ns in [300] * 8 + [600, 3000]:
            self.cat.leaf("read", ns)
        self.cat.enter("wait")
        table, details = self.view("latency", self.recording).split("\n\n")
        self.assertEqual([line.split() for line in table.splitlines()], [line.split() for line in [
            "# COUNT MIN MEAN P50 P90 P99 P99.9 MAX FUNCTION",
            "10 0.300 us 0.600 us 0.300 us 0.600 us 3.000 us 3.000 us 3.000 us read",
            "# and 1 call with no return, and so no duration"]])
        self.assertEqual(details, textwrap.dedent("""\
            read
                0.256 us ..   0.512 us           8 |########################################|
                0.512 us ..   1.024 us           1 |#####                                   |
                1.024 us ..   2.048 us           0 |                                        |
                2.048 us ..   4.096 us           1 |#####                                   |
            """))
        self.assertEqual(self.view("latency --no-histogram", self.recording), table + "\n")

    def test_percentiles_are_within_3_per_cent_and_the_rest_is_exact(self):
        rng = random.Random(4)
        durations = sorted(int(rng.lognormvariate(9, 2)) for _ in range(5000))
        for ns in rng.sample(durations, len(durations)):
            self.cat.leaf("f", ns)
        result = self.result()
        row, = result["rows"]
        for key, share in ("p50_ns", 500), ("p90_ns", 900), ("p99_ns", 990), ("p999_ns", 999):
            exact = durations[math.ceil(share * 5) - 1]
            self.assertAlmostEqual(row[key], exact, delta=exact * .03)
        self.assertEqual(
            [row[key] for key in ("count", "total_ns", "min_ns", "mean_ns", "max_ns")],
            [5000, sum(durations), durations[0], sum(durations) // 5000, durations[-1]])
        for bar in row["histogram"]:
            self.assertEqual(bar["count"],
                             sum(bar["from_ns"] <= ns < bar["to_ns"] for ns in durations))
        self.assertEqual([result[key] for key in ("version", "lost", "calls")], [1, 0, 5000])

    def test_by_comm_and_pid(self):
        others = [self.recording.task("cat", pid=7, tid=8), self.recording.task("cat", pid=9),
                  self.recording.task(b"\x1b\xff", pid=9, tid=10)]
        for ns, task in enumerate([self.cat, *others]):
            task.leaf("f", 100 - ns)
        self.assertEqual(self.rows("comm count", "--by", "comm"), [("cat", 3), ("\x1b\\xff", 1)])
        self.assertEqual(self.rows("pid count", "--by", "pid"), [(7, 2), (9, 2)])
        self.assertEqual(self.rows("count", "--by", "pid", "--by", "comm"), [(2,), (1,), (1,)])
        self.assertIn("f comm=\\x1b\\xff\n", self.view("latency --by comm", self.recording))

    def test_by_stack_gives_nested_calls_their_callers(self):
        for caller in "left", "left", "right":
            with self.cat.call("f", stack=[Frame(caller, offset=4), "sys"]):
                self.cat.leaf("g")
                self.cat.work(1)
        self.assertEqual(self.rows("func stack count", "--by", "stack"), [
            ("f", ["left", "sys"], 2), ("g", ["f", "left", "sys"], 2),
            ("f", ["right", "sys"], 1), ("g", ["f", "right", "sys"], 1)])
        self.assertIn("\nf stack=#3\n  : sys\n  : right+0x4\n",
                      self.view("latency --by stack", self.recording))

    def test_by_recorded_values(self):
        for fd, result in (3, 0), (3, 0), (3, 0), (4, 0), (4, 0), (4, Error(9, "EBADF")):
            self.cat.leaf("read", args={"fd": fd, "count": self.recording.now}, retval=result)
        self.assertEqual(self.rows("values count", "--by", "fd", "--by", "retval"), [
            ({"fd": 3, "retval": 0}, 3), ({"fd": 4, "retval": 0}, 2),
            ({"fd": 4, "retval": "-EBADF"}, 1)])
        self.recording.facts["command"] = "ktrail record read"
        done = ktrail("latency", "--by", "file", self.save(self.recording), status=1)
        self.assertRegex(done.stderr, "no recorded call has a value named 'file'\n"
                                      ".*stack, comm, pid, fd, count, retval;")

    def test_keys_beyond_the_limit_share_an_overflow_row(self):
        for i in range(12_000):
            self.cat.leaf("f", 10, args={"i": i})
        self.cat.leaf("f", 10, args={"i": 0})
        rows = self.rows("func overflow count total_ns", "--by", "i")
        self.assertEqual((len(rows), rows[0], rows[-1]),
                         (10_001, ("f", None, 2, 20), ("f", True, 2000, 20_000)))
        self.assertRegex(self.view("latency --by i --no-histogram", self.recording),
                         r" 2,000 .* f \[overflow\]\n\Z")

    def test_intervals_cut_by_the_time_of_the_return(self):
        for ns in 400, 400, 400, 10**12:
            self.cat.leaf("f", ns)
        results = map(strict_json, self.view("latency --json -i 1us", self.recording).splitlines())
        self.assertEqual([(r["start_ns"] - START, r["duration_ns"], r["calls"]) for r in results],
                         [(0, 1000, 2), (1000, 1000, 1), (10**12 + 1000, 200, 1)])
        self.assertIn("# from 0.000001 s to 0.000002 s\n",
                      self.view("latency -i 1us", self.recording))

    def test_the_cost_can_be_subtracted(self):
        self.cat.leaf("f", 300)
        self.assertEqual(self.rows("max_ns", "--subtract-cost"), [(280,)])

    def test_no_calls_are_no_rows_and_losses_are_told(self):
        self.recording.lost = {"ring": 3}
        result = self.result()
        self.assertEqual((result["rows"], result["lost"]), ([], 3))

    def test_a_profile_is_refused(self):
        self.cat.sample(["f"])
        done = ktrail("latency", self.save(self.recording), status=1)
        self.assertIn("samples, which have no durations", done.stderr)
