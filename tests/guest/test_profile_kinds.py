# SPDX-License-Identifier: GPL-2.0
"""The profiles that the module measures, against programs with known answers."""

import contextlib
import json
import os
import re
import time
from pathlib import Path

from tests.harness import TIMEOUT
from tests.harness.folded import BURN, PROGRAMS, ProfileAssertions
from tests.harness.guest import GuestTest, Recording, ktrail, on_cpu, read_profile, workload
from tests.harness.process import task_state, wait_until

MEMORY = PROGRAMS / "memory"
TAKE = ["sh", "-c", "echo >/sys/module/ktrail_memory/parameters/take"]
FAMILY = {"malloc": 101, "calloc": 200, "realloc": 30000, "first_realloc": 404,
          "reallocarray": 50000, "memalign": 606, "aligned_alloc": 704, "posix_memalign": 808,
          "valloc": 909, "strdup": 10}
MS = 1_000_000


class Kinds(GuestTest, ProfileAssertions):
    def profile(self, kind, *args):
        """Reading the C library's debug data would take seconds under emulation."""
        self.done = ktrail("profile", kind, "--no-inline", *args)
        return self.weighed()

    def weighed(self, *args):
        return read_profile(self.done, *args)

    def facts(self):
        return json.loads(ktrail("info", "--json", "ktrail.data").stdout)

    def assertWeighs(self, profile, pattern, weight, tolerance=0):
        self.assertAlmostEqual(profile.weight(pattern), weight, delta=tolerance * weight,
                               msg=f"{pattern}{profile}")

    def asleep(self, shapes, milliseconds=0):
        process = self.spawn(BURN, shapes, milliseconds)
        process.stdout.readline()
        wait_until(lambda: task_state(process.pid) == "S", "it sleeps")
        return process


class Waits(Kinds):
    def assertLasted(self, weight, asked, seen, profile):
        """A busy host stretches waits: each lies between what was asked for and what was seen."""
        self.assertTrue(0.95 * min(asked, seen) <= weight <= 1.05 * seen,
                        f"{weight} is not between {asked} and {seen}{profile}")

    def length(self, asked):
        """Of the recording. A pause of the host can make it end late, but never early."""
        length = self.facts()["duration_ns"]
        self.assertTrue(asked - 50 * MS <= length < asked + 500 * MS, f"{length}, not {asked}")
        return length

    def test_a_200_ms_sleep(self):
        for program, unwind, stack in (
                (BURN, "dwarf", "_start;.*;main;timed_nap;naps;usleep;.*"),
                (PROGRAMS / "burn-fp", "fp", ".*nanosleep;")):
            profile = self.profile("offcpu", "--unwind", unwind, "--",
                                   program, "dozes,timed_nap", 200)
            slept = int(profile.stdout) * 1000
            self.assertGreaterEqual(slept, 200 * MS)
            stack = f"^{program.name};{stack}(entry_SYSCALL|el0t).*;do_nanosleep;.*schedule;$"
            heaviest = max((weight for text, weight in profile.stacks
                            if re.search(stack, f"{text};")), default=0)
            if unwind == "dwarf":
                self.assertLasted(heaviest, 200 * MS, slept, profile)
            else:  # libc hides the callers, so the dozes may share this stack
                self.assertGreater(heaviest, 190 * MS, profile)
            self.assertEqual((self.facts()["unit"], self.facts()["lost"]), ("ns", 0))

    def test_states_and_a_minimum(self):
        command = ["--", BURN, "dozes,naps,stuck", 200]
        profile = self.profile("offcpu", "--state", 2, *command)
        self.assertGreater(profile.weight(";stuck;vfork;"), 190 * MS, profile)
        self.assertNever(profile, "do_nanosleep")
        profile = self.profile("offcpu", "--state", "sleeping", "-t", "150ms", *command)
        self.assertGreater(profile.weight(";naps;"), 190 * MS, profile)
        self.assertNever(profile, ";vfork;")
        self.assertEqual(self.weighed("--weight", "calls").weight(";naps;"), 1)
        self.assertLess(self.weighed("--weight", "calls").weight(";dozes;"), 5)

    def test_the_time_on_a_run_queue_is_that_of_schedstat(self):
        runnable, blocked = r";victim;.*\[runnable\];$", ";victim;.*do_nanosleep;.*schedule;$"
        profile = self.profile("offcpu", "--state", "running", "--", PROGRAMS / "run_queue", 40)
        self.assertGreater(int(profile.stdout), 200 * MS)
        self.assertWeighs(profile, runnable, int(profile.stdout), 0.05)
        self.assertNever(profile, blocked)
        # Without the option, time after a preemption is left out.
        profile = self.profile("offcpu", "--", PROGRAMS / "run_queue", 40)
        self.assertTrue(200 * MS < profile.weight(runnable) < 1.05 * int(profile.stdout), profile)
        self.assertGreater(profile.weight(blocked), 450 * MS, profile)
        self.assertEqual(self.weighed("--weight", "calls").weight(";victim;.*do_nanosleep;"), 40)

    def test_percentiles_of_each_stack(self):
        for options in ["--stacks", "kernel"], ["--unwind", "dwarf"]:
            self.profile("offcpu", *options, "--", PROGRAMS / "run_queue", 20, "alone")
            rows = json.loads(ktrail("latency", "--json", "ktrail.data").stdout)["rows"]
            waits = {row["func"]: row for row in rows if "do_nanosleep" in row["stack"]}
            self.assertEqual([row["count"] for row in waits.values()], [20, 20], waits)
            self.assertLess(waits.pop("[runnable]")["p50_ns"], 9 * MS)
            blocked = waits.popitem()[1]
            self.assertTrue(9 * MS < blocked["p50_ns"] < 50 * MS < blocked["p99_ns"], blocked)

    def test_a_known_waker(self):
        for kind, stack in (
                ("wakeup", "^waker;.*;wake_later;known_waker;write;.*pipe_write;.*;burn;$"),
                ("offwake", "^burn;_start;.*;woken;known_sleeper;read;.*pipe_read;.*;--;"
                            ".*pipe_write;.*;write;known_waker;wake_later;.*;waker;$")):
            profile = self.profile(kind, "--", BURN, "woken", 300)
            self.assertLasted(profile.weight(stack), 300 * MS, int(profile.stdout) * 1000, profile)

    def test_a_wait_that_is_open_at_the_end(self):
        """The 3 s are counted from when the program is seen asleep, however slowly it starts."""
        profiler = self.spawn("ktrail", "profile", "offcpu", "--no-inline", "--", "sh", "-c",
                              f"echo $$; exec {BURN} naps 60000")
        stack = Path(f"/proc/{int(profiler.stdout.readline())}/stack")
        wait_until(lambda: "nanosleep" in stack.read_text(), "it naps")
        time.sleep(3)
        profiler.terminate()
        self.done = Recording("ktrail.data", *profiler.communicate("", TIMEOUT))
        profile = self.weighed()
        self.assertTrue(2970 * MS <= profile.weight(";naps;usleep;") <= self.facts()["duration_ns"],
                        profile)

    def test_a_task_that_is_asleep_throughout(self):
        sleeper = self.asleep("waits")
        for threads, own, kernels in ("user", 1, 0), ("kernel", 0, 1):
            profile = self.profile("offcpu", "--threads", threads, "-d", 1)
            length = self.length(1000 * MS)
            for stack, sleeps in (("^burn;_start;.*;waits;await;read;.*pipe_read;", own),
                                  ("^kthreadd;", kernels)):
                self.assertLasted(profile.weight(stack), sleeps * 1000 * MS, sleeps * length,
                                  profile)
        self.assertEqual(self.profile("offcpu", "-p", sleeper.pid, "--state", "D", "-d", 0.1,
                                      "-o", "other.data").stderr.count("recorded 0 samples"), 1)

    def test_a_task_that_wakes_during_the_run(self):
        sleeper = self.asleep("waits,naps", 60000)
        profile = self.profile("offcpu", "-p", sleeper.pid, "--", "sh", "-c",
                               f"cd /proc/{sleeper.pid}; sleep 1; echo >fd/0; "
                               "until grep -q nanosleep stack; do :; done; sleep 1")
        self.assertWeighs(profile, "^burn;", self.facts()["duration_ns"], 0.1)
        for stack in ";await;", ";naps;":
            self.assertGreaterEqual(profile.weight(stack), 990 * MS, profile)

    def test_wake_ups_under_load(self):
        self.spawn(*workload("sleep", 1, count=10**6, threads=8))
        self.spawn("sh", "-c", "yes | cat >/dev/null")
        profile = self.profile("offwake", "--stacks", "kernel", "-d", 1)
        self.assertGreater(profile.weight("shape_sleep;.*;--;"), 0, profile)
        self.assertGreater(profile.weight("^(yes|cat);.*;--;.*;(yes|cat);$"), 0, profile)


class UserMemory(Kinds):
    def test_malloc_counts_each_call_once(self):
        for program, unwind in ((MEMORY, "dwarf"), (MEMORY, "fp"),
                                (PROGRAMS / "memory-static", "dwarf")):
            with self.subTest(program=program.name, unwind=unwind):
                profile = self.profile("malloc", "--unwind", unwind, "--", program, "leaky,family")
                calls = self.weighed("--weight", "calls")
                self.assertWeighs(profile, ";main;leaky;$", 1000 * 4096)
                self.assertWeighs(calls, ";main;leaky;$", 1000)
                family = ";family;|;strdup;$"  # which has no frame pointer to lead further
                self.assertWeighs(profile, family, sum(FAMILY.values()))
                self.assertWeighs(calls, family, len(FAMILY))
                for name, size in FAMILY.items() if unwind == "dwarf" else ():
                    self.assertWeighs(profile, f";family;by_{name};", size)

    def test_calls_as_the_weight(self):
        profile = self.profile("malloc", "--weight", "calls", "-o", "x.svg", "--", MEMORY, "leaky")
        self.assertWeighs(profile, ";leaky;", 1000)
        self.assertIn("1,000 calls", Path("x.svg").read_text())

    def test_leaks(self):
        profile = self.profile("leaks", "--", MEMORY, "leaky,family,by_failing,handed_over")
        self.assertWeighs(profile, ";main;leaky;$", 10 * 4096)
        for name, size in (FAMILY | {"calloc": 0, "first_realloc": 0}).items():
            self.assertWeighs(profile, f";family;by_{name};", size)
        self.assertNever(profile, ";by_failing;|;handed_over;by_malloc;")
        self.assertNotIn("unsure", profile.stderr)

    def test_leaks_of_a_minimum_age(self):
        profile = self.profile("leaks", "--older-than", "1900ms", "--", MEMORY, "ages")
        self.assertWeighs(profile, ";ages;old;", 111)
        self.assertNever(profile, ";young;")

    def test_leaks_are_unsure_after_a_loss(self):
        script = f"kill -STOP $PPID; {MEMORY} leaky,leaky,leaky; kill -CONT $PPID"
        self.profile("leaks", "-b", "64K", "--unwind", "fp", "--", "sh", "-c", script)
        self.assertGreater(self.facts()["lost"], 0)
        self.assertIn("unsure", self.done.stderr)
        self.assertIn("unsure", "".join(self.facts()["warnings"]))

    def test_brk_mmap_and_faults(self):
        for kind, stack, weight in (("brk", ";main;grows;sbrk;.*sys_brk;", 10 * 100000),
                                    ("mmap", ";main;maps;mmap;.*sys_mmap;", 10 * 65536),
                                    ("faults", ";main;touches;touch;.*;handle_mm_fault;", 100)):
            self.assertWeighs(self.profile(kind, "--", MEMORY, "grows,maps,touches"), stack, weight)

    def test_more_stacks_than_the_table_holds(self):
        profile = self.profile("malloc", "--unwind", "fp", "--table-size", "256K", "--",
                               MEMORY, "maze")
        self.assertWeighs(profile, r";maze;|\[overflow\]", 16384 * 8)
        self.assertMostly(profile, r"\[overflow\]")
        self.assertEqual({weight for stack, weight in profile.stacks if ";maze;" in stack}, {8})
        self.assertIn("raise --table-size", profile.stderr)


class KernelMemory(Kinds):
    def setUp(self):
        super().setUp()
        self.load("ktrail_memory")

    def test_slabs_and_pages_count_once(self):
        profile = self.profile("kmalloc", "--", *TAKE)
        self.assertWeighs(profile, "^sh;.*;write;.*:memory_objects;", 1000 * 4096)
        self.assertWeighs(profile, ":memory_pages;", 5 * 8192)
        self.assertWeighs(profile, ":memory_large;", 65536)

    def test_freed_in_a_softirq_under_load_is_no_leak(self):
        self.spawn("sh", "-c", "while :; do : </proc/uptime; done")
        profile = self.profile("leaks", "--kernel", "--stacks", "kernel", "-b", "32M", "--", *TAKE)
        self.assertEqual(self.facts()["lost"], 0)
        self.assertWeighs(profile, ":memory_objects;", 10 * 4096)
        self.assertWeighs(profile, ":memory_pages;", 8192)
        self.assertNever(profile, ":memory_large;")

    def test_workloads_that_leak_nothing(self):
        """What is left is in small caches of each CPU, and does not grow with the work."""
        for name, times in ("epoll", 3000), ("mmap", 1000), ("fork", 200), ("tcp", 1000), \
                           ("unix", 500), ("files", 1000):
            # A packet that is read on another CPU waits on its own CPU's list, and holds 32 KiB.
            with self.subTest(name), on_cpu(0) if name == "tcp" else contextlib.nullcontext():
                done = ktrail("profile", "leaks", "--kernel", "--no-inline", "--stacks", "kernel",
                              "-b", "32M", "--", PROGRAMS / "no_leak", name, times)
                facts = self.facts()
                left = ktrail("export", "--format", "folded", "ktrail.data", status=None).stdout
                self.assertEqual(facts["lost"], 0)
                # Each CPU keeps two stacks of 16 KiB for its next forks.
                stacks = sum(map(int, re.findall(r"copy_process;.*vmalloc.*_pages\w* (\d+)", left)))
                self.assertLessEqual(stacks, os.cpu_count() * 32 << 10, left)
                self.assertLess(facts["weight"] - stacks, 32 << 10, left + done.stderr)
