/* SPDX-License-Identifier: GPL-2.0 */
/* Profiles: weights summed by task and stacks. All of it runs inside kt_cpu_enter(). */
#ifndef KT_PROFILE_H
#define KT_PROFILE_H

#include "core/cpu.h"
#include "core/event.h"
#include "trace/source.h"

extern const struct kt_rule_kind kt_waits_kind, kt_malloc_kind, kt_kmalloc_kind, kt_entries_kind;

/* The most that kt_sample_add_task() adds to a key. */
#define KT_TASK_STACKS_SIZE                                        \
	(KTRAIL_KEY_PART_SIZE(sizeof(struct ktrail_task_stacks)) + \
	 KTRAIL_KEY_PART_SIZE(KT_USER_STACK_MAX_SIZE))

/* A key in the making. */
struct kt_sample {
	u32 size;
	bool single; /* no other can have the same key, so it is not for a table */
	u64 words[];
};

static inline struct kt_sample *kt_sample_start(void *memory, u32 label, u16 flags)
{
	struct kt_sample *sample = memory;

	*sample = (struct kt_sample){ .size = sizeof(struct ktrail_key) };
	*(struct ktrail_key *)sample->words = (struct ktrail_key){ .label = label, .flags = flags };
	return sample;
}

void kt_sample_add_task(struct kt_sample *sample, struct kt_cpu *cpu, const struct kt_rule *rule,
			enum ktrail_key_kind kind, const struct kt_origin *origin);
void kt_sample_finish(struct kt_sample *sample, struct kt_cpu *cpu, struct kt_rule *rule,
		      u64 weight, u64 address);
void kt_sample_finish_wait(struct kt_sample *sample, struct kt_cpu *cpu, struct kt_rule *rule,
			   u64 blocked, u64 runnable);
void kt_sample_free(struct kt_cpu *cpu, struct kt_rule *rule, u64 address, u16 flags);
#endif
