# SPDX-License-Identifier: GPL-2.0
"""With no mitigation against it, the return trampoline goes on by an indirect jump."""

import os

from tests.harness import perf_events
from tests.harness.guest import NEST, SYSCALL_ENTRY, GuestTest, call, needs, outline

# On this clock an interrupt can come between any two instructions.
MACHINE = ["--icount", "--append", "mitigations=off"]
JUMP = "kt_arch_trampoline_jump"


@needs("X86")
class ReturnByJump(GuestTest):
    def setUp(self):
        super().setUp()
        self.load()
        self.symbols = perf_events.Symbols()

    def stacks(self, chains):
        return [[self.symbols.name(address - bool(n)) for n, address in enumerate(chain)]
                for chain in chains]

    def test_calls_return_that_way_with_their_results(self):
        session = self.session("shape_*")
        with perf_events.at_instruction(self.symbols.address(JUMP)) as chains:
            results = [call("nest", 1), call("tail", 1), call("wide", 1)]
        calls = session.stop().calls()
        self.assertEqual(results, [21, 7, 8002])
        self.assertEqual(outline(calls[:8]), [*NEST, (0, "shape_tail"), (1, "shape_leaf")])
        self.assertReturned(calls)
        self.assertGreaterEqual(len(chains), len(NEST) + 2)
        self.assertEqual({names[-1] for names in self.stacks(chains)}, {SYSCALL_ENTRY})

    @needs("UNWINDER_ORC")
    def test_the_kernel_unwinds_from_an_interrupt_at_the_jump(self):
        """The interrupt's own frame may then lie where the return address was."""
        session = self.session("--no-stack", "-t", "1s", "shape_*", "-p", os.getpid())
        landed = []
        for period in range(50021, 50421):
            with perf_events.by_clock(period) as chains:
                call("nest", count=20000)
            landed += [names for names in self.stacks(chains) if names[0] == JUMP]
            if len(landed) >= 12:
                break
        session.stop()
        self.assertGreaterEqual(len(landed), 12)
        for names in landed:
            callers = names[1:names.index("path_direct")]
            self.assertIn(callers, [[], ["shape_outer"], ["shape_middle", "shape_outer"]])
            self.assertEqual(names[-1], SYSCALL_ENTRY)
