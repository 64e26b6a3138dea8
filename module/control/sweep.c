// SPDX-License-Identifier: GPL-2.0
/*
 * Frees unused labels, layouts and stack nodes by mark and sweep, while the hot path goes on. An id
 * travels from a hook to a shadow stack, a pending tree and a ring. They are searched in that order,
 * so one that moves on meanwhile is still found.
 */
#include "control/program.h"
#include "control/session.h"
#include "control/standing.h"
#include "control/sweep.h"
#include "core/chain.h"
#include "core/cpu.h"
#include "core/event.h"
#include "core/lock.h"
#include "core/ring.h"
#include "core/rule.h"
#include "core/shadow.h"
#include "core/stack.h"
#include "probes/probe.h"
#include "symbols/index.h"
#include "symbols/label.h"
#include "symbols/layout.h"
#include "symbols/object.h"
#include "trace/hooks.h"

static bool requested;

void kt_sweep_request(void)
{
	WRITE_ONCE(requested, true);
}

static void mark_hooks(void)
{
	const struct kt_object *object;
	const struct kt_symbol *symbol;
	const struct kt_hook *hook;
	struct kt_rule *rule;
	u32 left;

	for (hook = kt_hook_table->hooks; hook <= kt_hook_table->hooks + kt_hook_table->mask;
	     hook++)
		kt_label_mark(hook->label);
	kt_for_each_symbol(object, symbol) {
		if (kt_hooks_want(symbol))
			kt_label_mark(symbol->label);
	}
	kt_for_each_rule(rule, kt_rules_known, left) {
		kt_programs_mark_labels(&rule->programs);
		kt_probes_mark_labels(rule);
	}
}

static void mark_frames(void)
{
	const struct kt_shadow *shadow;
	unsigned int cursor = 0, depth;

	while ((shadow = kt_shadow_next(&cursor))) {
		for (depth = READ_ONCE(shadow->depth); depth--;)
			kt_label_mark(READ_ONCE(shadow->labels[depth]));
		cond_resched();
	}
}

/* What is read may be overwritten at that moment. That can only keep more than is needed. */
static void mark_call(u32 head, u32 stack)
{
	if (KTRAIL_HEAD_TYPE(head) != KTRAIL_TYPE_OTHER)
		kt_label_mark(KTRAIL_HEAD_LABEL(head));
	if (KTRAIL_HEAD_TYPE(head) == KTRAIL_TYPE_ENTRY_STACK)
		kt_stacks_mark(kt_standing->stacks, stack & ~KTRAIL_STACK_CUT, kt_label_mark);
}

static void mark_chains(struct kt_chain_pool *pool)
{
	const struct kt_event *event = NULL;
	u32 page;

	for (page = KT_CHAIN_PAGE; pool && page < pool->size; page += KT_CHAIN_PAGE) {
		const void *end = (void *)kt_chain_page(pool, page) + KT_CHAIN_PAGE;

		while ((event = kt_chain_next(pool, page, event))) {
			mark_call(event->head, event->stack);
			/* Standing hooks take no user stacks, so a tag comes first. */
			if (event->size && (const void *)event->body < end)
				kt_layout_mark(READ_ONCE(*event->body));
		}
		cond_resched();
	}
}

static void mark_block(const void *block, u32 length)
{
	u32 at = 0;

	while (at + sizeof(struct ktrail_record) <= length) {
		const u32 head = READ_ONCE(*(const u32 *)(block + at));
		u32 size = sizeof(struct ktrail_record), stack = 0;

		if (KTRAIL_HEAD_TYPE(head) == KTRAIL_TYPE_OTHER) {
			if (KTRAIL_HEAD_KIND(head) == KTRAIL_KIND_END)
				return;
			if (KTRAIL_HEAD_KIND(head) == KTRAIL_KIND_VALUES && at + size < length)
				kt_layout_mark(READ_ONCE(*(const u32 *)(block + at + size)));
			size = max(ALIGN(KTRAIL_HEAD_SIZE(head), 4), size);
		} else if (KTRAIL_HEAD_TYPE(head) == KTRAIL_TYPE_ENTRY_STACK &&
			   at + size < length) {
			stack = READ_ONCE(*(const u32 *)(block + at + size));
			size += sizeof(stack);
		}
		mark_call(head, stack);
		at += size;
	}
}

static void mark_ring(const struct kt_ring *ring, u32 size)
{
	const struct ktrail_ring_page *page = READ_ONCE(ring->page);
	/* Pairs with the release in kt_ring_commit(). */
	const u64 head = page ? smp_load_acquire(&page->head) : 0;
	u64 at = round_up(head, KTRAIL_BLOCK_SIZE);

	for (at -= min_t(u64, at, size); at < head; at += KTRAIL_BLOCK_SIZE) {
		mark_block((const void *)page + PAGE_SIZE + (at & (size - 1)),
			   min_t(u64, head - at, KTRAIL_BLOCK_SIZE));
		cond_resched();
	}
}

static int sweep_standing(void)
{
	unsigned int cpu;
	int err;

	mutex_lock(&kt_pool_lock);
	err = kt_stacks_begin_sweep(kt_standing->stacks);
	if (!err) {
		mark_chains(kt_standing->chain_pool);
		kt_cpu_sync();
		for_each_possible_cpu(cpu)
			mark_ring(per_cpu_ptr(kt_standing->rings, cpu), kt_standing->ring_size);
		kt_stacks_end_sweep(kt_standing->stacks);
	}
	mutex_unlock(&kt_pool_lock);
	return err;
}

void kt_sweep(void)
{
	struct kt_object *object;
	struct kt_symbol *symbol;

	lockdep_assert_held(&kt_lock);
	if (!READ_ONCE(requested) || (kt_standing && kt_standing->users > 1))
		return;
	kt_label_unmark_all();
	kt_layout_unmark_all();
	mark_hooks();
	mark_frames();
	if (kt_standing && sweep_standing())
		return;
	WRITE_ONCE(requested, false);
	/* Any other session may refer to any label, and asks for another sweep when it ends. */
	if (kt_session_count() > !!kt_standing)
		return;
	kt_for_each_symbol(object, symbol) {
		if (symbol->label && !kt_label_is_marked(symbol->label))
			symbol->label = 0;
	}
	kt_label_free_unmarked();
	kt_layout_free_unmarked();
}
