// SPDX-License-Identifier: GPL-2.0
/* The slow path: calls with several rules, values or conditions, and the roots of graphs. */
#include "core/call_data.h"
#include "core/cpu.h"
#include "core/program.h"
#include "core/ring.h"
#include "core/rule.h"
#include "core/shadow.h"
#include "trace/fetch.h"
#include "trace/pending.h"
#include "trace/slow_path.h"
#include "trace/source.h"
#include "trace/writer.h"

struct kt_call_data *kt_slow_push_data(struct kt_entry *entry, const struct kt_rule *rule, u32 size)
{
	struct kt_cpu *cpu = entry->cpu;
	struct kt_call_data *data = kt_call_data_push(&cpu->shadow->data_stack, rule, size);

	if (!data) {
		kt_ring_drop(cpu->rings[rule->session], cpu->shadow, KTRAIL_LOSS_DEPTH);
		return NULL;
	}
	data->label = entry->hook->label;
	data->session = rule->session;
	data->flags = 0;
	return data;
}

/* These masks are changed atomically because a rule that stops clears its bit in them. */
static void begin_exclusion(struct kt_entry *entry, const struct kt_rule *rule)
{
	struct kt_call_data *data = kt_slow_push_data(entry, rule, 0);

	if (!data)
		return;
	data->flags = KT_CALL_EXCLUDED;
	entry->data_count++;
	atomic_or(rule->bit, &entry->cpu->shadow->excluded[entry->source.origin.context]);
	kt_cpu_refresh(entry->cpu);
}

/* If the root was dropped, its callees are dropped and counted too, not shown as roots. */
static void begin_graph(struct kt_cpu *cpu, const struct kt_rule *rule, struct kt_call_data *data)
{
	data->flags |= KT_CALL_GRAPH;
	atomic_or(rule->bit, &cpu->shadow->inside);
	if (!(data->flags & KT_CALL_RECORDED))
		atomic_or(rule->bit, &cpu->shadow->root_dropped);
	kt_cpu_refresh(cpu);
}

static void end_scope(struct kt_cpu *cpu, const struct kt_rule *rule,
		      const struct kt_call_data *data, enum ktrail_context context)
{
	struct kt_shadow *shadow = cpu->shadow;

	if (data->flags & KT_CALL_EXCLUDED) {
		atomic_andnot(rule->bit, &shadow->excluded[context]);
	} else {
		atomic_andnot(rule->bit, &shadow->inside);
		if (!(data->flags & KT_CALL_RECORDED))
			atomic_andnot(rule->bit, &shadow->root_dropped);
	}
	kt_cpu_refresh(cpu);
}

static bool is_root(const struct kt_entry *entry, const struct kt_rule *rule)
{
	return !((atomic_read(&entry->cpu->shadow->inside) | entry->taken) & rule->bit);
}

/* In a graph, an interrupt's calls lie deeper than the call that it interrupted. Work starts afresh. */
static bool too_deep(const struct kt_entry *entry, const struct kt_rule *rule, bool root)
{
	const struct kt_shadow *shadow = entry->cpu->shadow;
	u32 depth;

	if (root)
		return shadow->open[rule->session][entry->source.origin.context] >= rule->depths;
	depth = kt_shadow_open(shadow, rule->session);
	return depth >= rule->depths && (!(kt_shadow_working(shadow) & rule->bit) ||
					 depth >= rule->depths + shadow->above_work[rule->session]);
}

/* A line belongs to a call that the session has. The handling of a probe's trap is no callee. */
static noinline bool suits_probes(const struct kt_entry *entry, const struct kt_rule *rule,
				  struct kt_fetch *fetch)
{
	const struct kt_shadow *shadow = entry->cpu->shadow;
	const struct kt_frame *top = shadow->frames + shadow->depth - !!shadow->depth;

	if (!entry->source.origin.trap)
		return entry->targets & rule->bit || !kt_arch_in_trap();
	if (!entry->source.words)
		fetch->program = NULL;
	return entry->hook->role != KT_ROLE_LINE ||
	       (shadow->depth && top->sessions & rule->session_bit &&
		top->context == entry->source.origin.context);
}

inline bool kt_slow_admit(struct kt_entry *entry, const struct kt_rule *rule,
			  struct kt_fetch *fetch)
{
	struct kt_shadow *shadow = entry->cpu->shadow;
	const bool root = is_root(entry, rule);

	*fetch = (struct kt_fetch){
		.program = kt_programs_find(&rule->programs, entry->hook->label,
					    entry->targets & rule->bit),
		.source = &entry->source,
	};
	if (unlikely(rule->probes) && !suits_probes(entry, rule, fetch))
		return false;
	if (entry->hook->excluded & rule->bit) {
		if (!rule->entry_only && !entry->source.instant)
			begin_exclusion(entry, rule);
		return false;
	}
	/* An object that is followed has met the condition before. */
	if ((too_deep(entry, rule, root) && entry->hook->role != KT_ROLE_MESSAGE) ||
	    (root && !entry->source.object && !kt_fetch_test(fetch, KTRAIL_PART_ENTRY_IF)))
		return false;
	/* User calls take no frames, so with them a lane can outgrow what a record can say. */
	if (shadow->open[rule->session][entry->source.origin.context] >= KTRAIL_MAX_DEPTH) {
		kt_ring_drop(entry->cpu->rings[rule->session], shadow, KTRAIL_LOSS_DEPTH);
		return false;
	}
	if (atomic_read(&shadow->root_dropped) & rule->bit) {
		kt_ring_drop(entry->cpu->rings[rule->session], shadow, KTRAIL_LOSS_RING);
		return false;
	}
	return true;
}

/* For a call whose return needs more than its frame: it is pending, a graph's root, or has values. */
static bool record_with_data(struct kt_entry *entry, struct kt_call *call)
{
	const u32 saved_size = kt_saved_size(call->fetch.program);
	struct kt_call_data *data = kt_slow_push_data(entry, call->rule, saved_size);
	enum kt_written written;

	if (!data)
		return false;
	call->fetch.saved = saved_size ? (void *)data->words : NULL;
	written = kt_write_entry(call);
	if (written == KT_UNWANTED) {
		kt_call_data_pop(&entry->cpu->shadow->data_stack);
		return false;
	}
	entry->data_count++;
	data->start = call->start;
	data->entry_offset = call->entry_offset;
	data->flags = (entry->targets & call->rule->bit ? KT_CALL_TARGET : 0) |
		      (call->root ? KT_CALL_ROOT : 0) |
		      (written == KT_WRITTEN ? KT_CALL_RECORDED : 0);
	if (call->root && call->rule->graph)
		begin_graph(entry->cpu, call->rule, data);
	return written == KT_WRITTEN;
}

bool kt_slow_record(struct kt_entry *entry, struct kt_rule *rule)
{
	struct kt_cpu *cpu = entry->cpu;
	struct kt_call call = {
		.cpu = cpu,
		.rule = rule,
		.ring = cpu->rings[rule->session],
		.depth = &cpu->shadow->open[rule->session][entry->source.origin.context],
		.label = entry->hook->label,
		.root = is_root(entry, rule),
		.work = entry->taken & rule->bit,
	};
	bool recorded;

	if (!kt_slow_admit(entry, rule, &call.fetch))
		return false;
	if (entry->hook->role == KT_ROLE_MESSAGE && rule->errors && rule->graph)
		kt_pending_keep_path(cpu->shadow, rule);
	if (entry->source.instant)
		return kt_write_entry(&call) == KT_WRITTEN;
	if (!rule->entry_only && ((call.root && rule->graph) || kt_call_will_be_pending(&call) ||
				  kt_saved_size(call.fetch.program)))
		recorded = record_with_data(entry, &call);
	else
		recorded = kt_write_entry(&call) == KT_WRITTEN;
	if (recorded && rule->entry_only) {
		/* The call gets no frame, so its function finds its return address as it would untraced. */
		call.fetch.program = NULL;
		kt_write_return(&call, KTRAIL_UNTIMED_ENTRY_ONLY);
	} else if (recorded) {
		entry->sessions |= rule->session_bit;
	}
	return recorded;
}

enum kt_fast_path kt_calls_fast_path(const struct kt_rule *rule, bool callees)
{
	const bool at_entry = rule->programs.at_entry[!callees];
	const bool at_return = rule->programs.at_return[!callees];

	if ((!callees && (rule->graph || rule->entry_only || rule->uprobes)) || rule->probes ||
	    (rule->user_stacks && (!callees || rule->stack_depths > 1)))
		return KT_FAST_NEVER;
	if (!rule->decided_at_return)
		return at_entry || at_return ? KT_FAST_VALUES : KT_FAST_RECORD;
	/* A pending call gets no values there. One that decides leaves a return that is kept to us. */
	return at_entry || (at_return && callees && !rule->errors) ? KT_FAST_NEVER :
								     KT_FAST_PENDING;
}

const struct kt_rule_kind kt_calls_kind = {
	.on_entry = kt_slow_record,
	.fast_path = kt_calls_fast_path,
};

/* With no @data, the return is a plain one. */
static __always_inline void record_return(struct kt_cpu *cpu, unsigned int session,
					  struct kt_rule *rule, struct kt_call_data *data,
					  const struct kt_source *source)
{
	struct kt_call call = {
		.cpu = cpu,
		.rule = rule,
		.ring = READ_ONCE(cpu->rings[session]),
		.fetch.source = source,
		.depth = &cpu->shadow->open[session][source->origin.context],
	};

	if (!call.ring)
		return;
	if (data) {
		call.fetch.saved = (void *)data->words;
		call.label = data->label;
		call.root = data->flags & KT_CALL_ROOT;
		call.linked = data->flags & KT_CALL_LINKED;
		call.data = data;
		call.entry_offset = data->entry_offset;
	}
	if (rule)
		call.fetch.program = kt_programs_find(&rule->programs, data->label,
						      data->flags & KT_CALL_TARGET);
	kt_write_return(&call, KT_RETURNED);
}

void kt_slow_leave(struct kt_cpu *cpu, const struct kt_frame *frame, const struct kt_source *source)
{
	struct kt_data_stack *data_stack = &cpu->shadow->data_stack;
	u32 left, sessions = READ_ONCE(frame->sessions);

	for (left = frame->data_count; left; left--, kt_call_data_pop(data_stack)) {
		struct kt_call_data *data = kt_call_data_top(data_stack);
		struct kt_rule *rule = kt_call_data_rule(data);

		if (data->flags & KT_CALL_RECORDED && sessions & BIT(data->session)) {
			sessions &= ~BIT(data->session);
			record_return(cpu, data->session, rule, data, source);
		}
		if (rule && data->flags & (KT_CALL_GRAPH | KT_CALL_EXCLUDED))
			end_scope(cpu, rule, data, frame->context);
		else if (rule && rule->kind->on_return)
			rule->kind->on_return(cpu, rule, data, source);
	}
	for (; sessions; sessions &= sessions - 1)
		record_return(cpu, __ffs(sessions), NULL, NULL, source);
}
