# SPDX-License-Identifier: GPL-2.0
"""The page's address holds its view."""

from urllib.parse import quote

from selenium.webdriver.common.keys import Keys

from tests.harness.browser import core
from tests.harness.fixtures import MARKUP, reads
from tests.harness.page import PageTest
from tests.harness.recordings import Recording

VIEW = """
const all = (selector) => Array.from(document.querySelectorAll(selector));
const text = (selector) => all(selector).map((each) => each.textContent).join();
return {
    search: document.getElementById("search").value, matched: text("#matched"),
    function: text("#detail h2"), call: text("#picked-call .call"), time: text("#range"),
    tab: text("[role=tab][aria-selected=true]"), range: text("#narrowed"),
    pressed: text(".bar [aria-pressed=true]"), graph: all("#graph canvas")[0].toDataURL(),
};
"""


class Address(PageTest):
    def state(self):
        self.settle()
        view = self.js(VIEW)
        return view | {"graph": hash(view["graph"])}

    def changes(self, opening):
        return {name: value for name, value in self.state().items()
                if value != opening[name] and name != "graph"}

    @core
    def test_back_forward_a_reload_and_a_link_give_each_view_again(self):
        self.open(reads())
        views, fragment = [self.state()], []
        for action, parts in [
                (lambda: self.press("/", "read"), ["s=read"]),
                (lambda: self.click(*self.in_graph(0.1, 4)), ["pick=vfs_read", "zoom=vfs_read"]),
                (lambda: self.click(*self.in_timeline(57 / 60, 0)), ["call=1-56000"]),
                (lambda: self.push("#icicle", ""), ["icicle=1"]),
                (lambda: self.press("2", "+"), ["time=15000-45000"]),
                (lambda: self.press("4"), ["tab=calls"])]:
            action()
            fragment += parts
            self.eventually(lambda: sorted(self.fragment()[1:].split("&")), sorted(fragment))
            views.append(self.state())
        self.assertEqual(views[-1]["call"], "vfs_read(count=9) = -EAGAIN")
        link = self.fragment()
        self.reload()
        self.assertEqual(self.state(), views[-1])
        self.assertEqual(self.picked("calls"), [views[-1]["call"]])
        for view in views[-2::-1]:
            self.driver.back()
            self.eventually(self.state, view)
        self.driver.forward()
        self.eventually(self.state, views[1])
        self.load("page.html", link)
        self.assertEqual(self.state(), views[-1])
        self.press(Keys.ESCAPE)
        self.eventually(self.fragment, "#icicle=1&tab=calls")

    def test_it_holds_the_range_the_form_and_the_enlarged_panel(self):
        self.show("page.html", "diff", self.save(reads()), self.save(reads()), "--inverted")
        self.press("2", "+", "+", *[Keys.LEFT] * 8, "r")
        for button in "#icicle", "#reverse", "#before", "#graph-panel .enlarge":
            self.push(button, "")
        self.eventually(self.fragment,
                        "#icicle=0&reverse=1&before=1&range=0-15000&time=0-15000&large=graph")
        view = self.state()
        self.reload()
        self.assertEqual(self.state(), view)

    def test_the_letters_of_a_search_are_one_step(self):
        self.open(reads())
        self.press("/")
        for count in 1, 2, 3:
            self.press("vfs"[count - 1])
            self.eventually(self.fragment, f"#s={'vfs'[:count]}")
        self.press(Keys.ENTER, "/", "ext")
        self.eventually(self.fragment, "#s=ext")
        for term in "vfs", "":
            self.driver.back()
            self.eventually(lambda: self.state()["search"], term)

    def test_a_damaged_or_stale_address_gives_what_it_can(self):
        self.open(reads())
        opening = self.state()
        for fragment, changes in [
                ("%&&=&x&__proto__=1&pick=gone&zoom=gone~3&tab=constructor&large=x&icicle=2", {}),
                ("time=9-3&range=NaN-1&call=-1-undefined&before=1&tab=matches", {}),
                (f"time=70000-80000&range={'9' * 400}-{'9' * 401}&call=0-0", {}),
                ("pick=vfs_read&call=1-55999", {"function": "vfs_read"}),
                ("pick=vfs_write~7&call=1-56000&tab=merged&reverse=", {
                    "function": "vfs_write", "tab": "Merged tree"}),
                ("range=58000-99999999", {"range": "Only 2.000 µs from 58.000 µs ×"})]:
            self.load("page.html", f"#{fragment}")
            self.assertEqual(self.changes(opening), changes, fragment)
        self.open("a;b 1\n", query="#tab=calls&large=timeline&range=0-9&time=0-9&call=0-0&pick=b")
        self.assertEqual(self.picked("functions"), ["b"])
        self.assertTrue(self.find("#graph").is_displayed())

    def test_a_link_outlasts_a_new_recording(self):
        self.open("a;new 5\nmain;draw;fill 1\nmain;parse 9\n", query="#pick=fill&zoom=draw")
        self.assertEqual(self.tip_at(*self.in_graph(0.9, 3))[0], "fill")

    def test_text_in_it_stays_text(self):
        name = "a&b=c#%41+~2 " + MARKUP[7] + MARKUP[8]
        recording = Recording()
        cat = recording.task()
        cat.leaf(name, 900)
        cat.leaf("other")
        self.open(recording, query=f"#s={quote(name)}")
        self.click(*self.in_graph(0.5, 2))
        self.eventually(lambda: "zoom=" in self.fragment(), True)
        self.reload()
        view = self.state()
        self.assertEqual((view["search"], view["function"], view["matched"], self.texts("img")),
                         (name, name, "Matched: 90.00%", []))
        self.assertEqual(self.tip_at(*self.in_graph(0.99, 2))[0], name)
