# SPDX-License-Identifier: GPL-2.0
"""The rows that run.py prints, with their limits. Each side names a function of measures.py."""

from typing import NamedTuple, Optional


class Row(NamedTuple):
    what: str
    ours: str
    peer: Optional[str]
    peer_name: str
    limit: float  # on instructions added, as a share of the peer's; without a peer, as they are
    bare: Optional[str] = "getppid_bare"  # the same work with no tracer, subtracted from both


ROWS = [
    Row("timed call, no stack", "getppid_timed", "getppid_graph", "function_graph", 0.25),
    Row("timed call with its stack", "getppid_stack", "getppid_function_stack",
        "function + stack", 0.12),
    Row("call by a filtered-out task", "getppid_bystander", "getppid_graph_bystander",
        "function_graph + pid", 0.5),
    Row("a million calls to disk", "million_ktrail", "million_trace_cmd", "trace-cmd record", 0.4,
        bare="million_bare"),
    Row("loaded, nothing hooked", "getppid_loaded", None, "", 0),
    Row("graph of a sysfs read", "read_ktrail", "read_graph", "function_graph", 0.25,
        bare="read_bare"),
    Row("getppid beside that graph", "getppid_beside_ktrail", "getppid_beside_graph",
        "function_graph", 0.25),
    Row("latency", "latency_ktrail", "latency_bpftrace", "bpftrace", 0.2),
    Row("latency --by stack", "latency_ktrail_stack", "latency_bpftrace_stack", "bpftrace", 0.1),
    Row("offcpu, a context switch", "switch_ktrail", "switch_bpftrace", "bpftrace", 0.27,
        bare="switch_bare"),
    Row("offcpu, kernel stacks only", "switch_ktrail_kernel", "switch_bpftrace_kernel", "bpftrace",
        0.25, bare="switch_bare"),
    Row("malloc", "malloc_ktrail", "malloc_bpftrace", "bpftrace", 1, bare="malloc_bare"),
    Row("start to first event", "start_ktrail", "start_bpftrace", "bpftrace", 0.2, bare=None),
    Row("start, loading the module too", "start_ktrail_unloaded", "start_bpftrace", "bpftrace", 1,
        bare=None),
]

# Instructions from one tick of a timer to the next, which bounds the time with interrupts off.
INTERRUPT_ROWS = [
    Row(what, ours, None, "", 200000, bare=None) for what, ours in (
        ("-t, 5,000 calls, -b 1M", "off_small_tree"),
        ("-t, 500,000 calls, -b 64M", "off_large_tree"),
        ("-t, the reader stopped", "off_reader_stopped"),
        ("new stacks, 120 deep", "off_new_stacks"),
        ("an end with 1,000 asleep", "off_sleepers"))
]

# In bytes, on a real clock.
SIZE_ROWS = [
    Row("graphs of 20,000 reads", "size_ktrail", "size_trace_cmd", "trace-cmd, zstd", 0.5,
        bare=None),
]

MEMORY_CPUS = 4
MEMORY_LIMIT = 32 << 20
