# SPDX-License-Identifier: GPL-2.0
"""The command after "--": what of it is traced, what it inherits, and how it ends."""

import os
import signal
from pathlib import Path

from tests.harness import TIMEOUT
from tests.harness.guest import WORKLOAD, Recording, hooked, ktrail, on_cpu
from tests.harness.live import LiveTest
from tests.harness.process import run, task_state, wait_until
from tests.harness.screen import CTRL_C, Screen


def alive(pid):
    try:
        return task_state(pid) not in "ZX"
    except (FileNotFoundError, ProcessLookupError):
        return False


class Command(LiveTest):
    def test_its_death_is_recorded_although_ktrail_pre_empts_it(self):
        with on_cpu(0):
            run(*"chrt -f 50 ktrail record sys:exit_group -- chrt -o 0 true".split())
        self.assertEqual([c["outcome"] for c in Recording("ktrail.data").calls()], ["exited"])

    def test_it_counts_from_its_exec_on_with_its_descendants_and_nobody_else(self):
        stranger = self.spawn("sh", "-c", f"read go; {WORKLOAD} -N stranger leaf")
        process = self.spawn("ktrail", "record", "shape_leaf", "sys:execve", "sys:brk", "--", "sh",
                             "-c", f"echo $$; read go; {WORKLOAD} -t1 -c1 leaf; true")
        shell = int(process.stdout.readline())
        self.assertEqual(stranger.communicate()[0], "1\n")
        process.communicate()
        calls = Recording("ktrail.data").calls()
        self.assertRegex(calls[0]["func"], "sys_brk$")
        self.assertEqual((calls[0]["pid"], calls[0]["comm"]), (shell, "sh"))
        self.assertEqual(sum("execve" in c["func"] for c in calls), 1)
        leaves = [c for c in calls if c["func"] == "shape_leaf"]
        self.assertEqual([c["comm"] for c in leaves], [WORKLOAD] * 4)
        self.assertEqual([len({c[id] for c in leaves}) for id in ("pid", "tid")], [2, 4])

    def test_its_status_is_ktrails(self):
        self.record("shape_leaf", command=["sh", "-c", "exit 7"], status=7)
        ktrail("trace", "shape_leaf", "--", "sh", "-c", "kill -USR1 $$", status=128 + 10)

    def test_it_inherits_only_what_ktrail_did(self):
        def ignore_some():
            signal.signal(signal.SIGHUP, signal.SIG_IGN)
            signal.signal(signal.SIGCHLD, signal.SIG_IGN)

        for command in (["grep", "-he", "^Sig[IB]", "-e", "typed", "/proc/self/status", "-"],
                        ["ls", "/proc/self/fd"]):
            options = {"input": "typed\n", "preexec_fn": ignore_some}
            self.assertEqual(self.record("shape_leaf", command=command, **options).stdout,
                             run(*command, **options).stdout)

    def test_one_that_cannot_start(self):
        Path("script").write_text("#!/no/such/interpreter\n")
        Path("script").chmod(0o755)
        Path("text").touch()
        for command, status, cause in (("no-such-command", 127, "command not found"),
                                       ("./script", 127, "interpreter is missing"),
                                       ("./text", 126, "Permission denied")):
            done = ktrail("record", "shape_leaf", "--", command, status=status)
            self.assertIn(f"'{command}'", done.stderr)
            self.assertIn(cause, done.stderr)
        self.assertCountEqual(os.listdir(), ["script", "text"])

    def test_it_never_runs_when_ktrail_fails(self):
        for args in (["shape_notrace"], ["shape_leaf", "--bogus"], ["shape_leaf", "--cgroup=x"]):
            ktrail("trace", *args, "--", "touch", "ran", status=125)
        self.assertEqual(os.listdir(), [])

    def test_a_duration_outlasts_it(self):
        script = f"(while kill -0 $$; do sleep 0.1; done; {WORKLOAD} leaf) 2>/dev/null & exit 3"
        recording = self.record("shape_leaf", "-d", 600, "-n", 1, command=["sh", "-c", script],
                                status=3)
        self.assertEqual(len(recording.calls()), 1)

    def test_a_limit_ends_it_and_its_descendants_even_if_they_ignore_sigterm(self):
        script = f"trap '' TERM; sleep 600 & echo $$ $!; {WORKLOAD} leaf >/dev/null; wait"
        recording = self.record("shape_leaf", "-n", 1, command=["sh", "-c", script])
        self.assertIn("ended 'sh'", recording.stderr)
        for pid in recording.stdout.split():
            wait_until(lambda: not alive(pid), "it has gone")

    def test_ctrl_c_reaches_it_and_the_recording_is_whole(self):
        process, master = self.on_terminal("ktrail", "record", "shape_leaf", "--", "sh", "-c",
                                           f"{WORKLOAD} leaf; exec {WORKLOAD} --wait leaf")
        screen = Screen(master)
        screen.until("ready")
        os.write(master, CTRL_C)
        self.assertEqual(process.wait(TIMEOUT), 128 + signal.SIGINT)
        self.assertRegex(screen.to_end(), r"ready\n?\^C\n?ktrail: recorded 1 call ")
        self.assertTrue(Recording("ktrail.data").info()["complete"])

    def test_sigterm_ends_it_too(self):
        process = self.spawn("ktrail", "record", "shape_leaf", "--", "sh", "-c",
                             "echo $$; exec sleep 600")
        command = int(process.stdout.readline())
        process.terminate()
        self.assertEqual(process.wait(TIMEOUT), 128 + signal.SIGTERM)
        self.assertFalse(alive(command))

    def test_kill_9_leaves_no_command_no_hook_and_a_file_that_says_it_was_cut(self):
        process = self.spawn("ktrail", "record", "shape_leaf", "--", "sh", "-c",
                             "echo $$; exec sleep 600")
        command = int(process.stdout.readline())
        wait_until(Path("ktrail.data").exists, "the file is there")
        process.kill()
        process.wait()
        self.assertEqual(hooked(), [])
        wait_until(lambda: not alive(command), "the command has gone")
        self.assertFalse(Recording("ktrail.data").info()["complete"])

    def test_a_closed_pipe_ends_it(self):
        done = run("bash", "-o", "pipefail", "-c", '"$@" | head -n 3', "bash", "ktrail", "trace",
                   "shape_leaf", "--", "sh", "-c",
                   f"{WORKLOAD} leaf >&2; exec sleep 600")
        self.assertEqual(len(done.stdout.splitlines()), 3)
        self.assertIn("ended 'sh'", done.stderr)
