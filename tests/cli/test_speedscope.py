# SPDX-License-Identifier: GPL-2.0
"""The chrome export, read back by speedscope's importer in Chromium."""

import base64
import collections
import functools
import hashlib
import json
import os
import random
import subprocess
import tarfile
import tempfile
from pathlib import Path

from tests.harness.browser import BrowserTest, program
from tests.harness.formats import DATA, FormatTest
from tests.harness.recordings import Recording

VERSION = "1.25.0"
SHA512 = "cpf9HWTZf1ijLXBJrk87Ve/54tnYx6rlf0gUThvn3ook6h63hLXVOQiMf44PT+XoV503cPfvfiT5gP5vojp6Ag=="

# The package has the importer only as part of the page, which gives its result through Ctrl-S.
SAVE = """
const done = arguments[0];
HTMLAnchorElement.prototype.click = () => {};
URL.createObjectURL = (blob) => blob.text().then(done) && "";
setInterval(() => dispatchEvent(new KeyboardEvent("keydown", { key: "s", ctrlKey: true })), 20);
"""


@functools.cache
def speedscope():
    """Its page. npm fetches the package into the cache the first time."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "ktrail"
    folder = cache / f"speedscope-{VERSION}"
    if not folder.exists():
        cache.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache) as scratch:
            subprocess.run([program("npm"), "pack", "--silent", f"speedscope@{VERSION}"],
                           cwd=scratch, stdout=subprocess.DEVNULL, check=True)
            [archive] = Path(scratch).glob("*.tgz")
            if hashlib.sha512(archive.read_bytes()).digest() != base64.b64decode(SHA512):
                raise RuntimeError(f"{archive.name} is not the package that was published")
            with tarfile.open(archive) as package:
                package.extractall(scratch)
            Path(scratch, "package").rename(folder)
    return folder / "dist/release/index.html"


def own_weights(saved):
    """In nanoseconds, by stack, over all tracks."""
    weights = collections.Counter()
    for profile in saved["profiles"]:
        stack, clock = [], 0
        for event in profile["events"]:
            weights[";".join(stack)] += round(event["at"] * 1000) - clock
            clock = round(event["at"] * 1000)
            if event["type"] == "O":
                stack.append(saved["shared"]["frames"][event["frame"]]["name"])
            else:
                stack.pop()
    return {stack: weight for stack, weight in weights.items() if stack and weight}


class Speedscope(BrowserTest, FormatTest):
    def read_back(self, content, *args):
        text = self.export(content, *args, kind="chrome").stdout
        loader = self.folder / f"{self.files}.js"
        loader.write_text("speedscope.loadFileFromBase64('trace.json', "
                          f"'{base64.b64encode(text.encode()).decode()}')")
        self.driver.get("about:blank")
        self.driver.get(f"{speedscope().as_uri()}#localProfilePath={loader}")
        return own_weights(json.loads(self.driver.execute_async_script(SAVE)))

    def test_slices_that_touch(self):
        rng = random.Random(1)
        many = "".join(f"{';'.join(rng.choices('fgh', k=rng.randint(1, 7)))} {rng.randint(1, 9)}\n"
                       for _ in range(500))
        for text in "main;a;f 5\nmain;f 3\nmain;g 2\nother 10\n", many:
            self.assertEqual(self.read_back(text, "--unit=ns"), self.stacks(text))

    def test_calls_that_touch_recurse_or_have_no_length(self):
        rng, recording = random.Random(1), Recording()

        def grow(task, depth):
            with task.call(rng.choice("fg"), args=rng.choice([None, {"n": 1}])):
                for _ in range(rng.randrange(4) if depth < 5 else 0):
                    task.work(rng.choice([0, 0, 1, 1500]))
                    grow(task, depth + 1)
                task.work(rng.choice([0, 0, 7]))

        for task in [recording.task(), recording.task("sh", 8)] * 20:
            grow(task, 0)
        self.assertEqual(self.read_back(recording), self.stacks(recording, "--group=none"))

    def test_a_real_trace_with_its_time_off_the_cpu(self):
        text, merged = (DATA / "graph-trace-cmd.txt").read_text(), collections.Counter()
        found = self.read_back(text)
        self.assertIn("do_nanosleep;schedule;[blocked]", found)
        for stack, weight in found.items():
            merged[stack.removesuffix(";[blocked]")] += weight
        expected = self.stacks(text, "--group=none")
        self.assertCountEqual(merged, expected)
        self.assertEqual(sum(merged.values()), sum(expected.values()))
