# SPDX-License-Identifier: GPL-2.0
"""Headless browsers, each started once, and the base class of the tests of pictures."""

import atexit
import functools
import json
import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By

from tests.harness import TIMEOUT
from tests.harness.cli import CliTest, ktrail
from tests.harness.marionette import Marionette

WIDTH, HEIGHT = 1440, 900
FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update",
         "--disable-smooth-scrolling", "--disable-dev-shm-usage",
         "--host-resolver-rules=MAP * ~NOTFOUND"]
# Marionette itself turns off telemetry and updates. Port 0 is any free one.
PREFERENCES = {"marionette.port": 0, "network.dns.disabled": True, "general.smoothScroll": False,
               "dom.ipc.processPrelaunch.enabled": False, "browser.newtabpage.enabled": False,
               "browser.newtab.preload": False, "browser.startup.page": 0}
FIREFOX_ERRORS = """
const errors = Services.console.getMessageArray().filter((each) =>
    each instanceof Ci.nsIScriptError && each.sourceName.startsWith("file:") &&
    !(each.flags & (each.warningFlag | each.infoFlag)));
Services.console.reset();
return errors.map(({ message }) => message);
"""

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


def program(*names):
    path = next(filter(None, map(shutil.which, names)), None)
    if not path:
        raise RuntimeError(f"{names[0]} is not on PATH; scripts/setup --test installs it")
    return path


def wait_for(condition):
    """Its first true result, or after the time-out its last."""
    deadline = time.monotonic() + TIMEOUT
    while not (result := condition()) and time.monotonic() < deadline:
        time.sleep(0.02)
    return result


class Chromium(webdriver.Chrome):
    def __init__(self):
        options = webdriver.ChromeOptions()
        options.binary_location = program("chromium")
        for flag in FLAGS + ["--no-sandbox"] * (os.geteuid() == 0):
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
        super().__init__(service=Service(program("chromedriver")), options=options)
        atexit.register(self.quit)

    def resize(self, width, height):
        self.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
            "width": width, "height": height, "deviceScaleFactor": 1, "mobile": False})

    def prefer(self, scheme):
        self.execute_cdp_cmd("Emulation.setEmulatedMedia", {
            "features": [{"name": "prefers-color-scheme", "value": scheme}]})

    def allow_scripts(self, allowed):
        self.execute_cdp_cmd("Emulation.setScriptExecutionDisabled", {"value": not allowed})

    def take_errors(self):
        return [each["message"] for each in self.get_log("browser") if each["level"] == "SEVERE"]


class Firefox(webdriver.Remote):
    def __init__(self):
        profile = Path(tempfile.mkdtemp())
        atexit.register(shutil.rmtree, profile, ignore_errors=True)
        (profile / "user.js").write_text("".join(
            f'user_pref("{name}", {json.dumps(value)});\n' for name, value in PREFERENCES.items()))
        log, port = profile / "log", profile / "MarionetteActivePort"
        with log.open("w") as output:
            process = subprocess.Popen(
                [program("firefox-esr", "firefox"), "--headless", "--offline", "--no-remote",
                 "--marionette", "--remote-allow-system-access", "--profile", profile],
                stdin=subprocess.DEVNULL, stdout=output, stderr=output, cwd=profile,
                env=os.environ | {"HOME": str(profile), "MOZ_CRASHREPORTER_DISABLE": "1"})
        atexit.register(process.wait)
        atexit.register(process.terminate)

        def listening():
            return port.exists() and port.read_text()

        wait_for(lambda: listening() or process.poll() is not None)
        if not listening():
            raise RuntimeError(f"Firefox did not start:\n{log.read_text()}")
        super().__init__(Marionette(int(listening())), options=webdriver.FirefoxOptions())

    def resize(self, width, height):
        def size():
            return self.execute_script("return [innerWidth, innerHeight]")

        across, down = self.command_executor.privileged(
            "const { width, height } = gBrowser.selectedBrowser.getBoundingClientRect();"
            "return [outerWidth - width, outerHeight - height];")
        self.set_window_rect(width=width + round(across), height=height + round(down))
        if not wait_for(lambda: size() == [width, height]):
            raise RuntimeError(f"Firefox's window stays at {size()}")

    def prefer(self, scheme):
        self.command_executor.privileged(
            "Services.prefs.setIntPref('layout.css.prefers-color-scheme.content-override',"
            " arguments[0])", ["dark", "light"].index(scheme))

    def allow_scripts(self, allowed):
        self.command_executor.privileged(
            "Services.prefs.setBoolPref('javascript.enabled', arguments[0])", allowed)

    def take_errors(self):
        return self.command_executor.privileged(FIREFOX_ERRORS)


@functools.cache
def start(browser):
    driver = browser()
    driver.set_script_timeout(120)
    driver.resize(WIDTH, HEIGHT)
    return driver


def settle(driver):
    driver.execute_async_script(READY)
    driver.execute_async_script(SETTLE)


def visit(driver, path, query=""):
    driver.get(path.resolve().as_uri() + query)
    settle(driver)


def move(x, y):
    return {"type": "pointerMove", "x": round(x), "y": round(y), "duration": 0}


DOWN, UP = ({"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp"))


def core(test):
    """Marks a test that runs in Firefox too, even without KTRAIL_SLOW=1."""
    test.core = True
    return test


class BrowserTest(CliTest):
    """A test fails if its page logs an error, as in Chromium a refused request does too."""

    browser = Chromium

    def setUp(self):
        super().setUp()
        self.driver = start(self.browser)
        self.driver.take_errors()

    def tearDown(self):
        self.assertEqual(self.driver.take_errors(), [])

    def resize(self, width, height):
        self.addCleanup(self.driver.resize, WIDTH, HEIGHT)
        self.driver.resize(width, height)

    def prefer_dark(self):
        self.addCleanup(self.driver.prefer, "light")
        self.driver.prefer("dark")

    def show(self, name, *args, query=""):
        """Run ktrail with these arguments and `-o name`, and open the result."""
        ktrail(*args, "-o", name)
        self.act("pointer", [move(0, 0)])
        self.load(name, query)

    def load(self, name, query=""):
        """Open a file anew, which a browser would not if only the fragment differed."""
        if "#" in query:
            self.driver.get("about:blank")
        visit(self.driver, self.folder / name, query)

    def reload(self):
        self.driver.refresh()
        settle(self.driver)

    def eventually(self, observe, expected):
        wait_for(lambda: observe() == expected)
        self.assertEqual(observe(), expected)

    def fragment(self):
        return self.js("return location.hash")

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

    def style(self, selector, name):
        return self.js("return getComputedStyle(document.querySelector(arguments[0]))"
                       "[arguments[1]]", selector, name)

    def act(self, device, actions, holding=None):
        """Perform WebDriver's actions, with a key held down if one is given."""
        def perform(kind, steps):
            self.driver.execute("actions", {"actions": [
                {"type": kind, "id": kind, "actions": steps}]})

        if holding:
            perform("key", [{"type": "keyDown", "value": holding}])
        perform(device, actions)
        if holding:
            perform("key", [{"type": "keyUp", "value": holding}])

    def hover(self, x, y):
        self.act("pointer", [move(x, y)])
        self.settle()

    def click(self, x, y):
        self.act("pointer", [move(x, y), DOWN, UP])
        self.settle()

    def drag(self, start, end, holding=None):
        self.act("pointer", [move(*start), DOWN, move(*end), UP], holding)
        self.settle()

    def wheel(self, x, y, pixels, holding=None):
        """A browser may scroll after this returns."""
        self.act("wheel", [move(x, y) | {"type": "scroll", "deltaX": 0, "deltaY": pixels}], holding)

    def press(self, *keys):
        webdriver.ActionChains(self.driver).send_keys(*keys).perform()
        self.settle()
