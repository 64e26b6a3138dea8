# SPDX-License-Identifier: GPL-2.0
"""The flame graph's SVG in a browser."""

from urllib.parse import quote

from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.color import Color

from tests.harness.browser import HEIGHT, WIDTH, BrowserTest, core
from tests.harness.fixtures import MARKUP

STACKS = ("main;parse;read_token 20\nmain;parse;parse_list;parse 10\nmain;draw;fill 69\n"
          "main;draw;a_rarely_called_function 1\n")

OVERFLOWING = """
return Array.from(document.querySelectorAll("text"), (text) => {
    const limit = text.closest("#frames") ? text.previousElementSibling : document.documentElement;
    const over = text.getBoundingClientRect().right > limit.getBoundingClientRect().right;
    return over ? text.textContent : "";
}).filter(Boolean);
"""


def frame(name):
    return f'[data-name="{name}"]'


def luminance(colour):
    """As WCAG defines it."""
    parsed = Color.from_string(colour)
    parts = [part / 255 for part in (parsed.red, parsed.green, parsed.blue)]
    return sum(weight * (part / 12.92 if part <= 0.04045 else ((part + 0.055) / 1.055) ** 2.4)
               for weight, part in zip((0.2126, 0.7152, 0.0722), parts))


class FlameInBrowser(BrowserTest):
    def draw(self, content=STACKS, *args, **options):
        self.show("flame.svg", "flame", self.save(content), *args, **options)

    def width(self, name):
        """Without the outline, which only Firefox counts in a box."""
        drawn = self.box(f"{frame(name)} rect")["width"]
        return drawn and round(float(self.style(f"{frame(name)} rect", "width")[:-2]))

    def widths(self, *names):
        return list(map(self.width, names))

    def test_hover_tells_the_figures(self):
        self.draw()
        self.hover(*self.middle(frame("fill")))
        self.assertEqual(self.texts("#details > *"),
                         ["fill", "69 samples, 69.00%", "self 69 samples"])
        self.hover(5, 5)
        self.assertEqual(self.texts("#details > *"), [])
        self.assertEqual(self.texts(f"{frame('fill')} title"), ["fill (69 samples, 69.00%)"])

    def test_zoom_and_reset(self):
        self.draw(STACKS, "--width", "1032")
        rare = "a_rarely_called_function"
        self.assertEqual(self.texts(f"{frame(rare)} text"), [])
        self.click(*self.middle(frame("parse")))
        self.assertEqual(self.widths("main", "parse", "read_token", "parse_list", "draw"),
                         [1000, 1000, 667, 333, 0])
        self.click(*self.middle(frame("all")))
        self.click(*self.middle(frame(rare)))
        self.assertEqual((self.width(rare), self.texts(f"{frame(rare)} text")), (1000, [rare]))
        self.click(*self.middle("#reset"))
        self.assertEqual((self.width(rare), self.width("parse")), (10, 300))

    def test_search_counts_nested_matches_once(self):
        self.draw()
        for term, share, count in [("parse", "30.0%", 3), ("^(fill|read)", "89.0%", 2),
                                   ("Fill", "0.0%", 0), ("(", "0.0%", 0)]:
            self.press("/", term)
            self.assertEqual(self.texts("#matched"), [f"Matched: {share}"])
            self.assertEqual(len(self.texts(".match")), count)
            self.press(Keys.ESCAPE)
            self.assertEqual((self.texts("#matched"), self.texts(".match")), ([""], []))

    def test_a_name_is_found_as_it_is_written(self):
        self.draw("[unknown];a.c 1\nmain;work;abc 6\nmain;operator[](int) 3\n")
        for term, share in [("[unknown]", 10), ("[kernel]", 0), ("a.c", 10), ("operator[](", 30),
                            ("a.c|work", 70)]:
            self.press("/", term)
            self.assertEqual(self.texts("#matched"), [f"Matched: {share}.0%"])
            self.press(Keys.ESCAPE)

    def test_a_link_can_search_and_the_share_owns_up_to_pruning(self):
        self.draw(STACKS, "--minwidth", "2%", query="?s=fill")
        self.assertEqual(self.texts("#matched"), ["Matched: ≥ 69.0%"])
        self.press(Keys.ESCAPE)
        self.eventually(lambda: self.driver.current_url.rpartition("/")[2], "flame.svg")
        self.driver.back()
        self.eventually(lambda: self.texts("#matched"), ["Matched: ≥ 69.0%"])

    @core
    def test_the_address_holds_the_search_and_the_zoom(self):
        def view():
            return *self.texts("#matched"), *self.widths("parse_list", "draw")

        self.draw(STACKS, "--width", "1032")
        self.click(*self.middle(f"{frame('parse_list')} + g"))
        self.eventually(self.fragment, "#zoom=parse~1")
        self.press("/", "fill")
        self.eventually(self.fragment, "#s=fill&zoom=parse~1")
        self.reload()
        self.assertEqual(view(), ("Matched: 69.0%", 1000, 0))
        for expected in ("", 1000, 0), ("", 100, 700):
            self.driver.back()
            self.eventually(view, expected)

    def test_a_damaged_address_gives_what_it_can(self):
        self.draw(STACKS, "--width", "1032")
        for fragment, width, term in [("zoom=gone&s=%", 700, "%"), ("zoom=draw~99&&=", 1000, ""),
                                      (f"s={quote(MARKUP[7])}&zoom=~-1", 700, MARKUP[7])]:
            self.load("flame.svg", f"#{fragment}")
            self.assertEqual((self.width("draw"), self.texts("img")), (width, []))
            self.assertEqual(self.js("return document.getElementById('search').value"), term)

    @core
    def test_keys_alone_reach_every_frame(self):
        def after(*keys):
            self.press(*keys)
            return self.texts("#details b")

        self.draw(STACKS, "--width", "1032")
        self.assertEqual(after(Keys.TAB), ["all"])
        self.assertEqual(after(Keys.UP, Keys.UP), ["draw"])
        self.assertEqual(after(Keys.RIGHT, Keys.RIGHT, Keys.ENTER), ["parse"])
        self.assertEqual(self.widths("parse", "draw"), [1000, 0])
        self.assertEqual(self.style(f"{frame('parse')} rect", "strokeWidth"), "2.5px")
        self.assertEqual(after(Keys.UP, Keys.LEFT, Keys.LEFT), ["parse_list"])
        self.assertEqual(after("/", "fill|token", Keys.ENTER), ["read_token"])
        self.assertEqual(after(Keys.BACKSPACE, "p"), ["fill"])
        self.assertEqual(after(Keys.DOWN), ["draw"])
        self.assertEqual(self.width("draw"), 700)

    def test_keys_follow_an_icicle_down_the_window(self):
        self.draw("main;" + "f;" * 59 + "top 1\n", "--inverted")
        self.press("/", "top", Keys.ENTER, Keys.UP, Keys.DOWN)
        self.assertEqual(self.texts("#details b"), ["top"])
        for selector in frame("top"), "#details":
            self.assertTrue(0 < self.middle(selector)[1] < HEIGHT, selector)

    @core
    def test_it_is_dark_where_the_system_is(self):
        self.draw(STACKS + "no count here\n")
        self.assertGreater(luminance(self.style("#paper", "fill")), 0.9)
        self.prefer_dark()
        self.eventually(lambda: luminance(self.style("#paper", "fill")) < 0.02, True)
        self.press("/", "fill")
        paper = luminance(self.style("#paper", "fill"))
        self.assertEqual(luminance(self.style("svg", "backgroundColor")), paper)
        for selector, name in [(".title", "fill"), (".note", "fill"), (".warning", "fill"),
                               (f"{frame('main')} text", "fill"), ("#matched", "color"),
                               ("#search", "color")]:
            contrast = (luminance(self.style(selector, name)) + 0.05) / (paper + 0.05)
            self.assertGreater(contrast, 4.5, selector)

    def test_zoom_is_right_past_2_to_the_53(self):
        self.draw(f"a {2 ** 62}\nb;x 1\nb;y 3\n", "--width", "1032")
        self.js("arguments[0].dispatchEvent(new Event('click', {bubbles: true}))",
                self.find(frame("b")))
        self.assertEqual(self.widths("x", "y"), [250, 750])

    def test_it_fills_a_wide_window_and_keeps_a_flame_charts_gaps(self):
        self.draw("m;a 1\nm 2\nm;b 1\n", "--flamechart")
        self.assertEqual(self.width("m"), WIDTH - 32)
        self.assertAlmostEqual(self.box(f"{frame('b')} rect")["x"], 16 + (WIDTH - 32) * 0.75, 0)

    def test_a_tall_flame_opens_at_its_root_unless_it_warns(self):
        tower = "main;" + "f;" * 99 + "top 1\nmain 99\n"
        self.draw(tower)
        for selector in frame("all"), "#search":
            self.assertTrue(0 < self.middle(selector)[1] < HEIGHT, selector)
        self.assertLessEqual(self.box("svg")["width"], self.js("return visualViewport.width"))
        self.draw(tower + "no count here\n")
        self.assertGreater(self.middle(".warning")[1], 0)

    def test_a_differential_zooms_into_what_is_gone(self):
        self.show("diff.svg", "diff", self.save("m;old;x 1\nm;old;y 3\nm 4\n"), self.save("m 9\n"),
                  "--width", "1032")
        self.click(*self.middle(frame("old")))
        self.eventually(self.fragment, "#zoom=old")
        self.reload()
        self.assertEqual(self.widths("all", "only before", "x", "y"), [0, 1000, 250, 750])
        self.press(Keys.ESCAPE)
        self.click(*self.middle(frame("all")))
        self.eventually(self.fragment, "#zoom=~")
        self.reload()
        self.assertEqual(self.widths("all", "only before"), [1000, 0])

    def test_it_reads_with_scripts_off_and_no_text_spills(self):
        stacks = "".join(f"{'W' * 200}{n};{'w' * n} {n}\n" for n in range(1, 25))
        self.driver.allow_scripts(False)
        try:
            self.view("flame", stacks, "-o", "still.svg", "--title", "A long title " * 20,
                      "--subtitle", "and more words " * 30)
            self.driver.get((self.folder / "still.svg").as_uri())
        finally:
            self.driver.allow_scripts(True)
        self.assertEqual(self.texts("#search"), [])
        self.assertGreater(len(self.texts("#frames text")), 20)
        self.assertEqual(self.js(OVERFLOWING), [])

    def test_controls_clear_the_title_of_a_narrow_picture(self):
        self.resize(500, HEIGHT)
        self.draw(STACKS, "--width", "400")
        search = self.box("#search")
        self.assertGreaterEqual(search["top"], self.box(".title")["bottom"])
        self.assertLessEqual(search["bottom"], self.box(".note")["top"])

    def test_markup_stays_text(self):
        self.draw(";".join(MARKUP) + " 1\n", "--title", MARKUP[1], "--subtitle", MARKUP[2])
        self.assertEqual(self.texts("#frames text"), ["all", *MARKUP])
        self.assertEqual(self.texts(".title, .subtitle"), MARKUP[1:3])
        self.hover(*self.middle(frame(MARKUP[7])))
        self.assertEqual(self.texts("#details b"), [MARKUP[7]])
        self.assertEqual(self.texts("img"), [])
