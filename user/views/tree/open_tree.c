// SPDX-License-Identifier: GPL-2.0
/* Builds the lines of one thread's call tree while it has open calls. */
#include "views/tree/open_tree.h"

#include "model/merged_tree.h"
#include "views/value_text.h"

struct open_tree_call *open_tree_state(struct open_tree *open_tree, const struct lane *neighbour,
				       const struct call *call)
{
	return array_slot(&open_tree->calls[call->context],
			  call - lane_of(neighbour, call)->open.items);
}

static struct line_position marked(struct line_position position)
{
	size_t next = 0;

	while (next < MARKS - 1 && position.marks[next])
		next++;
	position.marks[next] = position.level;
	return position;
}

static struct line *add_line(struct block *block, enum line_kind kind,
			     struct line_position position)
{
	array_push(&block->lines, (struct line){
					  .shape = { .position = position, .kind = kind },
					  .text = block_slice(block, block->text.length),
					  .repeats = 1,
				  });
	return array_last(&block->lines);
}

static struct text_slice add_arguments(struct block *block, const struct call *call)
{
	size_t start = block->text.length;
	struct value value;

	for (struct values rest = call->entry_values; values_next(&rest, &value);) {
		if (value.flags & VALUE_REMARK)
			continue;
		if (block->text.length > start)
			buffer_puts(&block->text, ", ");
		call_read_late(call, &value);
		value_add_named(&block->text, &value);
	}
	return block_slice(block, start);
}

/* Late readings come here only if the line with the faults has been printed. */
static struct text_slice add_result(struct block *block, const struct call *call, bool with_late)
{
	size_t start = block->text.length;
	struct value value;
	bool any = false;

	if (call_result(call, &value)) {
		buffer_puts(&block->text, " = ");
		value_add_text(&block->text, &value);
	}
	for (struct values rest = call->return_values; values_next(&rest, &value);) {
		if ((value.flags & (VALUE_RESULT | VALUE_REMARK)) ||
		    (!with_late && call_value_is_late(call, &value)))
			continue;
		buffer_puts(&block->text, any ? ", " : " {");
		value_add_named(&block->text, &value);
		any = true;
	}
	if (any)
		buffer_putc(&block->text, '}');
	return block_slice(block, start);
}

static struct text_slice add_call_site(struct block *block, const struct call *call)
{
	size_t start = block->text.length;
	struct value value;

	if (values_find(call->entry_values, VALUE_CALL_SITE, &value) && value.flags & VALUE_REMARK)
		value_add_text(&block->text, &value);
	return block_slice(block, start);
}

static bool is_origin(const struct call *call)
{
	struct value value;

	return values_find(call->return_values, VALUE_ORIGIN, &value) && value.flags & VALUE_REMARK;
}

static bool has_late_reading(const struct call *call)
{
	struct value value;

	for (struct values rest = call->entry_values; values_next(&rest, &value);)
		if (call_read_late(call, &value))
			return true;
	return false;
}

/* A target in a collapsed interrupt stands as if the interrupt began with it. */
static bool begins_interrupt(struct open_tree *open_tree, const struct lane *lane,
			     const struct call *call, const struct call *outer)
{
	return outer && (outer->context != call->context ||
			 open_tree_state(open_tree, lane, outer)->collapsed);
}

static struct line_position position_of(struct open_tree *open_tree, const struct lane *lane,
					const struct call *call, const struct call *outer)
{
	struct line_position position = { .level = call->depth };

	if (outer && !begins_interrupt(open_tree, lane, call, outer)) {
		position = position_deeper(open_tree_state(open_tree, lane, outer)->position,
					   call->depth - outer->depth);
	} else if (outer) {
		position = marked(
			position_deeper(open_tree_state(open_tree, lane, outer)->position, 2));
	} else if (open_tree->graft) {
		position.level = 0;
	}
	position.task = call->task;
	position.context = call->context;
	return position;
}

struct line *block_add_words(struct block *block, enum line_kind kind,
			     struct line_position position, const char *words)
{
	struct line *line = add_line(block, kind, position);

	line->text.length = strlen(words);
	buffer_puts(&block->text, words);
	return line;
}

void open_tree_enter(struct open_tree *open_tree, const struct catalog *catalog,
		     const struct lane *lane, struct call *call, const char *cause)
{
	const struct call *outer =
		open_tree->graft && !open_tree->open ? NULL : open_tree_outer(lane, call);
	struct line_position position = position_of(open_tree, lane, call, outer);
	bool interrupts = begins_interrupt(open_tree, lane, call, outer);
	struct block *block = &open_tree->block;
	struct line *line;

	if (!open_tree->printed && !block->lines.count)
		open_tree->since = call->start;
	if (cause) {
		line = block_add_words(block, LINE_LINK, position, cause);
		line->shape.outermost = !outer;
		line->shape.interrupts = interrupts;
	}
	open_tree->open++;
	*open_tree_state(open_tree, lane, call) =
		(struct open_tree_call){ position, open_tree->printed + block->lines.count };
	line = add_line(block, LINE_OPEN, position);
	line->shape.func = call->func;
	line->shape.outermost = !outer;
	line->shape.interrupts = interrupts;
	line->shape.frames = call_own_frames(catalog, call, interrupts ? NULL : outer);
	line->shape.stack = line->shape.frames || !outer ? call->stack : 0;
	line->time = call->start;
	line->cpu = call->cpu;
	line->text = add_arguments(block, call);
	line->call_site = add_call_site(block, call);
	if (!outer)
		open_tree->owner = position;
}

void open_tree_leave(struct open_tree *open_tree, const struct lane *lane, struct call *call)
{
	const struct open_tree_call *state = open_tree_state(open_tree, lane, call);
	bool waiting = state->line >= open_tree->printed;
	size_t first = state->line - open_tree->printed;
	struct block *block = &open_tree->block;
	struct line *line;

	open_tree->open--;
	if (waiting && first + 1 == block->lines.count) {
		line = array_last(&block->lines);
		line->shape.kind = LINE_LEAF;
	} else {
		line = add_line(block, LINE_CLOSE, state->position);
		line->shape.func = call->func;
		line->time = call->duration || call->outcome == CALL_RETURNED ?
				     call->start + call->duration :
				     0;
		line->cpu = call->return_cpu;
	}
	line->shape.outcome = call->outcome;
	line->origin = is_origin(call);
	line->duration = line->longest = call->duration;
	line->self = call->self;
	line->offcpu = call_offcpu(call);
	if (call->return_values.size) {
		if (waiting && has_late_reading(call))
			block->lines.items[first].text = add_arguments(block, call);
		line->result = add_result(block, call, !waiting);
	}
	/* Calls that overlap, as trees that arrive late can, would lose their lines. */
	if (lane->thread->open != lane->open.count && thread_innermost(lane->thread) != call)
		open_tree->fold = false;
	if (open_tree->fold && waiting)
		block_fold(block, first);
}

void open_tree_offcpu(struct open_tree *open_tree, const struct open_tree_call *call,
		      const struct offcpu_period *period, const char *wakeup)
{
	struct line *line = open_tree_add_words(open_tree, call, LINE_OFFCPU, wakeup);

	line->shape.offcpu_kind = period->kind;
	line->time = period->start;
	line->cpu = period->cpu;
	line->duration = line->longest = line->offcpu = period->duration;
	if (open_tree->fold)
		block_fold(&open_tree->block, open_tree->block.lines.count - 1);
}

struct line *open_tree_add_words(struct open_tree *open_tree, const struct open_tree_call *call,
				 enum line_kind kind, const char *words)
{
	return block_add_words(&open_tree->block, kind, position_deeper(call->position, 1), words);
}

void block_add_sample(struct block *block, const struct catalog *catalog,
		      const struct event *sample)
{
	struct line *line =
		add_line(block, LINE_SAMPLE,
			 (struct line_position){ sample->task, .context = sample->context });

	line->shape.stack = sample->stack;
	line->shape.frames = sample->stack ? catalog_stack(catalog, sample->stack)->count : 0;
	line->shape.decimals = sample->decimals;
	line->shape.outermost = true;
	line->repeats = sample->count;
	line->time = sample->time;
	line->cpu = sample->cpu;
	line->duration = sample->weight;
}

void open_tree_free(struct open_tree *open_tree)
{
	if (!open_tree)
		return;
	if (open_tree->graft)
		graft_settle(open_tree->graft, NULL, NULL);
	grafts_drop(&open_tree->block);
	block_free(&open_tree->block);
	for (int context = 0; context < CONTEXTS; context++)
		array_free(&open_tree->calls[context]);
	free(open_tree);
}
