// SPDX-License-Identifier: GPL-2.0
/* Calls another module's handlers at the entry and the return of a function. */
#include <linux/slab.h>

#include "arch.h"
#include "core/call_data.h"
#include "core/clock.h"
#include "core/cpu.h"
#include "core/nofault.h"
#include "core/rule.h"
#include "core/shadow.h"
#include "core/stack.h"
#include "trace/handler.h"
#include "trace/slow_path.h"
#include "trace/source.h"

/* A call as ktrail_print_stack() needs it. */
struct handled {
	struct ktrail_call call;
	const struct kt_rule *rule;
	const struct kt_shadow *shadow;
	struct kt_origin origin;
};

/* What a call keeps in its call data. */
struct saved {
	u64 cookie;
	unsigned long fp;
	unsigned long arguments[];
};

static unsigned long argument(const struct kt_source *source, unsigned int index)
{
	unsigned long word;

	if (index < KT_ARCH_ARGUMENTS)
		return kt_source_word(source, index);
	index -= KT_ARCH_ARGUMENTS;
	return kt_read_nofault(&word, source->stacked + index * sizeof(word), sizeof(word), false) ?
		       word :
		       0;
}

static bool on_entry(struct kt_entry *entry, struct kt_rule *rule)
{
	const struct ktrail_hook *hook = rule->handlers;
	const size_t size = hook->argument_count * sizeof(long);
	struct handled handled = {
		.call.function = hook->function,
		.rule = rule,
		.shadow = entry->cpu->shadow,
		.origin = entry->source.origin,
	};
	struct kt_call_data *data = NULL;
	struct saved *saved;
	unsigned int i;

	if (hook->on_return)
		data = kt_call_data_push(&entry->cpu->shadow->data_stack, rule,
					 sizeof(*saved) + size);
	if (hook->on_return && !data) {
		kt_handler_miss(rule);
		return false;
	}
	for (i = 0; i < hook->argument_count; i++)
		handled.call.arguments[i] = argument(&entry->source, i);
	saved = data ? (void *)data->words : NULL;
	if (saved)
		memcpy(saved->arguments, handled.call.arguments, size);
	if (hook->on_entry)
		hook->on_entry(&handled.call);
	if (!saved)
		return false;
	saved->cookie = handled.call.cookie;
	saved->fp = handled.origin.fp;
	data->flags = 0;
	entry->data_count++;
	data->start = kt_clock();
	return false;
}

static void on_return(struct kt_cpu *cpu, struct kt_rule *rule, struct kt_call_data *data,
		      const struct kt_source *source)
{
	const struct ktrail_hook *hook = rule->handlers;
	const struct saved *saved = (const void *)data->words;
	struct handled handled = {
		.call = { .function = hook->function,
			  .duration_ns = kt_duration(data->start, kt_clock()),
			  .cookie = saved->cookie,
			  .result = kt_source_word(source, 0) },
		.rule = rule,
		.shadow = cpu->shadow,
		.origin = { source->origin.slot, saved->fp, source->origin.context },
	};

	memcpy(handled.call.arguments, saved->arguments, hook->argument_count * sizeof(long));
	hook->on_return(&handled.call);
}

const struct kt_rule_kind kt_handlers_kind = {
	.on_entry = on_entry,
	.on_return = on_return,
};

/* A stack's nodes lead from its outermost frame inwards, and there is no room to turn them round. */
static void print_nodes(const struct kt_stacks *stacks, u32 outermost)
{
	const struct kt_stack_node *node;
	u32 printed;

	for (printed = 0; printed != outermost; printed = node->id) {
		for (node = kt_stack_node_by_id(stacks, outermost); node->callee != printed;)
			node = kt_stack_node_by_id(stacks, node->callee);
		if (node->exact)
			pr_info("  %pS\n", (void *)node->ip);
		else
			pr_info("  %pB\n", (void *)node->ip);
	}
}

void ktrail_print_stack(const struct ktrail_call *call)
{
	const struct handled *handled = container_of(call, struct handled, call);
	const u32 id = kt_origin_stack(&handled->origin, handled->rule, handled->shadow);

	pr_info("%s, in %s (%d), was called by:\n", call->function, current->comm, current->pid);
	print_nodes(handled->rule->stacks, id & ~KTRAIL_STACK_CUT);
	if (id & KTRAIL_STACK_CUT)
		pr_info("  (outer frames are missing)\n");
}
EXPORT_SYMBOL_GPL(ktrail_print_stack);
