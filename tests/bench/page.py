# SPDX-License-Identifier: GPL-2.0
"""What each action costs in the web page with a million calls, beside one with ten thousand.

Figures are CPU time of the page's main thread in headless Chromium, with no GPU. Exits with 1 if
one is over its limit.
"""

import random
import statistics
import sys
import tempfile
import time
from pathlib import Path

from selenium import webdriver
from selenium.webdriver.common.keys import Keys

from tests.harness import browser, cli, recordings

SIZES = [10_000, 1_000_000]
# In ms: what follows the hand must fit in a frame at 60 Hz; a click may take a moment.
FRAME, MOMENT, LOADING = 16, 250, 2000


def record(calls, path):
    """Eight threads make trees of ten calls, half of them of one function. Roots have values."""
    generator = random.Random(1)
    recording = recordings.Recording()
    tasks = [recording.task("worker", 100, 100 + n) for n in range(8)]
    for _ in range(calls // 10):
        task = generator.choice(tasks)
        with task.call(f"root{generator.randrange(20)}", stack=["caller", "entry"],
                       args={"offset": generator.getrandbits(32)}, retval=0):
            for _ in range(4):
                with task.call(f"middle{generator.randrange(200)}"):
                    task.leaf("common", int(generator.lognormvariate(7, 1)))
            task.leaf("common", 900)
    return recording.write(path)


class Session:
    def __init__(self):
        self.driver = browser.start(browser.Chromium)
        self.overhead = 0
        self.driver.execute_cdp_cmd("Performance.enable", {"timeDomain": "threadTicks"})

    def spent(self):
        self.driver.execute_async_script(browser.SETTLE)
        metrics = self.driver.execute_cdp_cmd("Performance.getMetrics", {})["metrics"]
        return 1000 * next(each["value"] for each in metrics if each["name"] == "TaskDuration")

    def cost(self, *steps):
        """The median over the steps, less what the measuring itself costs the page."""
        costs = []
        for step in steps:
            before = self.spent()
            step()
            costs.append(self.spent() - before)
        return statistics.median(costs) - self.overhead

    def key(self, *keys):
        return lambda: webdriver.ActionChains(self.driver).send_keys(*keys).perform()

    def mouse(self, selector, kind, offset=0, **details):
        box = self.driver.execute_script(
            "return document.querySelector(arguments[0]).getBoundingClientRect()", selector)
        return lambda: self.driver.execute_cdp_cmd("Input.dispatchMouseEvent", {
            "type": kind, "x": box["x"] + 400 + offset, "y": box["y"] + 48, **details})

    def script(self, text):
        return lambda: self.driver.execute_script(text)

    def measure(self, page):
        """Yields each action's name, limit and cost."""
        key = self.key
        browser.visit(self.driver, page)
        yield "open the page", LOADING, self.spent()
        key("2")()
        self.overhead = 0
        self.overhead = self.cost(*[lambda: None] * 9)
        yield "zoom the timeline", FRAME, self.cost(*[key("+")] * 4, *[key("-")] * 4, key("+"))
        yield "pan the timeline", FRAME, self.cost(*[key(Keys.LEFT), key(Keys.RIGHT)] * 4)
        yield "hover in the timeline", FRAME, self.cost(
            *(self.mouse("#timeline", "mouseMoved", 9 * n) for n in range(9)))
        key("3")()
        yield "pick the commonest function", MOMENT, self.cost(key(Keys.ENTER))
        key("2")()
        yield "pan with its calls marked", FRAME, self.cost(*[key(Keys.LEFT), key(Keys.RIGHT)] * 4)
        key("4")()
        yield "go to its slowest call", MOMENT, self.cost(
            self.script("document.querySelector('#slowest .link').click()"))
        yield "go to its next call", MOMENT, self.cost(*[key("n")] * 3)
        key(Keys.HOME)()
        yield "open a thread's whole tree", MOMENT, self.cost(key("*"))
        yield "scroll the call tree", FRAME, self.cost(*[key(Keys.PAGE_DOWN)] * 9)
        key("1", Keys.UP)()
        yield "zoom the flame graph", MOMENT, self.cost(*[key(Keys.UP, Keys.ENTER)] * 3)
        key("2")()
        yield "narrow the flame graph", MOMENT, self.cost(key("r"))
        key(Keys.ESCAPE, "/")()
        yield "type a search's first letter", LOADING, self.cost(key("m"))
        yield "type a letter of a search", MOMENT, self.cost(*map(key, "iddle1"))
        key(Keys.ESCAPE, "/", "offset=", Keys.ENTER, "/", Keys.END)()
        yield "type a digit of a value", MOMENT, self.cost(*map(key, "123"))


def main():
    session = Session()
    columns = []
    with tempfile.TemporaryDirectory() as folder:
        for size in SIZES:
            recording, page = record(size, Path(folder, "x.data")), Path(folder, f"{size}.html")
            start = time.monotonic()
            cli.ktrail("flame", recording, "-o", page)
            print(f"{size:,} calls: {page.stat().st_size / 1e6:.1f} MB, "
                  f"written in {time.monotonic() - start:.2f} s")
            session.driver.get("about:blank")
            columns.append(list(session.measure(page)))
    print(f"\n{'ms of CPU':30}", *(f"{size:>10,}" for size in SIZES), f"{'limit':>7}")
    over = False
    for (name, limit, few), (_, _, many) in zip(*columns):
        over |= many > limit
        print(f"{name:30} {few:10.1f} {many:10.1f} {limit:7}" + "  over" * (many > limit))
    errors = session.driver.take_errors()
    for error in errors:
        print(error, file=sys.stderr)
    return int(over or bool(errors))


if __name__ == "__main__":
    sys.exit(main())
