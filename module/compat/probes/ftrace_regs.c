// SPDX-License-Identifier: GPL-2.0
/* A callback gets a struct ftrace_regs (5.11). */
#include <linux/ftrace.h>

void *probe = ftrace_get_regs;
