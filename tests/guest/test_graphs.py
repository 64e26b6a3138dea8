# SPDX-License-Identifier: GPL-2.0
"""--graph: every function beneath a target, with interrupts and time off the CPU in place."""

import os
import re
from pathlib import Path

from tests.harness import tracefs
from tests.harness.guest import (NEST, NO_CLOCK, SYSCALL_PREFIX, WORKLOAD, X86, GuestTest,
                                 Recording, call, hooked, ktrail, needs, on_cpu, outline, workload)
from tests.harness.process import run

CPU_LIST = "/sys/devices/system/cpu/online"
INTERRUPT = re.compile(r"irq_(enter|exit)_rcu|__sysvec|__common_int|\w*irqentry_exit_cond_resched|"
                       r"__hrtimer_rearm_deferred|do_interrupt_handler|\w*preempt_schedule_irq|"
                       r"rcu_irq_exit_check_preempt")
# ktrail calls these itself when a task that both tracers follow loses the CPU.
PINNING = ("try_module_get", "module_put")


def of_task(calls):
    return [c for c in calls if c["context"] == "task"]


def start_rival(test):
    """A task that wants all of the caller's CPU."""
    rival = test.spawn(WORKLOAD, "--wait", f"-n{10**9}", "getppid")
    rival.stdout.readline()
    rival.stdin.close()


def trees(outlined):
    """Cut an outline at each outermost call.

    What the scheduler calls is left out: function_graph lets go of a task before it has left.
    """
    found, scheduler = [], None
    for depth, name in outlined:
        if scheduler is not None and depth > scheduler:
            continue
        scheduler = depth if re.fullmatch(r"\w*schedule|_+cond_resched", name) else None
        if not depth:
            found.append([])
        found[-1].append((depth, name))
    return found


def function_graph_outline(trace):
    """The calls in tracefs's buffer, without those that it marks as an interrupt's."""
    calls, depth, interrupt = [], 0, None
    for line in trace.splitlines():
        text = line.partition("|")[2].strip()
        if entry := re.match(r"([\w.]+)(?: \[\w+\])?\(\)(;| \{)", text):
            if interrupt is None and INTERRUPT.match(text):
                interrupt = depth
            if interrupt is None and entry[1] not in PINNING:
                calls.append((depth, entry[1]))
            depth += entry[2] != ";"
        elif text.startswith("}"):
            depth = max(depth - 1, 0)
        if interrupt == depth:
            interrupt = None
    return calls


class Graphs(GuestTest):
    def test_the_sequence_of_calls_equals_function_graphs(self):
        """Both trace the same calls at once, so even a path that varies must agree.

        With stacks, function_graph would also show ktrail asking the kernel's unwinder.
        """
        roots = ["shape_outer", "shape_tail", "shape_recurse",
                 *(SYSCALL_PREFIX + name for name in ("openat", "read", "close", "newuname"))]
        session = self.session("--graph", "--no-interrupts", "--no-stack", "-p", os.getpid(),
                               *roots)
        with (on_cpu(0), tracefs.setting("set_ftrace_pid", os.getpid()),
              tracefs.setting("set_graph_function", " ".join(roots)),
              tracefs.setting("tracing_on", 0, 1),
              tracefs.setting("current_tracer", "function_graph", "nop"),
              open(tracefs.TRACING / "tracing_on", "wb", buffering=0) as switch):
            # Pre-emption between the two tracers' handlers would be at another depth for each.
            self.addCleanup(os.sched_setscheduler, 0, os.SCHED_OTHER, os.sched_param(0))
            os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(99))
            switch.write(b"1")
            call("nest")
            call("tail")
            call("recurse", 20)
            for _ in range(3):
                with open(CPU_LIST, "rb", buffering=0) as cpus:
                    cpus.read(64)
            os.uname()
            switch.write(b"0")
            os.sched_setscheduler(0, os.SCHED_OTHER, os.sched_param(0))
            tracefs_text = tracefs.read("trace")
            theirs = trees(function_graph_outline(tracefs_text))
        recording = session.stop()
        ours = trees(outline(c for c in recording.calls() if c["func"] not in PINNING))
        self.assertIn(NEST, theirs, tracefs_text[:300])
        theirs = theirs[theirs.index(NEST):]
        first = ours.index(NEST)
        self.assertEqual(ours[first:first + len(theirs)], theirs)
        self.assertEqual({tree[0][1] for tree in theirs}, set(roots))
        self.assertIn("show_cpus_attr", [name for tree in theirs for _, name in tree])
        self.assertEqual(recording.losses(), {})
        self.assertEqual(hooked(), [])

    def test_depth_exclusions_and_other_sessions_at_once(self):
        me = ["-p", os.getpid(), "--no-interrupts"]
        sessions = [self.session(*me, *options) for options in (
            ["-G", "shape_outer"],
            ["-G", "-D", 2, "shape_outer"],
            ["-G", "-N", "shape_middle", "shape_outer"],
            ["-G", "shape_middle", "shape_leaf"],
            ["-N", "shape_middle", "shape_*"],
            ["shape_leaf"])]
        self.assertEqual(call("nest", 1, count=2), 42)
        run(*workload("nest"))
        expected = [NEST, [line for line in NEST if line[0] < 2],
                    [(0, "shape_outer"), (1, "shape_leaf")],
                    [(depth - 1, name) for depth, name in NEST[1:]],
                    [(0, "shape_outer"), (1, "shape_leaf")], [(0, "shape_leaf")] * 3]
        for session, calls in zip(sessions, expected):
            found = session.stop().calls()
            self.assertEqual(outline(found), calls * 2)
            self.assertEqual(["stack" in c for c in found], [not depth for depth, _ in calls * 2])

    def test_every_syscall_of_a_command(self):
        recording = self.record("--graph", "sys:*", command=["cat", CPU_LIST])
        calls = of_task(recording.calls())
        roots = [c["func"].partition("sys_")[2] for c in calls if not c["depth"]]
        self.assertEqual(roots[-1], "exit_group")
        self.assertLessEqual({"openat", "read", "write", "close", "mmap"}, set(roots))
        self.assertEqual([c["func"] for c in calls].count("show_cpus_attr"), 1)
        self.assertEqual(recording.losses(), {})

    def test_interrupts_are_marked_and_never_callees(self):
        session = self.session("--graph", *NO_CLOCK, "-p", os.getpid(), "-n", 2,
                               "shape_crowd", "shape_leaf")
        with on_cpu(0):
            # On arm64 most ticks land in the clock's calls, which are left out.
            call("ticker-start", 5 * 10**6 if X86 else 10**6)
            call("crowd", 3)
            call("ticker-stop")
        recording = session.stop()
        calls = recording.calls()
        self.assertEqual(outline(of_task(calls)),
                         [(0, "shape_crowd")] + [(1, "shape_leaf")] * 3 + [(1, "shape_delay")])
        self.assertEqual({c["context"] for c in calls if c["func"] == "shape_tick"}, {"hardirq"})
        self.assertRegex(ktrail("tree", "--interrupts", recording.path).stdout,
                         r"(?s)shape_crowd.*interrupt.*shape_tick.*shape_crowd")
        brief = recording.tree()
        self.assertRegex(brief, r"\d [mu]s .*/\* interrupt: (?!irq_e)\w+")
        self.assertNotIn("shape_tick", brief)
        self.assertNotIn("interrupt", ktrail("tree", "--no-interrupts", recording.path).stdout)

    @needs("PREEMPT")
    def test_preemption_at_the_end_of_an_interrupt_is_no_callee(self):
        session = self.session("--graph", "--no-interrupts", *NO_CLOCK, "-p", os.getpid(),
                               "shape_delay")
        with on_cpu(0):
            start_rival(self)
            call("delay", 300 * 10**6)
        recording = session.stop()
        self.assertIn("/* schedule (pre-empted) */", recording.tree())
        self.assertEqual(outline(recording.calls()), [(0, "shape_delay")])

    @needs("DEBUG_PREEMPT")
    def test_the_start_of_a_rescheduling_interrupt_is_no_callee(self):
        lines = "while echo; do i=0; while [ $((i += 1)) -lt 200 ]; do :; done; done"
        waker = self.spawn("sh", "-c", f"taskset -c 1 sh -c '{lines}' | taskset -c 0 chrt -f 1 cat")
        waker.stdout.readline()
        session = self.session("--graph", *NO_CLOCK, "-p", os.getpid(), "shape_delay")
        with on_cpu(0):
            call("delay", 500 * 10**6)
        calls = session.stop().calls()
        self.assertEqual(outline(of_task(calls)), [(0, "shape_delay")])
        self.assertIn((0, "preempt_count_add"), outline(calls))

    def test_a_full_ring_counts_callees_and_shows_none_without_its_root(self):
        session = self.session("--graph", "--no-interrupts", "-b", "16K", "-p", os.getpid(),
                               "shape_outer")
        with session.reader_stopped(), on_cpu(0):
            call("nest", count=1000)
        recording = session.stop()
        calls = recording.calls()
        self.assertEqual(outline(calls), (NEST * 1000)[:len(calls)])
        self.assertEqual(len(calls) + recording.losses()["ring"], 6000)

    @needs("X86")
    def test_a_standing_graph_is_removed_with_a_task_asleep_in_it(self):
        self.load()
        ktrail("hook", "add", "--graph", "--comm", "sleeper", "shape_wait")
        sleeper = self.sleepers()
        self.assertRegex(ktrail("trace", "--no-follow").stdout, r"(?s)shape_wait\(\) \{.*schedule")
        self.unload()
        call("release")
        self.assertEqual(sleeper.communicate()[0], "42\n")


class Only(GuestTest):
    OPTIONS = ["--graph", "--only", "shape_leaf", "shape_outer"]
    TREE = [(0, "shape_outer")] + [(1, "shape_leaf")] * 3

    def test_only_those_functions_are_hooked_and_only_beneath_a_target(self):
        session = self.session(*self.OPTIONS)
        self.assertEqual(sorted(hooked()), ["shape_leaf", "shape_outer"])
        call("leaf")
        call("nest")
        recording = session.stop()
        self.assertEqual(outline(recording.calls()), self.TREE)
        self.assertIn("--graph --only shape_leaf", recording.info()["filters"])
        self.assertEqual(ktrail("record", "--dry-run", *self.OPTIONS).stdout.split(),
                         ["ktrail_test:shape_leaf", "ktrail_test:shape_outer"])

    def test_beside_a_whole_graph_each_has_its_own_tree(self):
        mine = ["--no-interrupts", "-p", os.getpid()]
        some = self.session(*mine, *self.OPTIONS)
        other = self.session(*mine, "--graph", "--only", "shape_mid*", "shape_outer")
        whole = self.session(*mine, "--graph", "shape_outer")
        call("nest")
        self.assertEqual(outline(whole.stop().calls()), NEST)
        self.assertEqual(sorted(hooked()), ["shape_leaf", "shape_middle", "shape_outer"])
        call("nest")
        self.assertEqual(outline(some.stop().calls()), self.TREE * 2)
        self.assertEqual(outline(other.stop().calls()),
                         [(0, "shape_outer"), (1, "shape_middle"), (1, "shape_middle")] * 2)

    def test_a_module_that_loads_later(self):
        session = self.session("--graph", "--only", "ktrail_twin_a:*", "sys:write")
        self.load("ktrail_twin_a")
        Path("/sys/module/ktrail_twin_a/parameters/call").write_text("2")
        recording = session.stop()
        self.assertEqual([entry for entry in outline(recording.calls()) if entry[0]],
                         [(1, "twin_a_call"), (2, "work"), (2, "work")])
        self.assertIn("it will be hooked when it loads", recording.stderr)

    def test_a_standing_hook(self):
        self.load()
        ktrail("hook", "add", *self.OPTIONS)
        self.assertRegex(ktrail("hook", "ls").stdout, r"shape_outer .* --graph --only shape_leaf")
        call("nest")
        ktrail("record", "--no-follow")
        self.assertEqual(outline(Recording("ktrail.data").calls()), self.TREE)
        ktrail("hook", "rm", "shape_outer")
        self.assertEqual(hooked(), [])

    @needs("DEBUG_INFO_BTF")
    def test_arguments_and_errors(self):
        options = ["--graph", "--only", "path_openat", "--only", "do_sys_openat2", "sys:openat"]
        calls = self.record("--args", "--errors", *options, command=["cat", "/absent"],
                            status=1).calls()
        inner = [c for c in calls if c["func"] == "do_sys_openat2"]
        self.assertIn("/absent", [c["values"]["filename"] for c in inner])
        self.assertEqual(outline(calls)[-2:], [(1, "do_sys_openat2"), (2, "path_openat")])

    def test_what_is_not_hooked_is_refused(self):
        for options, error in ((["--only", "no_such_*"], "no function matches 'no_such_*'"),
                               (["--only", "shape_leaf", "-A", "shape_middle@arg1"],
                                "none of the functions that the targets and --only name")):
            self.assertIn(error, ktrail("trace", "-G", "shape_outer", *options, status=1).stderr)


class TimeOffTheCpu(GuestTest):
    def test_a_sleep_is_blocked_time_in_the_call_that_slept(self):
        recording = self.record("shape_*", command=workload("stall", 200))
        stall, _, sleep, _ = recording.calls()
        self.assertGreater(sleep["offcpu_ns"], 190e6)
        self.assertLessEqual(sleep["offcpu_ns"], sleep["duration_ns"])
        self.assertGreaterEqual(stall["offcpu_ns"], sleep["offcpu_ns"])
        self.assertRegex(recording.tree(),
                         r"shape_sleep\(\) \{\n +\d{3}\.\d+ ms .*/\* schedule \(blocked\) \*/\n")

    def test_losing_the_cpu_to_another_task_is_preemption(self):
        with on_cpu(0):
            start_rival(self)
            recording = self.record("sys:sched_yield", command=[WORKLOAD, "-n2000", "yield"])
        self.assertIn("/* schedule (pre-empted) */", recording.tree())
        self.assertNotIn("blocked", recording.tree())

    def test_a_task_still_asleep_at_the_end(self):
        session = self.session("shape_wait")
        self.sleepers()
        call("sleep", 300)
        recording = session.stop()
        folded = ktrail("export", "--format", "folded", "--weight", "offcpu", recording.path).stdout
        self.assertGreater(int(folded.split()[-1]), 300e6)
