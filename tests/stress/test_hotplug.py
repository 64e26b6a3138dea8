# SPDX-License-Identifier: GPL-2.0
"""CPUs and modules come and go under a session, which goes on with the right counts and names."""

import collections
import os
from pathlib import Path

from tests.harness.guest import call, on_cpu
from tests.harness.kernel import insmod, online_cpus, rmmod, set_online
from tests.harness.stress import StressTest

TWINS = {"ktrail_twin_a": "twin_a_call", "ktrail_twin_b": "twin_b_call"}

# What runs as a CPU dies and starts, and as a module comes and goes.
MACHINERY = ["*cpuhp*", "*cpu_up*", "*cpu_down*", "*cpu_d[ie]*", "*_idle*", "*play_dead*",
             "*secondary*", "*stop*", "*module*", "schedule*"]


class Hotplug(StressTest):
    def test_cpus_and_modules(self):
        cpus = online_cpus()
        self.addCleanup(os.sched_setaffinity, 0, cpus)
        for cpu in cpus[1:]:
            self.addCleanup(set_online, cpu, True)
        for twin in TWINS:
            self.addCleanup(self.unload, twin)
        with self.client() as client:
            client.prepare(*MACHINERY).start(standing=True)
        set_online(cpus[-1], False)
        session = self.session("shape_wide", "shape_wait", *(f"{twin}:work" for twin in TWINS))
        sleeper = self.sleepers()
        expected, steps = collections.Counter(), self.scaled(100, 4)

        with self.under_load():
            for turn in range(steps):
                cpu = self.rng.choice(cpus[1:])
                set_online(cpu, cpu not in online_cpus())
                twin = list(TWINS)[turn % 2]
                insmod(twin)
                for cpu in online_cpus():
                    with on_cpu(cpu):
                        self.assertEqual(call("wide", 1), 8002)
                        Path(f"/sys/module/{twin}/parameters/call").write_text("2")
                    expected[cpu, "ktrail_test", "shape_wide", "call_wide"] += 1
                    expected[cpu, twin, "work", TWINS[twin]] += 2
                rmmod(twin)

        call("release")
        self.assertEqual(sleeper.communicate()[0], "42\n")
        recording = session.stop()
        wait, *calls = recording.calls()
        self.assertEqual(collections.Counter((c["cpu"], c["module"], c["func"], c["stack"][0])
                                             for c in calls), expected)
        self.assertReturned([wait, *calls])
        self.assertEqual(recording.losses(), {})
        self.report(f"{steps} changes of CPU and of module")
