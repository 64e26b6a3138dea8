# SPDX-License-Identifier: GPL-2.0
"""Reads a flame graph's SVG back into boxes."""

import colorsys
from typing import NamedTuple
from xml.etree import ElementTree

SVG = "{http://www.w3.org/2000/svg}"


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
