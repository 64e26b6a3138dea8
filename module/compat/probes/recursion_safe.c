// SPDX-License-Identifier: GPL-2.0
/* An ops has to ask for no recursion guard (before 5.11). */
#include <linux/ftrace.h>

int probe = FTRACE_OPS_FL_RECURSION_SAFE;
