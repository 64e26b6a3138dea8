/* SPDX-License-Identifier: GPL-2.0 */
/* Memory of a rule's that a thread can have for a while, found by its id without a lock. */
#ifndef KT_SLOTS_H
#define KT_SLOTS_H

#include <linux/types.h>

/* A zeroed one has no slots. */
struct kt_slots {
	pid_t *owners;
	void *memory;
	u32 count;
	u32 size;
};

int kt_slots_start(struct kt_slots *slots, u32 size);
void kt_slots_free(struct kt_slots *slots);

/* Inside kt_cpu_enter(). A slot starts zeroed, and keeps what its last owner left in it. */
void *kt_slots_find(const struct kt_slots *slots, pid_t tid);
void *kt_slots_claim(struct kt_slots *slots, pid_t tid);
void kt_slots_release(struct kt_slots *slots, void *slot);

/* NULL if it is free. */
void *kt_slots_at(const struct kt_slots *slots, u32 index);

#endif
