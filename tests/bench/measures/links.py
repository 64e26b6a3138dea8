# SPDX-License-Identifier: GPL-2.0
"""Measures what follows a request through the kernel: tracepoints, --async, spans and --packet."""

import json
import re

from tests.bench.measures import graphs, tracers
from tests.bench.measures.calls import ONE_CALL
from tests.bench.measures.loops import CALLS, GETPPID, release, run_loop, waiting
from tests.bench.measures.samples import SWITCH_LOOP, TURNS
from tests.bench.measures.tracers import recording, under_bpftrace
from tests.harness import tracefs
from tests.harness.bench import expect
from tests.harness.guest import WORKLOAD, Recording, loaded
from tests.harness.kernel import insmod
from tests.harness.network import PORT, sender
from tests.harness.process import run

PAIR_LOOP = waiting("pair", CALLS)  # each fires t:test_begin, and then t:test_end
TIMER_LOOP = waiting("handoff-timer", CALLS)
PACKETS = 5000
PACKET_LOOP = waiting("udp", PACKETS)


def load_shapes():
    if not loaded("ktrail_test"):
        insmod("ktrail_test")


def pairs():
    load_shapes()
    return run_loop(PAIR_LOOP, CALLS)


def tracepoint():
    with recording("--no-stack", "--args", "t:test_begin", "--", *PAIR_LOOP,
                   calls={"t:test_begin": CALLS}) as process:
        spent = release(process)
    first = run("sh", "-c", "ktrail export --format jsonl | head -n1").stdout
    expect("an argument", json.loads(first)["values"]["level"], -3)
    return spent


def tracefs_event():
    with (tracers.tracer("nop", "", CALLS, CALLS),
          tracefs.setting("events/ktrail_test/test_begin/enable", 1, 0)):
        return pairs()


def span():
    with tracers.latency("t:test_begin..t:test_end", "--key", "key", "--", *PAIR_LOOP,
                         calls=CALLS) as process:
        return release(process)


def span_bpftrace():
    spent, histogram = under_bpftrace(
        "tracepoint:ktrail_test:test_begin { @start[args->key] = nsecs; } "
        "tracepoint:ktrail_test:test_end /@start[args->key]/ "
        "{ @ns = hist(nsecs - @start[args->key]); delete(@start[args->key]); }", pairs)
    counts = re.findall(r"^\[.*?[])] +(\d+) \|", histogram, re.MULTILINE)
    expect("bpftrace's count", sum(map(int, counts)), CALLS)
    return spent


def graph():
    return graphs.kept("--async")


def beside_a_graph(loop, count, *options):
    """The loop is not traced, and the task that is has no call open."""
    load_shapes()
    with recording("--graph", *options, "sys:getppid", "--", *ONE_CALL, calls={GETPPID: 1}):
        spent = run_loop(loop, count)
    expect("--async was on", "--async" in Recording("ktrail.data").info()["command"], bool(options))
    return spent


def handoff(*options):
    return beside_a_graph(TIMER_LOOP, CALLS, *options)


def switch(*options):
    return beside_a_graph(SWITCH_LOOP, 2 * TURNS, *options)


def packets():
    run("ip", "link", "set", "lo", "up")
    return run_loop(PACKET_LOOP, PACKETS)


def other_packets():
    """One datagram matches, which shows that the filter was at work."""
    with recording("--packet", f"udp port {PORT}", "--", *ONE_CALL, calls={"udp_rcv": 1}):
        spent = packets()
        run(*sender("127.0.0.1"))
        return spent


def other_packets_bpftrace():
    """It tests the length in the functions of the datagram's path that have an `skb`."""
    run("ktrail", "record", "--packet", "udp", "--", WORKLOAD, "udp")
    path = [row["func"] for row in Recording("ktrail.data").info()["functions"]]
    prototypes = run("ktrail", "list", "-v", *(name for name in path if ":" not in name)).stdout
    # bpftrace takes no function with more than six parameters.
    functions = [re.search(r"(\w+)\(", line)[1] for line in prototypes.splitlines()
                 if re.search(r"sk_buff \*skb\b", line) and line.count(",") < 6]
    expect("udp_rcv is on the path", "udp_rcv" in functions, True)
    return under_bpftrace(" ".join(f"kfunc:{name} /args->skb->len == 9999/ {{ @found = count(); }}"
                                   for name in functions), packets)[0]
