// SPDX-License-Identifier: GPL-2.0
/* Turns one thread's calls into lines, while it has any open. */
#include "views/tree/draft.h"

#include "model/profile.h"
#include "views/value_text.h"

#define DEEPEST_LEVEL 60000U

struct drafted_call *draft_state(struct draft *draft, const struct lane *neighbour,
				 const struct call *call)
{
	return array_slot(&draft->calls[call->context],
			  call - lane_of(neighbour, call)->open.items);
}

static struct place deeper(struct place place, unsigned int levels)
{
	place.level = MIN(place.level + levels, DEEPEST_LEVEL);
	return place;
}

static struct place marked(struct place place)
{
	size_t next = 0;

	while (next < MARKS - 1 && place.marks[next])
		next++;
	place.marks[next] = place.level;
	return place;
}

static struct line *add_line(struct block *block, enum line_kind kind, struct place place)
{
	array_push(&block->lines, (struct line){
					  .shape = { .place = place, .kind = kind },
					  .text = block_span(block, block->text.length),
					  .repeats = 1,
				  });
	return array_last(&block->lines);
}

static struct span add_arguments(struct block *block, const struct call *call)
{
	size_t start = block->text.length;
	struct value value;

	for (struct values rest = call->entry_values; values_next(&rest, &value);) {
		if (block->text.length > start)
			buffer_puts(&block->text, ", ");
		call_read_late(call, &value);
		value_add_named(&block->text, &value);
	}
	return block_span(block, start);
}

/* Late readings come here only if the line with the faults has been printed. */
static struct span add_result(struct block *block, const struct call *call, bool with_late)
{
	size_t start = block->text.length;
	struct value value;
	bool any = false;

	if (call_result(call, &value)) {
		buffer_puts(&block->text, " = ");
		value_add_text(&block->text, &value);
	}
	for (struct values rest = call->return_values; values_next(&rest, &value);) {
		if ((value.flags & VALUE_RESULT) ||
		    (!with_late && call_value_is_late(call, &value)))
			continue;
		buffer_puts(&block->text, any ? ", " : " {");
		value_add_named(&block->text, &value);
		any = true;
	}
	if (any)
		buffer_putc(&block->text, '}');
	return block_span(block, start);
}

static bool has_late_reading(const struct call *call)
{
	struct value value;

	for (struct values rest = call->entry_values; values_next(&rest, &value);)
		if (call_read_late(call, &value))
			return true;
	return false;
}

static struct place place_of(struct draft *draft, const struct lane *lane, const struct call *call,
			     const struct call *outer)
{
	struct place place = { .level = call->depth };

	if (outer && outer->context == call->context) {
		place = deeper(draft_state(draft, lane, outer)->place, call->depth - outer->depth);
	} else if (outer) {
		place = marked(deeper(draft_state(draft, lane, outer)->place, 2));
	}
	place.task = call->task;
	place.context = call->context;
	return place;
}

void draft_enter(struct draft *draft, const struct catalog *catalog, const struct lane *lane,
		 struct call *call)
{
	const struct call *outer = draft_outer(lane, call);
	struct place place = place_of(draft, lane, call, outer);
	struct block *block = &draft->block;
	struct line *line;

	if (!draft->printed && !block->lines.count)
		draft->since = call->start;
	*draft_state(draft, lane, call) =
		(struct drafted_call){ place, draft->printed + block->lines.count };
	line = add_line(block, LINE_OPEN, place);
	line->shape.func = call->func;
	line->shape.outermost = !outer;
	line->shape.interrupts = outer && outer->context != call->context;
	line->shape.frames = call_own_frames(catalog, call, line->shape.interrupts ? NULL : outer);
	line->shape.stack = line->shape.frames || !outer ? call->stack : 0;
	line->time = call->start;
	line->cpu = call->cpu;
	line->text = add_arguments(block, call);
	if (!outer)
		draft->owner = place;
}

void draft_leave(struct draft *draft, const struct lane *lane, struct call *call)
{
	const struct drafted_call *state = draft_state(draft, lane, call);
	bool waiting = state->line >= draft->printed;
	size_t first = state->line - draft->printed;
	struct block *block = &draft->block;
	struct line *line;

	if (waiting && first + 1 == block->lines.count) {
		line = array_last(&block->lines);
		line->shape.kind = LINE_LEAF;
	} else {
		line = add_line(block, LINE_CLOSE, state->place);
		line->shape.func = call->func;
		line->time = call->duration || call->outcome == CALL_RETURNED ?
				     call->start + call->duration :
				     0;
		line->cpu = call->return_cpu;
	}
	line->shape.outcome = call->outcome;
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
		draft->fold = false;
	if (draft->fold && waiting)
		block_fold(block, first);
}

void draft_offcpu(struct draft *draft, const struct drafted_call *call, const struct period *period)
{
	struct line *line = add_line(&draft->block, LINE_OFFCPU, deeper(call->place, 1));

	line->shape.absence = period->kind;
	line->time = period->start;
	line->cpu = period->cpu;
	line->duration = line->longest = line->offcpu = period->duration;
	if (draft->fold)
		block_fold(&draft->block, draft->block.lines.count - 1);
}

void block_add_note(struct block *block, struct place place, const char *note)
{
	add_line(block, LINE_NOTE, place)->text.length = strlen(note);
	buffer_puts(&block->text, note);
}

void draft_note(struct draft *draft, const struct drafted_call *call, const char *note)
{
	block_add_note(&draft->block, deeper(call->place, 1), note);
}

void block_add_sample(struct block *block, const struct catalog *catalog,
		      const struct event *sample)
{
	struct line *line = add_line(block, LINE_SAMPLE,
				     (struct place){ sample->task, .context = sample->context });

	line->shape.stack = sample->stack;
	line->shape.frames = sample->stack ? catalog_stack(catalog, sample->stack)->count : 0;
	line->shape.decimals = sample->decimals;
	line->shape.outermost = true;
	line->repeats = sample->count;
	line->time = sample->time;
	line->cpu = sample->cpu;
	line->duration = sample->weight;
}

void draft_free(struct draft *draft)
{
	if (!draft)
		return;
	block_free(&draft->block);
	for (int context = 0; context < CONTEXTS; context++)
		array_free(&draft->calls[context]);
	free(draft);
}
