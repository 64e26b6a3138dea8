// SPDX-License-Identifier: GPL-2.0
/* Ids are handed out in order, so a thread nearly always gets the first slot that it tries. */
#include <linux/vmalloc.h>

#include "engine.h"
#include "shadow.h"
#include "slots.h"

#define WINDOW 16U

static u32 index_of(const struct kt_slots *slots, pid_t tid, u32 attempt)
{
	/* Later attempts stride, so as to leave a run of ids that are all in use. */
	return (tid + attempt * (slots->count / WINDOW + 1)) & (slots->count - 1);
}

static void *memory_at(const struct kt_slots *slots, u32 index)
{
	return slots->memory + (size_t)index * slots->size;
}

void *kt_slots_at(const struct kt_slots *slots, u32 index)
{
	return READ_ONCE(slots->owners[index]) ? memory_at(slots, index) : NULL;
}

void *kt_slots_find(const struct kt_slots *slots, pid_t tid)
{
	u32 attempt;

	for (attempt = 0; tid && slots->count && attempt < WINDOW; attempt++) {
		if (READ_ONCE(slots->owners[index_of(slots, tid, attempt)]) == tid)
			return memory_at(slots, index_of(slots, tid, attempt));
	}
	return NULL;
}

/* The thread has none yet. */
void *kt_slots_claim(struct kt_slots *slots, pid_t tid)
{
	u32 attempt;

	for (attempt = 0; tid && attempt < WINDOW; attempt++) {
		pid_t *owner = &slots->owners[index_of(slots, tid, attempt)];

		if (!READ_ONCE(*owner) && !cmpxchg(owner, 0, tid))
			return memory_at(slots, owner - slots->owners);
	}
	return NULL;
}

void kt_slots_release(struct kt_slots *slots, void *slot)
{
	/* Pairs with the next owner's cmpxchg. */
	smp_store_release(&slots->owners[(slot - slots->memory) / slots->size], 0);
}

int kt_slots_start(struct kt_slots *slots, u32 size)
{
	const u32 count = roundup_pow_of_two(2 * kt_shadow_capacity());

	kt_slots_free(slots);
	slots->owners = vzalloc(array_size(count, sizeof(*slots->owners)));
	slots->memory = kt_vzalloc(count, size);
	if (!slots->owners || !slots->memory)
		return -ENOMEM;
	slots->count = count;
	slots->size = size;
	return 0;
}

void kt_slots_free(struct kt_slots *slots)
{
	vfree(slots->owners);
	vfree(slots->memory);
	*slots = (struct kt_slots){};
}
