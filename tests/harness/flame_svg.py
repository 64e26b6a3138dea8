# SPDX-License-Identifier: GPL-2.0
"""Inputs that the tests of pictures and reports share, and a reader of flame graphs."""

import colorsys
from typing import NamedTuple
from xml.etree import ElementTree

from tests.harness.recordings import USER, Error, Frame, Recording

SVG = "{http://www.w3.org/2000/svg}"

# One frame each. All but the last two are safe as they are.
MARKUP = ["a<b>&\"'", "</script><b>&\"", "]]>", "<lambda>", "<!--<script>", "&amp", "%s%n",
          "<img src=x onerror=alert(1)>", "日本語"]
UNSAFE = {b"esc\x1b[31m": r"esc\x1b[31m", b"bad\xff": r"bad\xff"}


def user(name, module="app"):
    return Frame(name, module, USER)


def reads():
    """10,000 ns in all: cat has 8,000, of which 3,000 are off the CPU, and sh has 2,000."""
    recording = Recording(kernel="6.12", host="web1", command="ktrail record", targets="vfs_read",
                          filters="everyone")
    cat, sh = recording.task("cat", 7), recording.task("sh", 8, cpu=1)
    with cat.call("vfs_read", stack=["ksys_read", "do_syscall_64"], args={"count": 5}, retval=5,
                  values={"buf": "hello"}):
        cat.work(1000)
        cat.leaf("rw_verify_area", 500)
        cat.work(500)
        with cat.call(Frame("ext4_read", "ext4")):
            cat.work(1000)
            cat.blocked(3000)
    cat.work(50_000)
    with cat.call("vfs_read", stack=["ksys_read", "do_syscall_64"], args={"count": 9},
                  retval=Error(11, "EAGAIN")):
        cat.work(1500)
        cat.leaf("rw_verify_area", 500)
    with sh.call("vfs_write", stack=["ksys_write", "do_syscall_64"]):
        sh.work(1000)
        sh.leaf("rw_verify_area", 1000)
    return recording


def samples(kind, unit, *stacks, **facts):
    """Each of `stacks` is a weight and then frames, outermost first."""
    recording = Recording(profile=kind, unit=unit, command="ktrail profile", **facts)
    task = recording.task("app", 7)
    for weight, *frames in stacks:
        task.work(1000)
        task.sample(frames[::-1], weight)
    return recording


class Box(NamedTuple):
    path: str
    name: str
    kind: str
    weight: int
    title: str
    more: str
    label: str
    fill: str
    x: float
    y: float
    width: float
    height: float

    @property
    def rgb(self):
        return tuple(bytes.fromhex(self.fill[1:]))

    @property
    def hue(self):
        return 360 * colorsys.rgb_to_hls(*(part / 255 for part in self.rgb))[0]


class Picture:
    """An SVG as a strict XML parser sees it. `picture["a;b"]` is the box of that path."""

    def __init__(self, text):
        self.root = ElementTree.fromstring(text)
        self.notes = "\n".join(each.text for each in self.root.findall(f"{SVG}text"))
        self.boxes = []
        path = []
        for group in self.root.find(f"{SVG}g[@id='frames']"):
            path[int(group.get("data-depth")):] = [group.get("data-name")]
            rect = group.find(f"{SVG}rect")
            self.boxes.append(Box(
                ";".join(path).removeprefix("all;"), path[-1], group.get("class"),
                int(group.get("data-weight")), group.findtext(f"{SVG}title"),
                group.get("data-more", ""), group.findtext(f"{SVG}text", ""), rect.get("fill"),
                *(float(rect.get(name)) for name in ("x", "y", "width", "height"))))

    def __getitem__(self, path):
        box, = (box for box in self.boxes if box.path == path)
        return box

    def weights(self):
        return {box.path: box.weight for box in self.boxes}

    def text(self, style):
        return "".join(each.text for each in self.root.findall(f"{SVG}text[@class='{style}']"))
