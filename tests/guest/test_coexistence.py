# SPDX-License-Identifier: GPL-2.0
"""ktrail beside the kernel's tracers, on the same functions: both see every call."""

import re

from tests.harness import tracefs
from tests.harness.guest import LINUX, X86, GuestTest, call, configured, hooked

PEERS = (tracefs.function_graph, tracefs.kretprobe)
SETTINGS = ("current_tracer", "set_ftrace_filter", "set_ftrace_notrace", "set_ftrace_pid",
            "set_graph_function", "trace_options", "tracing_on", "buffer_size_kb", "kprobe_events")


def is_seen_through(peer):
    return configured("UNWINDER_ORC") and (peer is tracefs.function_graph or LINUX >= (5, 16))


def calls_own_trampoline(function):
    return bool(re.search(rf"(?m)^{function} .*\s+tramp: .*kt_arch_entry",
                          tracefs.read("enabled_functions")))


class Coexistence(GuestTest):
    def check(self, session, peer, peer_returns):
        self.assertEqual(call("nest", 1, count=10), 210)
        self.assertEqual(peer_returns(), 20)
        calls = session.stop().calls()
        self.assertEqual([c["func"] for c in calls],
                         (["shape_middle", "shape_leaf"] * 2 + ["shape_leaf"]) * 10)
        self.assertReturned(calls)
        for this in calls:
            callers = ["shape_middle"] * this["depth"] + ["shape_outer", "path_direct"]
            if this.get("stack_cut"):
                self.assertFalse(is_seen_through(peer), this)
                callers = callers[:len(this["stack"])]
            self.assertEqual(this["stack"][:len(callers)], callers)

    def start(self):
        return self.session("--all-stacks", "shape_middle", "shape_leaf")

    def test_the_peer_comes_first(self):
        for peer in PEERS:
            with self.subTest(peer=peer.__name__), peer("shape_middle") as returns:
                self.check(self.start(), peer, returns)

    def test_ktrail_comes_first(self):
        for peer in PEERS:
            with self.subTest(peer=peer.__name__):
                session = self.start()
                with peer("shape_middle") as returns:
                    self.check(session, peer, returns)

    def test_the_peer_comes_and_goes(self):
        """Meanwhile the function calls ftrace's trampoline, and otherwise the module's own."""
        for peer in PEERS:
            with self.subTest(peer=peer.__name__):
                session = self.start()
                own = [calls_own_trampoline("shape_middle")]
                call("nest")
                with peer("shape_middle") as returns:
                    own.append(calls_own_trampoline("shape_middle"))
                    call("nest")
                    self.assertEqual(returns(), 2)
                own.append(calls_own_trampoline("shape_middle"))
                call("nest")
                calls = session.stop().calls()
                self.assertEqual(len(calls), 15)
                self.assertReturned(calls)
                has_one = X86 and LINUX >= (5, 18)
                self.assertEqual(own, [has_one, False, has_one])

    def test_ktrail_comes_and_goes(self):
        for peer in PEERS:
            with self.subTest(peer=peer.__name__), peer("shape_middle") as returns:
                self.start().stop()
                call("nest")
                self.assertEqual(returns(), 2)

    def test_both_detach_while_a_task_sleeps_in_the_function(self):
        for peer in PEERS:
            with self.subTest(peer=peer.__name__):
                with peer("shape_wait"):
                    session = self.session("shape_wait")
                    sleeper = self.sleepers()
                self.assertEqual(len(session.stop().calls()), 1)
                call("release")
                self.assertEqual(sleeper.communicate()[0], "42\n")

    def test_tracefs_is_as_it_was_after_ktrail_is_killed(self):
        with tracefs.function_graph("shape_middle") as returns:
            before = list(map(tracefs.read, SETTINGS))
            self.kill(self.start().process)
            self.assertEqual(list(map(tracefs.read, SETTINGS)), before)
            self.assertEqual(hooked(), ["shape_middle"])
            call("nest")
            self.assertEqual(returns(), 2)
