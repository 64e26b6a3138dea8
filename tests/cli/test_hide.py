# SPDX-License-Identifier: GPL-2.0
"""Hiding calls and frames: --hide, --frames, --no-inline, --collapse-recursion and --brief."""

import random
from pathlib import Path

from tests.harness.cli import CliTest, ktrail
from tests.harness.recordings import JIT, USER, Error, Frame, Recording


class HideTest(CliTest):
    def setUp(self):
        super().setUp()
        self.recording = Recording()
        self.cat = self.recording.task("cat", pid=7)

    def outline(self, *args):
        return [(call["depth"], call["func"]) for call in self.jsonl(self.recording, *args)]

    def names(self, *args):
        return [name for _, name in self.outline(*args)]

    def folded(self, *args):
        return self.view("export --format folded", self.recording, *args).splitlines()


class Calls(HideTest):
    def test_callees_stay_and_times_add_up_in_any_tree(self):
        rng = random.Random(5)

        def grow(levels):
            name, start = rng.choice("abcd"), self.recording.now
            with self.cat.call(name):
                self.cat.work(rng.randrange(1, 300))
                callees = [grow(levels - 1) for _ in range(rng.randrange(4) if levels else 0)]
            return name, self.recording.now - start, callees

        def shown(calls, caller, hidden, collapse):
            for name, duration, callees in calls:
                if name in hidden or (collapse and name == caller):
                    yield from shown(callees, caller, hidden, collapse)
                else:
                    yield name, duration, list(shown(callees, name, hidden, collapse))

        def rows(calls, depth, limit):
            for name, duration, callees in calls:
                callees = callees if depth + 1 < limit else []
                yield name, depth, duration, duration - sum(callee[1] for callee in callees)
                yield from rows(callees, depth + 1, limit)

        trees = [grow(5) for _ in range(20)]
        for hidden, collapse, limit in ("a", 0, 9), ("bc", 0, 2), ("", 1, 9), ("d", 1, 3):
            args = [f"--hide={name}" for name in hidden] + ["--collapse-recursion"] * collapse
            with self.subTest(args):
                self.assertEqual(
                    [(call["func"], call["depth"], call["duration_ns"], call["self_ns"])
                     for call in self.jsonl(self.recording, *args, "-D", limit)],
                    list(rows(shown(trees, None, hidden, collapse), 0, limit)))

    def test_the_callees_of_an_outermost_call_get_its_stack(self):
        with self.cat.call("wrapper", stack=["helper", "entry"]):
            self.cat.leaf("work", 70)
        self.assertEqual(self.folded("--hide=wrapper", "--hide=help*"), ["cat;entry;work 70"])

    def test_a_hidden_function_still_chooses_calls(self):
        with self.cat.call("top"):
            self.cat.leaf("other")
            with self.cat.call("wrapper"):
                self.cat.leaf("work")
        self.assertEqual(self.outline("-F", "wrapper", "--hide", "wrapper"), [(0, "work")])

    def test_recursion_through_a_caller_that_is_not_hooked_stays(self):
        with self.cat.call("walk", stack=["walk", "main"]):
            self.cat.leaf("walk", 5, stack=["walk", "walk", "main"])
            self.cat.leaf("walk", 9, stack=["visit", "walk", "walk", "main"])
        self.assertEqual(self.folded("--collapse-recursion"),
                         ["cat;main;walk 5", "cat;main;walk;visit;walk 9"])

    def test_sleeps_and_hand_offs_move_to_the_caller(self):
        self.recording.facts["follows"] = 1
        worker = self.recording.task("kworker", pid=9)
        with self.cat.call("top"), self.cat.call("queue"):
            link = self.cat.hand_off("workqueue")
            self.cat.blocked(500)
        worker.take_up(link)
        worker.leaf("job")
        top, job = self.jsonl(self.recording, "--hide=queue", "--hide=job")
        self.assertEqual((top["self_offcpu_ns"], job["cause"]["id"]), (500, top["id"]))

    def test_every_view_hides_and_says_so(self):
        with self.cat.call("top"):
            self.cat.work(10_000)
            self.cat.leaf("mutex_lock")
        path = self.save(self.recording)
        for view in ("tree", "report", "flame", "latency", "export --format chrome",
                     f"diff {path}", f"diff --paths --full {path}"):
            self.assertIn("mutex_lock", ktrail(*view.split(), path).stdout)
            for option, reason in ("--hide=mutex_l*", "by --hide"), ("--brief", "locking"):
                with self.subTest(view=view, option=option):
                    done = ktrail(*view.split(), option, path)
                    self.assertNotIn("mutex_lock", done.stdout)
                    self.assertIn(f"idden: 1 of 2 calls (1 {reason})",
                                  done.stdout if view == "tree" else done.stderr)
        self.assertIn("Shown: hiding f, brief (hiding locking, RCU,",
                      ktrail("report", "--hide=f", "--brief", path).stdout)


class Samples(HideTest):
    def setUp(self):
        super().setUp()
        self.recording.facts |= {"profile": "cpu", "unit": "samples"}
        main, evaluate = (Frame(name, "python3", USER) for name in ("main", "eval"))
        fib = Frame("py::fib", space=JIT)
        inlined = Frame("incref", "python3", USER, file="object.h", line=7, inlined=True)
        self.cat.sample([inlined, evaluate, fib, evaluate, fib, main], weight=5)
        self.cat.sample([Frame("ext4_read", "ext4"), "vfs_read", "do_syscall_64",
                         Frame("read", "libc.so.6", USER, file="read.c", line=26), main], weight=3)
        self.cat.sample([Frame("read", "libc.so.6", USER, file="read.c", line=30), main], weight=1)

    def test_frames_of_one_kind_keep_the_whole_weight(self):
        self.assertEqual(self.folded("--frames=jit"), ["cat 4", "cat;py::fib;py::fib 5"])
        self.assertEqual(self.folded("--frames=kernel"),
                         ["cat 6", "cat;do_syscall_64;vfs_read;ext4:ext4_read 3"])
        self.assertEqual(self.folded("--frames=user,jit", "--no-inline"),
                         ["cat;main;py::fib;eval;py::fib;eval 5", "cat;main;read 4"])
        self.assertIn("'python' is not kernel, user or jit",
                      ktrail("report", "--frames=python", status=2).stderr)

    def test_recursion_and_depth_count_what_is_left(self):
        self.assertIn("cat;py::fib 5", self.folded("--frames=jit", "--collapse-recursion"))
        self.assertEqual(self.folded("-F", "read", "--hide=do_*", "-D", 2),
                         ["cat;main;read 1", "cat;main;read;vfs_read 3"])

    def report(self, *args):
        lines = self.view("report --flat", self.recording, *args).splitlines()
        return {line.split(None, 5)[5][4:]: line.split()[:2] for line in lines if line[0] != "#"}

    def test_report_by_line(self):
        rows = self.report("--by=line")
        self.assertEqual([rows["read at read.c:26"], rows["read at read.c:30"], rows["main"]],
                         [["33.33%", "0.00%"], ["11.11%", "11.11%"], ["100.00%", "0.00%"]])
        self.assertIn("no stack in the input has source lines",
                      ktrail("report", "--by=line", "-", input="a;b 1\n", status=1).stderr)

    def test_report_by_object(self):
        self.assertEqual(self.report("--by=object"), {
            "python3": ["100.00%", "55.56%"], "[unknown]": ["55.56%", "0.00%"],
            "libc.so.6": ["44.44%", "11.11%"], "[kernel]": ["33.33%", "0.00%"],
            "[ext4]": ["33.33%", "33.33%"]})

    def test_brief_keeps_what_has_a_large_share_of_all_samples(self):
        text = "a;mutex_lock 6\na;kfree;slow 5\nb;mutex_lock 6\nc 83\n"
        self.assertEqual(self.view("export --format folded --brief", text).splitlines(),
                         ["a;mutex_lock 6", "a;slow 5", "b;mutex_lock 6", "c 83"])


class Brief(HideTest):
    def test_what_failed_slept_or_took_long_stays_with_the_path_to_it(self):
        with self.cat.call("open"):
            with self.cat.call("kmalloc"):
                self.cat.leaf("refill", 300)
            with self.cat.call("security_file_open"):
                self.cat.leaf("lookup_label", retval=0)
                self.cat.leaf("check", retval=Error(13, "EACCES"))
            with self.cat.call("mutex_lock"), self.cat.call("wait"):
                self.cat.blocked(10)
            self.cat.leaf("_raw_spin_lock", 1100)
            self.cat.leaf("_raw_spin_unlock", 900)
            with self.cat.call("kfree"):
                self.cat.instant("t:kfree")
            self.cat.leaf("work", 7000)
        self.cat.leaf("mutex_unlock")
        self.assertEqual(self.outline("--brief"), [
            (0, "open"), (1, "security_file_open"), (2, "check"), (1, "mutex_lock"), (2, "wait"),
            (1, "_raw_spin_lock"), (1, "kfree"), (2, "t:kfree"), (1, "work"), (0, "mutex_unlock")])
        call = self.jsonl(self.recording, "--brief")[0]
        self.assertEqual((call["duration_ns"], call["self_ns"]), (9510, 1200))
        self.assertIn("# Hidden: 4 of 14 calls (1 locking, 2 allocator, 1 security)",
                      self.view("tree --brief", self.recording))

    def test_the_call_in_which_a_task_crashed_stays(self):
        self.cat.enter("open")
        self.cat.work(1000)
        self.cat.enter("kfree")
        self.cat.oops()
        self.assertEqual(self.names("--brief"), ["open", "kfree"])

    def test_a_tick_is_hidden_and_other_interrupts_are_not(self):
        with self.cat.call("open"):
            self.cat.work(10_000)
            with self.cat.call("_raw_spin_unlock_irq"), self.cat.interrupt():
                self.cat.leaf("hrtimer_interrupt")
                self.cat.leaf("nvme_irq")
        self.assertCountEqual(self.names("--brief"), ["open", "nvme_irq"])

    def test_each_task_is_judged_by_its_own_outermost_call(self):
        other = self.recording.task("sh", pid=8)
        with self.cat.call("long"):
            self.cat.leaf("mutex_lock")
            with other.call("short"):
                other.leaf("kfree")
            self.cat.work(5000)
        self.assertEqual(self.names("--brief"), ["short", "kfree", "long"])

    def test_a_tree_that_is_too_large_to_hold_is_judged_so_far(self):
        with self.cat.call("top"):
            self.cat.leaf("mutex_lock", 10)
            with self.cat.call("kmalloc"):
                for _ in range(140_000):
                    self.cat.leaf("step", 1)
        self.assertEqual(self.folded("--brief"), ["cat;top 10", "cat;top;kmalloc 140000"])


class Lists(HideTest):
    def setUp(self):
        super().setUp()
        with self.cat.call("top"):
            for name in "mutex_lock", "log_start", Frame("trace", "mine"), "Array#each":
                self.cat.leaf(name)
            self.cat.work(10_000)

    def test_the_printed_list_is_the_one_in_use(self):
        Path("list").write_text(ktrail("trace", "--print-brief-list").stdout)
        self.assertEqual(self.view("tree --brief-list list", self.recording),
                         self.view("tree --brief", self.recording))

    def test_a_list_replaces_it_however_it_was_saved(self):
        clean = "[logging]\nlog_*\nmine:trace\nArray#each\n"
        untidy = "# mine\n\n [ logging ] \n\tlog_*  # all\n\nmine:trace \n#mutex_lock\nArray#each"
        for data in (clean.encode(), untidy.encode(), clean.replace("\n", "\r").encode(),
                     clean.replace("\n", "\r\n").encode("utf-8-sig"), untidy.encode("utf-16")):
            Path("list").write_bytes(data)
            with self.subTest(data):
                text = self.view("tree --brief-list list --brief", self.recording)
                self.assertIn("mutex_lock", text)
                self.assertIn("# Hidden: 3 of 5 calls (3 logging)", text)

    def test_a_bad_list_is_refused(self):
        Path("empty").write_text("# nothing\n[locking]\n")
        for path, message in [("absent", "cannot open 'absent'"), (".", "irectory"),
                              ("empty", "names no function"),
                              (self.save(self.recording), "is not a list of functions")]:
            self.assertIn(message, ktrail("tree", "--brief-list", path, status=2).stderr)
