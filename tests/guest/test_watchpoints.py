# SPDX-License-Identifier: GPL-2.0
"""w:EXPR: each write is an instant with the old and the new value, and the writer's stack."""

import os
import re
import time

from tests.harness.guest import SYSCALL_ENTRY, X86, ktrail, needs, on_cpu
from tests.harness.kernel import set_online
from tests.harness.thermo import ThermoTest, measure, tell


def changes(calls):
    return [(c["values"]["old"], c["values"]["new"], c["stack"][0]) for c in calls]


@needs("HAVE_HW_BREAKPOINT", "KALLSYMS_ALL")
class Watchpoints(ThermoTest):
    def test_who_changed_a_member(self):
        self.start()
        session = self.session("--no-inline", "w:thermo.limit")
        for cpu, command in enumerate(("limit 60", "limit 200", "cal", "limit 70")):
            with on_cpu(cpu % 2):
                tell(command)
                measure()
        calls = session.stop().calls()
        self.assertEqual(changes(calls)[1], (60, 0, "thermo_clear"))
        self.assertEqual(changes(calls)[::2], [(80, 60, "thermo_set_limit"),
                                               (0, 70, "thermo_set_limit")])
        self.assertEqual({(c["func"], c["context"], c["tid"], c["stack"][-1]) for c in calls},
                         {("w:thermo.limit", "task", os.getpid(), SYSCALL_ENTRY)})

    def test_reads_stand_in_a_graph_which_has_nothing_of_the_trap(self):
        self.start()
        session = self.mine("-G", "thermo_measure", "w:thermo.sensor->celsius:rw")
        measure()
        self.assertEqual([(c["depth"], c["func"]) for c in session.stop().calls()],
                         [(0, "thermo_measure"), (1, "thermo_sample"),
                          (2, "w:thermo.sensor->celsius:rw")])

    def test_a_module_that_loads_later_and_a_cpu_that_comes_back(self):
        set_online(1, False)
        self.addCleanup(set_online, 1, True)
        ktrail("hook", "add", "--types", "thermo.ko", "w:readings")
        for _ in range(2):
            self.start()
            set_online(1, True)
            with on_cpu(1):
                measure()
                measure()
            set_online(1, False)
        self.assertEqual(re.findall(r"w:readings\((.*)\)", ktrail("trace", "--no-follow").stdout),
                         ["old=0, new=1", "old=1, new=2"] * 2)

    def test_an_interrupt_writes_a_variable_of_the_kernel(self):
        session = self.session("w:*(unsigned long *)&jiffies")
        time.sleep(0.3)
        calls = session.stop().calls()
        self.assertIn("hardirq", {c["context"] for c in calls})
        self.assertEqual([c["values"]["old"] for c in calls[1:]],
                         [c["values"]["new"] for c in calls[:-1]])
        self.assertTrue(all(c["values"]["new"] > c["values"]["old"] for c in calls), calls)

    def test_refusals(self):
        self.start()
        cases = [([f"w:((char *)&thermo)[{at}]" for at in range(17)], "watchpoints are in use"),
                 (["w:thermo"], "is not of 1, 2, 4 or 8 bytes"),
                 (["w:readings + 1"], "has no address"),
                 (["w:*(int *)((char *)&thermo + 1)"], "a multiple of its size"),
                 (["w:*(int *)0x1000"], "not in the kernel's memory")]
        if X86:
            cases.append((["w:*(long *)0xfffffe0000000000"], "cannot watch that address safely"))
        for targets, words in cases:
            with self.subTest(words):
                self.assertIn(words, ktrail("trace", "-d", 1, *targets, status=1).stderr)
        self.assertIn("new=1", ktrail("trace", "w:readings", "--", "cat", "/dev/thermo").stdout)
