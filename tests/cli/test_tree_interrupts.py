# SPDX-License-Identifier: GPL-2.0
"""How `ktrail tree` collapses the interrupts that strike a graph."""

import contextlib
import textwrap

from tests.harness.cli import CliTest
from tests.harness.recordings import Recording


class Collapsed(CliTest):
    def setUp(self):
        super().setUp()
        self.recording = Recording(targets="read vmlinux:tcp_*", graph=1)
        self.cat = self.recording.task("cat", pid=7)

    def tree(self, *args):
        return self.view("tree", self.recording, *args)

    def assertLines(self, expected, *args):
        expected = textwrap.dedent(expected).removeprefix("\n")
        self.assertIn(expected, self.tree(*args), self.tree(*args))

    @contextlib.contextmanager
    def timer(self, softirq=False):
        """It takes 700 ns in four calls, besides what happens in its softirq."""
        with self.cat.interrupt():
            self.cat.leaf("irq_enter_rcu", 100)
            with self.cat.call("timer_interrupt"):
                self.cat.leaf("tick", 500)
            with self.cat.call("irq_exit_rcu"):
                self.cat.work(100)
                with self.cat.interrupt("softirq") if softirq else contextlib.nullcontext():
                    with self.cat.call("net_rx") if softirq else contextlib.nullcontext():
                        yield

    def test_an_interrupt_is_one_line_with_all_of_its_time(self):
        with self.cat.call("read"):
            for _ in range(3):
                with self.timer():
                    pass
            with self.timer(softirq=True):
                self.cat.leaf("deliver", 1000)
                with self.timer():
                    pass
            self.cat.leaf("copy", 300)
        self.assertLines("""
            #  DURATION   FUNCTION
                        | /* cat */
                        | read() {
               2.100 us |   /* interrupt: timer_interrupt */ /* x3, longest 0.700 us */
               2.400 us |   /* interrupt: timer_interrupt, then softirqs */
               0.300 us |   copy();
               4.800 us | } /* read */

            # --interrupts shows the 22 calls that interrupts made.
            """, "-f", "duration")
        whole = self.tree("--interrupts", "--no-fold")
        self.assertEqual((whole.count("! irq_enter_rcu();"), whole.count("--interrupts")), (5, 0))
        self.assertEqual(self.tree("--no-fold").count("/* interrupt: "), 4)
        self.assertEqual(self.tree("--by-time").count("/* interrupt: "), 2)

    def test_targets_in_it_are_shown_and_their_time_is_not_counted_twice(self):
        with self.cat.call("read"), self.timer(softirq=True):
            with self.cat.call("tcp_v4_rcv"):
                self.cat.leaf("queue", 1000)
            self.cat.instant("t:netif_rx")
        self.assertLines("""
            | read() {
            |   /* interrupt: timer_interrupt */
            |   /* interrupt (softirq) */
            |   ! tcp_v4_rcv() {
            |   !   queue();
            |   ! } /* tcp_v4_rcv */
            |   ! t:netif_rx();
            |   /* interrupt: irq_exit_rcu, then softirqs */
            | } /* read */
            """.replace("| ", "[      7] | "), "-f", "tid")
        self.assertRegex(self.tree(), r"0\.100 us .*irq_exit_rcu")

    def test_a_softirq_that_the_task_runs_itself_is_shown(self):
        with self.cat.call("read"), self.cat.interrupt("softirq"), self.cat.call("net_rx"):
            self.cat.leaf("deliver")
        self.assertIn("  ! net_rx() {\n  !   deliver();\n", self.tree("-f", "none"))

    def test_outside_a_graph_every_call_is_a_target(self):
        self.recording.facts.update(graph=0, filters="command git log --graph")
        with self.cat.call("read"), self.timer():
            pass
        self.assertIn("  !   tick();\n", self.tree("-f", "none"))

    def test_function_graphs_text_has_no_targets(self):
        text = textwrap.dedent("""\
            0)               |  read() {
            0)   ==========> |
            0)               |    irq() {
            0)   1.000 us    |      tick();
            0)   2.000 us    |    }
            0)   <========== |
            0)   5.000 us    |  }
            """)
        self.assertRegex(self.view("tree", text.encode()), r"2\.000 us .* /\* interrupt: irq \*/\n")

    def test_a_crash_in_one_names_the_calls_in_flight(self):
        self.cat.enter("read")
        with self.cat.interrupt():
            self.cat.enter("timer_interrupt")
            self.cat.enter("tick")
            self.cat.panic()
        self.assertRegex(self.tree(), r"(?s)interrupt: timer_interrupt: never returned: the kernel "
                                      r"panicked.*#   tick in cat")
