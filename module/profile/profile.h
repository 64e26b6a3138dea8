/* SPDX-License-Identifier: GPL-2.0 */
/* Profiles: weights summed by task and stacks. All of it runs inside kt_cpu_enter(). */
#ifndef KT_PROFILE_H
#define KT_PROFILE_H

#include "core/cpu.h"
#include "core/event.h"
#include "trace/sched.h"
#include "trace/user_stack.h"

struct kt_entry;
struct kt_hit;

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

/* Where the kernel stack is to be taken from. With no @slot, there is none. */
struct kt_origin {
	unsigned long *slot;
	unsigned long fp;
	enum ktrail_context context;
	enum kt_user_moment moment;
};

/* The caller of the function that this is used in, which must not be inlined. */
#define KT_HERE()                                                                                 \
	({                                                                                        \
		unsigned long *frame = __builtin_frame_address(0);                                \
                                                                                                  \
		(struct kt_origin){ frame + 1, READ_ONCE_NOCHECK(*frame), kt_current_context() }; \
	})

static inline struct kt_sample *kt_sample_start(void *memory, u32 label, u16 flags)
{
	struct kt_sample *sample = memory;

	*sample = (struct kt_sample){ .size = sizeof(struct ktrail_key) };
	*(struct ktrail_key *)sample->words = (struct ktrail_key){ .label = label, .flags = flags };
	return sample;
}

/* sample.c */
void kt_sample_add_task(struct kt_sample *sample, struct kt_cpu *cpu, const struct kt_rule *rule,
			enum ktrail_key_kind kind, const struct kt_origin *origin);
void kt_sample_finish(struct kt_sample *sample, struct kt_cpu *cpu, struct kt_rule *rule,
		      u64 weight, u64 address);
void kt_sample_finish_wait(struct kt_sample *sample, struct kt_cpu *cpu, struct kt_rule *rule,
			   u64 blocked, u64 runnable);
void kt_sample_free(struct kt_cpu *cpu, struct kt_rule *rule, u64 address, u16 flags);
void kt_sample_call(const struct kt_entry *entry, struct kt_rule *rule);

/* wait.c */
u32 kt_wait_size(const struct kt_rule *rule);
/* Under kt_lock: hooks the ways of freeing that have no tracepoint, or unhooks them. */
int kt_kmalloc_hook_frees(bool on);
/* Before a rule that follows frees is halted: takes no more allocations, and lets RCU catch up. */
void kt_kmalloc_await_frees(struct kt_rule *rule);

void kt_wait_switch(struct kt_cpu *cpu, struct kt_rule *rule, unsigned int state,
		    const struct task_struct *next, const struct kt_origin *origin);
void kt_wait_enqueue(struct kt_rule *rule, const struct task_struct *sleeper);
void kt_wait_wake(struct kt_cpu *cpu, struct kt_rule *rule, const struct task_struct *sleeper,
		  const struct kt_origin *origin);
void kt_wait_end_all(struct kt_rule *rule); /* under kt_lock instead, once the rule has halted */

/* malloc.c */
u32 kt_malloc_size(void);
void kt_malloc_hit(struct kt_cpu *cpu, const struct kt_hit *hit);

/* kmalloc.c: the probes, which call kt_cpu_enter() themselves. */
extern struct kt_tracepoint kt_kmalloc_tracepoints[];

#endif
