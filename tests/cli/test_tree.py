# SPDX-License-Identifier: GPL-2.0
"""What `ktrail tree` prints."""

import random
import re
import textwrap

from tests.harness.cli import CliTest
from tests.harness.recordings import (BLOCKED, CUT, GUESSED, SIGNED, STRING, UNSIGNED, USER, Error,
                                      Frame, Recording, Value, Word)


class TreeTest(CliTest):
    def setUp(self):
        super().setUp()
        self.recording = Recording()
        self.cat = self.recording.task("cat", pid=7)

    def tree(self, *args):
        return self.view("tree", self.recording, *args)

    def assertTree(self, expected, *args):
        self.assertEqual(self.tree(*args), textwrap.dedent(expected).removeprefix("\n"))

    def assertBare(self, expected, *args):
        self.assertTree(expected, "--fields=none", *args)


class Layout(TreeTest):
    def test_calls_nest_under_their_stack(self):
        with self.cat.call("vfs_read", stack=[Frame("ksys_read", offset=0x1f), "do_syscall_64"]):
            self.cat.leaf("rw_verify_area", 300)
            self.cat.leaf(Frame("ext4_read", "ext4"), 2_500_000)
            self.cat.work(1_000_000_000)
        self.assertTree("""
            #  DURATION      TID    FUNCTION
                        [      7] | /* cat, pid 7 */
                        [      7] | : do_syscall_64
                        [      7] | : ksys_read+0x1f
                        [      7] | vfs_read() {
               0.300 us [      7] |   rw_verify_area();
               2.500 ms [      7] |   ext4:ext4_read();
               1.002 s  [      7] | } /* vfs_read */
            """)

    def test_tasks_that_interleave_come_in_blocks(self):
        dog = self.recording.task("dog", pid=8)
        with self.cat.call("a"):
            with dog.call("b"):
                self.cat.leaf("c")
                dog.leaf("d")
        self.assertBare("""
            /* dog */
            b() {
              d();
            } /* b */

            /* cat */
            a() {
              c();
            } /* a */
            """)

    def test_a_stack_is_not_spelt_out_twice(self):
        self.cat.leaf("a", stack=["x", "y"], cut=True)
        self.cat.leaf("b", stack=["x", "y"], cut=True)
        self.assertBare("""
            /* cat */
            : (outer frames are missing)
            : y
            : x
            a();
            : (same stack)
            b();
            """)

    def test_frames_shared_with_the_stack_before_are_left_out(self):
        dog = self.recording.task("dog", pid=8)
        self.cat.leaf("a", stack=["read", "syscall", "entry"])
        dog.leaf("b", stack=["vfs", "write", "syscall", "entry"])
        dog.leaf("c", stack=["write", "syscall", "entry"])
        dog.leaf("d", stack=["write", Frame("syscall", offset=4), "entry"])
        self.assertBare("""
            /* cat */
            : entry
            : syscall
            : read
            a();

            /* dog */
            : (same stack as far as syscall)
            : write
            : vfs
            b();
            : (same stack as far as write)
            c();
            : entry
            : syscall+0x4
            : write
            d();
            """)

    def test_callees_share_frames_with_each_other(self):
        with self.cat.call("a", stack=["entry"]):
            for name in "bc":
                self.cat.leaf(name, stack=[f"to_{name}", "y", "x", "a", "entry"])
        self.assertIn("  b();\n  : (same stack as far as y)\n  : to_c\n  c();\n",
                      self.tree("-f", "none"))

    def test_every_stack_can_be_put_together_again(self):
        choice = random.Random(1)
        stacks = [choice.choices("ab", [4, 1], k=choice.randint(1, 7)) for _ in range(300)]
        stacks = [[f"{name}{depth}" for depth, name in enumerate(stack)] for stack in stacks]
        for stack in stacks:
            self.cat.leaf("f", stack=stack[::-1])
        read, frames = [], []
        for line in self.tree("-f", "none", "--no-fold").splitlines()[1:]:
            if line == "f();":
                read, frames = read + [frames], []
            elif same := re.fullmatch(r": \(same stack(?: as far as (\w+))?\)", line):
                frames = read[-1][:read[-1].index(same[1]) + 1] if same[1] else read[-1]
            else:
                frames.append(line.removeprefix(": "))
        self.assertEqual(read, stacks)

    def test_every_column(self):
        self.recording.facts |= {"wall_offset": 86_399_000_000_000, "log_offset": 5_000_000_000}
        self.cat.cpu = 3
        self.cat.work(1000)
        with self.cat.call("read"):
            self.cat.leaf("copy", 2000)
            self.cat.blocked(40_000)
            self.cat.cpu = 1
            self.cat.work(3000)
        self.assertTree("""
            #          TIME          DMESG     ELAPSED   CPU   FUNCTION
                                                             | /* cat */
            00:00:00.000001 [    6.000001]    0.000001     3 | read() {
            00:00:00.000001 [    6.000001]    0.000001     3 |   copy();
            00:00:00.000003 [    6.000003]    0.000003     3 |   /* schedule (blocked) */
            00:00:00.000046 [    6.000046]    0.000046     1 | } /* read */
            """, "--fields", "time,dmesg,elapsed,cpu")
        self.assertTree("""
            #          COMM     PID    DURATION        SELF     OFF-CPU   FUNCTION
                        cat       7                                     | /* cat, pid 7 */
                        cat       7                                     | read() {
                        cat       7    2.000 us    2.000 us             |   copy();
                        cat       7   40.000 us               40.000 us |   /* schedule (blocked) */
                        cat       7   45.000 us   43.000 us   40.000 us | } /* read */
            """, "-f", "comm,pid,duration,self,offcpu")
        self.assertEqual(self.tree("-f", "+cpu"), self.tree("-f", "cpu,duration,tid"))

    def test_without_fields_two_runs_read_the_same(self):
        def run(seed):
            rng = random.Random(seed)
            recording = Recording(start=rng.randrange(1 << 40))
            task = recording.task("cat", pid=rng.randrange(9999), cpu=rng.randrange(8))
            with task.call("read", stack=["sys"]):
                for i in range(20):
                    with task.call("copy"):
                        task.work(rng.randrange(999))
                        if i == rng.randrange(4):
                            task.preempted(rng.randrange(999))
            task.enter("do_exit")
            task.work(rng.randrange(999))
            task.exit()
            return self.view("tree", recording, "--fields", "none")

        self.assertIn("copy(); /* x20 */", run(0))
        self.assertEqual({run(seed) for seed in range(1, 5)}, {run(0)})

    def test_a_huge_tree_is_printed_in_parts_and_loses_nothing(self):
        dog = self.recording.task("dog", pid=8)
        with self.cat.call("main"):
            for i in range(30_000):
                self.cat.leaf("step", args={"i": i})
                if i % 15_000 == 14_000:
                    dog.leaf("bark")
        tree = self.tree()
        self.assertEqual(re.findall(r"step\(i=(\d+)\)", tree), list(map(str, range(30_000))))
        self.assertIn("/* cat, pid 7, continued */", tree)

    def test_samples_come_in_time_order(self):
        self.recording.facts |= {"profile": "malloc", "unit": "bytes"}
        stack = [Frame("grow", "app", USER, file="list.c", line=9, inlined=True),
                 Frame("main", "app", USER, offset=0x12)]
        for weight in 4096, 4096:
            self.cat.work(1_500_000)
            self.cat.sample(stack, weight)
        self.cat.sample(None, 8)
        self.assertTree("""
            #   ELAPSED      WEIGHT      TID    FUNCTION (weights are bytes)
                                    [      7] | /* cat, pid 7 */
                                    [      7] | : main+0x12 [app]
               0.001500       8,192 [      7] | grow [app] at list.c:9 (inlined) /* x2 */
               0.003000           8 [      7] | (no stack)
            """)


class Values(TreeTest):
    def test_arguments_results_and_values_at_the_return(self):
        with self.cat.call("open", args={"fd": -100, "name": "/x", "op": Word("NULL")},
                           retval=Error(2, "ENOENT"), values={"n": 0}):
            self.cat.leaf("show", retval=4, values={"buf": "0-3\n", "max": 2**64 - 1})
            self.cat.leaf("put")
        self.assertBare(r"""
            /* cat */
            open(fd=-100, name="/x", op=NULL) {
              show() = 4 {buf="0-3\n", max=18446744073709551615};
              put();
            } = -ENOENT {n=0}; /* open */
            """)

    def test_faults_cuts_and_guesses_are_marked(self):
        self.cat.leaf("f", args={"p->x": None, "s": Value(STRING, text="abc", flags=CUT),
                                 "arg3": Value(UNSIGNED, 7, flags=GUESSED)},
                      retval=Value(SIGNED, -2**63, flags=GUESSED))
        self.assertIn('f(p->x=<fault>, s="abc"..., arg3=7?) = -9223372036854775808?;', self.tree())

    def test_a_late_reading_replaces_the_fault(self):
        for _ in range(2):
            with self.cat.call("open", args={"name": None, "n": 1}, values={"name": "/x", "n": 2}):
                self.cat.leaf("g", args={"a": 1})
        self.assertBare("""
            /* cat */
            open(name="/x", n=1) { /* x2 */
              g(a=1);
            } {n=2}; /* open x2 */
            """)

    def test_a_late_reading_follows_a_line_that_is_out_already(self):
        with self.cat.call("open", args={"name": None}, values={"name": "/x"}):
            for i in range(15_000):
                self.cat.leaf("g", args={"i": i})
        tree = self.tree()
        self.assertIn("open(name=<fault>) {", tree)
        self.assertIn('} {name="/x"}; /* open */', tree)

    def test_hostile_text_stays_text(self):
        evil = b'\x1b[2J\xff"\\\xe2\x80\xae\r'
        task = self.recording.task(evil)
        task.leaf(Frame(evil, evil), stack=[Frame(evil, evil, USER, file=evil)],
                  args={evil: evil, "w": Word(evil)})
        task.enter(evil)
        tree = self.tree("--fields=comm,tid")
        self.assertRegex(tree, r"\A[ -~\n]*\Z")
        self.assertIn(r'="\x1b[2J\xff\"\\\xe2\x80\xae\r"', tree)


class Interruptions(TreeTest):
    def test_time_off_the_cpu_is_shown_in_place(self):
        with self.cat.call("read"):
            with self.cat.call("wait"):
                self.cat.blocked(5_000_000)
            self.cat.preempted(700)
        self.assertTree("""
            #  DURATION   FUNCTION
                        | /* cat */
                        | read() {
                        |   wait() {
               5.000 ms |     /* schedule (blocked) */
               5.000 ms |   } /* wait */
               0.700 us |   /* schedule (pre-empted) */
               5.000 ms | } /* read */
            """, "-f", "duration")

    def test_a_task_asleep_at_the_end(self):
        self.cat.enter("wait")
        self.cat.mark(BLOCKED)
        self.cat.work(3_000_000)
        self.assertTree("""
            #  DURATION      TID    FUNCTION
                        [      7] | /* cat, pid 7 */
                        [      7] | wait() {
               3.000 ms [      7] |   /* schedule (blocked) */
                        [      7] | } /* wait: never returned: still running at the end */

            # 1 call never returned:
            #   wait in cat [7]: still running after 3.000 ms
            """)

    def interrupted_read(self):
        with self.cat.call("read"):
            with self.cat.interrupt("hardirq"):
                self.cat.leaf("irq_enter")
                with self.cat.call("irq_exit"):
                    with self.cat.interrupt("softirq"), self.cat.call("run_timers"):
                        with self.cat.interrupt("hardirq"):
                            self.cat.leaf("tick")
                    self.cat.blocked(100)
            self.cat.leaf("copy")

    def test_interrupts_are_marked_where_they_struck(self):
        self.interrupted_read()
        self.assertBare("""
            /* cat */
            read() {
              /* interrupt (hardirq) */
              ! irq_enter();
              ! irq_exit() {
              !   /* interrupt (softirq) */
              !   ! run_timers() {
              !   !   /* interrupt (hardirq) */
              !   !   ! tick();
              !   ! } /* run_timers */
              !   /* schedule (blocked) */
              ! } /* irq_exit */
              copy();
            } /* read */
            """)

    def test_an_interrupt_keeps_its_own_stack(self):
        with self.cat.call("read"), self.cat.interrupt():
            self.cat.leaf("tick", stack=["hrtimer_interrupt"])
        self.assertIn("  ! : hrtimer_interrupt\n  ! tick();\n", self.tree("-f", "none"))

    def test_hiding_interrupts_keeps_the_time_off_the_cpu(self):
        self.interrupted_read()
        self.assertBare("""
            /* cat */
            read() {
              /* schedule (blocked) */
              copy();
            } /* read */
            """, "--no-interrupts")

    def test_an_interrupt_outside_any_call_has_its_own_heading(self):
        with self.cat.interrupt("softirq"):
            self.cat.leaf("net_rx")
        self.assertBare("""
            /* interrupt (softirq) during cat */
            net_rx();
            """)


class Folding(TreeTest):
    def test_a_thousand_calls_of_300_ns(self):
        for _ in range(1000):
            self.cat.leaf("getppid", 300)
        self.assertTree("""
            #  DURATION      TID    FUNCTION
                        [      7] | /* cat, pid 7 */
             300.000 us [      7] | getppid(); /* x1000, longest 0.300 us */
            """)
        self.assertEqual(self.tree("--no-fold").count("0.300 us [      7] | getppid();\n"), 1000)

    def test_equal_subtrees_fold_and_their_times_add_up(self):
        with self.cat.call("loop"):
            for ns in 100, 900, 200:
                with self.cat.call("page"):
                    self.cat.leaf("lock", ns)
                    self.cat.leaf("lock", 1)
        self.assertTree("""
            #  DURATION   FUNCTION
                        | /* cat */
                        | loop() {
                        |   page() { /* x3 */
               1.203 us |     lock(); /* x2, longest 0.900 us */
               1.203 us |   } /* page x3, longest 0.901 us */
               1.203 us | } /* loop */
            """, "-f", "duration")

    def test_what_differs_is_not_folded(self):
        self.cat.leaf("f", args={"a": 1})
        self.cat.leaf("f", args={"a": 2})
        self.cat.leaf("f", args={"a": 2}, retval=0)
        self.cat.leaf("f", args={"a": 2}, retval=0, stack=["x"])
        self.recording.task("cat", pid=8).leaf("f", args={"a": 2}, retval=0, stack=["x"])
        for count in 1, 2:
            with self.cat.call("g"):
                for _ in range(count):
                    self.cat.leaf("h")
        self.assertEqual(re.findall(r".* x\d.*", self.tree("-f", "none")), ["  h(); /* x2 */"])

    def test_unfolding_gives_back_every_call(self):
        rng = random.Random(5)

        def grow(depth):
            with self.cat.call(rng.choice("aab"), args={"x": 1} if rng.random() < .1 else {}):
                for _ in range(rng.choice([0, 0, 1, 4]) if depth else 0):
                    grow(depth - 1)

        def unfold(lines):
            out = []
            for line in lines:
                count = int(match[1]) if (match := re.search(r" x(\d+) \*/", line)) else 1
                line = re.sub(r" /\* x\d+ \*/| x\d+", "", line)
                if line.lstrip().startswith("}"):
                    return out + [line]
                out += ([line] + (unfold(lines) if line.endswith("{") else [])) * count
            return out

        for _ in range(400):
            grow(3)
        folded = self.tree("-f", "none").splitlines()
        whole = self.tree("-f", "none", "--no-fold").splitlines()
        self.assertLess(len(folded), len(whole))
        self.assertEqual(unfold(iter(folded)), whole)


class Losses(TreeTest):
    def test_a_gap_is_marked_and_no_wrong_return_is_paired(self):
        with self.cat.call("outer"):
            self.cat.leaf("first", lost=True)
            self.cat.gap(1)
            self.cat.leaf("second", 300)
        self.assertTree("""
            #  DURATION   FUNCTION
                        | /* cat */
                        | outer() {
                        |   first() {
                        |     /* gap: 1 event lost on CPU 0 */
                        |   } /* first: return lost */
               0.300 us |   second();
               0.400 us | } /* outer */
            """, "-f", "duration")

    def test_an_interrupt_whose_return_is_lost_ends_with_the_call_it_struck(self):
        with self.cat.call("read"), self.cat.interrupt():
            self.cat.leaf("tick", lost=True)
        self.cat.leaf("write")
        self.assertBare("""
            /* cat */
            read() {
              /* interrupt (hardirq) */
              ! tick(); /* return lost */
            } /* read */
            write();
            """)

    def test_calls_that_never_returned_are_listed(self):
        self.cat.enter("do_exit")
        self.cat.work(2000)
        self.cat.exit()
        self.assertIn("# 1 call never returned:\n#   do_exit in cat [7]: the task exited after "
                      "2.000 us\n", self.tree())

    def test_a_crash_is_marked_however_short(self):
        self.cat.enter("probe")
        self.cat.work(2000)
        self.cat.oops()
        self.cat.leaf("release")
        self.cat.enter("stop")
        self.cat.panic()
        self.assertRegex(self.tree(), r"(?s)\| probe\(\); /\* never returned: the task oopsed.*"
                         r"\| release\(\);.*stop\(\); /\* never returned: the kernel panicked")
        slow = self.tree("-t", "1s")
        self.assertIn("#   probe in cat [7]: the task oopsed after 2.000 us", slow)
        self.assertNotIn("release", slow)

    def test_a_tree_that_comes_late_is_whole(self):
        self.recording.now += 9000
        self.recording.task("dog", pid=8).leaf("bark")
        self.recording.now -= 9000
        with self.cat.call("slow"):
            self.cat.leaf("inner", 5000)
        self.assertRegex(self.tree(), r"5.000 us .* inner\(\);\n +5.000 us .*} /\* slow")
