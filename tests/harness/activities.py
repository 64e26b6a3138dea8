# SPDX-License-Identifier: GPL-2.0
"""What people do on a machine that is being traced, for stress/test_sequences.py to interleave.

An activity is a generator. It yields the words for its next action, and takes that action when it
is resumed; other activities act in between. It draws every choice from `test.rng`, and no choice
may depend on timing, so that a seed gives the same actions again. It waits without a limit, since
the test has one for every action. To add a kind of action, add a generator with @activity.
"""

import contextlib
import os
import re
import shlex
import signal
import subprocess
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass

from tests.harness import other_tracers, perf_events, tracefs
from tests.harness.guest import WORKLOAD, Recording, call, configured, loaded, workload
from tests.harness.kernel import insmod, online_cpus, rmmod
from tests.harness.process import run, task_state
from tests.harness.stress import NEST_COUNTS, times

ACTIVITIES = {}
INSTANT = re.compile(r"^t:|:\d+$|thermo_count")
ARMED = ["--", WORKLOAD, "--wait", "--count=20", "getppid"]
BUFFERS = [["-b", "16K"], ["-b", "16K"], ["-b", "512K"], []]
PROFILES = [["offcpu"], ["wakeup"], ["offwake"], ["faults"], ["kmalloc"], ["leaks", "--kernel"],
            ["mmap"], ["cpu", "-F", "49"]]
SPANS = [["t:test_begin..t:test_end"], ["schedule..schedule", "--by", "stack"],
         ["t:timer_start..t:timer_expire_entry", "--key", "arg1"],
         ["mutex_lock..mutex_unlock", "--key", "arg1", "--by", "comm"]]
OBJECTS = [["--track", "test_part"], ["--track", "file", "vfs_*"], ["--packet", "udp"],
           ["--packet", "tcp port 1"]]
WATCHPOINTS = ["w:*(long *)&jiffies", "w:*(int *)&nr_threads:rw", "w:*(long *)&total_forks"]


@dataclass(frozen=True)
class Activity:
    begin: Callable
    weight: float  # the weight of beginning one
    step_weight: float  # and that of taking its next action
    most: int  # at once
    session: bool  # it keeps ktrail in use
    lasting: bool  # it may outlast a phase


def activity(weight, step_weight=1, most=1, session=False, lasting=False, needs=()):
    def register(begin):
        if all(map(configured, needs)):
            ACTIVITIES[begin.__name__] = Activity(begin, weight, step_weight, most, session,
                                                  lasting)
        return begin
    return register


def until(condition):
    while not condition():
        time.sleep(0.02)


def ktrail(*args):
    return run("ktrail", *args, timeout=None)


@contextlib.contextmanager
def started(*command):
    """Its messages go to a file, where they cannot fill a pipe."""
    with (open(os.memfd_create("stderr"), "w+", errors="replace") as messages,
          subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=messages,
                           text=True, errors="replace", start_new_session=True) as process):
        process.messages = messages
        try:
            yield process
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def finish(test, process, statuses=(0,)):
    output = process.communicate()[0]
    process.messages.seek(0)
    test.assertIn(process.returncode, statuses,
                  f"{shlex.join(process.args)}\n{process.messages.read()}")
    return output


def await_ready(test, process):
    if process.stdout.readline() != "ready\n":
        finish(test, process, statuses=())


def some(test, names):
    """Most of them, and at least one."""
    return [name for name in names if test.maybe(0.8)] or names[:1]


def task_filter(test):
    cpus = ",".join(map(str, some(test, online_cpus())))
    return test.rng.choices([["-a"], ["-C", cpus], ["-p", str(os.getpid()), "--children"], []],
                            [15, 2, 2, 1])[0]


def targets(test):
    """Options that need a return need a function among them, as every scenario's first is."""
    names = some(test, test.scenario.targets)
    return names + test.scenario.targets[:all(map(INSTANT.search, names))]


def recording(test, names):
    """Options of trace, record and hook add."""
    kernel = [name for name in names if not name.startswith("u:")]
    buffer, slow = test.combination(BUFFERS, [[], ["-t", "1ms"]])
    options = [*buffer, *slow, *["--errors"] * test.maybe(0.1)] if kernel == names else [*buffer]
    options += test.scenario.options * test.maybe(0.8)
    options += test.rng.choices([[], ["--all-stacks"], ["--no-stack"]], [2, 2, 1])[0]
    if kernel and test.graphs and test.maybe(0.9):
        spare = "--all-stacks" in options and "interrupt_stacks" in test.without
        # With KASAN, a stack for every callee makes opening a file take seconds. The next ktrail
        # would take minutes to start, which cannot be told from a hang.
        shallow = "--all-stacks" in options and configured("KASAN")
        options += ["--graph", *["--no-interrupts"] * (test.maybe(0.3) or spare),
                    *["-D", "3"] * (test.maybe(0.1) or shallow)]
    elif kernel == names and test.maybe(0.3):
        options += test.rng.choice([["--args"], ["-A", "arg1:x"], ["--if", "arg1 != 1"]])
    return options


def session(test, *args, task_filters=True):
    """Runs for a while, perhaps stopped as by Ctrl-Z, and ends in one way or another."""
    command = ["ktrail", *args, *(task_filter(test) if task_filters else [])]
    name = f"session {test.number()}"
    yield f"start {name}: {shlex.join(command)}"
    with started(*command, *ARMED) as process:
        if test.maybe(0.05):
            time.sleep(2 * test.rng.random())
            test.step(f"kill {name} while it starts")
            process.kill()
            return finish(test, process, [-signal.SIGKILL])
        await_ready(test, process)
        ending = test.rng.choices(["end", "interrupt", "kill"], [2, 1, 2])[0]
        if test.maybe(0.5):
            yield f"stop {name}"
            process.send_signal(signal.SIGSTOP)
            if ending != "kill":
                yield f"continue {name}"
                process.send_signal(signal.SIGCONT)
        yield f"{ending} {name}"
        if ending != "end":
            process.send_signal(signal.SIGKILL if ending == "kill" else signal.SIGINT)
        finish(test, process, [-signal.SIGKILL if ending == "kill" else 0])


def following(test, names):
    """Like a graph, --async hooks every function."""
    kernel = not any(name.startswith("u:") for name in names)
    return ["--async"] * (kernel and test.graphs and test.maybe(0.4))


@activity(weight=12, step_weight=2, most=4, session=True)
def record(test):
    names, file = targets(test), test.new_file()
    yield from session(test, "record", *names, *recording(test, names),
                       *following(test, names), "-o", file.name,
                       "--keep-last", "2M")
    file.unlink(missing_ok=True)


@activity(weight=2, step_weight=2, session=True)
def trace(test):
    names = targets(test)
    yield from session(test, "trace", *names, *recording(test, names), *following(test, names),
                       "-o", "/dev/null")


@activity(weight=1, step_weight=2, session=True)
def latency(test):
    names = [name for name in targets(test) if not name.startswith("u:")] or ["do_exit"]
    yield from session(test, "latency", *names, *test.rng.choice(
        [[], ["--by", "stack"], ["--by", "comm"], ["-t", "1ms"], ["--errors"]]))


@activity(weight=0.7, step_weight=2, session=True)
def span(test):
    yield from session(test, "latency", *test.rng.choice(SPANS))


@activity(weight=0.7, step_weight=2, session=True, needs=["HAVE_HW_BREAKPOINT", "KALLSYMS_ALL"])
def watchpoint(test):
    yield from session(test, "trace", test.rng.choice(WATCHPOINTS), *test.rng.choice(BUFFERS), "-o",
                       "/dev/null")


@activity(weight=0.7, step_weight=2, session=True, needs=["DEBUG_INFO_BTF_MODULES"])
def objects(test):
    yield from session(test, "trace", *test.rng.choice(OBJECTS), *test.rng.choice(BUFFERS), "-o",
                       "/dev/null", task_filters=False)


@activity(weight=1, step_weight=2, session=True)
def profile(test):
    file = test.new_file()
    yield from session(test, "profile", *test.rng.choice(PROFILES), "--no-inline", "-o",
                       file.name, *test.rng.choice([["--stacks", "kernel"], ["--unwind", "fp"]]))
    file.unlink(missing_ok=True)


@activity(weight=1, session=True)
def standing_hooks(test):
    names = [name for name in targets(test) if not name.startswith("u:")] or ["do_exit"]
    command = ["hook", "add", *names, *recording(test, names)]
    yield f"ktrail {shlex.join(command)}"
    ktrail(*command)
    if test.maybe(0.3):
        yield "read the standing hooks"
        ktrail("record", "--no-follow", "-o", "standing.data")
    command = ["hook", "rm", *test.rng.choice([names, ["--all"]])]
    yield f"ktrail {shlex.join(command)}"
    ktrail(*command)


@activity(weight=0, step_weight=0, session=True)
def graph_of_nothing(test):
    """Patching every function is slow. While this one lasts, other graphs come and go quickly."""
    command = ["ktrail", "trace", "--graph", "sys:reboot", "-a", "-o", "/dev/null"]
    yield f"start {shlex.join(command)}"
    with started(*command, *ARMED) as process:
        await_ready(test, process)
        yield "end the graph of sys:reboot"
        finish(test, process)


class Caller(threading.Thread):
    """Makes known calls, and sleeps in one, all the while that the others act."""

    def __init__(self):
        super().__init__(daemon=True)
        self.begin, self.end = threading.Event(), threading.Event()
        self.rounds, self.results = 0, set()
        self.start()

    def run(self):
        self.begin.wait()
        while not (self.rounds and self.end.is_set()):
            self.results.add(call("nest", 1, 3))
            call("sleep", 40)
            self.rounds += 1


@activity(weight=12, step_weight=0.05, session=True, lasting=True)
def exact_session(test):
    """Whatever happens around it, it has every call of its own thread and no other."""
    yield "start the exact session"
    caller, file = Caller(), test.new_file()
    with started("ktrail", "record", *NEST_COUNTS, "shape_sleep", "--tid", str(caller.native_id),
                 "-o", file.name, *ARMED) as process, contextlib.ExitStack() as stack:
        stack.callback(caller.end.set)
        await_ready(test, process)
        caller.begin.set()
        yield "end the exact session"
        caller.end.set()
        caller.join()
        finish(test, process)
    info = Recording(file).info()
    made = times(NEST_COUNTS, 3 * caller.rounds) | {"shape_sleep": caller.rounds}
    test.assertEqual({row["func"]: (row["count"], row["returned"]) for row in info["functions"]},
                     {name: (count, count) for name, count in made.items()})
    test.assertEqual((caller.results, info["lost"]), ({3 * 21}, 0), info["lost_by_cause"])
    test.counted += sum(made.values())
    file.unlink()


@activity(weight=2, step_weight=0.15, most=3, lasting=True)
def sleeper(test):
    threads = test.rng.choice([0, 0, 20])
    command = test.rng.choice([["sleep", "1d"], workload("wait", 41, threads=threads),
                               workload("tail-wait", 41, threads=threads)])
    name, wake = f"sleeper {test.number()}", command[0] == WORKLOAD and test.maybe(0.7)
    yield f"start {name}: {shlex.join(command)}"
    with started(*command) as process:
        until(lambda: task_state(process.pid) in "SZ")
        yield f"{'wake' if wake else 'kill'} {name}"
        if wake:
            until(lambda: call("release") or process.poll() is not None)
            test.assertEqual(finish(test, process), f"{42 * (1 + threads)}\n")


@activity(weight=2, step_weight=0.1, lasting=True)
def server(test):
    """It falls asleep anew whenever sleepers are woken, beneath whatever is hooked by then."""
    command = workload("wait", 41, count=10**6)
    yield f"start a server: {shlex.join(command)}"
    with started(*command):
        yield "kill the server"


@activity(weight=1)
def other_work(test):
    yield from test.rng.choice(test.scenarios).work(test)


@activity(weight=0.3, step_weight=0.5)
def timer_interrupts(test):
    yield "start a timer that calls shapes"
    call("ticker-start", 5 * 10**6)
    yield "stop the timer"
    call("ticker-stop")


@activity(weight=3, step_weight=0.1, needs=["KPROBE_EVENTS"])
def kretprobes(test):
    names = some(test, test.scenario.shared)
    yield f"put kretprobes on {' '.join(names)}"
    test.shared = True
    with (tracefs.setting("kprobe_events", "\n".join(f"r64:peers/{name} {name}" for name in names)),
          tracefs.setting("events/peers/enable", 1, 0)):
        yield "remove the kretprobes"


@activity(weight=1, step_weight=0.3, needs=["FUNCTION_GRAPH_TRACER"])
def function_graph(test):
    names = " ".join(some(test, test.scenario.shared))
    yield f"start function_graph on {names}"
    test.shared = True
    with tracefs.function_graph(names):
        yield "end function_graph"


@activity(weight=0.3, step_weight=0.5, needs=other_tracers.FEXIT)
def bpf(test):
    name = test.rng.choice([name for name in test.scenario.shared if "shape" not in name]
                           or [other_tracers.FUNCTION])
    yield f"attach BPF to the return of {name}"
    with contextlib.closing(other_tracers.Fexit(name)) as program, program.attached():
        yield "detach BPF"


@activity(weight=0.5, step_weight=0.5, needs=["PERF_EVENTS"])
def perf(test):
    yield "start sampling stacks with perf"
    with contextlib.ExitStack() as stack:
        for cpu in online_cpus():
            stack.callback(os.close, perf_events.sample_stacks(cpu, 20 * 10**6))
        yield "end perf"


def remove_livepatch():
    """Whether it is gone. Its transition may have to wait for sleepers."""
    with contextlib.suppress(BlockingIOError, FileNotFoundError):
        rmmod("ktrail_patch")
    return not loaded("ktrail_patch")


@activity(weight=0.3, step_weight=0.5, lasting=True, needs=["LIVEPATCH", "X86"])
def livepatch(test):
    yield "apply the livepatch, unless it is still on its way out"
    if applied := remove_livepatch():
        test.priorities.add(other_tracers.PATCHED)
        insmod("ktrail_patch")
    yield "disable the livepatch"
    if applied:
        (other_tracers.PATCH / "enabled").write_text("0")
