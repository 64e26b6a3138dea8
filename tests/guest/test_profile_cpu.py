# SPDX-License-Identifier: GPL-2.0
"""The profiles that need no module, where it takes root: everyone, the kernel, containers."""

import json
import os
import shutil
import time
from pathlib import Path

from tests.harness import NOBODY, TIMEOUT
from tests.harness.folded import BURN, PROGRAMS, ProfileAssertions
from tests.harness.guest import GuestTest, Recording, ktrail, needs, on_cpu, read_profile, workload
from tests.harness.process import run, task_state, wait_until

# Reading the C library's debug data takes seconds under emulation.
QUICK = ["--no-inline", "-F", "199"]
SETTINGS = Path("/proc/sys/kernel")
AS_NOBODY = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]


class Profiles(GuestTest, ProfileAssertions):
    def profile(self, kind, *args):
        return read_profile(ktrail("profile", kind, *QUICK, *args))

    def begin(self, *args):
        profiler = self.spawn("ktrail", "profile", "cpu", *QUICK, *args)
        self.assertIn("Ctrl-C stops", profiler.stderr.readline())
        return profiler

    def end(self, profiler):
        profiler.terminate()
        stdout, stderr = profiler.communicate("", TIMEOUT)
        self.assertEqual(profiler.returncode, 0, stderr)
        return read_profile(Recording("ktrail.data", stdout, stderr))

    def test_from_main_into_the_kernel_without_a_module(self):
        self.unload()
        self.setting(SETTINGS / "perf_event_max_sample_rate", 150)
        profile = self.profile("cpu", "--", BURN, "zeroes,split", 700)
        self.assertMostly(profile, "^burn;_start;.*;main;zeroes;read;(entry_SYSCALL|el0t).*;"
                          "vfs_read;read_zero;", "read_zero;", share=1)
        self.assertMostly(profile, "^burn;_start;.*;main;split;(seventy|thirty);leaf;", ";leaf;",
                          share=1)
        self.assertIn("sampled at 150 Hz, not 199", profile.stderr)
        self.assertEqual((SETTINGS / "perf_event_max_sample_rate").read_text(), "150\n")
        self.assertFalse(Path("/sys/module/ktrail").exists())

    def test_without_root(self):
        shutil.copy(BURN, "burn")
        self.folder.chmod(0o777)
        command = [*AS_NOBODY, "ktrail", "profile", "cpu", *QUICK]
        self.setting(SETTINGS / "perf_event_paranoid", 3)
        self.assertIn("kernel.perf_event_paranoid is 3",
                      run(*command, "--", "true", status=125).stderr)
        (SETTINGS / "perf_event_paranoid").write_text("2")
        self.assertIn("name your own program", run(*command, "-d", 1, status=1).stderr)
        profile = read_profile(run(*command, "--", "./burn", "sort", 300))
        self.assertMostly(profile, "^burn;_start;.*;main;sort;.*;compare;leaf;", share=0.6)
        self.assertIn("time in the kernel is left out", profile.stderr)

    def test_a_cpu_goes_off_and_comes_back(self):
        online = Path("/sys/devices/system/cpu/cpu1/online")
        self.addCleanup(os.sched_setaffinity, 0, os.sched_getaffinity(0))
        self.addCleanup(online.write_text, "1")
        self.load("ktrail_slow_cpu")  # so that ktrail meets the CPU halfway up
        profiler = self.begin("--stacks", "user", "--comm", "burn")
        with on_cpu(1):
            run(BURN, "sort", 200)
        online.write_text("0")
        online.write_text("1")
        time.sleep(0.5)
        with on_cpu(1):
            run(BURN, "inlines", 500)
        profile = self.end(profiler)
        self.assertMostly(profile, ";compare;leaf;", share=0.1)
        self.assertMostly(profile, ";inlines;leaf;", share=0.1)
        self.assertMostly(profile, "^burn;", share=1)
        self.assertNever(profile, "do_syscall_64|asm_exc_page_fault|el0t_64")
        lines = ktrail("export", "--format", "jsonl", "ktrail.data").stdout.splitlines()
        self.assertEqual({json.loads(line)["cpu"] for line in lines}, {1})

    def test_one_cpu_with_its_idle_time(self):
        with on_cpu(0):
            profile = self.profile("cpu", "-C", 1, "--idle", "--stacks", "user", "--",
                                   BURN, "split,naps", 200)
        self.assertMostly(profile, r"^\[idle\];\[kernel\];$", share=0.5)
        self.assertNever(profile, "^burn;")

    def cgroup(self):
        group = Path("/sys/fs/cgroup/profiled")
        (group / "inner").mkdir(parents=True)
        self.addCleanup(run, "rmdir", group / "inner", group)
        return group

    def test_a_cgroup_without_perfs_controller(self):
        group = self.cgroup()
        shell = self.spawn("sh", "-c", f"""read go; {BURN} sort 100
                           sh -c 'echo $$ >{group}/inner/cgroup.procs; {BURN} inlines 300; :'""")
        profiler = self.begin("--cgroup", group, "--stacks", "user")
        shell.communicate("", TIMEOUT)
        profile = self.end(profiler)
        self.assertMostly(profile, ";inlines;leaf;", share=0.3)
        self.assertNever(profile, ";compare;")

    @needs("CGROUP_PIDS")
    def test_containers(self):
        """The same path holds another program inside, and the perf map has the inner pid."""
        group = self.cgroup()
        # Until a controller is enabled here, cgroups do not get perf's either.
        (group.parent / "cgroup.subtree_control").write_text("+pids")
        self.addCleanup((group.parent / "cgroup.subtree_control").write_text, "-pids")
        shutil.copy(BURN, "program")
        shutil.copy(PROGRAMS / "burn-other", "other")
        shutil.copy(PROGRAMS / "jit", "jit")
        Path("/tmp/perf-1.map").write_text("10000000 10 outside\n")
        self.addCleanup(os.unlink, "/tmp/perf-1.map")
        profiler = self.begin("--cgroup", group, "--stacks", "user")
        run(BURN, "realigned", 100)
        run("sh", "-ec", f"""echo $$ >{group}/inner/cgroup.procs; ./program sort 200
            unshare --mount --pid --fork sh -ec 'mount --bind other program; mount -t tmpfs t /tmp
                ./program inlines 200; exec ./jit 200 inside'""")
        profile = self.end(profiler)
        for stack in ("^program;.*;compare;leaf;", "^program;.*;inlines;other_leaf;",
                      "^jit;.*;main;inside;leaf;"):
            self.assertGreater(profile.weight(stack), 0, profile)
        self.assertNever(profile, "inlines;leaf|outside|realigned")

    def test_stacks_are_whole_through_another_sessions_hooks(self):
        session = self.session("shape_delay", "shape_wait")
        profile = self.profile("cpu", "--stacks", "kernel", "--",
                               *workload("delay", 10_000_000, count=50))
        self.assertMostly(profile, r"test_ioctl;.*path_direct;ktrail_test:shape_delay;",
                          "shape_delay;", 0.9)  # with frame pointers, a prologue has no caller
        profile = self.profile("proc", "-n", 3, "-p", self.sleepers().pid)
        self.assertMostly(profile, r";main;.*ioctl;.*path_direct;ktrail_test:shape_wait;", share=1)
        session.stop()

    def test_proc_sees_everyone(self):
        sleeper = self.sleepers(2)
        waiter = self.spawn(BURN, "waits", 0)
        waiter.stdout.readline()
        wait_until(lambda: task_state(waiter.pid) == "S", "it sleeps")
        profile = self.profile("proc", "-F", 2, "-d", 0.4)
        self.assertEqual(profile.weight(r"^sleeper;\[\w+\];\[sys:ioctl\];[^[]*shape_wait;"), 2,
                         profile)
        self.assertEqual(profile.weight(r"^burn;\[sleeping\];\[sys:read\];_start;.*;waits;await;"
                                        "read;(entry_SYSCALL|el0t).*pipe_read;"), 1, profile)
        self.assertEqual(profile.weight(r"^kthreadd;\[sleeping\];.*kthreadd;"), 1, profile)
        self.assertNever(profile, r"^ktrail;|\[idle\]")
        profile = self.profile("proc", "--tid", sleeper.pid, "--stacks", "kernel", "-n", 2)
        self.assertEqual(profile.weight(r"\[sys:ioctl\];(entry_SYSCALL|el0t).*shape_wait;"), 2,
                         profile)
