# SPDX-License-Identifier: GPL-2.0
"""However a hooked user function is left, its program does what it does untraced."""

import signal
from collections import Counter
from pathlib import Path

from tests.harness.folded import PROGRAMS
from tests.harness.guest import GuestTest, ktrail, outcomes, read_profile
from tests.harness.process import run

LEAVER, THROWER, GROWER = (PROGRAMS / name for name in ("leaver", "thrower", "grower"))
NAP = 50e6


class Returns(GuestTest):
    def calls(self, shape, *patterns, wrapper=()):
        targets = [p if ":" in p else f"u:{LEAVER}:{p}" for p in patterns]
        self.recording = self.record(*targets, command=[*wrapper, LEAVER, shape])
        self.assertEqual(self.recording.stdout, run(LEAVER, shape).stdout)
        self.assertEqual(self.recording.losses(), {})
        return self.recording.calls()

    def test_a_call_lasts_through_whatever_it_jumps_to(self):
        calls = self.calls("tails", "tail_*", "unseen", wrapper=["env", "nice", "taskset", "1"])
        names = "chain", "direct", "library", "pointer", "callback", "cold", "switch"
        self.assertEqual(outcomes(calls)[:-1],
                         [(name == "direct", f"tail_{name}", "returned") for name in names])
        self.assertEqual([c["func"] for c in calls[:-1] if c["duration_ns"] < NAP], [])
        self.assertEqual(calls[-1]["func"], "unseen")

    def test_a_jump_that_cannot_be_followed_gives_no_duration(self):
        calls = self.calls("tails", "unseen", "sys:clock_nanosleep", "sys:exit_group")
        self.assertEqual([(c["depth"], c["outcome"]) for c in calls[-3:]],
                         [(0, "jumped"), (1, "returned"), (0, "exited")])

    def test_odd_code_is_neither_changed_nor_miscounted(self):
        calls = self.calls("oddities", "odd_*")
        self.assertEqual([(c["func"][4:], c["outcome"]) for c in calls if c["func"] != "odd_outer"],
                         [("loop", "returned"), *[("conditional", "returned")] * 2,
                          *[("alias", "returned")] * 2, ("data", "entry"), ("start", "returned"),
                          ("swap", "returned")])
        self.assertGreater(calls[2]["duration_ns"], NAP)
        self.assertRegex(self.recording.stderr, r"leaving out 1 function .*\(odd_refused\)")
        self.assertRegex(self.recording.stderr, r"only entries, .* 1 function .*\(odd_data\)")
        self.assertIn("cannot safely",
                      ktrail("trace", "--dry-run", f"u:{LEAVER}:odd_refused", status=1).stderr)

    def test_coroutines(self):
        calls = self.calls("coroutines", "step_yield")
        self.assertEqual(self.recording.stdout, "505\n")
        self.assertEqual(len(calls), 10)
        self.assertLessEqual({c["outcome"] for c in calls}, {"returned", "jumped"})

    def test_a_handler_on_an_alternate_stack_nests(self):
        self.assertEqual(outcomes(self.calls("alternate", "step_*")),
                         [(0, "step_raise", "returned"), (1, "step_handle", "returned")])

    def test_cancellation_and_backtraces(self):
        self.assertEqual(outcomes(self.calls("cancel", "step_*")), [(0, "step_pause", "jumped")])
        self.assertEqual(outcomes(self.calls("look", "step_*", "u:libc:backtrace")),
                         [(0, "step_look", "returned"), (1, "backtrace", "returned")])

    def test_calls_that_are_over_are_not_running(self):
        self.assertEqual(outcomes(self.calls("spawn", "u:libc:execv")), [(0, "execv", "exec")])
        self.assertEqual(outcomes(self.calls("escape", "step_*")), [(0, "step_escape", "jumped")])

    def test_exceptions_with_any_unwinder_behind_a_shell(self):
        for thrower in THROWER, PROGRAMS / "thrower-static":
            targets = [f"u:{thrower}:play::{name}" for name in ("field", "pass", "pitch")]
            recording = self.record(*targets, command=["sh", "-c", f"{thrower}; true"])
            self.assertEqual(recording.stdout, "3 4\n")
            calls = recording.calls()
            self.assertEqual([c["depth"] for c in calls], [0, 1, 2] * 4)
            self.assertEqual([c["outcome"] for c in calls],
                             ["returned", "jumped", "jumped"] * 3 + ["returned"] * 3)

    def test_a_server_throws_after_ktrail_has_stopped_ended_or_been_killed(self):
        server = self.spawn(THROWER, "wait")

        def next_call():
            print(file=server.stdin, flush=True)
            return server.stdout.readline()

        self.assertEqual(server.stdout.readline(), "ready\n")
        ended, killed = (self.session("-p", server.pid, f"u:{THROWER}:play::*") for _ in range(2))
        with ended.reader_stopped():
            self.assertEqual(next_call(), "ready\n")
        self.assertEqual({c["outcome"] for c in ended.stop().calls()[-3:]}, {"running"})
        self.assertEqual(next_call(), "ready\n")
        killed.process.send_signal(signal.SIGKILL)
        self.kill(killed.process)
        self.unload()
        self.assertEqual((next_call(), server.wait()), ("3 4\n", 0))


class Go(GuestTest):
    def test_calls_are_timed_once_while_their_stacks_move(self):
        recording = self.record(*(f"u:{GROWER}:main.{name}" for name in
                                  ("survive", "fail", "grow", "fill")), command=[GROWER])
        self.assertRegex(recording.stderr, "^50\n")
        self.assertEqual(outcomes(recording.calls()),
                         [(0, "main.survive", "returned"), (1, "main.fail", "jumped"),
                          (0, "main.grow", "returned"),
                          *((depth, "main.fill", "returned") for depth in range(1, 52))])

    def test_goroutines_sleep_side_by_side(self):
        targets = [f"u:{GROWER}:main.{name}" for name in ("serve", "nap", "grow")]
        recording = self.record(*targets, command=[GROWER, "many"])
        calls = recording.calls()
        self.assertEqual(Counter(outcomes(calls)),
                         {(0, "main.serve", "returned"): 40, (1, "main.grow", "returned"): 40,
                          (1, "main.nap", "returned"): 40, (0, "main.nap", "exited"): 1})
        self.assertEqual(recording.losses(), {})
        slow = self.record(*targets, "-t", "1s", command=[GROWER, "many"]).calls()
        for found in calls, slow:
            naps = [c for c in found if (c["depth"], c["func"]) == (1, "main.nap")]
            self.assertGreaterEqual(sum(c["duration_ns"] >= 1e9 for c in naps), 20)
        self.assertEqual([c for c in slow if c["duration_ns"] < 1e9], [])

    def test_thousands_of_goroutines_inside_calls(self):
        info = self.record(f"u:{GROWER}:main.queue", command=[GROWER, "crowd"]).info()
        self.assertEqual((info["calls"], info["lost"]), (3000, 0))


class Allocators(GuestTest):
    def profile(self, kind, shapes):
        done = ktrail("profile", kind, "--no-inline", "--", PROGRAMS / "memory", shapes)
        return read_profile(done)

    def test_failed_requests_are_counted_apart(self):
        profile = self.profile("malloc", "by_failing,by_wrapping,regrown")
        self.assertEqual([profile.weight(f";{name};$") for name in
                          ("by_failing", "by_wrapping", "regrown", "by_large_calloc")],
                         [0, 0, 0, 10000])
        self.assertIn("3 requests for memory failed", profile.stderr)
        self.assertIn("3 requests", ktrail("info", Path("ktrail.data")).stdout)

    def test_a_block_outlives_a_realloc_that_fails(self):
        profile = self.profile("leaks", "regrown")
        self.assertEqual(profile.weight(";regrown;by_large_calloc;$"), 10000, profile)
        self.assertNotIn("unsure", profile.stderr)
