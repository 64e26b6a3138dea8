# SPDX-License-Identifier: GPL-2.0
"""ktrail latency, on a clock that counts instructions, so that durations are exact."""

import json

from tests.harness.guest import LINUX, X86, GuestTest, configured, ktrail, workload

MACHINE = ["--icount"]


def shell(*commands):
    return ["sh", "-c", "; ".join(" ".join(command) + " >/dev/null" for command in commands)]


def latency(*args, command):
    return json.loads(ktrail("latency", "--json", *args, "--", *command).stdout)


def counts(result, key):
    return {row[key]: row["count"] for row in result["rows"]}


class Latency(GuestTest):
    def test_percentiles_of_known_delays_live_and_from_a_recording(self):
        delays = shell(workload("delay", 20000, 850), workload("delay", 70000, 135),
                       workload("delay", 300000, 10), workload("delay", 2000000, 5))
        recording = self.record("shape_delay", command=delays)
        for result in (latency("shape_delay", command=delays),
                       json.loads(ktrail("latency", "--json", recording.path).stdout)):
            (row,) = result["rows"]
            self.assertEqual((row["func"], row["count"], result["lost"]), ("shape_delay", 1000, 0))
            for key, ns in {"min_ns": 20000, "p50_ns": 20000, "p90_ns": 70000, "p99_ns": 300000,
                            "p999_ns": 2000000, "max_ns": 2000000, "mean_ns": 39450}.items():
                self.assertAlmostEqual(row[key] / ns, 1, delta=0.03, msg=key)

    def test_nested_calls_each_count_for_their_function(self):
        result = latency("shape_*", command=workload("nest", count=100, threads=1))
        self.assertEqual(counts(result, "func"),
                         {"shape_outer": 200, "shape_middle": 400, "shape_leaf": 600})

    def test_by_stack_comm_and_pid(self):
        command = shell(workload("leaf", 0, 30, "left") + ["-Nanna"],
                        workload("leaf", 0, 50, "right") + ["-Nbert"],
                        workload("leaf", 0, 7, "right") + ["-Nanna"])
        rows = latency("shape_leaf", "--by", "stack", command=command)["rows"]
        # A compiler may give the loop's first turn a call of its own, which is another stack.
        callers = [row["stack"][1] for row in rows for _ in range(row["count"])]
        self.assertEqual(sorted(callers), ["path_left"] * 30 + ["path_right"] * 57)
        self.assertEqual(counts(latency("shape_leaf", "--by", "comm", command=command), "comm"),
                         {"anna": 37, "bert": 50})
        result = latency("shape_leaf", "--by", "pid", command=command)
        self.assertEqual(sorted(counts(result, "pid").values()), [7, 30, 50])

    def test_by_a_value_with_a_condition(self):
        command = shell(workload("leaf", 1, 3), workload("leaf", 2, 5), workload("leaf", 9, 7))
        rows = latency("shape_leaf", "--by", "arg1", "--by", "retval", "--if", "arg1 < 5",
                       command=command)["rows"]
        self.assertEqual({tuple(row["values"].values()): row["count"] for row in rows},
                         {(1, 4): 3, (2, 7): 5})

    def test_a_full_table_has_an_overflow_row_and_the_right_total(self):
        result = latency("shape_leaf", "--by", "stack", "-b", "256K",
                         command=workload("leaf", 4096, 4096, "maze"))
        self.assertEqual(sum(row["count"] for row in result["rows"]), 4096)
        self.assertGreater(counts(result, "func")["[overflow]"], 1000)

    def test_intervals_add_up(self):
        done = ktrail("latency", "--json", "-i", "200ms", "shape_sleep", "--",
                      *workload("sleep", 50, 20))
        reports = [json.loads(line) for line in done.stdout.splitlines()]
        self.assertGreaterEqual(len(reports), 5)
        self.assertEqual(sum(row["count"] for report in reports for row in report["rows"]), 20)

    def test_a_count_is_exact_and_the_text_has_a_histogram(self):
        text = ktrail("latency", "-n", 1234, "sys:getppid", "--",
                      *workload("getppid", count=10**8)).stdout
        self.assertRegex(text, r"(?is)p99\.9.*1,234.*getppid")

    def test_subtracting_the_cost_leaves_little_of_calls_that_do_little(self):
        every, outer = (self.record(target, command=workload("nest", count=100))
                        for target in ("shape_*", "shape_outer"))
        plain, net, alone = (
            {row["func"]: row["p50_ns"] for row in
             json.loads(ktrail("latency", "--json", *words).stdout)["rows"]}
            for words in ([every.path], [every.path, "--subtract-cost"],
                          [outer.path, "--subtract-cost"]))
        self.assertGreater(plain["shape_outer"], 1000)
        # ftrace's walk of its list of tracers, or its saving of all registers, is not measured.
        indirect = LINUX < (5, 18) if X86 else not configured("DYNAMIC_FTRACE_WITH_CALL_OPS")
        self.assertLess(net["shape_outer"] - alone["shape_outer"],
                        (0.35 if indirect else 0.08) * plain["shape_outer"])
        self.assertLess(net["shape_leaf"], (0.4 if indirect else 0.2) * plain["shape_leaf"])
