// SPDX-License-Identifier: GPL-2.0
/* Prints the lines of the call tree, with the headings and stacks that lead up to them. */
#include "views/tree/text.h"

#include "base/color.h"
#include "base/text.h"
#include "base/units.h"
#include "views/frame_text.h"

#define DEEPEST_INDENT 256

static const char *const endings[OUTCOMES] = {
	[CALL_RETURN_LOST] = "return lost",
	[CALL_ENTRY_ONLY] = "entry only",
	[CALL_JUMPED] = "left by a jump or an exception",
	[CALL_EXECUTED] = "left by exec",
	[CALL_UNHOOKED] = "unhooked before it returned",
	[CALL_EXITED] = "never returned: the task exited",
	[CALL_RUNNING] = "never returned: still running at the end",
	[CALL_UNSURE] = "never returned, or its return was lost",
};

static void put(struct tree_pen *pen, const char *text)
{
	buffer_puts(&pen->output->text, text);
}

static void put_span(struct tree_pen *pen, const struct block *block, struct span span)
{
	if (span.length)
		buffer_add(&pen->output->text, block->text.data + span.start, span.length);
}

static void paint(struct tree_pen *pen, const char *color)
{
	if (pen->columns.color)
		put(pen, color);
}

static void end_painted_line(struct tree_pen *pen, const char *tail)
{
	put(pen, tail);
	paint(pen, COLOR_RESET);
	put(pen, "\n");
}

static void start(struct tree_pen *pen)
{
	if (!pen->started)
		columns_add_titles(&pen->columns, &pen->output->text);
	pen->started = true;
}

static void indent(struct tree_pen *pen, struct place place)
{
	struct buffer *text = &pen->output->text;
	unsigned int done = 0;

	for (size_t i = 0; i < MARKS; i++) {
		unsigned int mark = MIN(place.marks[i], DEEPEST_INDENT);

		if (mark <= done || place.marks[i] > place.level)
			continue;
		buffer_fill(text, ' ', 2 * (mark - 1 - done));
		paint(pen, COLOR_MAGENTA);
		put(pen, "! ");
		paint(pen, COLOR_RESET);
		done = mark;
	}
	buffer_fill(text, ' ', 2 * (MIN(place.level, DEEPEST_INDENT) - done));
}

static void start_extra_line(struct tree_pen *pen, struct place place, const char *color,
			     const char *text)
{
	columns_add(&pen->columns, &pen->output->text, &(struct line){ .shape.place = place },
		    false);
	indent(pen, place);
	paint(pen, color);
	put(pen, text);
	pen->extra_lines++;
}

static void put_heading(struct tree_pen *pen, struct place place, bool continued)
{
	struct buffer *text = &pen->output->text;
	const struct task *task;

	if (!place.task ||
	    (place.task == pen->heading.task && place.context == pen->heading.context))
		return;
	task = catalog_task(pen->columns.catalog, place.task);
	if (pen->heading.task) {
		put(pen, "\n");
		pen->extra_lines++;
	}
	start_extra_line(pen, (struct place){ place.task },
			 place.context == CONTEXT_TASK ? COLOR_CYAN : COLOR_MAGENTA, "/* ");
	if (place.context != CONTEXT_TASK)
		buffer_printf(text, "interrupt (%s) during ", context_name(place.context));
	/* Some imports know only the thread's id, and some nothing of the task. */
	text_add_safe(text, *task->comm ? task->comm : "unnamed task");
	if (columns_identify(&pen->columns) && (task->pid || (!task->tid && *task->comm)))
		buffer_printf(text, ", pid %u", task->pid);
	end_painted_line(pen, continued ? ", continued */" : " */");
	pen->heading = place;
	pen->stack = 0;
}

/* An interrupt's entry, its handler and its exit come one after another, and share a heading. */
static void put_interrupt_heading(struct tree_pen *pen, struct place place)
{
	if (pen->latest.task == place.task && pen->latest.context == place.context &&
	    !memcmp(pen->latest.marks, place.marks, sizeof(place.marks)))
		return;
	place.level--;
	start_extra_line(pen, place, COLOR_MAGENTA, "/* interrupt (");
	put(pen, context_name(place.context));
	end_painted_line(pen, ") */");
}

/* A sample's nearest frame goes on the sample's own line. */
static void put_stack(struct tree_pen *pen, const struct line_shape *shape)
{
	const struct stack *stack = catalog_stack(pen->columns.catalog, shape->stack);

	if (shape->outermost && shape->frames > 1 && shape->stack == pen->stack) {
		start_extra_line(pen, shape->place, COLOR_DIM, ": ");
		end_painted_line(pen, "(same stack)");
		return;
	}
	if (shape->outermost && stack->cut) {
		start_extra_line(pen, shape->place, COLOR_DIM, ": ");
		end_painted_line(pen, STACK_IS_CUT);
	}
	for (uint32_t i = shape->frames; i > (shape->kind == LINE_SAMPLE); i--) {
		start_extra_line(pen, shape->place, COLOR_DIM, ": ");
		frame_add_text(&pen->output->text, pen->columns.catalog, &stack->frames[i - 1]);
		end_painted_line(pen, "");
	}
}

static void put_repeats(struct tree_pen *pen, const struct line *line, bool timed)
{
	put(pen, "x");
	put(pen, format_number(line->repeats).text);
	if (timed && columns_timed(&pen->columns))
		buffer_printf(&pen->output->text, ", longest %s", format_time(line->longest).text);
}

static void end_line(struct tree_pen *pen, const struct line *line, bool timed)
{
	if (line->repeats < 2) {
		put(pen, "\n");
		return;
	}
	paint(pen, COLOR_GREEN);
	put(pen, " /* ");
	put_repeats(pen, line, timed);
	end_painted_line(pen, " */");
}

static void put_call(struct tree_pen *pen, const struct block *block, const struct line *line)
{
	const char *ending = endings[line->shape.outcome];

	paint(pen, COLOR_BOLD);
	put(pen, catalog_label(pen->columns.catalog, line->shape.func));
	paint(pen, COLOR_RESET);
	put(pen, "(");
	put_span(pen, block, line->text);
	put(pen, ")");
	put_span(pen, block, line->result);
	put(pen, line->shape.kind == LINE_OPEN ? " {" : ";");
	if (ending) {
		paint(pen, line->shape.outcome == CALL_ENTRY_ONLY ? COLOR_DIM : COLOR_RED);
		buffer_printf(&pen->output->text, " /* %s */", ending);
		paint(pen, COLOR_RESET);
	}
	end_line(pen, line, line->shape.outcome == CALL_RETURNED);
}

static void put_close(struct tree_pen *pen, const struct block *block, const struct line *line)
{
	const char *ending = endings[line->shape.outcome];

	put(pen, "}");
	put_span(pen, block, line->result);
	put(pen, line->result.length ? "; " : " ");
	paint(pen, ending ? COLOR_RED : COLOR_DIM);
	put(pen, "/* ");
	put(pen, catalog_label(pen->columns.catalog, line->shape.func));
	if (line->repeats > 1) {
		put(pen, " ");
		put_repeats(pen, line, !ending);
	}
	if (ending)
		buffer_printf(&pen->output->text, ": %s", ending);
	end_painted_line(pen, " */");
}

static void put_remark(struct tree_pen *pen, const struct block *block, const struct line *line)
{
	bool absence = line->shape.kind == LINE_OFFCPU;

	paint(pen, absence ? COLOR_YELLOW : COLOR_RED);
	put(pen, "/* ");
	if (absence)
		put(pen, line->shape.absence == OFF_BLOCKED ? "schedule (blocked)" :
							      "schedule (pre-empted)");
	put_span(pen, block, line->text);
	put(pen, " */");
	paint(pen, COLOR_RESET);
	end_line(pen, line, absence);
}

static void put_sample(struct tree_pen *pen, const struct line *line)
{
	const struct catalog *catalog = pen->columns.catalog;

	paint(pen, COLOR_BOLD);
	if (line->shape.frames)
		frame_add_text(&pen->output->text, catalog,
			       catalog_stack(catalog, line->shape.stack)->frames);
	else
		put(pen, "(no stack)");
	paint(pen, COLOR_RESET);
	end_line(pen, line, false);
}

static void put_line(struct tree_pen *pen, const struct block *block, const struct line *line)
{
	const struct line_shape *shape = &line->shape;

	if (shape->outermost)
		put_heading(pen, shape->place, false);
	if (shape->interrupts)
		put_interrupt_heading(pen, shape->place);
	if (shape->stack)
		put_stack(pen, shape);
	if (shape->outermost)
		pen->stack = shape->stack;
	columns_add(&pen->columns, &pen->output->text, line, line->time || line->duration);
	indent(pen, shape->place);
	if (shape->kind == LINE_OPEN || shape->kind == LINE_LEAF)
		put_call(pen, block, line);
	else if (shape->kind == LINE_CLOSE)
		put_close(pen, block, line);
	else if (shape->kind == LINE_SAMPLE)
		put_sample(pen, line);
	else
		put_remark(pen, block, line);
	pen->latest = shape->place;
}

void tree_text_block(struct tree_pen *pen, const struct block *block, struct place owner)
{
	for (size_t i = 0; i < block->lines.count; i++) {
		start(pen);
		if (!i && !block->lines.items[0].shape.outermost)
			put_heading(pen, owner, true);
		put_line(pen, block, &block->lines.items[i]);
		output_drain(pen->output);
	}
}

static void put_unreturned(struct tree_pen *pen, const struct call *call)
{
	const struct task *task = catalog_task(pen->columns.catalog, call->task);
	struct buffer *text = &pen->output->text;

	buffer_printf(text, "#   %s in ", catalog_label(pen->columns.catalog, call->func));
	text_add_safe(text, task->comm);
	if (columns_identify(&pen->columns))
		buffer_printf(text, " [%u]", task->tid);
	if (call->outcome == CALL_UNSURE) {
		put(pen, ": its return may have been lost\n");
		return;
	}
	put(pen, call->outcome == CALL_EXITED ? ": the task exited" : ": still running");
	if (columns_timed(&pen->columns))
		buffer_printf(text, " after %s", format_time(call->duration).text);
	put(pen, "\n");
}

void tree_text_unreturned(struct tree_pen *pen, const struct call *calls, size_t count,
			  uint64_t unlisted)
{
	uint64_t total = count + unlisted;

	if (!total)
		return;
	start(pen);
	buffer_printf(&pen->output->text, "\n# %s call%s never returned:\n",
		      format_count(total).text, plural(total));
	for (size_t i = 0; i < count && !output_drain(pen->output); i++)
		put_unreturned(pen, &calls[i]);
	if (unlisted)
		buffer_printf(&pen->output->text, "#   and %s more\n", format_count(unlisted).text);
}
