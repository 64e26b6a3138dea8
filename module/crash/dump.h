/* SPDX-License-Identifier: GPL-2.0 */
/* Keeps the page by which the reader of a crash dump finds the module's data. */
#ifndef KT_CRASH_DUMP_H
#define KT_CRASH_DUMP_H

#include <linux/types.h>

struct kt_shadow;

int kt_dump_init(void);
void kt_dump_exit(void);

/* Under kt_lock, as a session starts. The costs are as in KTRAIL_A_COST_INSIDE and its kin. */
void kt_dump_refresh(u32 cost_inside, u32 cost_whole);

/* For a crash. The first keeps the task's open calls, whose entries may have been overwritten. */
void kt_dump_keep_calls(const struct kt_shadow *shadow);
void kt_dump_note_panic(void);

#endif
