/* SPDX-License-Identifier: GPL-2.0 */
/* The fast path for calls that keep call data until they return: values, sums and pending calls. */
#ifndef KT_TRACE_FAST_DATA_H
#define KT_TRACE_FAST_DATA_H

#include "trace/errors.h"
#include "trace/fast_path.h"
#include "trace/pending.h"
#include "trace/writer.h"

static noinline bool kt_fast_begin_values(struct kt_cpu *cpu, u32 label, struct ftrace_regs *fregs,
					  unsigned long irq_flags)
{
	const struct kt_source source = kt_source_at_entry(fregs, KTRAIL_CONTEXT_TASK, irq_flags);
	const struct kt_fast *fast = &cpu->fast;
	const bool root = fast->data_flags & KT_CALL_ROOT;
	struct kt_fetch fetch = { kt_programs_find(&fast->rule->programs, label, root), &source };
	const u32 saved_size = kt_saved_size(fetch.program), depth = *fast->open;
	struct kt_call_data *data;
	bool done;

	if (root && !kt_fetch_test(&fetch, KTRAIL_PART_ENTRY_IF))
		return true;
	data = kt_call_data_push(&cpu->shadow->data_stack, fast->rule, saved_size);
	if (unlikely(!data))
		return false;
	data->label = label;
	data->entry_offset = 0;
	data->session = fast->rule->session;
	data->flags = fast->data_flags;
	fetch.saved = saved_size ? (void *)data->words : NULL;
	done = kt_fast_record(cpu, label, fregs,
			      kt_fetch_values(&fetch, KTRAIL_PART_ENTRY, cpu->scratch->body),
			      false);
	if (unlikely(*fast->open == depth))
		kt_call_data_pop(&cpu->shadow->data_stack);
	return done;
}

static noinline bool kt_fast_end_values(struct kt_cpu *cpu, unsigned long *slot)
{
	const u64 now = kt_clock();
	const struct kt_fast *fast = &cpu->fast;
	struct kt_call_data *data = kt_call_data_top(&cpu->shadow->data_stack);
	const struct kt_source source = { .words = slot, .offsets = kt_arch_result_offsets };
	struct kt_fetch fetch = { .source = &source, .saved = (void *)data->words };

	if (unlikely(data->serial != fast->rule->serial || data->flags != fast->data_flags))
		return false;
	fetch.program =
		kt_programs_find(&fast->rule->programs, data->label, data->flags & KT_CALL_TARGET);
	if (unlikely(!kt_fast_record_return(cpu, now, data->label,
					    kt_fetch_values(&fetch, KTRAIL_PART_RETURN,
							    cpu->scratch->body))))
		return false;
	kt_call_data_pop(&cpu->shadow->data_stack);
	return true;
}

/*
 * It takes an instant that needs no stack and has no limit. With @plain, that has no condition and
 * only words for values, which go straight into the ring.
 */
static __always_inline bool kt_fast_instant(struct kt_cpu *cpu, u32 label,
					    const struct kt_source *source, const bool plain)
{
	const struct kt_fast *fast = &cpu->fast;
	const bool root = fast->data_flags & KT_CALL_ROOT;
	const struct kt_fetch fetch = { kt_programs_find(&fast->rule->programs, label, root),
					source };
	struct kt_ring *ring = fast->ring;
	struct ktrail_record *record;
	u32 values = 0, size;
	u64 now;

	if (plain ? fast->plain_entry != KT_FAST_RECORD && fast->plain_entry != KT_FAST_VALUES :
		    fast->mode > KT_FAST_VALUES || *fast->open < fast->stack_depths ||
			    *fast->open >= fast->depths || (root && fast->rule->limited))
		return false;
	if (!cpu->shadow->depth && kt_cpu_renamed(cpu))
		return false;
	if (!plain && root && !kt_fetch_test(&fetch, KTRAIL_PART_ENTRY_IF))
		return true;
	if (!plain) {
		values = kt_fetch_values(&fetch, KTRAIL_PART_ENTRY, cpu->scratch->body);
	} else if (fetch.program) {
		values = fetch.program->plain_size;
		if (!values)
			return false;
	}
	size = kt_fast_prefix_size(values) + 2 * sizeof(*record);
	now = kt_fast_clock(plain);
	if (unlikely(ring->head + size > ring->limit || now - ring->time > U32_MAX))
		return false;

	record = kt_fast_begin_record(cpu, ring, plain ? 0 : values, now);
	if (plain && values) {
		kt_fetch_words(&fetch, KTRAIL_PART_ENTRY, (u32 *)(record + 1));
		record = kt_ring_end_prefix(record, KTRAIL_KIND_VALUES, values);
	}
	record->head = KTRAIL_HEAD(KTRAIL_TYPE_ENTRY, KTRAIL_CONTEXT_TASK, *fast->open, label);
	kt_ring_fill_instant(record + 1, record->head);
	ring->time = now;
	ring->calls++;
	kt_ring_commit(ring, size);
	return true;
}

static __always_inline bool kt_fast_begin_sum(struct kt_cpu *cpu, u32 label,
					      struct ftrace_regs *fregs)
{
	const struct kt_rule *rule = cpu->fast.rule;
	struct kt_call_data *data =
		kt_call_data_push(&cpu->shadow->data_stack, rule, sizeof(struct ktrail_key));
	struct ktrail_key *key;

	if (unlikely(!data))
		return false;
	data->flags = 0;
	key = (void *)data->words;
	*key = (struct ktrail_key){ .label = label };
	if (rule->by)
		key->stack = kt_arch_unwind(rule->stacks, cpu->shadow, fregs, false);
	kt_fast_push(cpu->shadow, fregs, label, cpu->fast.info);
	data->start = kt_clock();
	return true;
}

static __always_inline bool kt_fast_end_sum(struct kt_fast *fast, struct kt_data_stack *data_stack)
{
	struct kt_call_data *data = kt_call_data_top(data_stack);
	u64 duration;

	if (unlikely(data->serial != fast->rule->serial))
		return false;
	duration = kt_duration(data->start, kt_clock());
	((struct ktrail_key *)data->words)->step = kt_table_step(duration);
	kt_table_add(&fast->ring->table, data->words, sizeof(struct ktrail_key) / sizeof(u64),
		     duration);
	kt_call_data_pop(data_stack);
	return true;
}

/* It leaves the tree and the call data as the slow path would, so either can take the return. */
static __always_inline bool kt_fast_begin_pending(struct kt_cpu *cpu, u32 label,
						  struct ftrace_regs *fregs, const bool plain)
{
	struct kt_fast *fast = &cpu->fast;
	const struct kt_rule *rule = fast->rule;
	struct kt_pending *pending = fast->pending;
	struct kt_shadow *shadow = cpu->shadow;
	const u32 depth = *fast->open;
	u32 head = KTRAIL_HEAD(KTRAIL_TYPE_ENTRY, KTRAIL_CONTEXT_TASK, depth, label), stack = 0;
	struct kt_call_data *data;
	struct kt_event *event;
	u32 offset;
	u64 now;

	if (!plain && unlikely(depth >= fast->depths))
		return depth < KTRAIL_MAX_DEPTH;
	if (unlikely(pending->gap || (!fast->decides && !pending->open)))
		return false;
	if (!shadow->depth && unlikely(kt_cpu_renamed(cpu)))
		return false;
	if (!plain && !depth && unlikely(rule->limited) && kt_rule_spent(rule))
		return true;
	if (!plain && depth < fast->stack_depths) {
		stack = kt_arch_unwind(rule->stacks, shadow, fregs, false);
		head += KTRAIL_TYPE_ENTRY_STACK - KTRAIL_TYPE_ENTRY;
	} else if (!plain && fast->data_flags & KT_CALL_ROOT && fast->stack_depths &&
		   rule->filters_results) {
		return false; /* it needs a spare stack */
	}
	if (unlikely(!kt_call_data_fits(&shadow->data_stack,
					sizeof(*data) + sizeof(struct kt_saved))))
		return false;
	offset = kt_chain_reserve(fast->chain_pool, &pending->chain, sizeof(*event),
				  plain ? 0 : fast->chain_pool->task_pages);
	if (unlikely(!offset))
		return false;
	now = kt_fast_clock(plain);
	event = kt_chain_event(fast->chain_pool, offset);
	kt_event_init(event, head, 0, now);
	event->stack = stack;
	if (!pending->open)
		pending->due = kt_rule_due(rule, now);
	pending->open++;
	data = kt_call_data_add(&shadow->data_stack, rule, sizeof(struct kt_saved));
	data->start = now;
	data->label = label;
	data->entry_offset = offset;
	data->session_and_flags = fast->data_session_and_flags;
	*(struct kt_saved *)data->words = (struct kt_saved){};
	*fast->open = depth + 1;
	kt_fast_push(shadow, fregs, label, fast->info);
	return true;
}

static noinline bool kt_fast_result_is_wanted(const struct kt_rule *rule, struct kt_call_data *data,
					      unsigned long *slot)
{
	const struct kt_source source = { .words = slot, .offsets = kt_arch_result_offsets };
	const struct kt_fetch fetch = { kt_programs_find(&rule->programs, data->label, true),
					&source, (void *)data->words };

	return kt_rule_keeps(rule, &fetch, U64_MAX);
}

static __always_inline bool kt_fast_is_wanted(const struct kt_rule *rule, struct kt_call_data *data,
					      unsigned long *slot, const bool plain)
{
	return kt_fast_clock(plain) - data->start >= rule->threshold &&
	       (plain || kt_fast_result_is_wanted(rule, data, slot));
}

/* It takes a callee in a graph of errors that has succeeded, and has no values but its result. */
static noinline bool kt_fast_end_callee(struct kt_cpu *cpu, unsigned long *slot, unsigned long ret)
{
	const struct kt_source source = { .words = slot, .offsets = kt_arch_result_offsets };
	struct kt_data_stack *data_stack = &cpu->shadow->data_stack;
	struct kt_call_data *data = kt_call_data_top(data_stack);
	struct kt_fast *fast = &cpu->fast;
	const struct kt_fetch fetch = { kt_programs_find(&fast->rule->programs, data->label, false),
					&source };
	const bool has_result = kt_program_has(fetch.program, KTRAIL_PART_RETURN);
	const u32 size = has_result ? sizeof(u32) + sizeof(struct ktrail_value) + sizeof(u64) : 0;
	struct kt_chain_pool *pool = fast->chain_pool;
	struct kt_pending *pending = fast->pending;
	const u32 offset = data->entry_offset;
	struct kt_event *entry, *event;
	struct kt_call_data *caller;

	if (unlikely(data->serial != fast->rule->serial || data->flags != fast->data_flags ||
		     pending->open < 2 ||
		     (has_result && !kt_program_gives_only_result(fetch.program)) ||
		     kt_fetch_error(&fetch)))
		return false;
	entry = kt_chain_event(pool, offset);
	caller = kt_errors_caller(data_stack, data);
	if (unlikely(!caller || entry->size ||
		     offset % KT_CHAIN_PAGE + 2 * sizeof(*event) + size > KT_CHAIN_PAGE))
		return false;

	kt_chain_cut(pool, &pending->chain, offset);
	kt_chain_page(pool, offset)->used += 2 * sizeof(*event) + size;
	pending->chain.last += sizeof(*event);
	event = entry + 1;
	kt_event_init(event,
		      KTRAIL_HEAD(KTRAIL_TYPE_RETURN, KTRAIL_CONTEXT_TASK, --*fast->open,
				  data->label),
		      size, kt_clock());
	if (has_result)
		kt_fetch_words(&fetch, KTRAIL_PART_RETURN, event->body);
	kt_errors_add_call_site(entry, fast->rule, ret);
	pending->open--;
	pending->gap = false;
	kt_call_data_pop(data_stack);
	kt_errors_count(pool, pending, caller, offset);
	return true;
}

/* It discards a call, or adds the return of a callee whose root will decide. */
static __always_inline bool kt_fast_end_pending(struct kt_fast *fast,
						struct kt_data_stack *data_stack,
						unsigned long *slot, const bool plain)
{
	struct kt_call_data *data = kt_call_data_top(data_stack);
	struct kt_pending *pending = fast->pending;
	u32 offset;

	if (unlikely(data->serial != fast->rule->serial || data->flags != fast->data_flags ||
		     !pending->open))
		return false;
	if (fast->decides) {
		struct kt_chain_pool *pool = fast->chain_pool;

		offset = data->entry_offset;
		if (unlikely(pending->wanted >= data->start ||
			     kt_fast_is_wanted(fast->rule, data, slot, plain) ||
			     (plain && kt_chain_page(pool, offset)->next)))
			return false;
		kt_pending_discard(pool, pending, offset);
	} else {
		offset = likely(pending->open > 1) ?
				 kt_chain_reserve(fast->chain_pool, &pending->chain,
						  sizeof(struct kt_event), plain ? 0 : U32_MAX) :
				 0;
		if (unlikely(!offset))
			return false;
		kt_event_init(kt_chain_event(fast->chain_pool, offset),
			      KTRAIL_HEAD(KTRAIL_TYPE_RETURN, KTRAIL_CONTEXT_TASK, *fast->open - 1,
					  data->label),
			      0, kt_fast_clock(plain));
		pending->open--;
		pending->gap = false;
	}
	--*fast->open;
	kt_call_data_pop(data_stack);
	return true;
}

#endif
