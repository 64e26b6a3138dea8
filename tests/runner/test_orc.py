# SPDX-License-Identifier: GPL-2.0
"""What the built module tells the kernel's unwinder about a call that returns to the trampoline."""

import re
import unittest

from tests.harness import ROOT
from tests.harness.process import output

KERNEL = ROOT / "scripts/kernel"


def folder(*args):
    return output(KERNEL, *args, timeout=None).strip()


class Orc(unittest.TestCase):
    def test_the_stack_is_unknown_from_there_on_rather_than_complete(self):
        """Livepatch would trust a stack that seems to end there."""
        for kernel, unknown in ("6.1", "sp:(und) bp:(und) type:call end:0"), ("6.12", "type:(und)"):
            module = f"{folder('--build', kernel)}/module/ktrail.ko"
            symbol = re.search(r"(\w+) . kt_arch_trampoline\n", output("nm", module))
            table = output("env", "SRCARCH=x86", f"{folder(kernel)}/tools/objtool/objtool",
                           "--dump=orc", module)
            rules = [(int(offset, 16), rule)
                     for offset, rule in re.findall(r"(?m)^\.text\+(\w+):(.*)", table)]
            self.assertIn(unknown, max(rule for rule in rules if rule[0] < int(symbol[1], 16))[1])
