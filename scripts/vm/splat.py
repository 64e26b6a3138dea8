# SPDX-License-Identifier: GPL-2.0
"""What a fault looks like in the kernel's log, for the runner and for tests inside a guest."""

import re

SPLAT = re.compile(r"WARNING:|BUG:|kernel BUG at|Oops|Kernel panic|Call Trace:|UBSAN:|"
                   r"general protection fault|INFO: (task|rcu|trying)|detected stall|ftrace bug")
