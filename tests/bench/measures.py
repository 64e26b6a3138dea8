# SPDX-License-Identifier: GPL-2.0
"""Runs in a guest: takes the measures that the arguments name and prints them as JSON.

usage: tests/python -m tests.bench.measures instructions|wall|size ROUNDS NAME...

A measure returns nanoseconds per call, or bytes. It fails unless its tracer caught what it should.
"""

import collections
import contextlib
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

from tests.harness import tracefs
from tests.harness.bench import expect
from tests.harness.guest import (NO_CLOCK, WORKLOAD, Recording, Session, call, ktrail, loaded,
                                 workload)
from tests.harness.process import run

COUNTING = sys.argv[1] == "instructions"
CALLS = 50000
MILLION = 1000000
SETTLE_SECONDS = 5
HUGE_PAGES = Path("/sys/kernel/mm/transparent_hugepage/enabled")
FUNCTION = "__do_sys_getppid"
LOOP = [WORKLOAD, "--wait", "--time", f"--count={CALLS}", "getppid"]
IDLE = [WORKLOAD, "--wait", "--count=0", "getppid"]
READS = 2000
READ_LOOP = [WORKLOAD, "--wait", "--time", f"--count={READS}", "cpu-list"]
TURNS = 10000
SWITCH_LOOP = [WORKLOAD, "--wait", "--time", f"--count={TURNS}", "ping-pong"]
MALLOC_LOOP = [WORKLOAD, "--wait", "--time", f"--count={TURNS}", "malloc"]
TICK_NS = 20000
BPF_ENTRY = f"kfunc:{FUNCTION} {{ @start[tid] = nsecs; }}"


def expect_recorded(calls):
    info = Recording("ktrail.data").info()
    counts = {row["func"]: row["count"] for row in info["functions"]}
    expect("ktrail's calls and losses",
           (counts.get(FUNCTION, 0) + counts.get("show_cpus_attr", 0), info["lost"]), (calls, 0))
    os.unlink("ktrail.data")


def start(*command):
    process = subprocess.Popen(command, text=True, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                               stderr=subprocess.PIPE)
    if process.stdout.readline() != "ready\n":
        sys.exit(f"{command} did not start: {process.communicate()[1]}")
    return process


def release(process, calls=CALLS):
    """Let a waiting loop run, while this process sleeps, and return its time per call."""
    print(file=process.stdin, flush=True)
    return int(process.stdout.readline()) / calls


def loop():
    """The least of two, since the kernel has work of its own now and then."""
    return min(loop_once(), loop_once())


def loop_once():
    with start(*LOOP) as process:
        return release(process)


@contextlib.contextmanager
def recording(*args, calls):
    """`ktrail record` with its reader held still, so that only the kernel's part is timed."""
    session = Session(start("ktrail", "record", "--buffer", "16M", *args), "ktrail.data")
    with session.reader_stopped():
        yield session.process
    session.stop()
    expect_recorded(calls)


@contextlib.contextmanager
def tracer(name, events, function=FUNCTION):
    """Checks that there are at least so many events, or none, and that none was lost."""
    with tracefs.setting("buffer_size_kb", 65536, 4), tracefs.tracer(name, function):
        yield
        stats = tracefs.read("per_cpu/cpu0/stats")
        found, lost = map(int, re.match(r"entries: (\d+)\noverrun: (\d+)", stats).groups())
        expect(f"{name}'s events and losses", (min(found, events or found), lost), (events, 0))


def getppid_bare():
    if loaded("ktrail"):
        run("rmmod", "ktrail")
    return loop()


def getppid_loaded():
    run("modprobe", "ktrail")
    return loop()


def getppid_timed():
    with recording("--no-stack", "sys:getppid", "--", *LOOP, calls=CALLS) as process:
        return release(process)


def getppid_stack():
    with recording("sys:getppid", "--", *LOOP, calls=CALLS) as process:
        return release(process)


def getppid_bystander():
    with recording("sys:getppid", "--", *IDLE, calls=0):
        return loop()


def getppid_graph():
    with tracer("function_graph", 2 * CALLS):
        return loop_once()


def getppid_function_stack():
    with tracer("function", 2 * CALLS), tracefs.setting("options/func_stack_trace", 1, 0):
        return loop_once()


def getppid_graph_bystander():
    with start(*IDLE) as other, tracefs.setting("set_ftrace_pid", other.pid):
        with tracer("function_graph", 0):
            return loop()


def read_bare():
    with start(*READ_LOOP) as process:
        return release(process, READS)


def read_ktrail():
    with recording("--graph", "vfs_read", "--", *READ_LOOP, calls=READS) as process:
        return release(process, READS)


@contextlib.contextmanager
def graph_of_reads(pid, events):
    with (tracefs.setting("set_ftrace_pid", pid), tracefs.setting("set_graph_function", "vfs_read"),
          tracer("function_graph", events, function="")):
        yield


def read_graph():
    with start(*READ_LOOP) as process, graph_of_reads(process.pid, 20 * READS):
        return release(process, READS)


def getppid_beside_ktrail():
    with recording("--graph", "vfs_read", "--", *IDLE, calls=0):
        return loop_once()


def getppid_beside_graph():
    with start(*IDLE) as other, graph_of_reads(other.pid, 0):
        return loop_once()


def latency(*options):
    with start("ktrail", "latency", "-o", "latency.json", "--json", *options, "sys:getppid", "--",
               *LOOP) as process:
        spent = release(process)
    rows = json.loads(Path("latency.json").read_text())["rows"]
    expect("latency's count", sum(row["count"] for row in rows), CALLS)
    return spent


def latency_ktrail():
    return latency()


def latency_ktrail_stack():
    return latency("--by", "stack")


def under_bpftrace(program, work):
    """Returns what the work does, and what bpftrace prints at the end."""
    program += ' interval:ms:100 /!@told/ { @told = 1; printf("ready\\n"); }'
    with start("bpftrace", "-q", "-B", "none", "-e", program) as process:
        spent = work()
        process.send_signal(signal.SIGINT)
        return spent, process.communicate()[0]


def bpftrace(key):
    spent, histogram = under_bpftrace(
        f"{BPF_ENTRY} kretfunc:{FUNCTION} /@start[tid]/ "
        f"{{ @ns{key} = hist(nsecs - @start[tid]); delete(@start[tid]); }}", loop_once)
    counts = re.findall(r"^\[.*?[])] +(\d+) \|", histogram, re.MULTILINE)
    expect("bpftrace's count", min(CALLS, sum(map(int, counts))), CALLS)
    return spent


def latency_bpftrace():
    return bpftrace("")


def latency_bpftrace_stack():
    return bpftrace("[kstack]")


def run_loop(command, events):
    with start(*command) as process:
        return release(process, events)


def profiled(kind, command, events, *options):
    session = Session(start("ktrail", "profile", kind, "--unwind", "fp", "--no-inline", *options,
                            "--", *command), "ktrail.data")
    with session.reader_stopped():
        spent = release(session.process, events)
    session.stop()
    info = Recording("ktrail.data").info()
    expect("ktrail's samples and losses", (min(info["samples"], 0.97 * events), info["lost"]),
           (0.97 * events, 0))
    return spent


def switch_bare():
    return run_loop(SWITCH_LOOP, 2 * TURNS)


def switch_ktrail():
    return profiled("offcpu", SWITCH_LOOP, 2 * TURNS)


def switch_ktrail_kernel():
    return profiled("offcpu", SWITCH_LOOP, 2 * TURNS, "--stacks", "kernel")


def switch_bpftrace_kernel():
    return switch_bpftrace("kstack")


def switch_bpftrace(stacks="kstack, ustack"):
    """As bcc's offcputime does it."""
    spent, sums = under_bpftrace(
        "kprobe:finish_task_switch* { @left[((struct task_struct *)arg0)->pid] = nsecs; "
        "$left = @left[tid]; if ($left) { @ns[" + stacks + ", comm] = sum(nsecs - $left); "
        "delete(@left[tid]); } }", switch_bare)
    expect("bpftrace saw the pipe", "pipe_read" in sums, True)
    return spent


def malloc_bare():
    return run_loop(MALLOC_LOOP, TURNS)


def malloc_ktrail():
    return profiled("malloc", MALLOC_LOOP, TURNS)


def malloc_bpftrace():
    """Like ktrail, it leaves out the requests that fail."""
    spent, sums = under_bpftrace(
        'uprobe:libc:malloc /comm == "ktrail-workload"/ { @size[tid] = arg0; } '
        "uretprobe:libc:malloc /@size[tid]/ { if (retval) { "
        "@bytes[ustack, comm] = sum(@size[tid]); } delete(@size[tid]); }", malloc_bare)
    expect("bpftrace saw the bytes", f": {64 * TURNS}\n" in sums, True)
    return spent


def clock():
    """The guest's clock skips ahead while it idles, so counting leaves idle time out."""
    idle = re.search(r"idle_sleeptime *: (\d+)", Path("/proc/timer_list").read_text())
    return time.monotonic_ns() - (int(idle[1]) if COUNTING else 0)


def million(*recorder):
    run(*recorder, WORKLOAD, "getppid")  # loads the files from the host, and the module
    began = clock()
    run(*recorder, WORKLOAD, f"--count={MILLION}", "getppid", timeout=None)
    return (clock() - began) / MILLION


def million_bare():
    return million()


def million_ktrail():
    spent = million("ktrail", "record", "--buffer", "32M", "sys:getppid", "--")
    expect_recorded(MILLION)
    return spent


def million_trace_cmd():
    spent = million("trace-cmd", "record", "-b", 98304, "-p", "function_graph", "-l", FUNCTION,
                    "-F")
    stats = run("trace-cmd", "report", "--stat").stdout
    events = re.findall(r"^(?:entries|read events): (\d+)", stats, re.MULTILINE)
    expect("trace-cmd's events", sum(map(int, events)), 2 * MILLION)
    run("trace-cmd", "reset")
    tracefs.write("tracing_on", 1)
    return spent


def time_to_first_event(*command):
    began = clock()
    with subprocess.Popen(command, text=True, stdout=subprocess.PIPE,
                          stderr=subprocess.DEVNULL) as process:
        found = any("getppid" in line for line in process.stdout)
        spent = clock() - began
        process.communicate()
    expect(f"{command[0]}'s first event", found, True)
    return spent


def start_ktrail(loaded_first=True):
    ktrail("trace", "sys:getppid", "--", "true")
    if not loaded_first:
        run("rmmod", "ktrail")
    return time_to_first_event("ktrail", "trace", "sys:getppid", "--", WORKLOAD, "getppid")


def start_ktrail_unloaded():
    """With the module still to load, and its index of the kernel's functions still to make."""
    return start_ktrail(loaded_first=False)


def start_bpftrace():
    command = ["bpftrace", "-q", "-B", "none", "-c", f"{shutil.which(WORKLOAD)} getppid", "-e",
               f'kfunc:{FUNCTION} {{ printf("getppid\\n"); }}']
    run(*command)
    return time_to_first_event(*command)


def interrupts_off(options, work, calls, stopped=False):
    """The longest gap between the ticks of a timer, from a session's start to its end."""
    # The page allocator fills and empties its lists with interrupts off, so keep them short.
    Path("/proc/sys/vm/percpu_pagelist_high_fraction").write_text("100000")
    run("modprobe", "ktrail_test")
    ktrail("record", "shape_leaf", "--", *workload("leaf"))  # loads the files from the host
    run("rmmod", "ktrail")
    call("ticker-start", TICK_NS)
    session = Session(start("ktrail", "record", "--no-interrupts", *options, "--", *work, "--wait"),
                      "ktrail.data")
    with session.reader_stopped() if stopped else contextlib.nullcontext():
        print(file=session.process.stdin, flush=True)
        session.process.stdout.readline()
    recording = session.stop()
    gap = call("ticker-gap")
    call("ticker-stop")
    info = recording.info()
    expect("ktrail's calls and losses", min(info["calls"] + info["lost"], calls), calls)
    return gap


def pending_trees(buffer, leaves, count, stopped=False):
    return interrupts_off(["--graph", *NO_CLOCK, "-t", "1ms", "-b", buffer, "shape_crowd"],
                          workload("crowd", leaves, count), leaves * count, stopped)


def off_small_tree():
    return pending_trees("1M", 5000, 1)


def off_large_tree():
    return pending_trees("64M", 500000, 1)


def off_reader_stopped():
    return pending_trees("1M", 50000, 4, stopped=True)


def off_new_stacks():
    return interrupts_off(["--graph", "--all-stacks", "shape_recurse"], workload("recurse", 120),
                          120)


def off_sleepers():
    """The session ends with them asleep."""
    sleepers = f"{' '.join(workload('wait', threads=999))} >/dev/null 2>&1 &"
    wait = f"until [ $({' '.join(workload('waiters'))}) = 1000 ]; do sleep 0.01; done"
    script = f"echo ready; read _; {sleepers} {wait}; echo"
    gap = interrupts_off(["shape_wait"], ["sh", "-c", script], 1000)
    while call("waiters"):
        call("release")
    return gap


def size_ktrail():
    ktrail("record", "--buffer", "64M", "--graph", "vfs_read", "--", WORKLOAD,
           f"--count={10 * READS}", "cpu-list", timeout=None)
    size = os.path.getsize("ktrail.data")
    expect_recorded(10 * READS)
    return size


def size_trace_cmd():
    run("trace-cmd", "record", "--compression", "zstd", "-b", 262144, "-p", "function_graph", "-g",
        "vfs_read", "-F", WORKLOAD, f"--count={10 * READS}", "cpu-list", timeout=None)
    run("trace-cmd", "reset")
    tracefs.write("tracing_on", 1)
    return os.path.getsize("trace.dat")


def peak_memory(*args):
    process = subprocess.Popen(["ktrail", *args], stdout=subprocess.DEVNULL,
                               stderr=subprocess.DEVNULL)
    peak = 0
    while process.poll() is None:
        with contextlib.suppress(OSError, TypeError):
            status = Path(f"/proc/{process.pid}/status").read_text()
            peak = max(peak, int(re.search(r"RssAnon:\s+(\d+)", status)[1]) * 1024)
        time.sleep(0.05)
    expect(f"{args}'s exit status", process.returncode, 0)
    return peak


def growth(command):
    """The program's own memory for ten times the calls, as a share of that for a tenth."""
    # Whether a buffer gets a huge page depends on where it lands, and one outweighs all the rest.
    if HUGE_PAGES.exists():
        HUGE_PAGES.write_text("never")
    peaks = []
    for calls in (MILLION // 5, 2 * MILLION):
        live = ["sys:getppid", "--", WORKLOAD, f"--count={calls}", "getppid"]
        if command == "tree":
            ktrail("record", "--buffer", "64M", *live, timeout=None)
            # It maps no rings, and ends too soon to be sampled, so take the kernel's own peak.
            done = run("/usr/bin/time", "-f", "%M", "ktrail", "tree", "--no-fold", "-o",
                       "/dev/null", timeout=None)
            peaks.append(int(done.stderr.split()[-1]))
        else:
            peaks.append(peak_memory(command, *["--no-fold"] * (command == "trace"), *live))
    return peaks[1] / peaks[0]


def growth_trace():
    return growth("trace")


def growth_record():
    return growth("record")


def growth_tree():
    return growth("tree")


def kernel_memory():
    """Bytes in use that are neither a program's nor a file's."""
    kib = {name: int(size) for name, size in
           re.findall(r"(\S+): +(\d+)", Path("/proc/meminfo").read_text())}
    cached_pages = re.findall(r"count: +(\d+)", Path("/proc/zoneinfo").read_text())
    return ((kib["MemTotal"] - kib["MemFree"] - kib["AnonPages"] - kib["Cached"]) * 1024
            - sum(map(int, cached_pages)) * os.sysconf("SC_PAGESIZE"))


def memory():
    """What loading the module and a default session take, the reader's page tables included."""
    ktrail("record", "sys:getppid", "--", "true")
    run("rmmod", "ktrail")
    time.sleep(SETTLE_SECONDS)
    before = kernel_memory()
    session = Session(start("ktrail", "record", "sys:getppid", "--", *IDLE), "ktrail.data")
    taken = kernel_memory() - before
    session.stop()
    return taken


def show_bpftrace_the_headers():
    """Debian keeps most of them in a second folder, which the first one's Makefile names."""
    build = Path("/lib/modules", os.uname().release, "build")
    if common := re.search(r"(?m)^include (/.*)/Makefile$", (build / "Makefile").read_text()):
        os.environ.update(BPFTRACE_KERNEL_SOURCE=common[1], BPFTRACE_KERNEL_BUILD=str(build))


def main(rounds, *names):
    os.chdir("/ktrail")
    show_bpftrace_the_headers()
    time.sleep(SETTLE_SECONDS)
    results = collections.defaultdict(list)
    for _ in range(int(rounds)):
        for name in names:
            results[name].append(globals()[name]())
            print(f"bench: {name} {results[name][-1]:,.1f}", file=sys.stderr, flush=True)
    print(json.dumps({"kernel": os.uname().release, **results}))


if __name__ == "__main__":
    main(*sys.argv[2:])
