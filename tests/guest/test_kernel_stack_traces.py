# SPDX-License-Identifier: GPL-2.0
"""The kernel's own stack traces have the same frames with and without a graph around them."""

import contextlib
import os
import re
import shutil
import signal
import unittest
from pathlib import Path

from tests.harness import perf_events, tracefs
from tests.harness.guest import (LINUX, SYSCALL_ENTRY, X86, GuestTest, call, configured, needs,
                                 workload)
from tests.harness.process import run, wait_until

MACHINE = ["--tainted", "--append", "kasan_multi_shot log_buf_len=16M"]

# A frame that the kernel is sure of. Guesses have a question mark.
FRAME = re.compile(r"(?m)^ +(\w[\w.]*\+0x[0-9a-f]+)/")
PATHS = ("direct", "alloca", "deep")


class TraceTest(GuestTest):
    @contextlib.contextmanager
    def graph(self):
        session = self.session("--graph", "--no-stack", "-b", "16M", "sys:ioctl")
        yield
        functions = {row["func"] for row in session.stop().info()["functions"]}
        self.assertLessEqual({"test_ioctl", "path_direct"}, functions)

    def assertSame(self, take):
        """Returns what `take` gives."""
        plain = take()
        self.assertIn("path_run", str(plain))
        self.assertIn("test_ioctl", str(plain))
        with self.graph():
            self.assertEqual(take(), plain)
        return plain

    def sleeper(self, path="direct"):
        asleep = call("waiters")
        process = self.spawn(*workload("wait", path=path))
        wait_until(lambda: call("waiters") > asleep and "S (sleeping)" in
                   Path(f"/proc/{process.pid}/status").read_text(), "it sleeps")
        return process


def saved(path="direct"):
    call("stack", path=path)
    return Path("/proc/ktrail-test-stack").read_text()


class PrintingTest(TraceTest):
    excused = re.compile(r"(?s)test: printing.*?test: printed")

    def printed(self, action):
        """What the kernel logs meanwhile, which the console does not get."""
        # For good, since a thread may print it later. An oops would raise any other level.
        Path("/proc/sys/kernel/printk").write_text("0")
        with open(os.open("/dev/kmsg", os.O_RDWR | os.O_NONBLOCK), "rb+", buffering=0) as log:
            log.seek(0, os.SEEK_END)
            log.write(b"test: printing\n")
            action()
            log.write(b"test: printed\n")
            lines = iter(lambda: log.read(8192), None)
            return "".join(line.decode().partition(";")[2] for line in lines)


class Lockdep(PrintingTest):
    """Its name puts it before the oops and KASAN's report, either of which turns lockdep off."""

    @needs("PROVE_LOCKING")
    def test_a_dependency_that_was_first_seen_in_a_graph(self):
        with self.graph():
            call("locks", 0)
        log = self.printed(lambda: call("locks", 1))
        traces = [part.partition("other info")[0] for part in re.split(r"-> #\d.*\n", log)[1:3]]
        hooked, plain = (re.findall(r"(?m)^ +(\w+)\+0x", trace.partition("shape_locks")[2])
                         for trace in traces)
        self.assertEqual(hooked[-1], SYSCALL_ENTRY)
        self.assertEqual(hooked, plain)
        self.assertIn("path_direct", hooked)


class Printed(PrintingTest):
    def test_dump_stack_and_a_warning(self):
        self.assertSame(lambda: [FRAME.findall(self.printed(lambda: call(shape, path=path)))
                                 for shape in ("dump", "warn") for path in PATHS])

    def test_a_warning_in_an_interrupt(self):
        def take():
            frames = FRAME.findall(self.printed(lambda: call("warn", path="hardirq")))
            # Where the interrupt strikes is chance.
            return [frame for frame in frames if re.match("path_[dtr]|test_|.*sys_ioctl", frame)]

        self.assertSame(take)

    def test_an_oops(self):
        def take():
            log = self.printed(lambda: run(*workload("oops"), status=None))
            self.assertIn("shape_crash", log)
            return FRAME.findall(log), re.findall(r"lr : (\S+)", log)

        self.setting("/proc/sys/kernel/panic_on_oops", 0)
        self.assertSame(take)

    def test_another_task(self):
        def take():
            sleeper = self.sleeper()
            log = self.printed(lambda: Path("/proc/sysrq-trigger").write_text("t"))
            return FRAME.findall(re.search(rf"(?s) pid: *{sleeper.pid}\b(.*?)(task:|$)", log)[1])

        self.assertSame(take)

    @needs("KASAN")
    def test_kasan(self):
        self.assertSame(lambda: FRAME.findall(self.printed(lambda: call("use-freed"))))


class Saved(TraceTest):
    def test_of_the_task_itself(self):
        self.assertSame(lambda: [saved(path) for path in PATHS])

    def test_of_a_sleeper_and_its_wchan(self):
        def take():
            folder = Path(f"/proc/{self.sleeper().pid}")
            return (folder / "stack").read_text(), (folder / "wchan").read_text()

        wchan = self.assertSame(take)[1]
        if LINUX >= (5, 16):  # before, ORC gave none
            self.assertIn("shape_wait", wchan)

    @needs("X86")
    def test_beside_another_tracer_in_either_order(self):
        for peer in (tracefs.kretprobe, tracefs.function_graph):
            with self.subTest(peer=peer.__name__):
                def take():
                    return saved(), Path(f"/proc/{self.sleeper().pid}/stack").read_text()

                with peer("path_direct"):
                    expected = take()
                    session = self.session("ktrail_test:path_*")
                    self.assertEqual(take(), expected)
                with peer("path_direct"):
                    self.assertEqual(take(), expected)
                self.assertIn("path_direct", session.stop().tree())

    @needs("BPF_EVENTS")
    @unittest.skipUnless(shutil.which("bpftrace"), "bpftrace is not installed")
    def test_bpf(self):
        tracer = self.spawn("bpftrace", "-q", "-B", "none", "-e", """
            kprobe:shape_leaf { printf("%s--\\n", kstack); }
            interval:ms:100 /!@told/ { @told = 1; printf("ready\\n"); }""")
        self.assertEqual(tracer.stdout.readline(), "ready\n")

        def take():
            call("leaf", path="deep")
            return list(iter(tracer.stdout.readline, "--\n"))

        self.assertSame(take)
        tracer.send_signal(signal.SIGINT)


class Perf(TraceTest):
    def setUp(self):
        super().setUp()
        self.load()
        self.symbols = perf_events.Symbols()

    def names(self, chain):
        return [self.symbols.name(address - bool(n)) for n, address in enumerate(chain)]

    def test_samples_are_whole_wherever_they_land(self):
        def take():
            with perf_events.by_clock(1000000) as chains:
                call("nest", count=100000)
                call("delay", 10**8)
            # Those that were taken beneath the ioctl's path, or in ktrail's way back from it.
            stacks = [names for names in map(self.names, chains)
                      if re.search("shape_|kt_arch_trampoline", " ".join(names))]
            self.assertGreater(len(stacks), 20)
            self.assertEqual({names[-1] for names in stacks}, {SYSCALL_ENTRY})
            self.assertNotIn("kt_hooked_call", {name for names in stacks for name in names[1:]})
            return {tuple(names[names.index("shape_delay"):]) for names in stacks
                    if "shape_delay" in names[1:] and "path_direct" in names}

        self.assertSame(take)

    def stacks_from_each_instruction(self, symbol, *args):
        """The callers that the kernel finds from each one that runs for a call of shape_leaf."""
        start = self.symbols.address(symbol)
        session = self.session(*args, "-p", os.getpid())
        stacks = []
        for address in range(start, start + 256):
            if not self.symbols.name(address).startswith(symbol):
                break
            with perf_events.at_instruction(address) as chains:
                call("leaf", count=3)  # the first after a context switch skips the prefilter
            stacks += [self.names(chain)[1:] for chain in chains[:1]]
        session.stop()
        return stacks

    @unittest.skipUnless(X86, "an arm64 breakpoint cannot be on the kernel's code")
    def test_from_every_instruction_of_the_return_trampoline(self):
        callers = re.findall(r"(?m)^[^+\s]+", saved())
        stacks = self.stacks_from_each_instruction("kt_arch_trampoline", "shape_leaf",
                                                   "ktrail_test:path_*")
        self.assertGreater(len(stacks), 8)
        # With frame pointers, any function lacks its caller until it has a frame.
        whole = [callers] + [callers[1:]] * (not configured("UNWINDER_ORC"))
        self.assertEqual([stack for stack in stacks if stack not in whole], [])

    @unittest.skipUnless(X86 and LINUX >= (5, 18), "hook sites call ftrace's own trampoline")
    def test_from_every_instruction_of_the_entry_trampoline(self):
        callers = ["shape_leaf", *re.findall(r"(?m)^[^+\s]+", saved())]
        whole = [callers]
        if not configured("UNWINDER_ORC"):
            whole += [callers[1:], callers[2:]]
        # Outside a graph, a call of its target also goes through the prefilter.
        for options, least in (([], 24), (["--graph", "--only", "shape_middle"], 28)):
            with self.subTest(options=options):
                stacks = self.stacks_from_each_instruction("kt_arch_entry", *options, "shape_leaf")
                self.assertGreaterEqual(len(stacks), least)
                self.assertEqual([stack for stack in stacks if stack not in whole], [])


@needs("LIVEPATCH", "X86")
class Livepatch(TraceTest):
    def state(self, process):
        return int(Path(f"/proc/{process.pid}/patch_state").read_text())

    def settled(self):
        transition = Path("/sys/kernel/livepatch/ktrail_patch_caller/transition")
        with contextlib.suppress(FileNotFoundError):
            return transition.read_text() == "0\n"
        return True

    def test_it_waits_for_the_tasks_in_the_function_and_for_no_others(self):
        with self.graph():
            inside, outside = self.sleeper("left"), self.sleeper("right")
            run("modprobe", "ktrail_patch_caller", "function=path_left")
            self.assertEqual((self.state(inside), self.state(outside)), (0, 1))
            call("release")
        wait_until(self.settled, "the patch is in")
        Path("/sys/kernel/livepatch/ktrail_patch_caller/enabled").write_text("0")
        wait_until(lambda: not run("rmmod", "ktrail_patch_caller", status=None).returncode,
                   "the patch is out")
