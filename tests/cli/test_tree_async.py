# SPDX-License-Identifier: GPL-2.0
"""Handed-off work in the tree, --by-time, and the paths of tracked objects."""

from tests.harness.cli import CliTest
from tests.harness.handoffs import handed_off
from tests.harness.recordings import START, Recording, Word


class TreeTest(CliTest):
    def tree(self, recording, *options):
        """Without the columns."""
        lines = self.view("tree", recording, *options).splitlines()[1:]
        return "".join(line.partition("| ")[2] + "\n" for line in lines)


class Work(TreeTest):
    def setUp(self):
        super().setUp()
        self.recording = Recording(follows=1)
        self.cat, self.worker = self.recording.task(), self.recording.task("worker", 8)

    def test_it_stands_under_its_cause_and_the_wait_names_its_waker(self):
        self.assertEqual(self.tree(handed_off(), "-p", "181"), """\
/* save, pid 181 */
fsync() {
  submit_bio() {
    -> block, after 5.001 ms, in an interrupt on CPU 1
      end_bio() {
        -> workqueue, after 22.000 us, in kworker/1:0 on CPU 1
          end_io_work() {
            convert();
          } /* end_io_work */
      } /* end_bio */
  } /* submit_bio */
  wait_for_io() {
    /* schedule (blocked), woken by end_io_work in kworker/1:0 [33]; then 80.000 us waiting for \
a CPU, behind hog [99] */
  } /* wait_for_io */
} /* fsync */
""")

    def test_a_tree_for_diff_has_no_times_ids_or_cpus(self):
        self.assertNotRegex(self.view("tree -f none", handed_off()), r" [um]s|CPU|\[")

    def test_a_tree_waits_for_late_work_and_later_trees_stay_behind_it(self):
        with self.cat.call("arm"):
            link = self.cat.hand_off("timer")
        self.cat.leaf("next", 60_000_000_000)
        with self.worker.interrupt("softirq"):
            self.worker.take_up(link)
            with self.worker.call("expire", stack=["run_timers"]), self.worker.interrupt():
                self.worker.leaf("tick")
        self.assertEqual(self.tree(self.recording), """\
/* cat, pid 7 */
arm() {
  -> timer, after 60.000 s, in a softirq on CPU 0
    expire() {
      /* interrupt (hardirq) */
      ! tick();
    } /* expire */
} /* arm */
next();
""")

    def test_work_that_does_not_run_says_why(self):
        with self.cat.call("f"):
            links = [self.cat.hand_off("workqueue", "job") for _ in range(5)]
        self.recording.fate(links[0], "cancelled")
        self.recording.fate(links[1], "merged", links[2])
        self.recording.fate(links[2], "pending")
        self.recording.fate(links[3], "repeats")
        self.assertEqual([line.partition("-> workqueue job: ")[2]
                          for line in self.tree(self.recording).splitlines()[2:-1]],
                         ["cancelled", "merged with the same work from f in cat [7]",
                          "still pending at the end", "not followed, since it repeats",
                          "not seen again"])

    def test_work_inside_another_call_moves_to_its_cause(self):
        with self.cat.call("send"):
            with self.cat.call("netif_rx"):
                link = self.cat.hand_off("packet")
            with self.cat.call("poll"):
                self.cat.take_up(link)
                with self.cat.call("receive"):
                    self.cat.leaf("deliver")
                self.cat.leaf("complete")
        self.assertEqual(self.view("tree -f none", self.recording), """\
/* cat */
send() {
  netif_rx() {
    -> packet, in cat
      receive() {
        deliver();
      } /* receive */
  } /* netif_rx */
  poll() {
    <- receive ran here, and is shown with its cause
    complete();
  } /* poll */
} /* send */
""")

    def test_an_endless_chain_is_broken_up_and_loses_nothing(self):
        for _ in range(100):
            with self.worker.call("step"):
                link = self.worker.hand_off("workqueue")
            self.worker.take_up(link)
        text = self.tree(self.recording, "--no-fold")
        self.assertEqual(text.count("step() {"), 100)
        self.assertEqual(text.count("; shown apart"), 3)
        self.assertEqual(text.count("<- workqueue, from step in worker [8]"), 3)


class ByTime(TreeTest):
    def test_tasks_take_turns_even_if_a_tree_arrives_late(self):
        recording = Recording()
        cat, dog = recording.task(), recording.task("dog", 8)
        recording.now = START + 50
        dog.leaf("between", 10, args={"n": 1})
        recording.now = START
        with cat.call("outer"):
            cat.leaf("before", 10)
            cat.work(90)
            cat.leaf("after")
        self.assertEqual(self.view("tree -f none --by-time", recording), """\
/* cat */
outer() {
  before();

/* dog */
between(n=1);

/* cat, continued */
  after();
} /* outer */
""")

    def test_both_ends_of_a_link_are_named_and_times_never_go_back(self):
        text = self.view("tree --by-time -f elapsed,duration,tid", handed_off())
        for words in ("-> block end_bio\n", "woken by end_io_work",
                      "<- block, from submit_bio in save [181], after 5.001 ms\n"):
            self.assertIn(words, text)
        times = [line[:11] for line in text.splitlines()[1:] if line[:11].strip()]
        self.assertEqual(times, sorted(times))


def two_packets():
    recording = Recording(tracked="sk_buff")
    ping, idle = recording.task("ping"), recording.task("idle", 0, cpu=1)

    def packet(number, dev=None, **more):
        return {"object": number, "sk_buff": Word("0xff00"), "dev": dev, "netns": 4,
                "packet": Word(f"10.0.0.{number} > 10.0.0.9 udp")} | more

    with ping.call("ip_output", args=packet(1), retval=0):
        ping.work(1000)
        ping.leaf("xmit", args=packet(1, "veth0", len=60))
        ping.leaf("xmit", args=packet(2, "\x1bveth0"))
    with idle.interrupt("softirq"), idle.call("ip_rcv", args=packet(1, "veth1")):
        idle.instant("t:kfree_skb", args=packet(1, "veth1", location=Word("udp_rcv+0x1f"),
                                                reason=Word("NO_SOCKET")))
        idle.leaf("kfree_skbmem", args=packet(1, freed=Word("true")))
    return recording


class Objects(TreeTest):
    def test_each_has_its_path_with_what_changes_and_where_it_was_dropped(self):
        self.assertEqual(self.tree(two_packets()), """\
/* packet 1 at 0xff00 */
/* 10.0.0.1 > 10.0.0.9 udp, netns=4 */
ip_output() = 0
/* dev="veth0" */
  xmit(len=60)
/* dev="veth1" */
ip_rcv() /* softirq */
  t:kfree_skb(location=udp_rcv+0x1f, reason=NO_SOCKET)
  kfree_skbmem() /* freed */
dropped in udp_rcv+0x1f: NO_SOCKET

/* packet 2 at 0xff00 */
/* 10.0.0.2 > 10.0.0.9 udp, dev="\\x1bveth0", netns=4 */
xmit()
""")

    def test_a_line_has_the_objects_age_and_the_task(self):
        self.assertRegex(self.view("tree", two_packets()),
                         r"\n +1.200 us +0.100 us +1 +idle \[ +0\] \| ip_rcv")

    def test_by_time_they_take_turns(self):
        lines = self.view("tree -f none --by-time", two_packets()).splitlines()
        self.assertEqual([line for line in lines if line.startswith("/* packet")],
                         ["/* packet 1 */", "/* packet 2 */", "/* packet 1, continued */"])

    def test_other_structs_keep_values_that_a_packet_would_fold(self):
        recording = Recording(tracked="bio")
        cat = recording.task()
        for _ in range(2):
            cat.leaf("submit", args={"object": 5, "bio": Word("0x1"), "dev": 8})
        self.assertEqual(self.view("tree -f none", recording),
                         "/* bio 5 */\nsubmit(dev=8)\nsubmit(dev=8)\n")
