# SPDX-License-Identifier: GPL-2.0
"""The parts of the kernel that stress/test_sequences.py traces, each with work that runs it.

Tracers with random targets would seldom meet. So for one phase all take their targets from one
scenario, whose work is done between their actions. A piece of work is written as an activity is,
but runs to its end at once.
"""

import mmap
import os
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from tests.harness import thermo
from tests.harness.guest import WORKLOAD, X86, call, workload
from tests.harness.kernel import insmod, online_cpus, rmmod, set_online
from tests.harness.other_tracers import FUNCTION
from tests.harness.process import run

ALL_CPUS = range(os.sysconf("SC_NPROCESSORS_CONF"))


@dataclass(frozen=True)
class Scenario:
    name: str
    work: Callable
    targets: list[str]
    # For other tracers. No kernel thread may sleep in these, or it could hold ktrail for ever.
    shared: list[str]
    length: int = 80  # of a phase, in actions; fewer where the work is slow
    options: list[str] = field(default_factory=list)  # for most recordings


def move_between_cpus(test):
    cpus = test.rng.sample(online_cpus(), len(online_cpus()))
    wake = test.maybe(0.3)
    yield f"{'wake the sleepers, and ' * wake}nap on CPUs {cpus} in turn"
    if wake:
        call("release")
    for cpu in cpus * 2:
        os.sched_setaffinity(0, {cpu})
        call("sleep", 1)
    os.sched_setaffinity(0, ALL_CPUS)


def read_a_file(test):
    size = test.rng.choice([4 << 10, 2 << 20, 8 << 20])
    yield f"read {size >> 10} KiB of zeroes into new pages"
    with mmap.mmap(-1, size, mmap.MAP_PRIVATE) as pages, open("/dev/zero", "rb", 0) as zeroes:
        if Path("/sys/kernel/mm/transparent_hugepage").exists():
            pages.madvise(mmap.MADV_NOHUGEPAGE)
        test.assertEqual(zeroes.readinto(pages), size)
    test.assertIn(os.sched_get_priority_max(os.SCHED_FIFO), test.priorities)
    test.assertFalse(os.path.exists("/nowhere"))


def call_shapes(test):
    shape, arg, result = test.rng.choice([("nest", 1, 21), ("tail", 1, 7), ("probe", 5, 5),
                                          ("recurse", 40, 40), ("wide", 1, 8002)])
    path = test.rng.choice(["direct", "deep", "maze", "hardirq", "softirq", "kworker"])
    count = test.rng.choice([1, 50])
    yield f"call {shape} {count} times on the path {path}"
    test.assertEqual(call(shape, arg, count, path), count * result)


def switch_a_cpu(test):
    if len(ALL_CPUS) > 1:
        cpu = test.rng.choice(ALL_CPUS[1:])
        on = cpu not in online_cpus()
        yield f"switch CPU {cpu} {'on' if on else 'off'}"
        set_online(cpu, on)
        os.sched_setaffinity(0, ALL_CPUS)


def reload_a_module(test):
    module = test.rng.choice(["ktrail_twin_a", "ktrail_twin_b"])
    if Path("/sys/module", module).exists():
        yield f"rmmod {module}"
        rmmod(module)
    else:
        yield f"insmod {module}, and call it"
        insmod(module)
        Path(f"/sys/module/{module}/parameters/call").write_text("50")


def run_a_program(test):
    threads, children = test.rng.choice([0, 3]), test.rng.choice([0, 2])
    command = workload(test.rng.choice(["malloc", "getppid", "cpu-list"]), count=20,
                       threads=threads, children=children)
    yield " ".join(command)
    test.assertEqual(run(*command, timeout=None).stdout, f"{20 * (1 + threads)}\n" * (1 + children))


def hand_work_off(test):
    shape, arg = test.rng.choice([("handoff", test.rng.randrange(9)), ("handoff-brief", 0),
                                  ("handoff-fates", 0), ("pair", 1), ("parts", 20)])
    yield f"call {shape} with {arg}, and send datagrams"
    call(shape, arg)
    run("ip", "link", "set", "lo", "up", timeout=None)
    test.assertEqual(run(*workload("udp", count=20), timeout=None).stdout, "20\n")


def use_the_driver(test):
    if not Path("/dev/thermo").exists() or test.maybe(0.3):
        fault = test.rng.choice([0, 0, 0, 2, 3])
        yield f"load the driver afresh with fault={fault}"
        if Path("/sys/module/thermo").exists():
            rmmod("thermo")
        insmod("thermo", f"fault={fault}")
    else:
        limit = test.rng.choice([5, 60, 200])
        yield f"set the driver's limit to {limit}, and read it"
        thermo.tell(f"limit {limit}")
        test.assertRegex(thermo.measure(), r"^21 of [68]0")


SCENARIOS = [
    Scenario("scheduler", move_between_cpus,
             ["schedule", "do_nanosleep", "shape_wait", "try_to_wake_up"],
             ["do_nanosleep", "shape_wait"]),
    Scenario("files", read_a_file, ["vfs_read", "read_zero", "do_filp_open", FUNCTION],
             ["read_zero", "do_filp_open", FUNCTION]),
    Scenario("shapes", call_shapes, ["ktrail_test:shape_*", "path_run", "shape_wait"],
             ["shape_leaf", "shape_outer", "shape_wait"], length=40),
    Scenario("hotplug", switch_a_cpu,
             ["*_cpu_dying", "*_dying_cpu", "*_cpu_starting", "stop_machine_park",
              "tick_nohz_idle_*", "*play_dead*" if X86 else "cpu_die"], ["sched_cpu_dying"]),
    Scenario("modules", reload_a_module,
             ["ktrail_twin_a:*", "ktrail_twin_b:work", "do_init_module", "sys:delete_module"],
             ["do_init_module"], length=40),
    Scenario("requests", hand_work_off,
             ["handoff_*", "sys:sendto", "t:ktrail_test:*", "t:sched_switch", "t:timer_start",
              "t:irq:softirq_entry"], ["handoff_send", "udp_rcv", "part_use"], length=30),
    Scenario("driver", use_the_driver,
             ["thermo:thermo_set_limit", "thermo:thermo_start", "thermo:thermo_probe",
              "thermo:thermo_count", f"thermo:thermo_start:{thermo.line_of('err = thermo_reset')}"],
             ["misc_open"], length=30, options=["--lines"]),
    Scenario("programs", run_a_program,
             [f"u:/ktrail/bin/{WORKLOAD}:{name}" for name in ("main", "call_*", "run_*")]
             + ["sys:execve", "do_exit", "kernel_clone"], ["kernel_clone"], length=20),
]
