# SPDX-License-Identifier: GPL-2.0
"""The base class of stress tests: their scale and seed, background load, and a check for leaks."""

import contextlib
import os
import random
import re
import shlex
import signal
import sys
import time
from pathlib import Path

from tests.harness import short_name
from tests.harness.client import Client
from tests.harness.guest import GuestTest, call, configured, loaded, workload
from tests.harness.kernel import insmod
from tests.harness.process import run

DEBUGFS = Path("/sys/kernel/debug")
SHAPES = "ktrail_test:shape_*"
NEST_COUNTS = {"shape_outer": 1, "shape_middle": 2, "shape_leaf": 3}
LONGEST = 4 * 3600

# kmemleak passes over younger objects.
LEAK_AGE = 5


def times(counts, factor):
    return {name: count * factor for name, count in counts.items()}


def start_all_cpus():
    for switch in sorted(Path("/sys/devices/system/cpu").glob("cpu*/online")):
        if switch.read_text() == "0\n":
            switch.write_text("1")
    os.sched_setaffinity(0, range(os.cpu_count()))
    assert os.cpu_count() >= int(os.environ.get("STRESS_CPUS", 1)), "some CPUs did not start"


def mount_debugfs():
    if not os.path.ismount(DEBUGFS):
        run("mount", "-t", "debugfs", "debug", DEBUGFS)


def kernel_memory():
    """Bytes of each kind that the module takes, once the caches have let go of what they can."""
    for cache in Path("/sys/kernel/slab").glob("kmalloc-[0-9]*"):
        (cache / "shrink").write_text("1")
    slabs = re.findall(r"(?m)^kmalloc-\d\S* +(\d+) +\d+ +(\d+)", Path("/proc/slabinfo").read_text())
    info = dict(re.findall(r"(\w+): +(\d+) kB", Path("/proc/meminfo").read_text()))
    return {"kmalloc": sum(int(count) * int(size) for count, size in slabs),
            "vmalloc": int(info["VmallocUsed"]) << 10, "percpu": int(info["Percpu"]) << 10}


class StressTest(GuestTest):
    scale = float(os.environ.get("STRESS_SCALE", 1))
    seed = int(os.environ.get("STRESS_SEED", 1))

    def setUp(self):
        signal.alarm(0)  # the runner has a limit for the whole guest
        start_all_cpus()
        super().setUp()
        self.rng = random.Random(self.seed)

    def scaled(self, full, least=1):
        return max(round(full * self.scale), least)

    def report(self, text):
        print(f"{short_name(self)}: {text}", file=sys.stderr, flush=True)

    def client(self):
        if not loaded("ktrail"):
            insmod()
        return Client()

    @contextlib.contextmanager
    def under_load(self):
        """Tasks and a timer keep calling shapes, and must all get the right results."""
        calls = 2000
        lines = "; ".join(shlex.join(workload(shape, 1, calls, path, threads=1))
                          for shape, path in (("nest", "deep"), ("tail", "alloca")))
        output = self.new_file()
        with open(output, "w") as file:
            busy = self.spawn("sh", "-ec", f"until {lines}; [ -e stop ]; do sleep 0.05; done",
                              stdout=file, stderr=file)
        call("ticker-start", 3 * 10**6)
        yield
        self.assertGreater(call("ticker-stop"), 0)
        Path("stop").touch()
        self.assertEqual(busy.wait(), 0)
        Path("stop").unlink()
        self.assertEqual(set(output.read_text().split()), {str(2 * calls * 21), str(2 * calls * 7)})

    def assertNoLeaks(self):
        """Where the kernel has kmemleak. It reports an object in the second scan that misses it."""
        if not configured("DEBUG_KMEMLEAK"):
            return
        mount_debugfs()
        time.sleep(LEAK_AGE)
        for _ in range(2):
            (DEBUGFS / "kmemleak").write_text("scan")
        report = (DEBUGFS / "kmemleak").read_text()
        (DEBUGFS / "kmemleak").write_text("clear")
        self.assertFalse(report, f"kmemleak reports:\n{report}")
        self.report("kmemleak is clean")
