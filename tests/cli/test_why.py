# SPDX-License-Identifier: GPL-2.0
"""`ktrail why`."""

from xml.etree import ElementTree

from tests.harness.cli import CliTest, ktrail, strict_json
from tests.harness.handoffs import handed_off
from tests.harness.recordings import Frame, Recording


def parts(row):
    return [(part["state"], part["tid"], part["ns"]) for part in row["parts"]]


class Why(CliTest):
    def setUp(self):
        super().setUp()
        self.recording = Recording(follows=1)
        self.cat = self.recording.task()

    def rows(self, recording, *options):
        rows = strict_json(self.view("why --json", recording, *options))["rows"]
        for row in rows:
            self.assertEqual(sum(part["ns"] for part in row["parts"]), row["duration_ns"])
        return rows

    def test_the_answer_is_ranked(self):
        self.assertEqual(self.view("why", handed_off(), "--comm", "save"), """\
fsync in save [181] took 6.106 ms, from 0.000000 s into the run
   81.94%    5.003 ms  waiting for a device, in wait_for_io
   16.70%    1.020 ms  waiting for kworker/1:0 [33], which was running, up to end_io_work < \
worker_thread
    1.31%   80.000 us  waiting for a CPU, behind hog [99]
    0.05%    3.000 us  running
""")

    def test_each_outermost_call_has_a_row_and_handed_off_work_has_none(self):
        fsync, other = self.rows(handed_off())
        self.assertEqual((fsync["func"], fsync["tid"], other["func"]), ("fsync", 181, "other_work"))
        self.assertEqual(parts(fsync), [("device", 181, 5_003_000), ("running", 33, 1_020_000),
                                        ("runnable", 181, 80_000), ("running", 181, 3000)])
        self.assertEqual(fsync["parts"][2]["stack"], ["wait_for_io", "fsync"])
        self.assertEqual([row["func"] for row in self.rows(handed_off(), "-t", "1ms")], ["fsync"])
        self.assertEqual(self.rows(handed_off(), "-F", "end_io_work")[0]["func"], "end_io_work")

    def test_parts_are_fitted_to_their_wait_and_equal_ones_summed(self):
        with self.cat.call("f"):
            for offset, (timer, device) in enumerate([(750, 251), (300, 100)]):
                with self.cat.asleep():
                    self.cat.work(1000)
                    self.cat.part(self.cat, "timer", timer, [Frame("nap", offset=offset)])
                    self.cat.part(self.cat, "device", device)
        self.assertEqual(parts(self.rows(self.recording)[0]),
                         [("timer", 7, 1049), ("unknown", 7, 600), ("device", 7, 351)])

    def test_a_call_that_overlaps_a_range_of_time_is_explained_whole(self):
        with self.cat.call("f"):
            self.cat.blocked(1000)
            self.cat.work(5000)
            self.cat.preempted(2000)
        self.assertEqual(self.rows(self.recording, "--since", "2us", "--until", "3us"),
                         self.rows(self.recording))

    def test_a_call_that_hangs_is_explained_up_to_the_end(self):
        self.cat.enter("stuck")
        self.cat.mark(5)
        self.cat.work(9000)
        self.assertEqual(parts(self.rows(self.recording)[0]), [("unknown", 7, 9000)])
        self.assertIn("had not returned after 9.000 us", self.view("why", self.recording))

    def test_text_is_short_and_says_what_it_leaves_out(self):
        for ns in range(1, 20):
            self.cat.leaf("f", ns)
        with self.cat.call("g"):
            for number in range(10):
                with self.cat.call(f"wait{number}"):
                    self.cat.blocked(100 + number)
        text = self.view("why", self.recording)
        self.assertEqual(text.count(" took "), 3)
        self.assertIn("0.303 us  3 smaller parts", text)
        self.assertIn("the slowest 3 of 20 calls", text)
        self.assertEqual([row["duration_ns"] for row in self.rows(self.recording, "-n", "2")],
                         [1045, 19])

    def test_without_async_it_says_how_to_record(self):
        recording = Recording()
        cat = recording.task()
        with cat.call("f"):
            cat.blocked(30)
            cat.preempted(20)
        self.assertEqual(parts(self.rows(recording)[0]), [("unknown", 7, 30), ("runnable", 7, 20)])
        self.assertIn("ktrail record --async", ktrail("why", self.save(recording)).stderr)

    def test_the_picture_has_each_part_and_keeps_names_as_text(self):
        other = self.recording.task("<b>&\x1b", 8)
        with self.cat.call("f"), self.cat.asleep():
            self.cat.work(1000)
            other.part(self.cat, "timer", 700, ["schedule", "msleep", "slow"])
            self.cat.part(self.cat, "runnable", 300, behind=other)
        ktrail("why", self.save(self.recording), "-o", "why.svg")
        weights = {box.get("data-name"): box.get("data-weight")
                   for box in ElementTree.parse("why.svg").iter() if box.get("data-name")}
        for name, weight in [("f", "1000"), ("[waiting for <b>&\\x1b]", "700"), ("msleep", "700"),
                             ("[waiting for a timer]", "700"), ("[behind <b>&\\x1b]", "300")]:
            self.assertEqual(weights[name], weight)
        self.assertNotIn("\x1b", self.view("why", self.recording))

    def test_what_it_cannot_explain_or_write_is_refused(self):
        self.assertIn("profile of samples", ktrail("why", self.save("a;b 1\n"), status=1).stderr)
        self.cat.instant("t:tick")
        path = self.save(self.recording)
        self.assertIn("no outermost call has a duration", ktrail("why", path).stderr)
        self.assertIn("nothing to draw", ktrail("why", path, "-o", "x.svg", status=1).stderr)
        self.assertIn(".svg", ktrail("why", path, "-o", "x.html", status=2).stderr)
