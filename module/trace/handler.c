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
#include "unwind/unwind.h"

/* A call as ktrail_print_stack() needs it. */
struct handled {
	struct ktrail_call call;
	struct kt_stacks *stacks;
	const struct kt_shadow *shadow;
	unsigned long *address; /* where its return address is */
	unsigned long fp;
	bool interrupt;
};

/* What a call keeps in its call data. */
struct saved {
	u64 cookie;
	unsigned long fp;
	unsigned long arguments[];
};

static unsigned long argument(struct ftrace_regs *fregs, unsigned int index)
{
	unsigned long word;

	if (index < KT_ARCH_ARGUMENTS)
		return kt_arch_register(fregs, index);
	index -= KT_ARCH_ARGUMENTS;
	return kt_read_nofault(&word, kt_arch_stacked_arguments(fregs) + index * sizeof(word),
			       sizeof(word), false) ?
		       word :
		       0;
}

void kt_handler_enter(struct kt_entry *entry, const struct kt_rule *rule)
{
	const struct ktrail_hook *hook = rule->handlers;
	const size_t size = hook->argument_count * sizeof(long);
	struct handled handled = {
		.call.function = hook->function,
		.stacks = rule->stacks,
		.shadow = entry->cpu->shadow,
		.address = kt_arch_return_address(entry->fregs),
		.fp = kt_arch_frame_pointer(entry->fregs),
		.interrupt = entry->context != KTRAIL_CONTEXT_TASK,
	};
	struct kt_call_data *data = NULL;
	struct saved *saved;
	unsigned int i;

	if (hook->on_return)
		data = kt_call_data_push(&entry->cpu->shadow->data_stack, rule,
					 sizeof(*saved) + size);
	if (hook->on_return && !data) {
		kt_handler_miss(rule);
		return;
	}
	for (i = 0; i < hook->argument_count; i++)
		handled.call.arguments[i] = argument(entry->fregs, i);
	saved = data ? (void *)data->words : NULL;
	if (saved)
		memcpy(saved->arguments, handled.call.arguments, size);
	if (hook->on_entry)
		hook->on_entry(&handled.call);
	if (!saved)
		return;
	saved->cookie = handled.call.cookie;
	saved->fp = handled.fp;
	data->flags = 0;
	entry->data_count++;
	data->start = kt_clock();
}

void kt_handler_leave(struct kt_cpu *cpu, const struct kt_rule *rule,
		      const struct kt_call_data *data, enum ktrail_context context,
		      const unsigned long *slot)
{
	const struct ktrail_hook *hook = rule->handlers;
	const struct saved *saved = (const void *)data->words;
	struct handled handled = {
		.call = { .function = hook->function,
			  .duration_ns = max_t(s64, kt_clock() - data->start, 0),
			  .cookie = saved->cookie,
			  .result = kt_arch_result(slot, 0) },
		.stacks = rule->stacks,
		.shadow = cpu->shadow,
		.address = (unsigned long *)slot,
		.fp = saved->fp,
		.interrupt = context != KTRAIL_CONTEXT_TASK,
	};

	memcpy(handled.call.arguments, saved->arguments, hook->argument_count * sizeof(long));
	hook->on_return(&handled.call);
}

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
	const u32 id = kt_arch_unwind_from(handled->stacks, handled->shadow, handled->address,
					   handled->fp, handled->interrupt);

	pr_info("%s, in %s (%d), was called by:\n", call->function, current->comm, current->pid);
	print_nodes(handled->stacks, id & ~KTRAIL_STACK_CUT);
	if (id & KTRAIL_STACK_CUT)
		pr_info("  (outer frames are missing)\n");
}
EXPORT_SYMBOL_GPL(ktrail_print_stack);
