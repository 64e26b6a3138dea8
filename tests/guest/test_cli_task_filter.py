# SPDX-License-Identifier: GPL-2.0
"""The options that choose tasks and CPUs, and those that end a trace."""

import concurrent.futures
import os
import threading
import time
from pathlib import Path

from tests.harness import TIMEOUT
from tests.harness.guest import (NEST, WORKLOAD, Recording, call, ktrail, needs, on_cpu, outline,
                                 workload)
from tests.harness.live import LiveTest
from tests.harness.process import run
from tests.harness.screen import STARTED


class TaskFilter(LiveTest):
    def recorder(self, *args):
        """A `ktrail record` without a command, once its hooks are in."""
        path = self.new_file()
        process, screen = self.on_pipe("ktrail", "record", "-o", path, *args)
        screen.until(STARTED)
        return process, Recording(path)

    def test_a_pid_covers_its_threads_and_children_only_on_request_and_ends_with_it(self):
        family = self.waiting("--threads=2", "--children=1", "leaf")
        alone = self.recorder("shape_leaf", "-p", family.pid)
        with_children = self.recorder("shape_leaf", "-p", family.pid, "--children")
        call("leaf")
        family.communicate()
        for (process, recording), processes in ((alone, 1), (with_children, 2)):
            self.assertEqual(process.wait(TIMEOUT), 0)
            calls = recording.calls()
            self.assertEqual(len({c["tid"] for c in calls}), 3 * processes)
            self.assertEqual(len({c["pid"] for c in calls} - {family.pid}), processes - 1)

    def test_children_that_are_already_running_count(self):
        parent = self.spawn("sh", "-c", f"({WORKLOAD} --wait leaf; true); true")
        self.assertEqual(parent.stdout.readline(), "ready\n")
        session = self.session("shape_leaf", "-p", parent.pid, "--children")
        call("leaf")
        parent.communicate()
        self.assertEqual([c["comm"] for c in session.stop().calls()], [WORKLOAD])

    def test_a_tid_covers_one_thread(self):
        with concurrent.futures.ThreadPoolExecutor(1) as thread:
            tid = thread.submit(threading.get_native_id).result()
            done = ktrail("trace", "shape_leaf", "-p", tid, status=1)
            self.assertIn(f"use --tid {tid}, or --pid {os.getpid()}", done.stderr)
            process, recording = self.recorder("shape_leaf", "--tid", tid)
            call("leaf")
            thread.submit(call, "leaf", count=2).result()
        self.assertEqual(process.wait(TIMEOUT), 0)
        self.assertEqual([(c["pid"], c["tid"]) for c in recording.calls()],
                         [(os.getpid(), tid)] * 2)

    def test_names_match_whole_and_long_ones_as_the_kernel_cuts_them(self):
        names = ["one", "one-more", "a-name-of-more-than-15", "on"]
        script = f'for name; do {WORKLOAD} --name "$name" leaf; done'
        recording = self.record("shape_leaf", "--comm", f"{names[0]},{names[2]}",
                                command=["sh", "-c", script, "sh", *names])
        self.assertEqual([c["comm"] for c in recording.calls()], [names[0], names[2][:15]])

    def test_a_cgroup_covers_those_below_it_by_either_form_of_its_path(self):
        outer = Path("/sys/fs/cgroup/outer")
        for folder in outer, outer / "inner":
            folder.mkdir()
            self.addCleanup(folder.rmdir)
        whole = self.session("shape_leaf", "--cgroup", outer)
        inner = self.session("shape_leaf", "--cgroup", "/outer/inner")
        call("leaf")
        for folder in outer, outer / "inner":
            run(WORKLOAD, "--name", folder.name, "leaf",
                preexec_fn=lambda: (folder / "cgroup.procs").write_text("0"))
        self.assertEqual([c["comm"] for c in whole.stop().calls()], ["outer", "inner"])
        self.assertEqual([c["comm"] for c in inner.stop().calls()], ["inner"])

    def test_a_cpu_narrows_the_other_filters(self):
        session = self.session("shape_leaf", "-C", 1, "-p", os.getpid())
        for cpu in 0, 1:
            with on_cpu(cpu):
                call("leaf", count=2)
                run(*workload("leaf"))
        self.assertEqual([(c["cpu"], c["pid"]) for c in session.stop().calls()],
                         [(1, os.getpid())] * 2)

    def test_an_empty_result_suggests_all_which_then_finds_the_call(self):
        command = workload("leaf", path="kworker")
        done = ktrail("trace", "shape_leaf", "--", *command)
        self.assertEqual(done.stdout, "1\n")
        self.assertRegex(done.stderr, r"no calls.*\n +-a ")
        done = ktrail("trace", "shape_leaf", "-a", "--", *command)
        self.assertIn("kworker", done.stdout)
        self.assertNotIn("no calls", done.stderr)

    def test_a_count_is_of_whole_trees_and_ends_the_trace(self):
        process, recording = self.recorder("shape_*", "-n", 2)
        call("nest", count=5)
        self.assertEqual(process.wait(TIMEOUT), 0)
        self.assertEqual(outline(recording.calls()), NEST * 2)

    def test_a_bare_duration_is_seconds(self):
        began = time.monotonic()
        done = ktrail("trace", "shape_leaf", "-d", 1)
        self.assertGreaterEqual(time.monotonic() - began, 1)
        self.assertIn("no calls", done.stderr)

    @needs("CHECKPOINT_RESTORE")
    def test_ids_are_those_of_ktrails_pid_namespace(self):
        script = f"""
            mkfifo go
            echo 499 >/proc/sys/kernel/ns_last_pid
            {WORKLOAD} --wait leaf <>go >/dev/null &
            ktrail record shape_leaf -p $! -n 1 -- sh -c 'echo >go; exec sleep 600'"""
        run("unshare", "--pid", "--fork", "--mount-proc", "sh", "-c", script)
        self.assertEqual([(c["pid"], c["tid"]) for c in Recording("ktrail.data").calls()],
                         [(500, 500)])

    def test_tasks_outside_the_namespace_have_id_0_and_may_feed_back(self):
        for options in [], ["--mount-proc"]:
            with self.subTest(options=options):
                process, screen = self.on_pipe("unshare", "--pid", "--fork", *options,
                                               "ktrail", "trace", "shape_leaf", "-n", 1)
                screen.until(STARTED)
                run(WORKLOAD, "--name", "outsider", "leaf")
                text = screen.to_end()
                self.assertRegex(text, r"\[ +0\] .*outsider")
                self.assertIn("may feed back", text)
                self.assertNotIn("left out", text)
