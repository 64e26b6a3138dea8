# SPDX-License-Identifier: GPL-2.0
"""Too much at once: sessions, interrupts, depth, threads, calls. What is lost is counted."""

from tests.harness import TIMEOUT, abi
from tests.harness.guest import NEST, WORKLOAD, X86, call, losses, on_cpu, outline, workload
from tests.harness.stress import LONGEST, SHAPES, StressTest

ROOMY = "16M"


class Overload(StressTest):
    def test_eight_sessions_each_see_their_own(self):
        """Each has its own task and functions. A ninth comes and goes meanwhile."""
        functions = ["shape_outer", "shape_middle", "shape_leaf"]
        plans = []
        for index in range(8):
            chosen = [name for bit, name in enumerate(functions) if (index % 7 + 1) >> bit & 1]
            count = self.scaled(2000) + index
            worker = self.spawn(WORKLOAD, "--wait", f"-n{count}", "nest", 1)
            self.assertEqual(worker.stdout.readline(), "ready\n")
            plans.append((worker, chosen, count, self.session("--tid", worker.pid, *chosen)))
        with self.under_load():
            for worker, *_ in plans:
                print(file=worker.stdin, flush=True)
            while True:
                with self.client() as ninth:
                    ninth.prepare(SHAPES, excluded=["ktrail_test:shape_middle"]).start()
                if None not in [worker.poll() for worker, *_ in plans]:
                    break
        for worker, chosen, count, session in plans:
            self.assertEqual(worker.stdout.read(), f"{21 * count}\n")
            recording = session.stop()
            calls = recording.calls()
            self.assertEqual([(c["tid"], c["func"]) for c in calls],
                             [(worker.pid, name) for _, name in NEST if name in chosen] * count)
            self.assertReturned(calls)
            self.assertEqual(recording.losses(), {})

    def test_interrupts_and_nmis_amid_recursion_past_the_shadow_stack(self):
        depth, burst = abi.MAX["DEPTH"] + 20, 20
        session = self.session("-b", ROOMY, "shape_recurse", "shape_tick",
                               "shape_tock", *["shape_nmi"] * X86)
        nmis, made = self.scaled(1000, 30) * X86, 0
        with session.reader_stopped():
            with on_cpu(1):
                sender = self.spawn(*workload("nmi" if X86 else "leaf", 0, count=nmis))
            with on_cpu(0):
                call("ticker-start", 10**6)
                while not made or sender.poll() is None:
                    self.assertEqual(call("recurse", depth, count=burst), depth * burst)
                    made += depth * burst
                made += 2 * call("ticker-stop") + nmis
        info = session.stop().info()
        lost = losses(info)
        self.report(f"{made} calls, {nmis} of them in NMIs; lost: {lost}")
        lost.pop("return", 0)
        lost.pop("stack", 0)
        lost.pop("switch", 0)
        self.assertEqual(info["calls"] + sum(lost.values()), made)
        self.assertGreater(lost["depth"], 0)
        self.assertLessEqual(set(lost), {"depth", "recursion", "ring"})

    def test_ten_thousand_threads(self):
        threads = self.scaled(10000, 100)
        self.setting("/proc/sys/kernel/threads-max", 4 * threads + 1000)
        for limit in {"tasks": threads // 5}, {}:
            self.load(**limit)
            session = self.session("shape_wait")
            crowd = self.spawn("prlimit", "--nproc=unlimited",
                               *workload("wait", 41, threads=threads - 1))
            while call("waiters") < threads and crowd.poll() is None:
                call("sleep", 200)
            call("release")
            self.assertEqual(crowd.communicate(timeout=LONGEST), (f"{42 * threads}\n", ""))
            recording = session.stop()
            calls, lost = recording.calls(), recording.losses()
            self.report(f"{threads} threads with {limit or 'the defaults'}; lost: {lost}")
            self.assertEqual(len({c["tid"] for c in calls}) + lost.get("pool", 0), threads)
            self.assertEqual(outline(calls), [(0, "shape_wait")] * len(calls))
            self.assertReturned(calls)
            self.assertEqual(set(lost), {"pool"} if limit else set())

    def test_a_tiny_ring_and_a_reader_that_keeps_stopping(self):
        count, threads = self.scaled(100000, 1000), 4
        session = self.session("-b", abi.SMALLEST_RING, "shape_outer", "shape_middle", "shape_leaf")
        with session.reader_stopped():
            call("nest", 1, count=1000)
        worker = self.spawn(*workload("nest", 1, count, threads=threads - 1))
        while worker.poll() is None:
            with session.reader_stopped():
                call("sleep", self.rng.randrange(50))
            call("sleep", self.rng.randrange(100))
        self.assertEqual(worker.communicate(timeout=TIMEOUT)[0], f"{21 * count * threads}\n")
        recording = session.stop()
        calls, lost = recording.calls(), recording.losses()
        self.report(f"{len(calls)} delivered; lost: {lost}")
        self.assertEqual(len(calls) + lost.pop("ring"), len(NEST) * (count * threads + 1000))
        self.assertEqual(sum(c["duration_ns"] is None for c in calls), lost.pop("return", 0))
        lost.pop("switch", 0)  # a kernel may pre-empt the call that is open as the ring fills
        self.assertEqual(lost, {})

    def test_each_kind_of_rule_accounts_for_every_call_with_a_tiny_ring(self):
        count = self.scaled(20000, 1000)
        for rule in {}, {"stacks": 2}, {"user_stacks": 2}, {"slower_than": 1}, {"graph": True}:
            with self.subTest(rule), self.client() as client:
                target = "ktrail_test:shape_outer" if "graph" in rule else SHAPES
                client.prepare(target, no_interrupts=True, **rule).start(abi.SMALLEST_RING)
                call("nest", 1, count=count)
                entries, returns, lost = client.collect()
                self.assertEqual(entries.total() + lost["ring"] + lost["pending"],
                                 len(NEST) * count)
                self.assertEqual(returns + lost["return"], entries.total())
