# SPDX-License-Identifier: GPL-2.0
"""perf.data and trace.dat as inputs. tests/guest/test_import_trace_cmd.py has a real trace.dat."""

import gzip
import subprocess

from tests.harness.cli import ktrail
from tests.harness.formats import FormatTest, parse_folded

PERF, TRACE = b"PERFILE2h\0\0\0", b"\x17\x08Dtracing7\0"
SPIN = "i=0; while [ $i -lt 50000 ]; do i=$((i + 1)); done"


class ToolData(FormatTest):
    def record(self, *options):
        done = subprocess.run(["perf", "record", "-g", "-e", "cpu-clock:u", "--no-buildid",
                               "--no-bpf-event", *options, "sh", "-c", SPIN], capture_output=True)
        if b"perf_event_paranoid" in done.stderr and done.returncode:
            self.skipTest("this user may not profile")
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout

    def folded(self, *args, **options):
        return parse_folded(ktrail("export", "--format=folded", *args, **options).stdout)

    def test_perf_data_is_read_as_its_text_is(self):
        self.record("-o", "my perf.data")
        text = subprocess.run(["perf", "script", "-i", "my perf.data"], capture_output=True).stdout
        expected, data = self.stacks(text), (self.folder / "my perf.data").read_bytes()
        self.assertTrue(expected)
        self.assertEqual(self.folded("my perf.data"), expected)
        self.assertEqual(self.folded("-", input=data), expected)
        self.assertEqual(self.stacks(gzip.compress(data)), expected)
        self.assertRegex(ktrail("flame", "my perf.data", "--group=pid").stdout, r"sh-\d+")

    def test_perf_data_as_a_stream_or_a_folder(self):
        self.assertIn("sh;", "".join(self.folded(input=self.record("-o", "-"))))
        self.record("--threads=cpu", "-o", "folder")
        self.assertIn("sh;", "".join(self.folded("folder")))

    def test_without_the_tool_the_package_is_named(self):
        for content, package in (PERF, "linux-perf"), (TRACE, "trace-cmd"):
            done = ktrail("flame", self.save(content), env={"PATH": str(self.folder)}, status=1)
            self.assertIn(f"not installed\n  install the package {package}", done.stderr)

    def test_what_the_tool_cannot_read_is_an_error_with_its_words(self):
        for content, tool in (PERF, "perf"), (TRACE, "trace-cmd"):
            self.assertRegex(self.refusal(content), f"{tool} says: (?s:.*)could not read")
