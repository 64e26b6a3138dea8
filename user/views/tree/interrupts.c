// SPDX-License-Identifier: GPL-2.0
/* Collapses each interrupt that strikes a graph into one line, but for the targets in it. */
#include "views/tree/interrupts.h"

#include "base/alloc.h"

#define THEN_SOFTIRQS ", then softirqs"

/* Outside a graph, every call that is recorded was asked for. Other tools' files have no targets. */
void interrupts_init(struct interrupts *interrupts, const struct run *run)
{
	if (!run->graph)
		return;
	interrupts->words = xstrdup(run->targets ?: "");
	for (char *rest = interrupts->words; rest;)
		array_push(&interrupts->targets, strsep(&rest, " "));
}

void interrupts_free(struct interrupts *interrupts)
{
	free(interrupts->words);
	array_free(&interrupts->targets);
	array_free(&interrupts->verdicts);
}

/* What is no function is a tracepoint, a watchpoint or a place, and a graph hooks none unasked. */
static bool is_target(struct interrupts *interrupts, const struct catalog *catalog, uint32_t func)
{
	uint8_t *verdict = array_slot(&interrupts->verdicts, func);

	if (!*verdict)
		*verdict = 1 + (strpbrk(catalog_func(catalog, func)->name, ":+ ") ||
				patterns_match(&interrupts->targets, catalog, func));
	return *verdict - 1;
}

/*
 * A softirq that stands directly on a task's call is one that the task runs itself, as it does for
 * a packet that it sends over loopback. That is part of its path.
 */
bool interrupts_enter(struct interrupts *interrupts, struct open_tree *open_tree,
		      const struct catalog *catalog, const struct lane *lane, struct call *call)
{
	const struct call *outer = open_tree_outer(lane, call);
	struct open_tree_call above;

	if (call->context == CONTEXT_TASK || !interrupts->words || !outer || call->cause)
		return false;
	above = *open_tree_state(open_tree, lane, outer);
	if (!above.collapsed &&
	    (call->context == outer->context || call->context == CONTEXT_SOFTIRQ))
		return false;
	if (is_target(interrupts, catalog, call->func))
		return false;
	*open_tree_state(open_tree, lane, call) = (struct open_tree_call){
		above.position,
		.collapsed = true,
		.softirqs = call->context == CONTEXT_SOFTIRQ,
	};
	open_tree->open++;
	interrupts->calls++;
	return true;
}

static bool is_named(const struct catalog *catalog, uint32_t func, const char *start)
{
	return !strncmp(catalog_func(catalog, func)->name, start, strlen(start));
}

/* The entry code cannot be hooked, so an interrupt comes as irq_enter, its handler and irq_exit. */
static struct line *line_for(struct open_tree *open_tree, const struct catalog *catalog,
			     const struct open_tree_call *state, const struct call *call)
{
	const struct line_position position = position_deeper(state->position, 1);
	struct line *line = open_tree->block.lines.count ? array_last(&open_tree->block.lines) :
							   NULL;

	if (line && line->shape.kind == LINE_INTERRUPT && line->repeats == 1 &&
	    !memcmp(&line->shape.position, &position, sizeof(position))) {
		if (is_named(catalog, call->func, "irq_exit"))
			return line;
		if (is_named(catalog, line->shape.func, "irq_enter")) {
			line->shape.func = call->func;
			return line;
		}
	}
	line = open_tree_add_words(open_tree, state, LINE_INTERRUPT, "");
	line->shape.func = call->func;
	line->shape.outcome = CALL_RETURNED;
	line->time = call->start;
	line->cpu = call->cpu;
	return line;
}

bool interrupts_leave(struct open_tree *open_tree, const struct catalog *catalog,
		      const struct lane *lane, struct call *call)
{
	const struct open_tree_call state = *open_tree_state(open_tree, lane, call);
	const uint64_t ns = state.collapsed_ns + call->self;
	struct block *block = &open_tree->block;
	struct open_tree_call *above;
	struct call *outer;
	struct line *line;

	if (!state.collapsed)
		return false;
	open_tree->open--;
	outer = open_tree_outer(lane, call);
	above = outer ? open_tree_state(open_tree, lane, outer) : NULL;
	if (above && above->collapsed) {
		above->collapsed_ns += ns;
		above->softirqs |= state.softirqs;
		return true;
	}
	line = line_for(open_tree, catalog, &state, call);
	line->duration += ns;
	line->self = line->longest = line->duration;
	if (call->outcome != CALL_RETURNED)
		line->shape.outcome = call->outcome;
	if (state.softirqs) {
		line->text = (struct text_slice){ block->text.length, strlen(THEN_SOFTIRQS) };
		buffer_puts(&block->text, THEN_SOFTIRQS);
	}
	if (open_tree->fold && is_named(catalog, call->func, "irq_exit"))
		block_fold(block, block->lines.count - 1);
	return true;
}
