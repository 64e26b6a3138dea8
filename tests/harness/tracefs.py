# SPDX-License-Identifier: GPL-2.0
"""The kernel's own tracers, for tests and benchmarks to run beside ktrail."""

import contextlib
import re
from pathlib import Path

TRACING = Path("/sys/kernel/tracing")


def read(name):
    return (TRACING / name).read_text()


def write(name, value):
    (TRACING / name).write_text(f"{value}\n")


@contextlib.contextmanager
def setting(name, value, afterwards=""):
    write(name, value)
    try:
        yield
    finally:
        write(name, afterwards)


@contextlib.contextmanager
def tracer(name, function):
    with setting("set_ftrace_filter", function), setting("current_tracer", name, "nop"):
        yield


@contextlib.contextmanager
def function_graph(function):
    """Gives a function that counts the returns seen so far."""
    with tracer("function_graph", function):
        yield lambda: len(re.findall(r"\|\s+(\w+.*\(\);|})", read("trace")))


@contextlib.contextmanager
def kretprobe(function):
    """Likewise."""
    write("trace", "")
    with (setting("kprobe_events", f"r:peer {function}"),
          setting("events/kprobes/peer/enable", 1, 0)):
        yield lambda: read("trace").count(" peer: ")
