# SPDX-License-Identifier: GPL-2.0
"""How the page's panels follow a search, a pick and a range of time, and how they fit a window."""

import random

from selenium.webdriver.common.keys import Keys

from tests.harness.browser import core
from tests.harness.fixtures import reads, samples, user
from tests.harness.page import MATCH, PIXEL, PageTest
from tests.harness.recordings import Error, Recording

FIRST, SECOND = 'vfs_read(count=5) = 5 {buf="hello"}', "vfs_read(count=9) = -EAGAIN"

# The cells in sight whose text is cut or sticks out of its row: its middle, and the text.
CUT = """
const over = (element) => getComputedStyle(element).display != "inline" &&
    element.scrollWidth > element.clientWidth;
return Array.from(document.querySelectorAll(".row > *")).flatMap((cell) => {
    const { x, y, width, height, right } = cell.getBoundingClientRect();
    const cut = [cell, ...cell.children].some(over) ||
        right > cell.parentElement.getBoundingClientRect().right;
    return width && cut ? [[x + width / 2, y + height / 2, cell.textContent]] : [];
});
"""


def crowd():
    """Forty threads of one call each. The last leads down a deep stack to a very short call."""
    recording = Recording()
    for number in range(40):
        task = recording.task("worker", 100 + number)
        with task.call(f"job{number}"):
            task.work(100_000 - number)
    for _ in range(30):
        task.enter("deeper")
        task.work(10)
    task.leaf("needle", 5, retval=Error(5, "EIO"))
    for _ in range(30):
        task.leave()
    return recording


def tangle(losses=0.15):
    """Random calls, with lost returns, waits, and interrupts that nest, in their own kind too."""
    generator, recording = random.Random(2), Recording()
    tasks = [recording.task("cat", 7), recording.task("sh", 8, cpu=1)]

    def grow(task, depth, contexts):
        lost = 0 < depth < 3 and generator.random() < losses
        with task.call(generator.choice("abcde") + "_fn", lost=lost):
            for _ in range(generator.randint(1, 3) if depth < 4 else 0):
                task.work(generator.randint(1, 400))
                if contexts and not lost and generator.random() < 0.3:
                    with task.interrupt(contexts[0]):
                        grow(task, depth + 1, contexts[1:])
                else:
                    grow(task, depth + 1, contexts)
            task.work(generator.randint(1, 400))
            if len(contexts) == 3 and generator.random() < 0.3:
                task.blocked(generator.randint(1, 900))

    ends = []
    for number in range(6):
        grow(tasks[number % 2], 0, ["hardirq", "softirq", "hardirq"])
        tasks[0].work(10)
        ends.append(recording.now - recording.facts["start"] - 5)
    return recording, ends


class Search(PageTest):
    def test_it_finds_calls_by_argument_result_error_and_thread(self):
        self.open(reads(), query="#s=x&tab=matches")
        sh = ["vfs_write", "rw_verify_area"]
        for term, share, calls in [
                ("count=5", 60, [FIRST]), ("hello", 60, [FIRST]), ("= 5", 60, [FIRST]),
                ("eagain", 20, [SECOND]), (r"read.* = -E\w+$", 20, [SECOND]),
                ("count=", 80, [FIRST, SECOND]), ("EAGAIN|ext4", 60, ["ext4:ext4_read", SECOND]),
                ("sh", 20, sh), ("8", 20, sh), ("tid=8", 20, sh), ("sh 8", 20, sh),
                ("tid=", 0, []), ("Hello", 0, [])]:
            self.assertEqual((self.search(term), self.names("matches"), self.texts("#matches-tab")),
                             (f"Matched: {share}.00%", calls, [f"Matching calls ({len(calls)})"]),
                             term)
        self.assertEqual(self.texts("#matches .nothing"), ["Nothing matches."])

    @core
    def test_a_call_that_it_finds_shows_in_every_view(self):
        self.open(reads())
        self.press("/", "EAGAIN")
        self.assertEqual(self.names("functions"), ["vfs_read"])
        self.assertEqual(self.js(PIXEL, "#timeline canvas", *self.in_timeline(57 / 60, 0)), MATCH)
        self.assertNotEqual(self.js(PIXEL, "#timeline canvas", *self.in_timeline(0.09, 0)), MATCH)
        self.assertEqual(self.js(PIXEL, "#graph canvas", *self.in_graph(0.7, 4)), MATCH)
        self.assertIn("2 calls · 1 matched", self.tip_at(*self.in_graph(0.7, 4))[2])
        self.press(Keys.ENTER, Keys.ENTER)
        self.assertEqual(self.rows("matches"), [f"{SECOND} | cat 7 | 2.000 µs | 56.000 µs"])
        self.assertEqual(self.texts("#picked-call .call"), [SECOND])
        self.press(Keys.ESCAPE)
        self.assertEqual(self.texts("[role=tab][aria-selected=true]"), ["Functions"])

    def test_it_finds_the_right_call_among_thousands_with_awkward_text(self):
        recording = Recording()
        cat = recording.task()
        for number in range(5000):
            cat.leaf("two\nlines", args={"name": "日本\n語"}, retval=number)
        self.open(recording, query="#s=語.* = 4999&tab=matches")
        self.assertEqual([name[-6:] for name in self.names("matches")], ["= 4999"])

    def test_it_says_when_there_are_no_values_to_find(self):
        self.open(tangle()[0], query="#s=ENOENT")
        self.assertIn("--args", self.find("#functions .nothing").text)


class Picking(PageTest):
    def assert_in_sight(self, name, call):
        self.press("1", Keys.DOWN, Keys.UP)
        self.assertEqual(self.tip()[0], name)
        box = self.box("#graph canvas")
        self.assertTrue(box["top"] < self.box("#tip")["top"] - 6 < box["bottom"] + 18)
        for key, panel, text in zip("345", ("functions", "calls", "merged"), (name, call, name)):
            self.press(key)
            self.assertEqual(self.picked(panel), [text], panel)

    def timeline_has_colour(self):
        """Whether any call in sight is not faded."""
        return self.js("""
            const canvas = document.querySelector("#timeline canvas");
            const { width, height } = canvas;
            const { data } = canvas.getContext("2d").getImageData(160, 20, width, height);
            return data.some((red, at) => !(at % 4) && data[at + 3] == 255 &&
                red > data[at + 2] + 80);
        """)

    def test_a_picked_function_comes_into_sight_everywhere(self):
        self.open(crowd(), query="#time=0-1000")
        self.push("#heaviest .link", "27 more")
        self.push("#heaviest .link", "needle")
        self.assertTrue(self.timeline_has_colour())
        self.assert_in_sight("needle", "needle() = -EIO")

    def test_a_picked_call_does_despite_a_zoom_a_range_and_a_search(self):
        self.open(crowd(), query="#zoom=job3&range=300000-350000&s=EIO")
        self.press("n")
        self.assertFalse(self.find("#narrowed").is_displayed())
        self.search("job")
        self.search("")
        self.assert_in_sight("needle", "needle() = -EIO")
        self.search("job")
        self.push("#callers .link", "deeper")
        self.press("3")
        self.assertEqual(self.picked("functions"), ["deeper"])

    def test_a_frame_leads_to_its_own_stack_in_the_trees(self):
        self.open(reads())
        for key, share, caller in ("5", 0.85, "vfs_write"), ("4", 0.45, "vfs_read"):
            self.click(*self.in_graph(share, 5))
            self.press(key, Keys.LEFT, Keys.ENTER)
            self.assertEqual(self.texts("#detail h2"), [caller])
            self.press(Keys.ESCAPE)

    @core
    def test_lists_keep_their_place(self):
        def place():
            return self.names("functions"), self.js(
                "return document.querySelector('#functions .scroller').scrollTop")

        self.open(crowd())
        self.press("3", Keys.PAGE_DOWN, Keys.PAGE_DOWN, Keys.PAGE_DOWN)
        before = place()
        self.assertGreater(before[1], 200)
        for keys in ["4", "3"], ["1m", "m"], [["/", "job1"], Keys.ESCAPE], ["2+r", Keys.ESCAPE]:
            for each in keys:
                self.press(*each)
            self.assertEqual(place(), before, keys)
        self.push("#heaviest .link", "27 more")
        self.push("#heaviest .link", before[0][1])
        self.assertEqual((self.picked("functions"), place()), ([before[0][1]], before))

    def test_the_slowest_calls_stay_under_the_pointer(self):
        self.resize(1280, 560)
        self.open(tangle()[0], query="#pick=a_fn")
        self.js("document.getElementById('detail').scrollTop = 9999")
        before = self.middle("#slowest .link:last-child")
        self.click(*before)
        self.assertAlmostEqual(self.middle("#slowest .link:last-child")[1], before[1], delta=1)
        self.assertGreater(self.box("#picked-call .call")["top"], self.box("#detail")["top"])


class Range(PageTest):
    def root(self):
        return self.tip_at(*self.in_graph(0.5, 0))[1]

    @core
    def test_a_drag_narrows_the_flame_graph(self):
        self.open(reads())
        self.drag(self.in_timeline(0.5, 0), self.in_timeline(1.005, 0), Keys.SHIFT)
        self.assertEqual(self.root(), "4.000 µs, 100.00% of the range")
        self.assertEqual(self.tip_at(*self.in_graph(0.1, 4)), [
            "vfs_read", "2.000 µs, 50.00% of the range", "self 1.500 µs · 1 call · [kernel]"])
        self.assertEqual(self.search("EAGAIN"), "Matched in the range: 50.00%")
        self.push("#reverse", "")
        self.assertEqual(self.tip_at(*self.in_graph(0.1, 1))[:2],
                         ["rw_verify_area", "1.500 µs, 37.50% of the range"])
        self.push("#narrowed", "")
        self.assertEqual(self.root(), "10.000 µs, 100.00%")
        self.drag(self.on_axis(0.5), self.on_axis(-0.1))
        self.assertEqual(self.root(), "6.000 µs, 100.00% of the range")
        self.drag(self.on_axis(0.2), self.on_axis(0.5))
        self.assertEqual(self.root(), "0, 0.00% of the range")

    def test_it_weighs_as_since_and_until_do(self):
        for weight in "wall", "calls", "oncpu", "offcpu":
            # Nothing says whether a call whose return was lost reaches into a range.
            recording, ends = tangle(0 if weight == "calls" else 0.15)
            since, until = ends[0:5:4] if "cpu" in weight else (ends[0] // 2, ends[4] - 2000)
            folded = self.view("export --format folded", recording, "--weight", weight,
                               f"--since={since}ns", f"--until={until}ns")
            stacks = [line.rsplit(" ", 1) for line in folded.splitlines()]
            total = sum(int(count) for _, count in stacks)
            self.open(recording, "--weight", weight, query=f"#range={since}-{until}")
            amount = f"{total} calls" if weight == "calls" else f"{total / 1000:.3f} µs"
            mark = "≈ " * ("cpu" in weight)
            self.assertEqual(self.root(), f"{mark}{amount}, 100.00% of the range")
            for name in "a_fn", "c_fn", "[hardirq]", "[softirq]":
                part = sum(int(count) for stack, count in stacks if name in stack)
                self.assertEqual(self.search(name),
                                 f"Matched in the range: {mark}{part / total:.2%}", (weight, name))

    def test_a_flame_chart_keeps_its_gaps(self):
        self.open(reads(), "--flamechart", query="#range=1600-3000")
        self.assertEqual([self.tip_at(*self.in_graph(share, 5))[:1] for share in (0.25, 0.32)],
                         [[], ["ext4:ext4_read"]])

    def test_samples_of_unequal_weight_give_an_estimate(self):
        for unit, weights, amount in [("samples", (1, 1, 1), "2 samples"),
                                      ("ns", (1000, 2000, 5000), "≈ 5.000 µs")]:
            stacks = [(weight, user(name)) for weight, name in zip(weights, "aba")]
            self.open(samples("cpu", unit, *stacks), query="#range=1500-3000")
            self.assertEqual(self.root(), f"{amount}, 100.00% of the range")


class Fitting(PageTest):
    LONG = "a_function_with_a_name_that_is_longer_than_its_column_" * 2

    def assert_whole_or_explained(self):
        cut = self.js(CUT)
        for x, y, text in cut:
            self.assertEqual(self.tip_at(x, y), [text.lstrip("▾▸")])
        return [text.lstrip("▾▸") for *_, text in cut]

    @core
    def test_at_1280_pixels_text_is_whole_or_has_a_tip(self):
        recording = Recording()
        task = recording.task("kworker/u16:3-e", 1234567)
        with task.call("ext4_da_write_begin", args={"name": 'a") = ' * 40}, retval=Error(5, "EIO")):
            task.work(999_000_000)
            with task.interrupt():
                task.leaf(self.LONG)
        self.resize(1280, 720)
        self.open(recording)
        self.assertEqual(self.assert_whole_or_explained(), [self.LONG])
        self.assertEqual(self.tip_at(*self.in_timeline(-0.1, 0)),
                         ["[hardirq] kworker/u16:3-e 1234567"])
        self.press("4")
        self.assertEqual(len(self.assert_whole_or_explained()), 2)
        self.assertEqual(self.js("""
            const result = document.querySelector("#calls .values:not(.long, :empty)");
            const right = (element) => element.getBoundingClientRect().right;
            return [result.textContent, result.scrollWidth > result.clientWidth,
                right(result) > right(result.parentElement)];"""), [" = -EIO", False, False])

    def test_changes_are_whole_at_1280_pixels(self):
        before, after = Recording(), Recording()
        before.task().leaf("grown", 8_000_000)
        after.task().leaf("grown", 888_888_888)
        self.resize(1280, 720)
        self.show("diff.html", "diff", self.save(before), self.save(after))
        self.assertIn("+880.888 ms (+11011.1%)", self.rows("functions")[0])
        self.assertEqual(self.js(CUT), [])

    def test_a_deep_call_keeps_its_name_in_sight(self):
        self.resize(1280, 720)
        self.open(crowd(), query="#pick=needle&tab=calls")
        self.assertEqual((self.picked("calls"), self.js(CUT)), (["needle() = -EIO"], []))

    def test_the_timeline_opens_on_the_traced_task(self):
        for filters, lane in [("command /usr/bin/dd if=x; --graph", "dd 8"), ("pid 3,8", "dd 8"),
                              ("everyone", "busy 9")]:
            recording = Recording(filters=filters)
            for number in range(30):
                task = recording.task("other", 100 + number)
                with task.interrupt():
                    for _ in range(5):
                        task.leaf("tick", 10_000)
            for comm, tid, count in ("busy", 9, 3), ("dd", 8, 1):
                task = recording.task(comm, tid)
                for _ in range(count):
                    task.leaf("read", 1000)
            for number in range(30):
                with (task := recording.task("other", 200 + number)).interrupt():
                    task.leaf("tick")
            self.open(recording, query="#tab=calls")
            self.assertEqual(self.tip_at(*self.in_timeline(-0.1, 0)), [lane], filters)
            self.assertEqual(self.tip_at(*self.in_timeline(0.85 if lane == "dd 8" else 0.3, 0))[0],
                             "read")
            self.assertIn(f"▾{lane}", self.names("calls"))
