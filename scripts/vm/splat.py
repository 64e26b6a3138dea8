# SPDX-License-Identifier: GPL-2.0
"""What a fault looks like in the kernel's log, for the runner and for tests inside a guest."""

import re

# "WARNING: See https://..." is advice on a processor's microcode.
SPLAT = re.compile(r"WARNING:(?! See https)|BUG:|kernel BUG at|Oops|Kernel panic|Call [Tt]race:|"
                   r"UBSAN:|general protection fault|INFO: (task|rcu|trying)|detected stall|"
                   r"ftrace bug")
