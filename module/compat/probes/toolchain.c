// SPDX-License-Identifier: GPL-2.0
/* Compiles against every kernel. */
#include <linux/types.h>

u32 probe;
