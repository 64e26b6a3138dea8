# SPDX-License-Identifier: GPL-2.0
"""The rows of the report. Each side names a function of measures.py."""

from typing import NamedTuple, Optional


class Row(NamedTuple):
    what: str
    ours: str
    peer: Optional[str]
    peer_name: str
    limit: float  # on instructions added, as a share of the peer's; without a peer, as they are
    bare: str = "getppid_bare"  # the same work with no tracer, which is subtracted from both


ROWS = [
    Row("timed call, no stack", "getppid_timed", "getppid_graph", "function_graph", 0.25),
    Row("timed call with its stack", "getppid_stack", "getppid_function_stack",
        "function + stack", 0.12),
    Row("call by a filtered-out task", "getppid_bystander", "getppid_graph_bystander",
        "function_graph + pid", 0.5),
    Row("a million calls to disk", "million_ktrail", "million_trace_cmd", "trace-cmd record", 0.4,
        bare="million_bare"),
    Row("loaded, nothing hooked", "getppid_loaded", None, "", 0),
]

MEMORY_CPUS = 4
MEMORY_LIMIT = 32 << 20
