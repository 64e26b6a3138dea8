# SPDX-License-Identifier: GPL-2.0
"""One headless Chromium for all tests of pictures, and the base class of those tests."""

import atexit
import functools
import os
import shutil

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By

from tests.harness.cli import CliTest, ktrail

WIDTH, HEIGHT = 1440, 900
FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update",
         "--disable-smooth-scrolling", "--disable-dev-shm-usage"]

# Views draw in the frame after an event, and may ask for another while they do.
SETTLE = "requestAnimationFrame(() => requestAnimationFrame(arguments[0]))"
READY = """
const done = arguments[0];
(function poll() {
    if (!document.body || document.querySelector("[data-ready], body > .failure"))
        done();
    else
        setTimeout(poll, 10);
})();
"""


def program(name):
    path = shutil.which(name)
    if not path:
        raise RuntimeError(f"{name} is not on PATH; scripts/setup --test installs it")
    return path


def set_window(driver, width, height):
    driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride",
                           {"width": width, "height": height, "deviceScaleFactor": 1,
                            "mobile": False})


@functools.cache
def chromium():
    options = webdriver.ChromeOptions()
    options.binary_location = program("chromium")
    for flag in FLAGS + ["--no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    driver = webdriver.Chrome(service=Service(program("chromedriver")), options=options)
    atexit.register(driver.quit)
    driver.set_script_timeout(120)
    set_window(driver, WIDTH, HEIGHT)
    return driver


def visit(driver, path, query=""):
    driver.get(path.resolve().as_uri() + query)
    driver.execute_async_script(READY)
    driver.execute_async_script(SETTLE)


def point(driver, kind, x, y, **details):
    driver.execute_cdp_cmd("Input.dispatchMouseEvent", {"type": kind, "x": x, "y": y, **details})


class BrowserTest(CliTest):
    """A test fails if its page logs an error, which a refused request to the network does too."""

    def setUp(self):
        super().setUp()
        self.driver = chromium()
        self.driver.get_log("browser")

    def tearDown(self):
        self.assertEqual([entry["message"] for entry in self.driver.get_log("browser")
                          if entry["level"] == "SEVERE"], [])

    def show(self, name, *args, query=""):
        """Run ktrail with these arguments and `-o name`, and open the result."""
        ktrail(*args, "-o", name)
        point(self.driver, "mouseMoved", 0, 0)
        visit(self.driver, self.folder / name, query)

    def js(self, body, *args):
        return self.driver.execute_script(body, *args)

    def settle(self):
        self.driver.execute_async_script(SETTLE)

    def find(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        return self.js("return Array.from(document.querySelectorAll(arguments[0]),"
                       " (element) => element.textContent)", selector)

    def box(self, selector):
        return self.js("return document.querySelector(arguments[0]).getBoundingClientRect()"
                       ".toJSON()", selector)

    def middle(self, selector):
        box = self.box(selector)
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    def hover(self, x, y):
        point(self.driver, "mouseMoved", x, y)
        self.settle()

    def click(self, x, y):
        point(self.driver, "mouseMoved", x, y)
        for kind in ("mousePressed", "mouseReleased"):
            point(self.driver, kind, x, y, button="left", clickCount=1)
        self.settle()

    def press(self, *keys):
        webdriver.ActionChains(self.driver).send_keys(*keys).perform()
        self.settle()
