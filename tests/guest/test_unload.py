# SPDX-License-Identifier: GPL-2.0
"""rmmod never harms a task: it succeeds, or it says busy and ktrail names the tasks."""

from tests.harness import tracefs
from tests.harness.guest import LINUX, X86, GuestTest, call, hooked, ktrail
from tests.harness.process import run

# Tracers that swap a return address after ktrail, if they start before it. On arm64 a kretprobe's
# breakpoint comes before ftrace's call.
LATER_TRACERS = [tracefs.kretprobe] * X86 + [tracefs.function_graph]


class Unload(GuestTest):
    def wake(self, sleepers, count=1):
        call("release")
        self.assertEqual(sleepers.communicate()[0], f"{42 * count}\n")

    def assertBusyWith(self, sleeper):
        self.assertRegex(run("rmmod", "ktrail", status=1).stderr, "in use|busy")
        listing = ktrail("hook", "ls")
        self.assertRegex(listing.stdout + listing.stderr,
                         rf"holder.*\b{sleeper.pid}\b|\b{sleeper.pid}\b.*holder")

    def test_a_loaded_module_hooks_nothing(self):
        self.load()
        self.assertEqual(hooked(), [])

    def test_busy_while_a_session_runs(self):
        session = self.session("shape_leaf")
        self.assertIn("in use", run("rmmod", "ktrail", status=1).stderr)
        call("leaf")
        self.assertEqual(len(session.stop().calls()), 1)
        run("rmmod", "ktrail")

    def test_with_standing_hooks(self):
        self.load(hook="shape_leaf,shape_outer")
        self.assertCountEqual(hooked(), ["shape_leaf", "shape_outer"])
        self.assertEqual(call("nest", 1), 21)
        run("rmmod", "ktrail")
        self.assertEqual(hooked(), [])
        self.assertEqual(call("nest", 1), 21)

    def test_with_tasks_asleep_in_formerly_hooked_functions(self):
        session = self.session("shape_wait", "path_*", "test_ioctl", "sys:ioctl", "schedule")
        sleepers = self.sleepers(20)
        session.stop()
        run("rmmod", "ktrail")
        self.wake(sleepers, 20)

    def test_with_a_task_asleep_in_a_standing_hook_and_a_reload(self):
        self.load(hook="shape_wait")
        sleeper = self.sleepers()
        self.load(hook="shape_wait")
        self.wake(sleeper)

    def test_with_a_task_asleep_behind_a_tail_call(self):
        self.load(hook="shape_tail_wait,shape_wait")
        sleeper = self.sleepers(shape="tail-wait")
        run("rmmod", "ktrail")
        self.wake(sleeper)

    def test_while_tasks_and_interrupts_keep_calling(self):
        busy = self.spawn("sh", "-c", "while ktrail-workload -n 20000 -t 1 nest 1; do :; done")
        call("ticker-start", 10**6)
        for _ in range(3):
            self.load(hook="shape_*")
            self.assertEqual(busy.stdout.readline(), f"{21 * 40000}\n")
            run("rmmod", "ktrail")
        self.assertIsNone(busy.poll())
        self.kill(busy)
        self.assertLessEqual(set(busy.stdout.read().split()), {str(21 * 40000)})

    def test_after_a_graph_of_everyone(self):
        session = self.session("--graph", "--no-interrupts", "--no-stack", "sys:ioctl", "do_idle",
                               "worker_thread", "schedule")
        sleepers = self.sleepers(5)
        call("sleep", 100)
        session.stop()
        run("rmmod", "ktrail")
        self.wake(sleepers, 5)

    def test_with_a_cpu_that_went_offline_inside_a_hooked_call(self):
        self.load(hook="do_idle,cpu_stopper_thread,smpboot_thread_fn,*kthread_parkme")
        call("sleep", 100)
        self.setting("/sys/devices/system/cpu/cpu1/online", 0)
        run("rmmod", "ktrail")

    def test_a_second_session_takes_over_what_the_first_could_not_give_back(self):
        hop = ["sh", "-c", "for i in 1 2 3; do taskset -c 0 taskset -c 1 taskset -c 0 true; done"]
        with LATER_TRACERS[0]("shape_wait"):
            session = self.session("schedule", "shape_wait")
            sleeper = self.sleepers(name="holder")
            run(*hop)
            session.stop()
            self.assertGreater(self.record("-a", "schedule", command=hop).info()["calls"], 6)
            self.assertBusyWith(sleeper)
            self.wake(sleeper)
        run("rmmod", "ktrail")

    # ftrace calls the newest of a function's tracers first, so the oldest swaps last.
    def test_when_another_tracer_swapped_the_return_address_before_ktrail(self):
        # Before 5.16, function_graph comes after every callback.
        for peer in [tracefs.kretprobe] + [tracefs.function_graph] * (LINUX >= (5, 16)):
            with self.subTest(peer=peer.__name__):
                self.load(hook="shape_wait")
                with peer("shape_wait") as returns:
                    sleeper = self.sleepers()
                    run("rmmod", "ktrail")
                    self.wake(sleeper)
                    self.assertEqual(returns(), 1)

    def test_busy_when_another_tracer_swapped_the_return_address_after_ktrail(self):
        for peer in LATER_TRACERS:
            with self.subTest(peer=peer.__name__), peer("shape_wait") as returns:
                self.load(hook="shape_wait")
                sleeper = self.sleepers(name="holder")
                self.assertBusyWith(sleeper)
                self.wake(sleeper)
                self.assertEqual(returns(), 1)
                run("rmmod", "ktrail")
