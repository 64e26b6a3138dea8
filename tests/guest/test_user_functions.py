# SPDX-License-Identifier: GPL-2.0
"""User functions as targets, and user stacks beneath hooks."""

import re
from pathlib import Path

from tests.harness.folded import BURN, PROGRAMS
from tests.harness.guest import SYSCALL_ENTRY, GuestTest, ktrail, needs, outcomes, outline
from tests.harness.process import run

PROBED = PROGRAMS / "probed"
STEPS = f"u:{PROBED}:step_*"
CPUS = Path("/sys/devices/system/cpu/online").read_text()


class UserFunctions(GuestTest):
    def test_one_tree_from_main_down_into_the_kernel(self):
        recording = self.record(f"u:{PROBED}:main", "u:libc:fopen", "u:libc:fgetc", "vfs_read",
                                "show_cpus_attr", command=[PROBED])
        self.assertEqual(recording.stdout, CPUS)
        calls = recording.calls()
        self.assertReturned(calls)
        tree = outline(calls)
        self.assertEqual(tree[tree.index((0, "main")):],
                         [(0, "main"), (1, "fopen"), (1, "fgetc"), (2, "vfs_read"),
                          (3, "show_cpus_attr")] + [(1, "fgetc")] * len(CPUS) + [(2, "vfs_read")])
        self.assertEqual(recording.losses(), {})

    def test_threads_and_children_beside_every_syscall(self):
        recording = self.record(STEPS, "sys:*", command=[PROBED, "family"])
        calls = [c for c in recording.calls() if c["func"].startswith("step_")]
        self.assertReturned(calls)
        self.assertEqual(sorted(outline(calls)),
                         [(0, "step_family")] + [(0, "step_thread")] * 2 + [(1, "step_leaf")] * 40)
        self.assertEqual((len({c["tid"] for c in calls}), recording.losses()), (3, {}))

    def test_longjmp_and_exec_leave_calls_without_durations(self):
        recording = self.record(STEPS, f"u:{PROBED}:main", command=[PROBED, "exec"])
        self.assertEqual(recording.stdout, "3\n")
        landing = ([(1, "step_land", "returned")] + [(n, "step_jump", "jumped") for n in (2, 3, 4)]
                   + [(2, "step_leaf", "returned")])
        self.assertEqual(outcomes(recording.calls()),
                         [(0, "main", "exec"), (0, "main", "returned")] + landing * 3)

    def test_entries_only(self):
        recording = self.record(STEPS, "--entry-only", command=[PROBED, "recurse"])
        self.assertEqual(outcomes(recording.calls()), [(0, "step_recurse", "entry")] * 100)
        self.assertEqual(ktrail("latency", recording.path).stdout,
                         "# and 100 calls with no return, and so no duration\n")

    def test_a_glob_hooks_all_that_can_be_and_exclusions_hide_what_is_beneath(self):
        recording = self.record("u:libc:pthread_*", STEPS, "-N", "u:libc:pthread_mutex_*",
                                "-N", f"u:{PROBED}:step_thread", command=[PROBED, "family"])
        self.assertEqual(recording.stdout, "20\n")
        names = {c["func"] for c in recording.calls()}
        self.assertLessEqual({"step_family", "pthread_create", "pthread_join"}, names)
        self.assertEqual([name for name in names if re.search("mutex|step_[tl]", name)], [])
        recording = self.record("show_cpus_attr", "-N", "u:libc:fgetc", command=[PROBED])
        self.assertEqual((recording.stdout, recording.calls()), (CPUS, []))

    def test_recursion_past_the_limit_is_counted(self):
        recording = self.record(STEPS, command=[PROBED, "recurse"])
        calls = recording.calls()
        self.assertReturned(calls)
        self.assertEqual((recording.stdout, [c["depth"] for c in calls], recording.losses()),
                         ("100\n", list(range(64)), {"depth": 36}))

    def test_only_slow_calls_with_their_time_off_the_cpu(self):
        (nap,) = self.record(STEPS, "-t", "300ms", command=[PROBED, "nap"]).calls()
        self.assertEqual(nap["func"], "step_nap")
        self.assertGreater(nap["offcpu_ns"], 390e6)

    def test_a_running_process_alone_and_unharmed_by_kill_9(self):
        traced, other = (self.spawn(PROBED, "wait") for _ in range(2))
        self.assertEqual([p.stdout.readline() for p in (traced, other)], ["ready\n"] * 2)
        doomed = self.session("-p", other.pid, "u:libc:getchar", STEPS)
        session = self.session("-p", traced.pid, STEPS)
        print("ab", end="", file=other.stdin, flush=True)
        self.assertEqual(traced.communicate("abc")[0], "3\n")
        self.assertEqual([c["tid"] for c in session.stop().calls()], [traced.pid] * 3)
        self.kill(doomed.process)
        self.unload()
        self.assertEqual(other.communicate("cd")[0], "4\n")

    def test_a_file_that_is_overwritten_is_probed_no_more(self):
        run("cp", PROBED, "program")
        session = self.session("u:./program:*")
        self.assertEqual(run("./program", "jump").stdout, "3\n")
        run("cp", PROGRAMS / "leaver", "program")
        self.assertEqual(run("./program", "coroutines").stdout, "505\n")
        recording = session.stop()
        self.assertEqual(len({c["pid"] for c in recording.calls()}), 1)
        self.assertIn("overwritten", recording.stderr)

    def test_mistakes(self):
        for target, cause in (("u:libc", "u:BINARY:SYMBOL"), ("u:/nowhere:main", "/nowhere"),
                              (f"u:{PROBED}:step_laef", "step_leaf")):
            done = ktrail("trace", target, "--", "true", status=125)
            self.assertIn(cause, done.stderr)
        self.assertEqual(ktrail("trace", "--dry-run", f"u:{PROBED}:step_le*").stdout,
                         f"u:{PROBED}:step_leaf\n")


class UserStacks(GuestTest):
    @needs("DEBUG_INFO_BTF")
    def test_a_hook_has_the_whole_stack_through_libc_with_its_values(self):
        (call,) = self.record("-u", "--no-inline", "show_cpus_attr", "-A", "attr->show",
                              command=[PROBED]).calls()
        self.assertRegex(" ".join(call["stack"]),
                         r"^dev_attr_show .* (entry_SYSCALL|el0t)\S* \S*read .*underflow.* "
                         r"step_read main .*_start$")
        self.assertEqual(call["values"], {"attr->show": "show_cpus_attr", "retval": len(CPUS)})
        self.assertNotIn("stack_cut", call)

    def test_the_way_back_from_a_signal_handler_leads_to_what_was_interrupted(self):
        (call,) = self.record("-u", "--no-inline", "sys:rt_sigreturn",
                              command=[BURN, "signalled", 1]).calls()
        _, interrupted, *callers = call["stack"][call["stack"].index(SYSCALL_ENTRY) + 1:]
        self.assertRegex(interrupted, r"pthread_kill|^libc\.so")
        self.assertEqual(callers[:3] + callers[-1:], ["raise", "signalled", "main", "_start"],
                         call["stack"])
        self.assertNotIn("stack_cut", call)

    @needs("UPROBE_EVENTS")
    def test_calls_and_stacks_see_through_another_tracers_return_probes(self):
        tracing = Path("/sys/kernel/tracing")
        for line in run("nm", PROBED).stdout.splitlines():
            if re.search(" t step_(family|thread|leaf)$", line):
                with open(tracing / "uprobe_events", "r+") as events:
                    events.write(f"r:other/{line.split()[2]} {PROBED}:0x{line.split()[0]}\n")
        self.addCleanup((tracing / "uprobe_events").write_text, "")
        self.setting(tracing / "events/other/enable", 1)
        recording = self.record("-u", "--no-inline", "--all-stacks", STEPS, f"u:{PROBED}:main",
                                command=[PROBED, "family"])
        leaves = [c for c in recording.calls() if c["func"] == "step_leaf" and c["tid"] == c["pid"]]
        self.assertEqual([c["stack"][:3] for c in leaves],
                         [["step_thread", "step_family", "main"]] * 20)
        self.assertReturned(recording.calls())

    def test_frame_pointers_and_a_ring_with_no_room_for_copies(self):
        run("ktrail", "record", "-u", "--unwind", "fp", "--no-inline", "-n", 1, "sys:exit_group",
            "--", PROBED)
        self.assertRegex(ktrail("export", "--format", "folded", "--weight", "calls").stdout,
                         r"(?i)_exit;(entry_SYSCALL|el0t)")
        session = self.session("-u", "--no-inline", "-b", "16K", "--comm", "probed", "sys:openat")
        with session.reader_stopped():
            for _ in range(8):
                run(PROBED)
        recording = session.stop()
        self.assertGreater(recording.losses()["user_stack"], 0)
        self.assertGreaterEqual(len(recording.calls()), 8 * 3)
