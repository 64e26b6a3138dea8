// SPDX-License-Identifier: GPL-2.0
/* A mapping's flags are changed through helpers (6.3). */
#include <linux/mm.h>

void *probe = vm_flags_clear;
