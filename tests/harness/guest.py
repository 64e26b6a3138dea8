# SPDX-License-Identifier: GPL-2.0
"""The base class of guest tests, and ways to drive ktrail and the test module."""

import contextlib
import errno
import fcntl
import json
import os
import re
import signal
import struct
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from scripts.vm.splat import SPLAT
from tests.harness import TIMEOUT, short_name
from tests.harness.folded import Profile
from tests.harness.process import run, wait_until

if not os.environ.get("KTRAIL_GUEST"):
    sys.exit("guest tests load kernel modules: run them through tests/run")

WORKLOAD = "ktrail-workload"

X86 = os.uname().machine == "x86_64"
SYSCALL_PREFIX = "__x64_sys_" if X86 else "__arm64_sys_"
SYSCALL_ENTRY = "entry_SYSCALL_64_after_hwframe" if X86 else "el0t_64_sync"
LINUX = tuple(map(int, re.match(r"(\d+)\.(\d+)", os.uname().release).groups()))
CONFIG = Path(f"/boot/config-{os.uname().release}").read_text()

slow = unittest.skipUnless(os.environ.get("KTRAIL_SLOW"), "slow; KTRAIL_SLOW=1 runs it")

# The calls that the shape "nest" makes, as outline() gives them.
NEST = [(0, "shape_outer"), (1, "shape_middle"), (2, "shape_leaf"), (1, "shape_middle"),
        (2, "shape_leaf"), (1, "shape_leaf")]

# Leaves out of a graph the clock that shape_delay() spins on.
NO_CLOCK = ["-N", "ktime_get*"] + ([] if X86 else ["-N", "arch_counter_*"])

# What ktrail hooks while it traces anything, to keep the kernel's own stack traces whole and to
# learn of crashes.
UNWINDER = {"unwind_next_frame", "unwind_get_return_address", "unwind_get_return_address_ptr",
            "_printk", "printk", "die", "die_kernel_fault", "oops_begin", "oops_enter", "oops_exit",
            "make_task_dead", "panic", "vpanic", "crash_kexec", "__crash_kexec"}
if not X86:
    UNWINDER |= {"stack_trace_save", "stack_trace_save_tsk", "stack_trace_save_regs", "__get_wchan",
                 "perf_callchain_kernel", "stack_trace_consume_entry", "get_wchan_cb",
                 "stack_trace_consume_entry_nosched", "callchain_trace", "show_stack",
                 "dump_backtrace", "__show_regs"}

REQUEST = struct.Struct("16s16sQQQ")  # struct test_request
TEST_CALL = 3 << 30 | REQUEST.size << 16 | ord("k") << 8


def configured(option):
    return f"\nCONFIG_{option}=y\n" in CONFIG or f"\nCONFIG_{option}=m\n" in CONFIG


def needs(*options):
    """Skips a test on a kernel that lacks one of these options."""
    missing = [option for option in options if not configured(option)]
    return unittest.skipIf(missing, f"the kernel has no {', '.join(missing)}")


def ktrail(*args, **options):
    return run("ktrail", *args, **options)


def workload(shape, arg=0, count=1, path="direct", threads=0, children=0):
    """The command line that calls a shape of the test module, or getppid."""
    return [WORKLOAD, f"-n{count}", f"-p{path}", f"-t{threads}", f"-c{children}", shape, str(arg)]


def call(shape, arg=0, count=1, path="direct"):
    """Call a shape of the test module from this thread, and return the sum of the results."""
    request = bytearray(REQUEST.pack(shape.encode(), path.encode(), count, arg, 0))
    with open("/dev/ktrail-test", "rb", buffering=0) as device:
        fcntl.ioctl(device, TEST_CALL, request)
    return REQUEST.unpack(request)[-1]


def loaded(module):
    return Path("/sys/module", module).exists()


def hooked(all=False):
    """The functions that any tracer has hooked, in the kernel's own account; with `all`, those of
    UNWINDER too."""
    lines = Path("/sys/kernel/tracing/enabled_functions").read_text().splitlines()
    names = [line.split()[0] for line in lines if re.match(r"\S", line)]
    return [name for name in names if all or name not in UNWINDER]


@contextlib.contextmanager
def on_cpu(cpu):
    """Keep this thread, and what it starts meanwhile, on one CPU."""
    before = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {cpu})
    try:
        yield
    finally:
        os.sched_setaffinity(0, before)


def outline(calls):
    return [(call["depth"], call["func"]) for call in calls]


def outcomes(calls):
    return [(c["depth"], c["func"], c["outcome"]) for c in calls]


def kernel_stack(path, arg=0):
    """The names that the kernel's own unwinder gives on that path of the test module."""
    call("stack", arg, path=path)
    return re.findall(r"^[^+\s]+", Path("/proc/ktrail-test-stack").read_text(), re.MULTILINE)


def read_profile(done, *options):
    """The profile in ktrail.data, which the finished command `done` has recorded."""
    return Profile(ktrail("export", "--format", "folded", *options, "ktrail.data").stdout, done)


def losses(info):
    return {cause: count for cause, count in info["lost_by_cause"].items() if count}


class Recording:
    """A file, and how the command that recorded it ended."""

    def __init__(self, path, stdout="", stderr=""):
        self.path, self.stdout, self.stderr = path, stdout, stderr

    def calls(self):
        """The calls in the order in which they began."""
        lines = ktrail("export", "--format", "jsonl", self.path).stdout.splitlines()
        return sorted(map(json.loads, lines), key=lambda call: (call["start_ns"], call["depth"]))

    def info(self):
        return json.loads(ktrail("info", "--json", self.path).stdout)

    def losses(self):
        """The causes that lost anything, with their counts."""
        return losses(self.info())

    def tree(self):
        return ktrail("tree", self.path).stdout


class Session:
    """A `ktrail record` that runs until it is stopped."""

    def __init__(self, process, path):
        self.process, self.path = process, path

    def stop(self):
        self.process.send_signal(signal.SIGCONT)
        stdout, stderr = self.process.communicate("", TIMEOUT)
        if self.process.returncode:
            raise AssertionError(f"record: exit status {self.process.returncode}\n{stderr}")
        return Recording(self.path, stdout, stderr)

    @contextlib.contextmanager
    def reader_stopped(self):
        self.process.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, self.process.pid, os.WSTOPPED)
        yield
        self.process.send_signal(signal.SIGCONT)


class GuestTest(unittest.TestCase):
    """Each test starts in an empty folder with ktrail_test loaded, and fails on a kernel splat.

    ktrail.ko may or may not be loaded, but has its default parameters and no standing hooks.
    """

    maxDiff = 4000
    excused = re.compile("^$")  # what a test expects in the log, though it looks like a fault

    def setUp(self):
        self.kmsg = os.open("/dev/kmsg", os.O_RDWR | os.O_NONBLOCK)
        self.addCleanup(os.close, self.kmsg)
        os.lseek(self.kmsg, 0, os.SEEK_END)
        os.write(self.kmsg, f"test: {short_name(self)}\n".encode())
        self.addCleanup(self.check_log)
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(dir="/ktrail")))
        self.enterContext(contextlib.chdir(self.folder))
        self.addCleanup(self.reset)
        self.files = 0
        if not loaded("ktrail_test"):
            run("modprobe", "ktrail_test")

    def step(self, text):
        """Say what comes next. A failure lists the last steps, even if the guest has died."""
        os.write(self.kmsg, f"step: {text[:800]}\n".encode())

    def check_log(self):
        """A read fails with EPIPE, and so does the test, if messages have scrolled away."""
        lines = []
        with contextlib.suppress(BlockingIOError):
            while True:
                lines.append(os.read(self.kmsg, 8192).decode(errors="replace").partition(";")[2])
        text = "".join(lines)
        self.assertFalse(SPLAT.search(self.excused.sub("", text)),
                         f"the kernel reported a fault:\n{text}")

    def reset(self):
        if loaded("ktrail_test"):
            call("release")
            call("ticker-stop")
        if loaded("ktrail") and ktrail("hook", "ls", status=None).stdout.strip():
            self.unload()

    def unload(self, module="ktrail"):
        if loaded(module):
            run("rmmod", module)

    def load(self, module="ktrail", **parameters):
        """Load a module afresh, for this test only."""
        self.unload(module)
        run("modprobe", module, *(f"{name}={value}" for name, value in parameters.items()))
        self.addCleanup(self.unload, module)

    def spawn(self, *command, **options):
        """Start a command with pipes. It and its descendants are killed when the test ends."""
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        process = self.enterContext(subprocess.Popen(
            list(map(str, command)), text=True, errors="replace", start_new_session=True,
            **pipes | options))
        self.addCleanup(self.kill, process)
        return process

    def kill(self, process):
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait(TIMEOUT)

    def setting(self, path, value):
        """Write to a file of the kernel's, and put its value back when the test ends."""
        before = Path(path).read_text()
        try:
            Path(path).write_text(str(value))
        except OSError as error:
            if error.errno != errno.EOPNOTSUPP:
                raise
            self.skipTest(f"this kernel does not let {path} be {value}")
        self.addCleanup(Path(path).write_text, before)

    def assertReturned(self, calls):
        self.assertEqual([call for call in calls if call["duration_ns"] is None], [])

    def new_file(self):
        self.files += 1
        return self.folder / f"{self.files}.data"

    def record(self, *args, command, **options):
        """Record a command to its end."""
        path = self.new_file()
        done = ktrail("record", "-o", path, *args, "--", *command, **options)
        return Recording(path, done.stdout, done.stderr)

    def session(self, *args):
        """Start recording everyone, or the tasks that `args` name, and return once it is armed."""
        path = self.new_file()
        task_filter = [] if {"-p", "--tid", "--comm", "--cgroup"} & set(args) else ["-a"]
        process = self.spawn("ktrail", "record", "-o", path, *task_filter, *args, "--",
                             WORKLOAD, "--wait", "--count=0", "getppid")
        if process.stdout.readline() != "ready\n":
            self.fail(f"record did not start: {process.communicate('', TIMEOUT)[1]}")
        return Session(process, path)

    def sleepers(self, count=1, name="sleeper", shape="wait"):
        """Start a process with `count` threads asleep in shape_wait(41) until call("release")."""
        expected = call("waiters") + count
        process = self.spawn(WORKLOAD, "--name", name, "--threads", count - 1, shape, 41)
        wait_until(lambda: call("waiters") == expected, "the sleepers are asleep")
        return process
