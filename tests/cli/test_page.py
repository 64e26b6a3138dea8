# SPDX-License-Identifier: GPL-2.0
"""The web page in a browser."""

import random

from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.color import Color

from tests.harness.browser import core, visit
from tests.harness.cli import ktrail
from tests.harness.fixtures import MARKUP, UNSAFE, reads, samples, user
from tests.harness.page import MATCH, PIXEL, PageTest
from tests.harness.recordings import Recording


class Links(PageTest):
    def test_an_arrow_leads_to_work_whose_tip_names_its_cause(self):
        recording = Recording(follows=1)
        cat, worker = recording.task(), recording.task("worker", 8)
        cat.leaf("first", 1000)
        with cat.call("queue"):
            cat.work(1000)
            link = cat.hand_off("workqueue")
        cat.work(6000)
        worker.take_up(link)
        worker.leaf("job", 2000)
        self.open(recording)
        self.hover(*self.in_timeline(0.9, 1.5))
        self.assertEqual(self.tip()[-1], "handed off by queue via workqueue, 6.000 µs earlier")
        x, y = self.in_timeline(0.35, 1.125)
        self.assertTrue(any(self.js(PIXEL, "#timeline canvas", x, y + 7 + step)[3]
                            for step in (-1, 0, 1)))
        self.assertFalse(self.js(PIXEL, "#timeline canvas", x, y + 14)[3])


class Calls(PageTest):
    def test_the_table_has_the_figures_and_sorts(self):
        self.open(reads())
        self.assertIn("Lost: nothing", self.find("#notes").text)
        self.assertEqual(self.rows("functions")[:2], [
            "ext4:ext4_read | [ext4] | 4.000 µs | 40.00% | 4.000 µs | 40.00% | 1 | 4.000 µs"
            " | 4.000 µs",
            "vfs_read | [kernel] | 8.000 µs | 80.00% | 3.000 µs | 30.00% | 2 | 4.000 µs"
            " | 6.000 µs"])
        for title, first in [("Calls", "rw_verify_area"), ("Max", "vfs_read"),
                             ("Function", "do_syscall_64"), ("Function", "vfs_write")]:
            self.push("#functions .head button", title)
            self.assertEqual(self.names("functions")[0], first)

    def test_a_function_shows_its_callers_callees_and_slowest_calls(self):
        self.open(reads())
        self.push("#functions .scroller .name", "vfs_read")
        self.assertEqual(self.links("callers"), ["ksys_read 8.000 µs"])
        self.assertEqual(self.links("callees"),
                         ["ext4:ext4_read 4.000 µs", "rw_verify_area 1.000 µs"])
        self.assertEqual(self.links("slowest"), ['6.000 µs (count=5) = 5 {buf="hello"}',
                                                 "2.000 µs (count=9) = -EAGAIN"])
        self.push("#callees .link", "rw_verify_area")
        self.assertEqual(self.links("callers"), ["vfs_read 1.000 µs", "vfs_write 1.000 µs"])
        self.assertEqual(self.texts("#functions [aria-selected=true] .name"), ["rw_verify_area"])

    def test_a_slow_call_leads_to_the_timeline_and_the_tree(self):
        self.open(reads())
        self.push("#heaviest .link", "vfs_read")
        self.push("#slowest .link", "2.000")
        self.assertEqual(self.find("#range").text, "3.200 µs from 55.400 µs")
        self.hover(*self.in_timeline(0.5, 0))
        self.assertEqual(self.tip(), ["vfs_read(count=9) = -EAGAIN", "2.000 µs",
                                      "at 56.000 µs · cat 7 · CPU 0"])
        self.push("[role=tab]", "Call tree")
        self.assertEqual(self.texts("#calls [aria-selected=true] .name"),
                         ["▾vfs_read(count=9) = -EAGAIN"])

    def test_the_flame_graph_hovers_zooms_and_picks(self):
        self.open(reads())
        self.hover(*self.in_graph(0.1, 5))
        self.assertEqual(self.tip(), ["ext4:ext4_read", "4.000 µs, 40.00%",
                                      "self 4.000 µs · 1 call · [ext4]"])
        self.click(*self.in_graph(0.9, 4))
        self.assertEqual(self.texts("#detail h2"), ["vfs_write"])
        self.hover(*self.in_graph(0.1, 5))
        self.assertEqual(self.tip()[0], "rw_verify_area")
        self.push("#reset", "")
        self.push("#reverse", "")
        self.hover(*self.in_graph(0.55, 2))
        self.assertEqual(self.tip()[:2], ["vfs_write", "1.000 µs, 10.00%"])
        self.assertEqual(self.texts("#detail h2"), [])

    @core
    def test_the_timeline_picks_zooms_and_pans(self):
        self.open(reads())
        x, y = self.in_timeline(4 / 60, 1)
        self.click(x, y)
        self.assertEqual(self.texts("#picked-call p")[:2],
                         ["ext4:ext4_read", "4.000 µs · 3.000 µs off the CPU"])
        self.wheel(*self.in_timeline(0, 1), -100, Keys.CONTROL)
        self.eventually(lambda: self.find("#range").text[:18], "30.000 µs from 0.0")
        self.drag(self.in_timeline(0.75, 0), self.in_timeline(0.25, 0))
        self.assertRegex(self.find("#range").text, r"^30\.000 µs from (14\.9|15\.0)")

    def test_search_reaches_every_view(self):
        self.open(reads())
        self.press("/", "_read$")
        self.assertEqual(self.find("#matched").text, "Matched: 80.00%")
        self.assertEqual(self.names("functions"), ["ext4:ext4_read", "vfs_read", "ksys_read"])
        self.assertEqual(self.js(PIXEL, "#graph canvas", *self.in_graph(0.7, 4)), MATCH)
        self.assertNotEqual(self.js(PIXEL, "#graph canvas", *self.in_graph(0.98, 4)), MATCH)
        self.assertEqual(self.js(PIXEL, "#timeline canvas", *self.in_timeline(57 / 60, 0)), MATCH)
        self.press(Keys.ENTER, Keys.DOWN, Keys.ENTER)
        self.assertEqual(self.texts("#detail h2"), ["vfs_read"])
        self.press(Keys.ESCAPE)
        self.assertEqual((len(self.rows("functions")), self.find("#matched").text), (7, ""))

    def test_the_call_tree_opens_and_closes(self):
        self.open(reads())
        self.press("4")
        self.assertEqual(self.rows("calls")[:3], [
            "▾cat 7", '▾vfs_read(count=5) = 5 {buf="hello"} | 6.000 µs | 3.000 µs | 0.000 µs | 0',
            "rw_verify_area | 0.500 µs | 1.000 µs | 0"])
        self.press(Keys.DOWN, Keys.LEFT)
        self.assertEqual(self.names("calls")[1:3], ['▸vfs_read(count=5) = 5 {buf="hello"}',
                                                    "▾vfs_read(count=9) = -EAGAIN"])
        self.press(Keys.RIGHT, Keys.RIGHT, Keys.ENTER)
        self.assertEqual(self.texts("#detail h2"), ["rw_verify_area"])
        self.push("#calls .twisty", "▾")
        self.assertEqual(self.names("calls")[:2], ["▸cat 7", "▾sh 8"])

    def test_keys_alone_reach_everything(self):
        self.open(reads())
        self.press("1", *[Keys.UP] * 4, Keys.RIGHT)
        self.assertEqual(self.tip()[0], "vfs_write")
        self.press(Keys.UP, Keys.ENTER, "nnnp")
        self.assertEqual(self.texts("#picked-call p")[2], "at 57.500 µs · cat 7 · CPU 0")
        self.press("2", "0", "+", Keys.LEFT)
        self.assertEqual(self.find("#range").text, "30.000 µs from 9.00 µs")
        self.press("3", Keys.HOME, Keys.ENTER, "5")
        self.assertEqual(self.texts("#merged [aria-selected=true] .name"), ["ext4:ext4_read"])
        self.press("m")
        self.assertFalse(self.find("#graph").is_displayed())
        self.press("?")
        self.assertTrue(self.find("#keys").is_displayed())

    def test_light_and_dark(self):
        def is_dark():
            return Color.from_string(self.style("body", "backgroundColor")).red < 64

        self.prefer_dark()
        self.open(reads())
        self.assertTrue(is_dark())
        self.press("t")
        self.assertFalse(is_dark())

    def test_the_histogram_and_a_long_list(self):
        generator = random.Random(1)
        durations = [int(generator.lognormvariate(8, 1)) for _ in range(3000)]
        recording = Recording()
        cat = recording.task()
        for ns in durations:
            cat.leaf("f", ns)
        self.open(recording)
        self.press("3", Keys.ENTER)
        ranked = [f"{ns / 1000:.3f} µs" for ns in sorted(durations)]
        self.assertEqual(self.texts("#durations dd"), [ranked[1499], ranked[2969], ranked[-1]])
        self.assertEqual(self.links("slowest"), [f"{time} cat 7" for time in ranked[:-11:-1]])
        counts = self.js("return Array.from(document.querySelectorAll('.histogram button'),"
                         " (bar) => parseInt(bar.title))")
        self.assertEqual(sum(counts), 3000)
        self.click(*self.middle(".histogram button"))
        self.assertEqual(self.links("slowest")[0], f"{ranked[counts[0] - 1]} cat 7")
        self.press("4", Keys.END)
        self.assertIn(f"f | {durations[-1] / 1000:.3f} µs", self.rows("calls")[-1])
        self.assertLess(len(self.rows("calls")), 40)

    def test_lost_returns_interrupts_and_several_files(self):
        recording = Recording(start=5_000_000_000)
        cat = recording.task()
        with cat.call("outer"):
            with cat.call("lost", lost=True):
                cat.leaf("inner")
            with cat.interrupt():
                cat.leaf("tick")
        cat.enter("stuck")
        cat.work(500)
        self.open(recording, self.save(recording))
        self.press("4", "m")
        self.assertEqual(self.rows("calls")[:8], [
            "▾cat 7, file 1", "▾outer | 0.200 µs | 0.100 µs | 0.000 µs | 0",
            "▾lost  return lost | 0.000 µs | 0", "inner | 0.100 µs | 0.000 µs | 0",
            "stuck  never returned: still running at the end | 0.500 µs | 0.200 µs | 0",
            "▾[hardirq] cat 7, file 1", "tick | 0.100 µs | 0.100 µs | 0", "▾cat 7, file 2"])
        self.assertIn("Lost: 2 returns", self.find("#notes .warning").text)

    def test_an_interrupt_is_shown_with_the_call_that_it_struck(self):
        recording = Recording()
        cat, other = recording.task(), recording.task("sh", 8)
        with cat.call("read"), cat.call("read"):
            cat.work(1_000_000)
            with cat.interrupt("softirq"), cat.call("net_rx"):
                cat.work(7_000_000)
                with cat.interrupt():
                    cat.leaf("tick", 2_000_000)
            with cat.interrupt():
                cat.leaf("tick", 500_000)
            with other.interrupt():
                other.leaf("elsewhere", 500_000)
        self.open(recording)
        self.assertIn("read | [kernel] | 1.500 ms | 13.04% | 1.500 ms | 13.04% | 2 | 9.500 ms"
                      " | 11.000 ms | 11.000 ms", self.rows("functions"))
        self.push("#heaviest .link", "read")
        self.push("#slowest .link", "11.000")
        self.assertEqual(self.texts("#picked-call p")[1], "11.000 ms · 9.500 ms in interrupts")
        self.assertEqual(self.links("picked-call"), ["net_rx 9.000 ms", "tick 500.000 µs"])
        self.push("#picked-call .link", "net_rx")
        self.assertEqual(self.links("picked-call"), ["tick 2.000 ms"])

    def test_a_call_that_the_range_cuts_keeps_its_start_and_duration(self):
        recording = Recording()
        cat = recording.task()
        cat.leaf("early", 1000)
        with cat.call("first"):
            cat.leaf("early", 1000)
            cat.blocked(3000)
        cat.leaf("inside", 1000)
        cat.enter("stuck")
        cat.leaf("last", 4000)
        self.open(recording, "--since=3us", "--until=7us")
        self.press("4")
        self.assertEqual(self.rows("calls")[1:], [
            "first | 4.000 µs | 3.000 µs | 1.000 µs | 0", "inside | 1.000 µs | 5.000 µs | 0",
            "▾stuck  never returned: still running at the end | 4.000 µs | 6.000 µs | 0",
            "last | 4.000 µs | 6.000 µs | 0"])
        self.assertRegex(self.rows("functions")[0], r"^first . \[kernel\] . 2\.000 µs . 50\.00%")
        self.assertIn("single calls are shown whole", self.find("#notes").text)

    def test_a_file_that_is_cut_short_says_so(self):
        page = self.view("flame --format html", reads())
        for mark in "<style>", "<main", 'id="bulk"', 'id="facts"', "class Graph", "start().catch":
            (self.folder / "cut.html").write_text(page[:page.index(mark) + 40])
            visit(self.driver, self.folder / "cut.html")
            self.assertRegex(self.find("body").text, r"\AThis file is cut short.*\Z", mark)

    def test_calls_past_the_limit_stay_in_the_sums(self):
        done = ktrail("flame", self.save(reads()), "--max-calls", "2", "-o", "x.html")
        self.assertIn("only the first 2 of 7 calls", done.stderr)
        self.open(reads(), "--max-calls", "2")
        self.assertIn("only the first 2 of 7", self.find("#notes .warning").text)
        self.assertRegex(self.rows("functions")[1], r"^vfs_read .* 8\.000 µs")
        self.press("4")
        self.assertEqual([name[:9] for name in self.names("calls")],
                         ["▾cat 7", "▾vfs_read", "rw_verify"])

    def test_text_stays_text(self):
        names = dict(zip(MARKUP, MARKUP)) | UNSAFE
        recording = Recording(host=MARKUP[1])
        task = recording.task(MARKUP[1])
        for name in names:
            task.leaf(name, args={MARKUP[4]: "</script>"})
        self.open(recording, "--title", "</title>" + MARKUP[1], "--subtitle", MARKUP[7])
        self.assertEqual([self.driver.title, *self.texts("h1, #subtitle")],
                         ["</title>" + MARKUP[1]] * 2 + [MARKUP[7]])
        self.press("3", "m", Keys.ENTER)
        self.assertCountEqual(self.names("functions"), names.values())
        self.press("4")
        self.assertEqual(self.names("calls")[1:],
                         [f'{name}({MARKUP[4]}="</script>")' for name in names.values()])
        self.assertEqual((self.texts("img"), len(self.texts("script"))), ([], 3))


class Samples(PageTest):
    def test_folded_stacks_have_no_timeline_and_stay_exact(self):
        self.open(f"a;b;a;b {2 ** 53}\na;b;a;b 1\na;c 0.5\n")
        self.assertFalse(self.find("#timeline").is_displayed())
        self.assertFalse(self.find("#calls-tab").is_displayed())
        self.push("#functions .scroller .name", "a")
        self.assertEqual(self.links("callees"), [f"b {2 ** 53 + 1:,}", "c 0.5"])
        self.press("5")
        self.assertEqual(self.rows("merged")[0], f"▾a | {2 ** 53 + 1:,}.5 | 100.00% | 0 | 0.00%")

    def test_samples_lie_along_the_timeline(self):
        self.open(samples("malloc", "bytes", *[(2048, user("main"), user(name)) for name in "aba"]))
        self.assertEqual(self.rows("functions")[0], "a | app | 4 KiB | 66.67% | 4 KiB | 66.67% | 2")
        self.click(*self.in_timeline(0.5, 0))
        self.assertEqual(self.texts("#picked-call p")[:2], ["b", "sample"])

    def test_an_icicle_in_order_of_time(self):
        self.open("m;z 1\nm 2\nm;a 1\n", "--flamechart", "--inverted")
        y = self.box("#graph canvas")["y"] + 2.5 * 18
        for share, tip in [(0.1, ["z"]), (0.4, []), (0.9, ["a"])]:
            self.hover(self.in_graph(share, 0)[0], y)
            self.assertEqual(self.tip()[:1], tip)

    def test_a_differential(self):
        self.show("diff.html", "diff", self.save("m;old 6\nm;up 2\n"), self.save("m;up 5\n"))
        self.assertEqual(self.rows("functions"), [
            "up | 5 | +3 (~+150.0%) | 5 | +3 (~+150.0%)", "m | 5 | -3 (~-37.5%) | 0",
            "old | 0 | -6 (gone) | 0 | -6 (gone)"])
        self.push("#before", "")
        self.hover(*self.in_graph(0.5, 2))
        self.assertEqual(self.tip()[::2], ["old", "before 6 samples, 75.00% · change -6 (gone)"])

    def test_a_search_follows_the_side_that_is_shown(self):
        self.open("[unknown] 6 1\nmain;work 2 9\n")
        self.press("/", "[unknown]")
        self.assertEqual(self.find("#matched").text, "Matched: 10.00%")
        self.push("#before", "")
        self.assertEqual(self.find("#matched").text, "Matched before: 75.00%")
        self.press(Keys.ESCAPE, "/", "work")
        self.assertEqual(self.find("#matched").text, "Matched before: 25.00%")

    def test_a_functions_chip_has_the_colour_of_its_whole_change(self):
        self.open("a;f 1 0\nb;f 0 12\nc;f 0 0\nlike;g 1 12\n")
        chips = dict(zip(self.names("functions"), self.js(
            "return Array.from(document.querySelectorAll('#functions .chip'),"
            " (chip) => chip.style.background)")))
        self.assertEqual(chips["f"], chips["g"])
        self.assertEqual(len({chips[name] for name in "fab"}), 3)
