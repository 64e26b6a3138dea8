// SPDX-License-Identifier: GPL-2.0
/* The general way of recording a call: several rules, values, conditions, the edges of graphs. */
#include "detail.h"
#include "fetch.h"
#include "handler.h"
#include "note.h"
#include "profile/profile.h"
#include "ring.h"
#include "stack.h"
#include "tally.h"
#include "user/uprobe.h"

static struct kt_note *add_note(struct kt_entry *entry, const struct kt_rule *rule, u32 size)
{
	struct kt_cpu *cpu = entry->cpu;
	struct kt_note *note = kt_note_push(cpu->shadow->desk, rule, size);

	if (!note) {
		kt_ring_drop(cpu->rings[rule->session], cpu->shadow, KTRAIL_LOSS_DEPTH);
		return NULL;
	}
	note->label = entry->hook->label;
	note->session = rule->session;
	note->flags = 0;
	entry->notes++;
	return note;
}

/* These masks are changed atomically because a rule that stops clears its bit in them. */
static void mute(struct kt_entry *entry, const struct kt_rule *rule)
{
	struct kt_note *note = add_note(entry, rule, 0);

	if (!note)
		return;
	note->flags = KT_NOTE_MUTE;
	atomic_or(rule->bit, &entry->cpu->shadow->muted[entry->context]);
	kt_cpu_refresh(entry->cpu);
}

/* If the root was dropped, its callees are dropped and counted too, not shown as roots. */
static void begin_graph(struct kt_cpu *cpu, const struct kt_rule *rule, struct kt_note *note)
{
	note->flags |= KT_NOTE_GRAPH;
	atomic_or(rule->bit, &cpu->shadow->inside);
	if (!(note->flags & KT_NOTE_RECORDED))
		atomic_or(rule->bit, &cpu->shadow->rootless);
	kt_cpu_refresh(cpu);
}

static void end_scope(struct kt_cpu *cpu, const struct kt_rule *rule, const struct kt_note *note,
		      enum ktrail_context context)
{
	struct kt_shadow *shadow = cpu->shadow;

	if (note->flags & KT_NOTE_MUTE) {
		atomic_andnot(rule->bit, &shadow->muted[context]);
	} else {
		atomic_andnot(rule->bit, &shadow->inside);
		if (!(note->flags & KT_NOTE_RECORDED))
			atomic_andnot(rule->bit, &shadow->rootless);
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
	const bool spare = !stack && root && rule->stack_depths && rule->judges_results;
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

static bool deliver_entry(struct kt_cpu *cpu, struct kt_rule *rule, struct kt_note *note,
			  const struct kt_event *event, bool held)
{
	struct kt_ring *ring = cpu->rings[rule->session];

	if (held) {
		note->start = event->time;
		note->held =
			kt_hold_enter(ring, cpu->shadow, event, kt_rule_due(rule, event->time));
		return note->held;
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
	const bool root = flags & KT_NOTE_ROOT, graph = root && rule->graph;
	const bool held = (root ? rule->selective : rule->errors) ||
			  shadow->desk->holds[rule->session].open;
	struct kt_note *note = NULL;
	bool recorded;

	if (held || graph || kt_memo_size(fetch->program)) {
		note = add_note(entry, rule, kt_memo_size(fetch->program));
		if (!note)
			return false;
		fetch->memo = kt_memo_size(fetch->program) ? (void *)note->words : NULL;
	}
	recorded = deliver_entry(entry->cpu, rule, note, describe_entry(entry, rule, fetch, root),
				 held);
	shadow->open[rule->session][entry->context] += recorded;
	entry->sessions |= recorded ? rule->session_bit : 0;
	if (note)
		note->flags = flags | (recorded ? KT_NOTE_RECORDED : 0);
	if (graph)
		begin_graph(entry->cpu, rule, note);
	return recorded;
}

/* The call gets no frame, so its function finds its return address as it would untraced. */
static bool record_entry_only(struct kt_entry *entry, struct kt_rule *rule, struct kt_fetch *fetch)
{
	struct kt_shadow *shadow = entry->cpu->shadow;
	struct kt_ring *ring = entry->cpu->rings[rule->session];
	struct kt_event *event = describe_entry(entry, rule, fetch, true);
	const bool held = shadow->desk->holds[rule->session].open;
	struct kt_note note;

	if (!deliver_entry(entry->cpu, rule, &note, event, held))
		return false;
	kt_event_init(event,
		      KTRAIL_HEAD(KTRAIL_TYPE_UNTIMED, entry->context,
				  KTRAIL_HEAD_DEPTH(event->head), KTRAIL_UNTIMED_ENTRY_ONLY),
		      0, event->time);
	if (held)
		kt_hold_leave(ring, shadow, note.held, event, true);
	else if (!kt_backlog_write(ring, shadow, event))
		kt_ring_drop(ring, shadow, KTRAIL_LOSS_RETURN);
	return true;
}

static bool is_at_syscall(const struct kt_entry *entry)
{
	return kt_arch_register(entry->fregs, 0) == (unsigned long)task_pt_regs(current) &&
	       entry->context == KTRAIL_CONTEXT_TASK && !irqs_disabled_flags(entry->irq_flags);
}

bool kt_detail_enter(struct kt_entry *entry, struct kt_rule *rule)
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
			mute(entry, rule);
		return false;
	}
	if (too_deep(entry, rule, root) || (root && !kt_fetch_test(&fetch, KTRAIL_PART_ENTRY_IF)))
		return false;
	/* User calls take no frames, so with them a lane can outgrow what a record can say. */
	if (shadow->open[rule->session][entry->context] >= KTRAIL_MAX_DEPTH) {
		kt_ring_drop(entry->cpu->rings[rule->session], shadow, KTRAIL_LOSS_DEPTH);
		return false;
	}
	if (atomic_read(&shadow->rootless) & rule->bit) {
		kt_ring_drop(entry->cpu->rings[rule->session], shadow, KTRAIL_LOSS_RING);
		return false;
	}
	if (rule->profile) {
		kt_sample_call(entry, rule);
		return false;
	}
	if (rule->tally) {
		kt_tally_enter(entry, rule, &fetch);
		return false;
	}
	counts = rule->limited && root && !shadow->open[rule->session][entry->context];
	if (counts && (rule->selective ? kt_rule_spent(rule) : !kt_rule_take(rule)))
		return false;
	if (rule->entry_only)
		recorded = record_entry_only(entry, rule, &fetch);
	else
		recorded = record_entry(entry, rule, &fetch,
					(target ? KT_NOTE_TARGET : 0) | (root ? KT_NOTE_ROOT : 0));
	if (counts && !recorded && !rule->selective)
		kt_rule_give_back(rule);
	return recorded;
}

static bool is_wanted(struct kt_rule *rule, const struct kt_note *note,
		      const struct kt_fetch *fetch, const struct kt_event *event)
{
	if (!rule || (rule->errors && !kt_fetch_error(fetch)))
		return false;
	if (!(note->flags & KT_NOTE_ROOT) || !rule->selective)
		return true;
	return (s64)(event->time - note->start) >= (s64)rule->threshold &&
	       kt_fetch_test(fetch, KTRAIL_PART_RETURN_IF) &&
	       (!rule->limited || KTRAIL_HEAD_DEPTH(event->head) || kt_rule_take(rule));
}

static void settle(struct kt_ring *ring, struct kt_shadow *shadow, struct kt_rule *rule,
		   const struct kt_note *note, const struct kt_fetch *fetch, struct kt_event *event)
{
	const bool wanted = is_wanted(rule, note, fetch, event);

	if (wanted) {
		event->size = kt_fetch_values(fetch, KTRAIL_PART_RETURN, event->body);
		event->error = rule->errors && rule->graph ? kt_fetch_error(fetch) : 0;
	} else if (shadow->desk->holds[note->session].wanted >= note->start) {
		event->flags = KT_EVENT_VOID;
	} else {
		event = NULL;
	}
	kt_hold_leave(ring, shadow, note->held, event, wanted && note->flags & KT_NOTE_ROOT);
}

static void record_return(struct kt_cpu *cpu, struct kt_rule *rule, struct kt_note *note,
			  enum ktrail_context context, const unsigned long *slot)
{
	struct kt_ring *ring = READ_ONCE(cpu->rings[note->session]);
	struct kt_shadow *shadow = cpu->shadow;
	struct kt_event *event = cpu->scratch;
	struct kt_fetch fetch = {
		.slot = slot,
		.memo = (void *)note->words,
		.user = context == KTRAIL_CONTEXT_TASK,
	};

	if (!ring)
		return;
	kt_event_init(event,
		      KTRAIL_HEAD(KTRAIL_TYPE_RETURN, context,
				  --shadow->open[note->session][context], note->label),
		      0, kt_clock());
	if (rule)
		fetch.program = kt_programs_find(&rule->programs, note->label,
						 note->flags & KT_NOTE_TARGET);
	/* A hold with open calls has this one as its innermost; otherwise it has been shown. */
	if (shadow->desk->holds[note->session].open) {
		settle(ring, shadow, rule, note, &fetch, event);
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

void kt_detail_leave(struct kt_cpu *cpu, const struct kt_frame *frame, const unsigned long *slot)
{
	struct kt_desk *desk = cpu->shadow->desk;
	u32 left, sessions = READ_ONCE(frame->sessions);

	for (left = frame->notes; left; left--, kt_note_pop(desk)) {
		struct kt_note *note = kt_note_top(desk);
		struct kt_rule *rule = kt_note_rule(note);

		if (note->flags & KT_NOTE_RECORDED && sessions & BIT(note->session)) {
			sessions &= ~BIT(note->session);
			record_return(cpu, rule, note, frame->context, slot);
		}
		if (rule && note->flags & (KT_NOTE_GRAPH | KT_NOTE_MUTE))
			end_scope(cpu, rule, note, frame->context);
		else if (rule && rule->tally)
			kt_tally_leave(cpu, rule, note, frame->context, slot);
		else if (rule && rule->handlers)
			kt_handler_leave(cpu, rule, note, frame->context, slot);
	}
	for (; sessions; sessions &= sessions - 1)
		record_plain_return(cpu, __ffs(sessions), frame->context);
}
