// SPDX-License-Identifier: GPL-2.0
/* The slow path: calls with several rules, values or conditions, and the roots of graphs. */
#include "arch.h"
#include "core/call_data.h"
#include "core/clock.h"
#include "core/cpu.h"
#include "core/event.h"
#include "core/program.h"
#include "core/ring.h"
#include "core/rule.h"
#include "core/shadow.h"
#include "profile/profile.h"
#include "trace/backlog.h"
#include "trace/fetch.h"
#include "trace/handler.h"
#include "trace/pending.h"
#include "trace/slow_path.h"
#include "trace/sums.h"
#include "trace/user_stack.h"
#include "unwind/unwind.h"
#include "uprobes/uprobe.h"

static struct kt_call_data *push_data(struct kt_entry *entry, const struct kt_rule *rule, u32 size)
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
	entry->data_count++;
	return data;
}

/* These masks are changed atomically because a rule that stops clears its bit in them. */
static void begin_exclusion(struct kt_entry *entry, const struct kt_rule *rule)
{
	struct kt_call_data *data = push_data(entry, rule, 0);

	if (!data)
		return;
	data->flags = KT_CALL_EXCLUDED;
	atomic_or(rule->bit, &entry->cpu->shadow->excluded[entry->context]);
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

/* In a graph, an interrupt's calls lie deeper than the call that it interrupted. */
static bool too_deep(const struct kt_entry *entry, const struct kt_rule *rule, bool root)
{
	const u8 *open = entry->cpu->shadow->open[rule->session];
	unsigned int context, depth = 0;

	if (root)
		return open[entry->context] >= rule->depths;
	for (context = 0; context < KTRAIL_CONTEXTS; context++)
		depth += open[context];
	return depth >= rule->depths;
}

static struct kt_event *describe_entry(const struct kt_entry *entry, const struct kt_rule *rule,
				       const struct kt_fetch *fetch, bool root)
{
	const struct kt_shadow *shadow = entry->cpu->shadow;
	const u32 depth = shadow->open[rule->session][entry->context];
	const bool stack = depth < rule->stack_depths && (root || rule->stack_depths > 1);
	/* A call whose callers turn out unwanted is shown by itself. */
	const bool spare = !stack && root && rule->stack_depths && rule->filters_results;
	struct kt_event *event = entry->cpu->scratch;

	kt_event_init(event,
		      KTRAIL_HEAD(stack || spare ? KTRAIL_TYPE_ENTRY_STACK : KTRAIL_TYPE_ENTRY,
				  entry->context, depth, entry->hook->label),
		      0, 0);
	if (stack || spare)
		event->stack = kt_arch_unwind(rule->stacks, shadow, entry->fregs,
					      entry->context != KTRAIL_CONTEXT_TASK);
	event->flags = spare ? KT_EVENT_SPARE_STACK : 0;
	if ((stack || spare) && fetch->user)
		kt_event_add_user_stack(event,
					kt_user_stack(entry->cpu->rings[rule->session], rule,
						      KT_USER_ANYWHERE, (void *)event->body));
	if (fetch->program)
		event->size += kt_fetch_values(fetch, KTRAIL_PART_ENTRY,
					       (void *)event->body + event->size);
	event->time = kt_clock();
	return event;
}

static bool deliver_entry(struct kt_cpu *cpu, struct kt_rule *rule, struct kt_call_data *data,
			  const struct kt_event *event, bool is_pending)
{
	struct kt_ring *ring = cpu->rings[rule->session];

	if (is_pending) {
		data->start = event->time;
		data->entry_offset =
			kt_pending_enter(ring, cpu->shadow, event, kt_rule_due(rule, event->time));
		return data->entry_offset;
	}
	if (kt_backlog_write(ring, cpu->shadow, event))
		return true;
	kt_ring_drop(ring, cpu->shadow, KTRAIL_LOSS_RING);
	return false;
}

static bool record_entry(struct kt_entry *entry, struct kt_rule *rule, struct kt_fetch *fetch,
			 u8 flags)
{
	struct kt_shadow *shadow = entry->cpu->shadow;
	const bool root = flags & KT_CALL_ROOT, graph = root && rule->graph;
	const bool is_pending = (root ? rule->decided_at_return : rule->errors) ||
				shadow->pending[rule->session].open;
	struct kt_call_data *data = NULL;
	bool recorded;

	if (is_pending || graph || kt_saved_size(fetch->program)) {
		data = push_data(entry, rule, kt_saved_size(fetch->program));
		if (!data)
			return false;
		fetch->saved = kt_saved_size(fetch->program) ? (void *)data->words : NULL;
	}
	recorded = deliver_entry(entry->cpu, rule, data, describe_entry(entry, rule, fetch, root),
				 is_pending);
	shadow->open[rule->session][entry->context] += recorded;
	entry->sessions |= recorded ? rule->session_bit : 0;
	if (data)
		data->flags = flags | (recorded ? KT_CALL_RECORDED : 0);
	if (graph)
		begin_graph(entry->cpu, rule, data);
	return recorded;
}

/* The call gets no frame, so its function finds its return address as it would untraced. */
static bool record_entry_only(struct kt_entry *entry, struct kt_rule *rule, struct kt_fetch *fetch)
{
	struct kt_shadow *shadow = entry->cpu->shadow;
	struct kt_ring *ring = entry->cpu->rings[rule->session];
	struct kt_event *event = describe_entry(entry, rule, fetch, true);
	const bool is_pending = shadow->pending[rule->session].open;
	struct kt_call_data data;

	if (!deliver_entry(entry->cpu, rule, &data, event, is_pending))
		return false;
	kt_event_init(event,
		      KTRAIL_HEAD(KTRAIL_TYPE_UNTIMED, entry->context,
				  KTRAIL_HEAD_DEPTH(event->head), KTRAIL_UNTIMED_ENTRY_ONLY),
		      0, event->time);
	if (is_pending)
		kt_pending_leave(ring, shadow, data.entry_offset, event, true);
	else if (!kt_backlog_write(ring, shadow, event))
		kt_ring_drop(ring, shadow, KTRAIL_LOSS_RETURN);
	return true;
}

static bool is_at_syscall(const struct kt_entry *entry)
{
	return kt_arch_register(entry->fregs, 0) == (unsigned long)task_pt_regs(current) &&
	       entry->context == KTRAIL_CONTEXT_TASK && !irqs_disabled_flags(entry->irq_flags);
}

bool kt_slow_enter(struct kt_entry *entry, struct kt_rule *rule)
{
	struct kt_shadow *shadow = entry->cpu->shadow;
	const bool target = entry->targets & rule->bit;
	const bool root = !(atomic_read(&shadow->inside) & rule->bit);
	struct kt_fetch fetch = {
		.program = kt_programs_find(&rule->programs, entry->hook->label, target),
		.fregs = entry->fregs,
		.user = entry->context == KTRAIL_CONTEXT_TASK,
		.at_syscall = is_at_syscall(entry),
	};
	bool counts, recorded;

	if (rule->handlers) {
		kt_handler_enter(entry, rule);
		return false;
	}
	if (rule->uprobes && root && fetch.user && !rule->profile &&
	    !kt_user_calls_prune(entry->cpu, rule))
		return false;
	if (entry->hook->excluded & rule->bit) {
		if (!rule->entry_only)
			begin_exclusion(entry, rule);
		return false;
	}
	if (too_deep(entry, rule, root) || (root && !kt_fetch_test(&fetch, KTRAIL_PART_ENTRY_IF)))
		return false;
	/* User calls take no frames, so with them a lane can outgrow what a record can say. */
	if (shadow->open[rule->session][entry->context] >= KTRAIL_MAX_DEPTH) {
		kt_ring_drop(entry->cpu->rings[rule->session], shadow, KTRAIL_LOSS_DEPTH);
		return false;
	}
	if (atomic_read(&shadow->root_dropped) & rule->bit) {
		kt_ring_drop(entry->cpu->rings[rule->session], shadow, KTRAIL_LOSS_RING);
		return false;
	}
	if (rule->profile) {
		kt_sample_call(entry, rule);
		return false;
	}
	if (rule->sums) {
		kt_sums_enter(entry, rule, &fetch);
		return false;
	}
	counts = rule->limited && root && !shadow->open[rule->session][entry->context];
	if (counts && (rule->decided_at_return ? kt_rule_spent(rule) : !kt_rule_take(rule)))
		return false;
	if (rule->entry_only)
		recorded = record_entry_only(entry, rule, &fetch);
	else
		recorded = record_entry(entry, rule, &fetch,
					(target ? KT_CALL_TARGET : 0) | (root ? KT_CALL_ROOT : 0));
	if (counts && !recorded && !rule->decided_at_return)
		kt_rule_give_back(rule);
	return recorded;
}

static bool is_wanted(struct kt_rule *rule, const struct kt_call_data *data,
		      const struct kt_fetch *fetch, const struct kt_event *event)
{
	if (!rule || (rule->errors && !kt_fetch_error(fetch)))
		return false;
	if (!(data->flags & KT_CALL_ROOT) || !rule->decided_at_return)
		return true;
	return (s64)(event->time - data->start) >= (s64)rule->threshold &&
	       kt_fetch_test(fetch, KTRAIL_PART_RETURN_IF) &&
	       (!rule->limited || KTRAIL_HEAD_DEPTH(event->head) || kt_rule_take(rule));
}

static void decide(struct kt_ring *ring, struct kt_shadow *shadow, struct kt_rule *rule,
		   const struct kt_call_data *data, const struct kt_fetch *fetch,
		   struct kt_event *event)
{
	const bool wanted = is_wanted(rule, data, fetch, event);

	if (wanted) {
		event->size = kt_fetch_values(fetch, KTRAIL_PART_RETURN, event->body);
		event->error = rule->errors && rule->graph ? kt_fetch_error(fetch) : 0;
	} else if (shadow->pending[data->session].wanted >= data->start) {
		event->flags = KT_EVENT_UNWANTED;
	} else {
		event = NULL;
	}
	kt_pending_leave(ring, shadow, data->entry_offset, event,
			 wanted && data->flags & KT_CALL_ROOT);
}

static void record_return(struct kt_cpu *cpu, struct kt_rule *rule, struct kt_call_data *data,
			  enum ktrail_context context, const unsigned long *slot)
{
	struct kt_ring *ring = READ_ONCE(cpu->rings[data->session]);
	struct kt_shadow *shadow = cpu->shadow;
	struct kt_event *event = cpu->scratch;
	struct kt_fetch fetch = {
		.slot = slot,
		.saved = (void *)data->words,
		.user = context == KTRAIL_CONTEXT_TASK,
	};

	if (!ring)
		return;
	kt_event_init(event,
		      KTRAIL_HEAD(KTRAIL_TYPE_RETURN, context,
				  --shadow->open[data->session][context], data->label),
		      0, kt_clock());
	if (rule)
		fetch.program = kt_programs_find(&rule->programs, data->label,
						 data->flags & KT_CALL_TARGET);
	/* A pending tree has this call as its innermost; without one, the entry was kept. */
	if (shadow->pending[data->session].open) {
		decide(ring, shadow, rule, data, &fetch, event);
		return;
	}
	event->size = kt_fetch_values(&fetch, KTRAIL_PART_RETURN, event->body);
	if (!kt_backlog_write(ring, shadow, event))
		kt_ring_drop(ring, shadow, KTRAIL_LOSS_RETURN);
}

static void record_plain_return(struct kt_cpu *cpu, unsigned int session,
				enum ktrail_context context)
{
	struct kt_ring *ring = READ_ONCE(cpu->rings[session]);
	struct kt_event event;

	if (!ring)
		return;
	kt_event_init(&event,
		      KTRAIL_HEAD(KTRAIL_TYPE_RETURN, context,
				  --cpu->shadow->open[session][context], 0),
		      0, kt_clock());
	if (!kt_backlog_write(ring, cpu->shadow, &event))
		kt_ring_drop(ring, cpu->shadow, KTRAIL_LOSS_RETURN);
}

void kt_slow_leave(struct kt_cpu *cpu, const struct kt_frame *frame, const unsigned long *slot)
{
	struct kt_data_stack *data_stack = &cpu->shadow->data_stack;
	u32 left, sessions = READ_ONCE(frame->sessions);

	for (left = frame->data_count; left; left--, kt_call_data_pop(data_stack)) {
		struct kt_call_data *data = kt_call_data_top(data_stack);
		struct kt_rule *rule = kt_call_data_rule(data);

		if (data->flags & KT_CALL_RECORDED && sessions & BIT(data->session)) {
			sessions &= ~BIT(data->session);
			record_return(cpu, rule, data, frame->context, slot);
		}
		if (rule && data->flags & (KT_CALL_GRAPH | KT_CALL_EXCLUDED))
			end_scope(cpu, rule, data, frame->context);
		else if (rule && rule->sums)
			kt_sums_leave(cpu, rule, data, frame->context, slot);
		else if (rule && rule->handlers)
			kt_handler_leave(cpu, rule, data, frame->context, slot);
	}
	for (; sessions; sessions &= sessions - 1)
		record_plain_return(cpu, __ffs(sessions), frame->context);
}
