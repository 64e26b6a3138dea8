# SPDX-License-Identifier: GPL-2.0
"""Recordings that are old, cut short, damaged, or from a later version."""

import gzip
import random
import struct

from tests.harness import ROOT
from tests.harness.cli import CliTest, ktrail, strict_json
from tests.harness.fixtures import everything, in_chunks
from tests.harness.recordings import (BLOCKED, BREAK, CONTEXTS, END, EVENTS, EXIT, GAP, MAGIC,
                                      PREEMPTED, RESUMED, Recording, chunk, field)

SAVED = ROOT / "tests/recordings"


class Files(CliTest):
    def calls(self, data, **options):
        done = ktrail("export", "--format", "jsonl", "-", input=data, **options)
        calls = map(strict_json, done.stdout.splitlines())
        return {call["func"]: call["duration_ns"] for call in calls}, done.stderr

    def test_format_1_opens_whole(self):
        saved = (SAVED / "format-1.data").read_bytes()
        for command in "tree -f +time,dmesg,cpu,offcpu", "export --format jsonl", "info --json":
            self.assertEqual(self.view(command, saved).replace('"format":1', '"format":2'),
                             self.view(command, everything()))
        info = self.info(saved)
        self.assertEqual([info[key] for key in ("complete", "calls", "samples", "lost")],
                         [True, 17, 2, 5])

    def test_format_2_opens_whole(self):
        """ktrail recorded four functions of tests/programs/leaver.c and the C library."""
        saved = (SAVED / "format-2.data").read_bytes()
        self.assertEqual([(c["func"], c["outcome"], c["duration_ns"]) for c in self.jsonl(saved)],
                         [("step_escape", "jumped", None), ("odd_data", "entry", None),
                          ("odd_swap", "returned", 4839), ("execv", "exec", None)])
        self.assertTrue(self.info(saved)["complete"])

    def test_format_2_with_links_and_waits_opens_whole(self):
        """ktrail recorded an fsync with --async, on ext4 over a disk that takes 5 ms."""
        saved = (SAVED / "format-2-links.data").read_bytes()
        calls = self.jsonl(saved)
        names = {call["id"]: call["func"] for call in calls}
        self.assertEqual(
            [(names[c["cause"]["id"]], c["cause"]["via"], c["func"]) for c in calls if c["cause"]],
            [("__x64_sys_fsync", "hrtimer", "null_cmd_timer_expired"),
             ("submit_bio", "block", "ext4_end_bio"),
             ("ext4_end_bio", "workqueue", "ext4_end_io_rsv_work"),
             ("ext4_end_io_rsv_work", "timer", "delayed_work_timer_fn"),
             ("delayed_work_timer_fn", "workqueue", "wb_update_bandwidth_workfn")])
        self.assertEqual([c["func"] for c in calls if c["outcome"] == "instant"],
                         ["t:block_rq_complete"])
        self.assertRegex(self.view("why", saved),
                         r"9\.994 ms  waiting for jbd2\S* \[175], which was waiting for a device")

    def test_format_1_with_keep_last_opens_whole_from_a_file_or_a_pipe(self):
        """ktrail's writer was given 40,000 calls, each with its number as a value, and 64K."""
        saved = (SAVED / "format-1-keep-last.data").read_bytes()
        info = self.info(saved)
        gone = info["lost_by_cause"]["overwritten"]
        self.assertEqual((info["complete"], gone + info["calls"]), (True, 40_000))
        self.assertGreater(gone, 0)
        self.assertEqual([call["values"]["i"] for call in self.jsonl(saved)],
                         list(range(gone, 40_000)))
        for piped in saved, gzip.compress(saved):
            self.assertEqual(strict_json(ktrail("info", "--json", input=piped).stdout), info)
        self.assertIn("set TMPDIR",
                      ktrail("info", input=saved, env={"TMPDIR": "absent"}, status=1).stderr)

    def test_a_file_cut_at_any_byte_opens_up_to_its_last_whole_chunk(self):
        pieces = in_chunks()
        whole = b"".join(pieces)
        ends = [len(b"".join(pieces[:i + 1])) for i, piece in enumerate(pieces)
                if piece[4] == EVENTS]
        for length in range(12, len(whole)):
            with self.subTest(length):
                calls, warnings = self.calls(whole[:length])
                chunks = sum(end <= length for end in ends)
                expected = {"main": 46 if chunks == 5 else None} if chunks else {}
                self.assertEqual(calls, expected | {f"f{i}": 10 + i for i in range(chunks - 1)})
                self.assertIn("is cut short", warnings)
        for length in range(1, 12):
            self.assertIn("cut short", self.calls(whole[:length], status=1)[1])

    def test_a_damaged_chunk_is_passed_over_and_nothing_is_paired_across_it(self):
        pieces = in_chunks()
        index = [i for i, piece in enumerate(pieces) if piece[4] == EVENTS][2]
        for place in range(len(pieces[index])):
            damaged = bytearray(pieces[index])
            damaged[place] ^= 0x10
            data = b"".join([*pieces[:index], damaged, *pieces[index + 1:]])
            calls, warnings = self.calls(data)
            self.assertEqual(calls, {"main": None, "f0": 10, "f2": 12, "f3": 13})
            self.assertIn("damaged in 1 place", warnings)
        self.assertFalse(self.info(data)["complete"])
        self.assertIn("/* gap: the recording is damaged here */", self.view("tree", data))

    def test_no_byte_of_a_compressed_recording_changes_unnoticed(self):
        whole = (SAVED / "format-1.data").read_bytes()
        for place in range(12, len(whole)):
            damaged = whole[:place] + bytes([whole[place] ^ 1 << place % 8]) + whole[place + 1:]
            done = ktrail("tree", "-", input=damaged, status=None)
            self.assertIn(done.returncode, (0, 1), place)
            self.assertRegex(done.stderr, "damaged|cut short", place)

    def test_nonsense_under_a_right_checksum_harms_no_view(self):
        rng = random.Random(1)
        header, *chunks = everything().pieces()
        views = ["tree -f +time,comm", "tree -F tick -t 1ns --subtract-cost", "info",
                 "export --format jsonl"]
        for attempt in range(200):
            data = header
            for sequence, piece in enumerate(chunks):
                payload = bytearray(piece[28:])
                for _ in range(rng.randrange(4) if piece[4] == EVENTS or attempt % 3 else 0):
                    payload[rng.randrange(len(payload))] = rng.randrange(
                        rng.choice([4, 256]))
                data += chunk(piece[4], sequence, bytes(payload))
            done = ktrail(*views[attempt % len(views)].split(), "-", input=data)
            self.assertNotIn("\x1b", done.stdout + done.stderr)

    def test_events_in_any_order_lose_no_call(self):
        rng = random.Random(2)
        recording = Recording(cost_inside=20, cost_whole=50)
        tasks = [recording.task(pid=pid) for pid in range(3)]
        entries = 0
        for _ in range(20_000):
            task = rng.choice(tasks)
            task.work(rng.randrange(-50, 200))
            task.context = rng.choice(["task"] * 3 + CONTEXTS)
            depth = task.depths[task.context] + rng.choice([0] * 8 + [-1, 1])
            task.depths[task.context] = min(max(depth, 0), 6)
            values = rng.choice([{}, {}, {"a": None}, {"a": 1}])
            if rng.random() < .1:
                task.mark(rng.choice([GAP, PREEMPTED, BLOCKED, RESUMED] * 5 + [EXIT, BREAK]), 1)
            elif task.depths[task.context] and rng.random() < .6:
                task.leave(values=values)
            else:
                task.enter(rng.choice("fg"), rng.choice([None, ["f", "x"]]), args=values)
                entries += 1
        data = recording.bytes()
        for option in [], ["--subtract-cost"]:
            tree = self.view("tree --no-fold", data, *option)
            self.assertEqual(tree.count("f(") + tree.count("g("), entries)
        self.assertEqual(len(self.jsonl(data)), entries)
        self.assertIn("g(", self.view("tree", data))
        self.assertIn("g(", self.view("tree -F g -D 3 -t 90ns --since 1us --subtract-cost", data))
        result = strict_json(self.view("latency --json --by stack --by a", data))
        self.assertEqual(result["calls"] + result["untimed"], entries)

    def test_what_a_later_version_adds_is_passed_over(self):
        recording = Recording()
        cat = recording.task()
        with cat.call("f"):
            cat.mark(99, 1, 2, 3)
            cat.work(5)
        header, *chunks = recording.pieces()
        chunks = [(piece[4], piece[28:] + field(77, "new")) for piece in chunks]
        chunks.insert(2, (50, b"a new kind of chunk"))
        data = header + b"".join(chunk(kind, i, body) for i, (kind, body) in enumerate(chunks))
        self.assertEqual(self.calls(data), ({"f": 5}, ""))

    def test_another_format_is_refused_by_number(self):
        data = MAGIC + struct.pack("<I", 3) + chunk(END, 0, b"")
        self.assertIn("format 3, and this ktrail reads formats 1 to 2",
                      self.calls(data, status=1)[1])

    def test_a_second_recording_behind_the_first_is_reported(self):
        self.assertIn("data after the end", self.calls(b"".join(in_chunks()) * 2)[1])
