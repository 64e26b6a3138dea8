// SPDX-License-Identifier: GPL-2.0
/* A task's state is named __state (5.14). */
#include <linux/sched.h>

int probe = offsetof(struct task_struct, __state);
