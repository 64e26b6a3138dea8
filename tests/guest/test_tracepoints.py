# SPDX-License-Identifier: GPL-2.0
"""Tracepoints as targets, and spans between two targets."""

import json
import os

from tests.harness import TESTS, tracefs
from tests.harness.disk import slow_disk
from tests.harness.guest import (GuestTest, Recording, call, hooked, ktrail, needs, outcomes,
                                 outline, workload)
from tests.harness.process import run

TYPES = needs("DEBUG_INFO_BTF_MODULES")
PYTHON = TESTS / "python"
EVENTS = "t:ktrail_test:*"


def latency(*args, command):
    done = ktrail("latency", "--json", "-o", "latency.json", *args, "--", *command)
    with open("latency.json") as file:
        return json.load(file)["rows"], done.stderr


class Tracepoints(GuestTest):
    def test_they_are_instants_in_their_place_in_the_tree(self):
        recording = self.record(EVENTS, "event_pair", "shape_leaf", command=workload("pair", 5))
        self.assertEqual(outcomes(recording.calls()),
                         [(0, "event_pair", "returned"), (1, "t:test_begin", "instant"),
                          (1, "shape_leaf", "returned"), (1, "t:test_end", "instant")])
        self.assertRegex(recording.tree(), r"\|   t:test_begin\(\);\n")

    def test_every_one_is_recorded_with_its_stack_beside_tracefs(self):
        with tracefs.setting("events/ktrail_test/test_begin/enable", 1, 0):
            recording = self.record("t:test_begin", command=workload("pair", count=3000))
        calls = recording.calls()
        self.assertEqual((len(calls), recording.losses()), (3000, {}))
        self.assertEqual(calls[-1]["stack"][:2], ["event_begin", "event_pair"])
        self.assertEqual(hooked(), [])

    def test_in_a_graph_and_in_interrupts(self):
        graph = self.record("--graph", "event_pair", "--only", "event_*", "--only", EVENTS,
                            command=["sh", "-c", "ktrail-workload end 1; ktrail-workload pair 1"])
        self.assertEqual(outline(graph.calls()), [
            (0, "event_pair"), (1, "event_begin"), (2, "t:test_begin"), (1, "event_end"),
            (2, "t:test_end")])
        calls = self.record("-a", "t:test_end", command=workload("end", path="hardirq")).calls()
        self.assertEqual([(c["func"], c["context"]) for c in calls], [("t:test_end", "hardirq")])

    def test_they_are_kept_with_a_slow_call_and_discarded_with_a_fast_one(self):
        script = "ktrail-workload -n20 sleep 0; ktrail-workload sleep 300"
        calls = self.record("-t", "200ms", "shape_sleep", "t:sched:sched_switch",
                            command=["sh", "-c", script]).calls()
        self.assertEqual(outline(calls[:2]), [(0, "shape_sleep"), (1, "t:sched_switch")])
        self.assertEqual([c["func"] for c in calls if not c["depth"]], ["shape_sleep"])

    @TYPES
    def test_arguments_have_their_names_and_types(self):
        for stacks in [], ["--no-stack"]:
            calls = self.record("--args", *stacks, "t:test_ten",
                                command=workload("event-ten", 7, 3)).calls()
            self.assertEqual([c["values"] for c in calls], [
                {"a": 7, "b": 2, "c": 3, "d": 4, "e": 5, "f": 6, "g": 7, "h": 8, "i": 9,
                 "name": "ten"}] * 3)
        self.assertIn("t:ktrail_test:test_begin(u64 key, int level, void *location)",
                      ktrail("list", "-v", EVENTS).stdout)

    def test_arguments_without_types_are_numbered_from_the_first(self):
        calls = self.record("-A", "arg1", "-A", "last=(int)arg2", "t:test_begin",
                            command=workload("begin", 12)).calls()
        self.assertEqual([c["values"] for c in calls], [{"arg1": 12, "last": -3}])

    @TYPES
    def test_a_condition_and_counts_by_a_value(self):
        script = "ktrail-workload -n3 pair 1; ktrail-workload -n2 pair 2"
        calls = self.record(EVENTS, "--if", "t:test_begin@key == 2", "-A", "t:test_begin@level",
                            command=["sh", "-c", script]).calls()
        self.assertEqual([c["values"] for c in calls if c["func"] == "t:test_begin"],
                         [{"level": -3}] * 2)
        rows, _ = latency("t:test_end", "--by", "key", command=["sh", "-c", script])
        self.assertEqual(sorted((row["values"]["key"], row["count"]) for row in rows),
                         [(1, 3), (2, 2)])

    def test_the_return_address_of_a_hooked_function_is_the_real_one(self):
        calls = self.record("event_begin", "t:test_begin", "-A", "t:test_begin@arg3:sym",
                            command=workload("pair")).calls()
        self.assertRegex(calls[1]["values"]["arg3"], r"event_pair\+0x")

    def test_a_standing_hook_follows_a_module_that_comes_and_goes(self):
        self.unload("ktrail_test")
        self.assertIn("will be hooked when it loads", ktrail("hook", "add", EVENTS).stderr)
        for _ in range(2):
            run("modprobe", "ktrail_test")
            call("pair")
            self.unload("ktrail_test")
        ktrail("record", "--no-follow")
        self.assertEqual([c["func"] for c in Recording("ktrail.data").calls()],
                         ["t:test_begin", "t:test_end"] * 2)
        ktrail("hook", "rm", EVENTS)
        self.load(hook="t:sched:sched_process_fork")
        self.assertRegex(ktrail("hook", "ls").stdout, r"t:sched:sched_process_fork +1\n")

    def test_list_and_completion_know_them(self):
        self.assertEqual(ktrail("list", "t:*:test_[be]*").stdout.split(),
                         ["t:ktrail_test:test_begin", "t:ktrail_test:test_end"])
        self.assertNotIn("t:", ktrail("list", "*sched_switch*").stdout)
        run("unshare", "-m", "sh", "-c", "umount -l /sys/kernel/tracing; "
            "ktrail list t:sched_switch | grep -x t:sched:sched_switch")
        for word, offer in ("t:sched:sched_swi", "t:sched:sched_switch"), ("t:sche", "t:sched:"):
            self.assertIn(offer, ktrail("__complete", "trace", word).stdout.split())

    def test_mistakes_get_the_right_form(self):
        for target, hint in (("sched:sched_switch", "write t:sched:sched_switch"),
                             ("sched_switch", "write t:sched_switch"),
                             ("t:timer:sched_switch", "t:sched_switch finds it"),
                             ("t:sched:sched_swich", "t:sched_switch"),
                             ("t:syscalls:sys_enter_read", "write sys:read")):
            with self.subTest(target):
                self.assertIn(hint, ktrail("trace", "-d", "1ms", target, status=1).stderr)


class Spans(GuestTest):
    def test_by_default_a_span_is_one_tasks(self):
        script = ("from tests.harness.guest import call, run\n"
                  "for _ in range(3):\n"
                  "    call('begin'); run('ktrail-workload', 'end', 0); call('end'); call('end')")
        for span in "event_begin..event_end", "t:test_begin..t:test_end":
            rows, _ = latency(span, command=[PYTHON, "-c", script])
            self.assertEqual([(row["func"].replace("ktrail_test:", ""), row["count"])
                              for row in rows], [(span, 3)])

    def test_a_key_joins_tasks_and_the_start_says_what_it_is_summed_by(self):
        ender = self.spawn("sh", "-c", "read x; sleep 0.3; for key in 1 2 3; "
                           "do ktrail-workload end $key; done")
        script = ("ktrail-workload --name starter begin 1; ktrail-workload --name starter begin 2; "
                  f"echo >/proc/{ender.pid}/fd/0; head -n3 /proc/{ender.pid}/fd/1")
        rows, _ = latency("event_begin..t:test_end", "--key", "arg1", "--by", "comm",
                          command=["sh", "-c", script])
        self.assertEqual([(row["comm"], row["count"]) for row in rows], [("starter", 2)])
        self.assertGreater(rows[0]["min_ns"], 3 * 10**8)

    @needs("DEBUG_INFO_BTF")
    def test_how_long_a_lock_is_held(self):
        rows, _ = latency("-a", "-t", "150ms", "mutex_lock..mutex_unlock", "--key", "lock", "--by",
                          "stack", command=workload("handoff-lock", 200))
        held = [row for row in rows if "on_lock_work" in row["stack"][0]]
        self.assertEqual([row["count"] for row in held], [1])
        self.assertGreater(held[0]["min_ns"], 2 * 10**8)

    @needs("DEBUG_INFO_BTF", "BLK_DEV_NULL_BLK")
    def test_disk_latency_by_device(self):
        disk = slow_disk(self, 30 * 10**6)
        rows, _ = latency("t:block:block_rq_issue..t:block:block_rq_complete", "--key", "rq", "-a",
                          "--by", "disk=rq->part->bd_disk->disk_name" if os.path.exists(
                              "/sys/block/nullb0/diskseq") else "disk=rq->rq_disk->disk_name",
                          command=["dd", f"if={disk}", "of=/dev/null", "count=5", "iflag=direct"])
        self.assertEqual([(row["values"], row["count"]) for row in rows], [({"disk": "nullb0"}, 5)])
        self.assertAlmostEqual(rows[0]["min_ns"] / (30 * 10**6), 1.1, delta=0.1)

    def test_a_full_table_is_a_counted_loss(self):
        script = ("from tests.harness.guest import call\n"
                  "for key in range(9000): call('begin', key)")
        _, errors = latency("event_begin..event_end", "--key", "retval", "--key", "arg1", "-b",
                            "256K", command=[PYTHON, "-c", script])
        self.assertRegex(errors, r"lost [\d,]+ links")

    def test_an_end_without_a_key_is_refused(self):
        done = ktrail("latency", "-d", "1ms", "event_begin..event_end", "--key", "event_begin@arg1",
                      status=1)
        self.assertIn("no --key applies to event_end", done.stderr)
