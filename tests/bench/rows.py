# SPDX-License-Identifier: GPL-2.0
"""The rows that run.py prints, with their limits. Each side names a function in measures/."""

from typing import NamedTuple, Optional


class Row(NamedTuple):
    what: str
    ours: str
    peer: Optional[str]
    peer_name: str
    limit: float  # on instructions added, as a share of the peer's; without a peer, as they are
    bare: Optional[str] = "calls.bare"  # the same work with no tracer, subtracted from both


def read_row(what, ours, limit):
    return Row(what, ours, "graphs.function_graph", "function_graph", limit, bare="graphs.bare")


ROWS = [
    Row("timed call, no stack", "calls.timed", "calls.function_graph", "function_graph", 0.2),
    Row("timed call, discarded by -t", "calls.discarded", "calls.function_graph", "function_graph",
        0.22),
    Row("timed call with its stack", "calls.with_stack", "calls.function_with_stack",
        "function + stack", 0.12),
    Row("call by a filtered-out task", "calls.filtered_out", "calls.function_graph_filtered_out",
        "function_graph + pid", 0.06),
    Row("a million calls to disk", "disk.million_ktrail", "disk.million_trace_cmd",
        "trace-cmd record", 0.4, bare="disk.million_bare"),
    Row("the reader's share of a million", "disk.million_reader", None, "", 200, bare=None),
    Row("loaded, nothing hooked", "calls.unhooked", None, "", 0),
    read_row("graph of a sysfs read", "graphs.kept", 0.15),
    read_row("graph, discarded by --errors", "graphs.only_errors", 0.22),
    read_row("graph, discarded by -t", "graphs.only_slow", 0.22),
    read_row("graph with --args", "graphs.with_args", 0.35),
    Row("outside a graph, untraced task", "graphs.outside_untraced",
        "graphs.function_graph_outside_untraced", "function_graph + pid", 0.04),
    Row("outside a graph, traced task", "graphs.outside_traced",
        "graphs.function_graph_outside_traced", "function_graph", 0.04),
    Row("latency", "calls.latency", "calls.bpftrace", "bpftrace", 0.2),
    Row("latency --by stack", "calls.latency_by_stack", "calls.bpftrace_by_stack", "bpftrace", 0.1),
    Row("tracepoint with its arguments", "links.tracepoint", "links.tracefs_event", "tracefs", 0.5,
        bare="links.pairs"),
    Row("span between tracepoints", "links.span", "links.span_bpftrace", "bpftrace", 0.3,
        bare="links.pairs"),
    Row("graph with --async", "links.graph", "graphs.kept", "the graph alone", 1.1,
        bare="graphs.bare"),
    Row("--async, an untraced hand-off", "links.handoff:--async", None, "", 100,
        bare="links.handoff"),
    Row("--async, an untraced switch", "links.switch:--async", None, "", 100, bare="links.switch"),
    Row("--packet, another packet", "links.other_packets", "links.other_packets_bpftrace",
        "bpftrace", 0.55, bare="links.packets"),
    Row("offcpu, a context switch", "samples.switch_ktrail", "samples.switch_bpftrace", "bpftrace",
        0.27, bare="samples.switch_bare"),
    Row("offcpu, kernel stacks only", "samples.switch_ktrail_kernel",
        "samples.switch_bpftrace_kernel", "bpftrace", 0.25, bare="samples.switch_bare"),
    Row("malloc", "samples.malloc_ktrail", "samples.malloc_bpftrace", "bpftrace", 1,
        bare="samples.malloc_bare"),
    Row("start to first event", "startup.loaded", "startup.bpftrace", "bpftrace", 0.2, bare=None),
    Row("start, loading the module too", "startup.unloaded", "startup.bpftrace", "bpftrace", 1,
        bare=None),
]

# Instructions from one tick of a timer to the next, which bounds the time with interrupts off.
INTERRUPT_ROWS = [
    Row(what, ours, None, "", 200000, bare=None) for what, ours in (
        ("-t, 5,000 calls, -b 1M", "interrupts.small_tree"),
        ("-t, 500,000 calls, -b 64M", "interrupts.large_tree"),
        ("-t, the reader stopped", "interrupts.reader_stopped"),
        ("new stacks, 120 deep", "interrupts.new_stacks"),
        ("an end with 1,000 asleep", "interrupts.sleepers"))
]

# In bytes, on a real clock.
SIZE_ROWS = [
    Row("graphs of 20,000 reads", "disk.size_ktrail", "disk.size_trace_cmd", "trace-cmd, zstd",
        0.5, bare=None),
]

MEMORY_CPUS = 4
MEMORY_LIMIT = 32 << 20


class ParallelRow(NamedTuple):
    what: str
    ours: str
    shape: str  # of the workload


BUSY_CPUS = (1, 2, 4)
PARALLEL_CALLS = {"getppid": 20000, "zero": 10000, "cpu-list": 500}  # on each CPU

# Of the instructions added to a call, from one busy CPU to more. Four CPUs share one clock, so each
# gets four times the timer ticks for a call, and a graph traces those too.
PARALLEL_GROWTH = 1.06

# None of these may have a cache line that two CPUs write.
PARALLEL_ROWS = [
    ParallelRow("timed call, no stack", "parallel.timed", "getppid"),
    ParallelRow("timed call, with --duration", "parallel.with_duration", "getppid"),
    ParallelRow("timed call, discarded by -t", "parallel.discarded", "getppid"),
    ParallelRow("latency", "parallel.latency", "getppid"),
    ParallelRow("graph of a read of /dev/zero", "parallel.graph", "zero"),
    ParallelRow("graph, discarded by -t", "parallel.graph_discarded", "zero"),
]

# Each of these must have one, which shows that the check can fail.
SHARING_ROWS = [
    ParallelRow("ktrail's count for -n", "parallel.with_count", "getppid"),
    ParallelRow("the kernel's, for one sysfs file", "parallel.untraced:cpu-list", "cpu-list"),
]
