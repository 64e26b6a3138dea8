# SPDX-License-Identifier: GPL-2.0
"""ktrail profile: the command, and the numbers of the kinds that need no module."""

import os
import signal
import subprocess
from pathlib import Path
from xml.etree import ElementTree

from tests.harness import KTRAIL, TIMEOUT
from tests.harness.cli import CliTest, ktrail
from tests.harness.folded import BURN, PROGRAMS, Profile
from tests.harness.profiling import ProfileTest


class Mistakes(CliTest):
    def test_each_is_named_and_nothing_is_written(self):
        for args, message in {
            "": "name a kind of profile: cpu",
            "cpo": "did you mean 'cpu'",
            "cpu ls": "a command to run goes after '--'",
            "cpu -F 0": "--frequency: '0'",
            "cpu -F 100001": "--frequency: '100001'",
            "cpu --unwind lbr": "'lbr' is not dwarf or fp",
            "cpu --stack-size 1M": "give 256 to 64K",
            "cpu --debug-dir nowhere": "cannot use 'nowhere'",
            "cpu --state D": "--state does not apply to 'profile cpu'",
            "offcpu -F 99": "--frequency does not apply",
            "offcpu -t 5": "--slower-than: '5'",
            "malloc --kernel": "--kernel does not apply",
            "proc --state tired": "'tired' is not a state",
            "cpu -a -p 1": "-a means everyone",
            "cpu --children": "--children needs --pid",
        }.items():
            with self.subTest(args):
                self.assertIn(message, ktrail("profile", *args.split(), status=2).stderr)
        done = ktrail("profile", "cpu", "-p", 2**31 - 1, status=1)
        self.assertIn("no running process", done.stderr)
        done = ktrail("profile", "proc", "-o", "no/x.svg", "--", "touch", "ran", status=125)
        self.assertIn("no/x.svg", done.stderr)
        ktrail("profile", "proc", "--", "no-such-program", status=127)
        self.assertEqual(os.listdir(), [])


class Cpu(ProfileTest):
    def test_a_70_30_split(self):
        profile = self.burn("split", 1000, "-g")
        self.assertAlmostEqual(profile.weight(";seventy;") / profile.total, 0.7, delta=0.035)
        self.assertAlmostEqual(profile.weight(";thirty;") / profile.total, 0.3, delta=0.035)
        facts = self.facts()
        self.assertEqual((facts["profile"], facts["unit"], facts["samples"], facts["lost"]),
                         ("cpu", "samples", profile.total, 0))

    def test_9999_hz(self):
        if int(Path("/proc/sys/kernel/perf_event_max_sample_rate").read_text()) < 20000:
            self.skipTest("kernel.perf_event_max_sample_rate is too low")
        profile = self.burn("split", 200, "-F", 9999, "--unwind", "fp")
        self.assertAlmostEqual(profile.weight(";leaf;"), 2000, delta=400)

    def test_samples_that_find_no_room_are_counted(self):
        script = f"kill -STOP $PPID; {BURN} split 200; kill -CONT $PPID"
        profile = self.profile("-b", "128K", command=["sh", "-c", script])
        lost = self.facts()["lost_by_cause"]["sample"]
        self.assertGreater(lost, 150)
        self.assertAlmostEqual(profile.total + lost, 205, delta=40)
        self.assertIn(f"lost {lost} samples", profile.stderr)

    def test_a_picture_and_the_recording(self):
        for name in "x.svg", "x.html":
            self.assertMostly(self.burn("split", 50, "-o", name), ";split;")
            self.assertIn("seventy", Path(name).read_text())
        ElementTree.parse("x.svg")

    def test_the_commands_status_and_output(self):
        self.assertEqual(ktrail("profile", "cpu", "--", "sh", "-c", "echo x; exit 7",
                                status=7).stdout, "x\n")
        done = ktrail("profile", "cpu", "-o", "-", "--", BURN, "waits,split", 30, binary=True)
        self.assertIn("ready", done.stderr)
        self.assertIn(";leaf", ktrail("export", "--format", "folded", input=done.stdout).stdout)

    def test_nothing_to_draw(self):
        done = ktrail("profile", "cpu", "-F", 1, "-o", "x.svg", "--", "true", status=125)
        self.assertIn("raise -F", done.stderr)
        self.assertFalse(Path("x.svg").exists())

    def test_limits(self):
        profile = self.burn("split", 60000, "-n", 50)
        self.assertEqual(profile.total, 50)
        self.assertIn("which was still running", profile.stderr)
        self.burn("split", 10, "-d", "300ms")
        self.assertEqual(self.facts()["duration_ns"], 300_000_000)

    def attach(self, shapes, *args):
        """Profiles a running burn, which `args` name as PID, from its wait to its end."""
        process = self.start(f"waits,{shapes}", 100)
        args = [str(process.pid) if arg == "PID" else arg for arg in args]
        with subprocess.Popen([KTRAIL, "profile", "cpu", "--no-inline", *args], text=True,
                              stderr=subprocess.PIPE) as profiler:
            self.addCleanup(profiler.kill)
            self.assertIn("Ctrl-C stops", profiler.stderr.readline())
            process.stdin.close()
            self.assertEqual(profiler.wait(TIMEOUT), 0)
        done = ktrail("export", "--format", "folded", "ktrail.data")
        return Profile(done.stdout, done)

    def test_whom(self):
        stacks = {"^burn;.*;threads;thirty;": "main", "^worker;": "thread", ";seventy;": "child"}
        for args, expected in {
            "-p PID": {"main", "thread"},
            "-p PID --children": {"main", "thread", "child"},
            "--tid PID": {"main"},
            "-p PID --comm worker": {"thread"},
        }.items():
            profile = self.attach("threads,forks", *args.split())
            self.assertEqual({who for stack, who in stacks.items() if profile.weight(stack)},
                             expected, args)

    def test_children_that_already_run(self):
        shell = self.enterContext(subprocess.Popen(
            ["sh", "-c", f"{BURN} waits,split 60000; :"], stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE, start_new_session=True))
        self.addCleanup(os.killpg, shell.pid, signal.SIGKILL)
        shell.stdout.readline()
        for kind, stack in ("cpu", ";seventy;leaf;"), ("proc", r"\[running\]"):
            profile = self.profile("-p", shell.pid, "--children", "-n", 10, kind=kind, command=None)
            self.assertMostly(profile, f"^burn.*{stack}", share=0.3)

    def test_ctrl_c_keeps_the_recording(self):
        process = self.start("waits", 0)
        with subprocess.Popen([KTRAIL, "profile", "cpu", "-p", str(process.pid)], text=True,
                              stderr=subprocess.PIPE) as profiler:
            profiler.stderr.readline()
            profiler.send_signal(signal.SIGINT)
            self.assertEqual(profiler.wait(TIMEOUT), 0)
        self.assertTrue(self.facts()["complete"])


class Proc(ProfileTest):
    needs_perf = False

    def test_states_syscalls_and_stacks(self):
        for program in BURN, PROGRAMS / "burn-plain":
            profile = self.burn("naps,stuck,split", 300, kind="proc", program=program)
            for stack in (r"\[sleeping\];\[sys:clock_nanosleep\];_start;.*;main;naps;usleep;",
                          r"\[uninterruptible\];\[sys:vfork\];_start;.*;main;stuck;vfork;",
                          r"\[running\];$"):
                self.assertGreater(profile.weight(f"^{program.name};{stack}"), 0, profile)

    def test_a_thread_that_sleeps_throughout(self):
        profile = self.profile("-F", 100, "-d", 1, kind="proc", command=[BURN, "naps", 1200])
        self.assertMostly(profile, ";main;naps;usleep;", share=0.7)
        self.assertTrue(70 <= profile.total <= 101, profile)

    def test_a_frame_of_variable_size(self):
        os.mkfifo("fifo")
        profile = self.profile("-n", 40, "-F", 100, "--state", "S", kind="proc",
                               command=["sh", "-c", f"exec {BURN} waits 63 <>fifo"])
        self.assertMostly(profile, r"\[sys:read\];_start;.*;main;waits;await;read;", "sys:read", 1)

    def test_states_by_name_letter_and_number(self):
        for state in "uninterruptible", "D", "2":
            profile = self.burn("naps,stuck", 100, "--state", state, kind="proc")
            self.assertMostly(profile, r"^[^;]*;\[uninterruptible\];", share=1)
