// SPDX-License-Identifier: GPL-2.0
/* Registering a uprobe gives a handle, and a filter has no context (6.12). */
#include <linux/uprobes.h>

void *probe = uprobe_unregister_nosync;
