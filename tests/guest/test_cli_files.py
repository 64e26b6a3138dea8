# SPDX-License-Identifier: GPL-2.0
"""Where a recording goes, whose it is, and what becomes of it when something fails."""

import json
import os
import time
from pathlib import Path

from tests.harness import TIMEOUT
from tests.harness.guest import WORKLOAD, Recording, call, ktrail, workload
from tests.harness.live import LiveTest
from tests.harness.process import run, wait_until
from tests.harness.screen import Screen


def contents():
    return {name: Path(name).read_bytes() for name in os.listdir()}


class Files(LiveTest):
    def test_a_recording_is_private_and_the_one_before_becomes_old(self):
        ktrail("record", "shape_leaf", "--", *workload("leaf"), umask=0)
        first = contents()["ktrail.data"]
        done = ktrail("record", "shape_leaf", "--", *workload("leaf", count=2), umask=0,
                      env=os.environ | {"SUDO_UID": "1234", "SUDO_GID": "567"})
        self.assertIn("recorded 2 calls to ktrail.data", done.stderr)
        self.assertEqual(contents()["ktrail.data.old"], first)
        self.assertEqual({file.name: (file.stat().st_mode & 0o777, *file.stat()[4:6])
                          for file in os.scandir()},
                         {"ktrail.data": (0o600, 1234, 567), "ktrail.data.old": (0o600, 0, 0)})
        self.folder.chmod(0o755)
        self.assertIn("shape_leaf", ktrail("tree", user=1234, group=567).stdout)

    def test_a_second_recording_to_the_same_file_is_refused_before_its_command_runs(self):
        first = self.spawn("ktrail", "record", "shape_leaf", "--", WORKLOAD, "--wait", "leaf", 0)
        self.assertEqual(first.stdout.readline(), "ready\n")
        for path in "ktrail.data", f"{self.folder}/./ktrail.data", "ktrail.data.old":
            done = ktrail("record", "-o", path, "shape_leaf", "--", "touch", "ran", status=125)
            self.assertRegex(done.stderr, "another ktrail is recording to .*\n.*-o")
        ktrail("record", "-o", "other.data", "shape_leaf", "--", "true")
        first.communicate("", TIMEOUT)
        self.assertEqual(sorted(contents()), ["ktrail.data", "other.data"])
        self.assertEqual(len(Recording("ktrail.data").calls()), 1)

    def test_keep_last_reuses_the_ids_of_tasks_that_have_gone_and_names_all_rightly(self):
        session = self.session("--keep-last", "10M", "-u", "--no-inline", "--unwind", "fp",
                               "-t", "1ns", "shape_leaf", "shape_wait")
        sleeper = self.sleepers()
        expected = []
        for round in range(5):
            process = self.spawn(WORKLOAD, "--name", f"round{round}", "leaf", 0)
            process.wait(TIMEOUT)
            expected.append((f"round{round}", process.pid, "shape_leaf"))
            time.sleep(0.9)
        recording = session.stop()
        self.assertEqual([(c["comm"], c["pid"], c["func"]) for c in recording.calls()],
                         [("sleeper", sleeper.pid, "shape_wait"), *expected])
        self.assertIn(f"shape_wait in sleeper [{sleeper.pid}] is still open at the end",
                      recording.stderr)
        self.assertNotIn("[unknown]", [c["stack"][-1] for c in recording.calls()])

    def test_a_failed_start_leaves_the_files_alone(self):
        for name in "file", "file.old":
            Path(name).write_text(name)
        before = contents()
        for args, status in ((["record", "shape_notrace"], 1),
                             (["record", "shape_leaf", "--", "./absent"], 127),
                             (["record", "shape_leaf", "--dry-run"], 0), (["record"], 1),
                             (["trace", "shape_leaf", "--", "./absent"], 127)):
            ktrail(args[0], "-o", "file", *args[1:], status=status)
            self.assertEqual(contents(), before, args)

    def test_an_unwritable_output_is_found_before_the_command_runs(self):
        for command, path, cause in (("record", "absent/file", "No such file"),
                                     ("record", ".", "Is a directory"),
                                     ("trace", "absent/file", "No such file")):
            done = ktrail(command, "shape_leaf", "-o", path, "--", "touch", "ran", status=125)
            self.assertIn(f"cannot write '{path}': {cause}", done.stderr)
        self.assertEqual(os.listdir(), [])

    def test_a_recording_goes_down_a_pipe_apart_from_the_commands_output(self):
        done = run("sh", "-c", f"ktrail record shape_leaf -o - -- {WORKLOAD} -n3 leaf 10 | "
                   "ktrail info --json -")
        self.assertEqual(json.loads(done.stdout)["calls"], 3)
        self.assertIn("93\n", done.stderr)
        process, master = self.on_terminal("ktrail", "record", "shape_leaf", "-o", "-")
        self.assertIn("is a terminal", Screen(master).to_end())
        self.assertEqual(process.wait(TIMEOUT), 1)

    def test_a_full_disk_is_an_error_and_keeps_what_was_written(self):
        self.folder /= "disk"
        self.folder.mkdir()
        run("mount", "-t", "tmpfs", "-o", "size=64k", "disk", self.folder)
        self.addCleanup(run, "umount", self.folder)
        session = self.session("shape_leaf")
        wait_until(session.path.exists, "the file is there")
        empty = session.path.stat().st_size
        call("leaf", count=10)
        recording = Recording(session.path)
        wait_until(lambda: session.path.stat().st_size > empty and
                   recording.info()["calls"] == 10, "the first calls are in it")
        with self.assertRaises(OSError):
            (self.folder / "filler").write_bytes(bytes(1 << 16))
        call("leaf", count=20000)
        self.assertEqual(session.process.wait(TIMEOUT), 125)
        self.assertRegex(session.process.stderr.read(), r"No space left.*\n.*kept")
        info = recording.info()
        self.assertGreaterEqual(info["calls"], 10)
        self.assertFalse(info["complete"])

        kept = session.path.read_bytes()
        for command in "record", "trace":
            path = session.path if command == "record" else self.folder / "text"
            done = ktrail(command, "shape_leaf", "-o", path, "--", *workload("leaf"), status=125)
            self.assertIn("No space left", done.stderr)
        self.assertEqual(session.path.read_bytes(), kept)
