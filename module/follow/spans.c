// SPDX-License-Identifier: GPL-2.0
/*
 * Spans: latency sums from a target's return to the next entry of an observed function with the same
 * key. All that the sum is kept by is taken at the target, and waits in the map.
 */
#include "core/error.h"
#include "core/interest.h"
#include "core/ring.h"
#include "core/session.h"
#include "follow/follow.h"
#include "trace/slow_path.h"
#include "trace/sums.h"
#include "trace/writer.h"

/* For a sum's key that has parts. */
#define MOST_WORDS 29

struct span {
	u64 start;
	u64 words;
	u64 sum_key[];
};

/* False if the key could not be read. With no key at all, each context of a task has its own. */
static __always_inline bool find_key(const struct kt_fetch *fetch, enum ktrail_part part, u64 *key)
{
	u64 words[2] = { (unsigned long)current, fetch->source->origin.context };
	const bool found = !kt_program_has(fetch->program, part) ||
			   kt_fetch_key(fetch, part, words);

	*key = kt_map_key(words[0] ^ rol64(words[1], 48));
	return found;
}

/* Its call data has the span's key where others have their start. */
static bool on_entry(struct kt_entry *entry, struct kt_rule *rule)
{
	struct kt_call_data *data;
	struct kt_fetch fetch;
	u64 key;

	if (!kt_slow_admit(entry, rule, &fetch) || !find_key(&fetch, KTRAIL_PART_ENTRY_KEY, &key))
		return false;
	data = kt_sum_begin(entry, rule, &fetch);
	if (data)
		data->start = key;
	return false;
}

/* A span that has begun with the same key is replaced. */
static __always_inline void begin_span(struct kt_ring *ring, struct kt_rule *rule, u64 key,
				       const struct ktrail_key *sum_key, u32 words)
{
	u64 *slot = kt_map_find(&rule->map, key);
	struct span *span;
	u32 i;

	if (!slot || !kt_map_hold(slot, key))
		slot = kt_map_hold_free(&rule->map, key);
	if (!slot || sizeof(*span) + words * sizeof(u64) > rule->map.value_size) {
		kt_ring_count(ring, KTRAIL_LOSS_LINK);
		key = KT_MAP_FREE;
	} else {
		span = kt_map_value(&rule->map, slot);
		span->words = words;
		for (i = 0; i < words; i++)
			span->sum_key[i] = ((const u64 *)sum_key)[i];
		span->start = kt_clock();
	}
	if (slot)
		kt_map_release(slot, key);
}

static void on_return(struct kt_cpu *cpu, struct kt_rule *rule, struct kt_call_data *data,
		      const struct kt_source *source)
{
	struct kt_ring *ring = READ_ONCE(cpu->rings[rule->session]);
	const struct kt_fetch fetch = { kt_programs_find(&rule->programs, data->label, true),
					source, (void *)data->words };
	const struct ktrail_key *sum_key = kt_sum_key(data, &fetch);
	u64 key = data->start;
	u32 words;

	if (!ring || !kt_rule_keeps(rule, &fetch, U64_MAX) ||
	    (kt_program_has(fetch.program, KTRAIL_PART_RETURN_KEY) &&
	     !find_key(&fetch, KTRAIL_PART_RETURN_KEY, &key)))
		return;
	words = kt_sum_end(cpu, ring, &fetch, sum_key);
	if (words)
		begin_span(ring, rule, key, sum_key, words);
}

static void end_span(struct kt_cpu *cpu, struct kt_rule *rule, u32 label,
		     const struct kt_source *source)
{
	const struct kt_fetch fetch = { kt_programs_find(&rule->programs, label, false), source };
	struct span *span;
	u64 key, duration, *slot;

	slot = find_key(&fetch, KTRAIL_PART_ENTRY_KEY, &key) ? kt_map_find(&rule->map, key) : NULL;
	if (!slot || !kt_map_hold(slot, key))
		return;
	span = kt_map_value(&rule->map, slot);
	duration = kt_duration(span->start, kt_clock());
	if (duration >= rule->threshold)
		kt_sum_add(cpu->rings[rule->session], rule, (void *)span->sum_key, span->words,
			   duration);
	kt_map_release(slot, KT_MAP_FREE);
}

/* This comes before the entry of a target that is its own end too, and takes no call. */
static bool on_end(const struct kt_entry *entry, struct kt_rule *rule)
{
	end_span(entry->cpu, rule, entry->hook->label, &entry->source);
	return false;
}

/* It takes ends, and the tracepoints that begin a span whose sum has no more than a name. */
static bool shortcut(struct kt_cpu *cpu, struct kt_rule *rule, const struct kt_hook *hook,
		     const struct kt_source *source)
{
	const struct ktrail_key sum_key = { .label = hook->label };
	struct kt_fetch fetch = { .source = source };
	u64 key;

	if (!(hook->rules & cpu->wants[source->origin.context].targets)) {
		if (hook->observers)
			end_span(cpu, rule, hook->label, source);
		return true;
	}
	fetch.program = kt_programs_find(&rule->programs, hook->label, true);
	if (!source->instant || hook->observers || rule->by || rule->filters_results ||
	    kt_saved_size(fetch.program) || kt_program_has(fetch.program, KTRAIL_PART_ENTRY))
		return false;
	if (kt_fetch_test(&fetch, KTRAIL_PART_ENTRY_IF) && !kt_rule_spent(rule) &&
	    find_key(&fetch, KTRAIL_PART_ENTRY_KEY, &key))
		begin_span(cpu->rings[rule->session], rule, key, &sum_key,
			   sizeof(sum_key) / sizeof(u64));
	return true;
}

static int start(struct kt_rule *rule, struct kt_session *session, struct netlink_ext_ack *ack)
{
	const struct kt_programs *programs = &rule->programs;
	bool has_parts = rule->by & KTRAIL_BY_COMM, keyed = false;
	u32 i;

	for (i = 0; i < programs->count; i++) {
		has_parts |= kt_program_has(programs->all[i], KTRAIL_PART_ENTRY) ||
			     kt_program_has(programs->all[i], KTRAIL_PART_RETURN);
		keyed |= kt_program_has(programs->all[i], KTRAIL_PART_ENTRY_KEY);
	}
	if (kt_map_alloc(&rule->map, session->table_size,
			 sizeof(struct span) + (has_parts ? MOST_WORDS * sizeof(u64) :
							    sizeof(struct ktrail_key))))
		return kt_fail_for_tables(ack);
	if (keyed)
		kt_interest_get(rule);
	return 0;
}

const struct kt_rule_kind kt_spans_kind = {
	.has_tables = true,
	.on_entry = on_entry,
	.on_return = on_return,
	.takes = on_end,
	.shortcut = shortcut,
	.start = start,
};
