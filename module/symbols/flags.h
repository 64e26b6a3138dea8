/* SPDX-License-Identifier: GPL-2.0 */
/* The names and bits of flags, as the kernel that the module is compiled for has them. */
#ifndef KT_SYMBOLS_FLAGS_H
#define KT_SYMBOLS_FLAGS_H

#include <linux/skbuff.h>

#define KT_FLAGS_ROOM (24 << 10)

/* Adds a KTRAIL_A_FLAG for each. */
int kt_flags_put(struct sk_buff *reply);

#endif
