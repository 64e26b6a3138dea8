// SPDX-License-Identifier: GPL-2.0
/* Builds a sample's key, and adds the sample to a table or writes it to a ring. */

#include "core/cpu.h"
#include "core/event.h"
#include "core/ring.h"
#include "core/rule.h"
#include "core/session.h"
#include "core/shadow.h"
#include "core/table.h"
#include "profile/profile.h"
#include "trace/source.h"
#include "trace/user_stack.h"

static_assert(sizeof(struct kt_sample) + sizeof(struct ktrail_key) + 2 * KT_TASK_STACKS_SIZE <=
	      KT_EVENT_MAX_SIZE);

static struct ktrail_key_part *next_part(struct kt_sample *sample)
{
	return (void *)sample->words + sample->size;
}

/* The bytes are in place, and a multiple of 8. */
static void close_part(struct kt_sample *sample, enum ktrail_key_kind kind, u32 size)
{
	*next_part(sample) = (struct ktrail_key_part){ kind, size };
	sample->size += KTRAIL_KEY_PART_SIZE(size);
}

void kt_sample_add_task(struct kt_sample *sample, struct kt_cpu *cpu, const struct kt_rule *rule,
			enum ktrail_key_kind kind, const struct kt_origin *origin)
{
	struct ktrail_task_stacks *task = (void *)next_part(sample)->bytes;
	struct kt_ring *ring = cpu->rings[rule->session];
	struct ktrail_user_stack *user;
	u32 size;

	*task = (struct ktrail_task_stacks){ .context = origin ? origin->context : 0 };
	if (!task->context) {
		task->pid = kt_session_id_of(ring->session, current, PIDTYPE_TGID);
		task->tid = kt_session_id_of(ring->session, current, PIDTYPE_PID);
		memcpy(task->comm, current->comm, sizeof(task->comm));
	}
	if (origin && origin->slot && rule->stack_depths) {
		task->stack = kt_origin_stack(
			origin, rule, cpu->task == current ? cpu->shadow : kt_shadow_find(current));
		if (task->stack & KTRAIL_STACK_CUT)
			kt_ring_count(ring, KTRAIL_LOSS_STACK);
	}
	close_part(sample, kind, sizeof(*task));
	user = (void *)next_part(sample)->bytes;
	size = rule->user_stacks && origin && !origin->context ?
		       kt_user_stack(ring, rule, origin->moment, user) :
		       0;
	if (size) {
		close_part(sample, KTRAIL_KEY_USER_STACK, size);
		sample->single |= user->copy;
	}
}

static bool write_sample(struct kt_ring *ring, const struct kt_sample *sample, u64 weight,
			 u64 address)
{
	const u32 size = sizeof(struct ktrail_sample_record) + sample->size;
	struct ktrail_sample_record *record = kt_ring_begin(ring, KTRAIL_KIND_SAMPLE, size);

	if (!record)
		return false;
	record->weight = weight;
	record->address = address;
	memcpy(record->key, sample->words, sample->size);
	kt_ring_commit(ring, size);
	return true;
}

void kt_sample_finish(struct kt_sample *sample, struct kt_cpu *cpu, struct kt_rule *rule,
		      u64 weight, u64 address)
{
	struct kt_ring *ring = cpu->rings[rule->session];

	if (rule->limited && !kt_rule_take(rule))
		return;
	if ((sample->single || rule->frees) && write_sample(ring, sample, weight, address))
		return;
	/* A sum can stand in for a record, unless the address matters. */
	if (ring->page && !rule->frees)
		kt_table_add(&ring->table, sample->words, sample->size / sizeof(u64), weight);
	else
		kt_ring_count(ring, KTRAIL_LOSS_SAMPLE);
}

static __always_inline void add_time(struct kt_table *table, struct kt_sample *sample, u16 flags,
				     u64 ns)
{
	struct ktrail_key *key = (void *)sample->words;

	key->flags = flags;
	key->step = kt_table_step(ns);
	kt_table_add(table, sample->words, sample->size / sizeof(u64), ns);
}

void kt_sample_finish_wait(struct kt_sample *sample, struct kt_cpu *cpu, struct kt_rule *rule,
			   u64 blocked, u64 runnable)
{
	struct kt_ring *ring = cpu->rings[rule->session];

	if (rule->limited && !kt_rule_take(rule))
		return;
	if (!ring->page) {
		kt_ring_count(ring, KTRAIL_LOSS_SAMPLE);
		return;
	}
	/* A stack has a cell for each step of its waits' lengths, so a table is soon full. */
	if ((sample->single || !kt_table_has_room(&ring->table, 2 * sample->size)) &&
	    write_sample(ring, sample, blocked, runnable))
		return;
	if (blocked)
		add_time(&ring->table, sample, 0, blocked);
	if (runnable)
		add_time(&ring->table, sample,
			 KTRAIL_KEY_RUNNABLE | (blocked ? KTRAIL_KEY_CONTINUED : 0), runnable);
}

void kt_sample_free(struct kt_cpu *cpu, struct kt_rule *rule, u64 address, u16 flags)
{
	struct kt_sample *sample = kt_sample_start(cpu->scratch, 0, KTRAIL_KEY_FREE | flags);
	struct kt_ring *ring = cpu->rings[rule->session];

	if (rule->profile == KTRAIL_PROFILE_MALLOC)
		kt_sample_add_task(sample, cpu, rule, KTRAIL_KEY_TASK, NULL);
	if (!write_sample(ring, sample, 0, address))
		kt_ring_count(ring, KTRAIL_LOSS_SAMPLE);
}
