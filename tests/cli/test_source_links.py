# SPDX-License-Identifier: GPL-2.0
"""The page links each kernel function to its source, in the version that was traced."""

from tests.harness.browser import BrowserTest
from tests.harness.recordings import USER, Frame, Recording

SITE = "https://elixir.bootlin.com/linux/"


class SourceLinks(BrowserTest):
    def links(self, frame, **facts):
        recording = Recording(**facts)
        recording.task().leaf(frame)
        self.show("page.html", "flame", self.save(recording))
        self.find("#heaviest .link").click()
        self.settle()
        return self.js("return Array.from(document.querySelectorAll('#detail a'), (a) => a.href)")

    def test_the_version_is_the_upstream_one(self):
        for facts, tag in [({"kernel": "6.1.0-59-amd64", "upstream": "v6.1.195"}, "v6.1.195"),
                           ({"kernel": "6.1.0-59-amd64"}, "v6.1"),
                           ({"kernel": "7.3.0-rc2+"}, "v7.3-rc2"),
                           ({"upstream": '"><b>'}, "latest")]:
            with self.subTest(tag):
                self.assertEqual(self.links("vfs_read", **facts), [f"{SITE}{tag}/A/ident/vfs_read"])

    def test_the_name_is_that_in_the_source(self):
        for frame, name in [("__arm64_sys_read", "sys_read"), (Frame("f.isra.0", "ext4"), "f"),
                            (Frame("main", "a.out", USER), None), ("[unknown]", None)]:
            with self.subTest(frame):
                self.assertEqual(self.links(frame, kernel="6.12.10+deb12"),
                                 [f"{SITE}v6.12.10/A/ident/{name}"] if name else [])
