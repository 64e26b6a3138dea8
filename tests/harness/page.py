# SPDX-License-Identifier: GPL-2.0
"""The base class of the web page's tests, which reads its panels and finds places in them."""

from tests.harness.browser import BrowserTest

ROWS = """
return Array.from(document.querySelectorAll(`#${arguments[0]} .scroller .row`), (row) =>
    Array.from(row.children, (cell) => cell.textContent).filter(Boolean).join(" | "));
"""
# A little above the point, which clears a box's label.
PIXEL = """
const [canvas, x, y] = [document.querySelector(arguments[0]), arguments[1], arguments[2]];
const { left, top } = canvas.getBoundingClientRect();
return Array.from(canvas.getContext("2d").getImageData(x - left, y - top - 7, 1, 1).data);
"""
PICKED = """
const scroller = document.querySelector(`#${arguments[0]} .scroller`);
const { top, bottom } = scroller.getBoundingClientRect();
return Array.from(scroller.querySelectorAll("[aria-selected=true]")).filter((row) =>
    row.getBoundingClientRect().top > top - 1 && row.getBoundingClientRect().bottom < bottom + 1)
    .map((row) => row.firstChild.textContent.replace(/^[▾▸]/, ""));
"""
MATCH = [0xe8, 0x79, 0xe8, 255]


class PageTest(BrowserTest):
    def open(self, content, *args, **options):
        self.show("page.html", "flame", self.save(content), *args, **options)

    def rows(self, name):
        return self.js(ROWS, name)

    def names(self, name):
        return [row.partition(" | ")[0] for row in self.rows(name)]

    def tip(self):
        return self.texts("#tip > *")

    def links(self, part):
        return self.js("return Array.from(document.querySelectorAll(arguments[0]), (link) =>"
                       " Array.from(link.children, (span) => span.textContent).join(' '))",
                       f"#{part} .link")

    def push(self, selector, text):
        """Click the first of these elements whose text starts so."""
        self.click(*self.js("""
            const element = Array.from(document.querySelectorAll(arguments[0]))
                .find(({ textContent }) => textContent.startsWith(arguments[1]));
            element.scrollIntoView({ block: "nearest" });
            const { x, y, width, height } = element.getBoundingClientRect();
            return [x + width / 2, y + height / 2];""", selector, text))

    def in_graph(self, share, depth):
        box = self.box("#graph canvas")
        return box["x"] + 10 + share * (box["width"] - 20), box["bottom"] - 19 - 18 * depth

    def in_timeline(self, share, row):
        box = self.box("#timeline canvas")
        return box["x"] + 160 + share * (box["width"] - 167), box["y"] + 34 + 14 * row

    def on_axis(self, share):
        return self.in_timeline(share, -1.7)

    def search(self, term):
        """Returns the share that matches."""
        self.js("const input = document.getElementById('search'); input.value = arguments[0];"
                "input.dispatchEvent(new Event('input', { bubbles: true }))", term)
        self.settle()
        return self.texts("#matched")[0]

    def tip_at(self, x, y):
        self.hover(x, y)
        return self.tip()

    def picked(self, name):
        """The picked rows of a list that are wholly in sight."""
        return self.js(PICKED, name)
