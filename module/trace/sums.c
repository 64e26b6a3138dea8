// SPDX-License-Identifier: GPL-2.0
/* Latency sums with keys of any length. A call's data is its saved words, and then its key. */
#include "core/call_data.h"
#include "core/clock.h"
#include "core/cpu.h"
#include "core/program.h"
#include "core/ring.h"
#include "core/rule.h"
#include "core/session.h"
#include "core/table.h"
#include "trace/fetch.h"
#include "trace/slow_path.h"
#include "trace/source.h"
#include "trace/sums.h"
#include "trace/writer.h"

static bool add_part(struct kt_data_stack *data_stack, enum ktrail_key_kind kind, const void *bytes,
		     u32 size)
{
	struct ktrail_key_part *part =
		size ? kt_call_data_extend(data_stack, KTRAIL_KEY_PART_SIZE(size)) : NULL;

	if (part) {
		memset(part, 0, KTRAIL_KEY_PART_SIZE(size));
		part->kind = kind;
		part->size = size;
		memcpy(part->bytes, bytes, size);
	}
	return part || !size;
}

static bool add_values(struct kt_cpu *cpu, const struct kt_fetch *fetch, enum ktrail_part part)
{
	u32 *values = cpu->scratch->body;

	return add_part(&cpu->shadow->data_stack,
			part == KTRAIL_PART_ENTRY ? KTRAIL_KEY_ENTRY_VALUES :
						    KTRAIL_KEY_RETURN_VALUES,
			values, kt_fetch_values(fetch, part, values));
}

struct ktrail_key *kt_sum_key(struct kt_call_data *data, const struct kt_fetch *fetch)
{
	return (void *)data->words + kt_saved_size(fetch->program);
}

struct kt_call_data *kt_sum_begin(struct kt_entry *entry, struct kt_rule *rule,
				  struct kt_fetch *fetch)
{
	const u32 saved_size = kt_saved_size(fetch->program);
	struct kt_cpu *cpu = entry->cpu;
	struct kt_ring *ring = cpu->rings[rule->session];
	struct kt_data_stack *data_stack = &cpu->shadow->data_stack;
	struct ktrail_key *key;
	struct kt_call_data *data;

	if (kt_rule_spent(rule))
		return NULL;
	data = kt_call_data_push(data_stack, rule, saved_size + sizeof(*key));
	if (!data) {
		kt_ring_count(ring, KTRAIL_LOSS_DEPTH);
		return NULL;
	}
	data->flags = 0;
	data->label = entry->hook->label;
	fetch->saved = saved_size ? (void *)data->words : NULL;
	key = kt_sum_key(data, fetch);
	*key = (struct ktrail_key){ .label = data->label };
	if (rule->by & KTRAIL_BY_STACK)
		key->stack = kt_origin_stack(&entry->source.origin, rule, cpu->shadow);
	if (rule->by & KTRAIL_BY_PID)
		key->pid = kt_session_id_of(ring->session, current, PIDTYPE_TGID);
	if (!add_part(data_stack, KTRAIL_KEY_COMM, current->comm,
		      rule->by & KTRAIL_BY_COMM ? strnlen(current->comm, KTRAIL_COMM_LEN - 1) :
						  0) ||
	    !add_values(cpu, fetch, KTRAIL_PART_ENTRY)) {
		kt_call_data_pop(data_stack);
		kt_ring_count(ring, KTRAIL_LOSS_DEPTH);
		return NULL;
	}
	entry->data_count++;
	return data;
}

u32 kt_sum_end(struct kt_cpu *cpu, struct kt_ring *ring, const struct kt_fetch *fetch,
	       const struct ktrail_key *key)
{
	const struct kt_data_stack *data_stack = &cpu->shadow->data_stack;

	if (!kt_program_has(fetch->program, KTRAIL_PART_RETURN) ||
	    add_values(cpu, fetch, KTRAIL_PART_RETURN))
		return (data_stack->bytes + data_stack->end - (const u8 *)key) / sizeof(u64);
	kt_ring_count(ring, KTRAIL_LOSS_DEPTH);
	return 0;
}

void kt_sum_add(struct kt_ring *ring, struct kt_rule *rule, struct ktrail_key *key, u32 words,
		u64 duration)
{
	key->step = kt_table_step(duration);
	if (!ring->page)
		kt_ring_count(ring, KTRAIL_LOSS_RING);
	else if (!rule->limited || kt_rule_charge(rule))
		kt_table_add(&ring->table, (const u64 *)key, words, duration);
}

static bool on_entry(struct kt_entry *entry, struct kt_rule *rule)
{
	struct kt_call_data *data;
	struct kt_fetch fetch;

	data = kt_slow_admit(entry, rule, &fetch) ? kt_sum_begin(entry, rule, &fetch) : NULL;
	if (data)
		data->start = kt_clock();
	return false;
}

static void on_return(struct kt_cpu *cpu, struct kt_rule *rule, struct kt_call_data *data,
		      const struct kt_source *source)
{
	const u64 duration = source->instant ? 0 : kt_duration(data->start, kt_clock());
	struct kt_ring *ring = READ_ONCE(cpu->rings[rule->session]);
	const struct kt_fetch fetch = {
		.program = kt_programs_find(&rule->programs, data->label, true),
		.source = source,
		.saved = (void *)data->words,
	};
	struct ktrail_key *key = kt_sum_key(data, &fetch);
	u32 words;

	words = ring && kt_rule_keeps(rule, &fetch, duration) ? kt_sum_end(cpu, ring, &fetch, key) :
								0;
	if (words)
		kt_sum_add(ring, rule, key, words, duration);
}

static enum kt_fast_path fast_path(const struct kt_rule *rule, bool callees)
{
	if (kt_rule_has_conditions(rule) || rule->limited || rule->by & ~KTRAIL_BY_STACK)
		return KT_FAST_NEVER;
	return KT_FAST_SUM;
}

const struct kt_rule_kind kt_sums_kind = {
	.has_tables = true,
	.on_entry = on_entry,
	.on_return = on_return,
	.fast_path = fast_path,
};
