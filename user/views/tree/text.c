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
	[CALL_OOPSED] = "never returned: the task oopsed",
	[CALL_PANICKED] = "never returned: the kernel panicked",
	[CALL_RUNNING] = "never returned: still running at the end",
	[CALL_UNSURE] = "never returned, or its return was lost",
};

const char *tree_text_ending(enum outcome outcome)
{
	return endings[outcome];
}

static void put(struct tree_printer *printer, const char *text)
{
	buffer_puts(&printer->output->text, text);
}

static void put_slice(struct tree_printer *printer, const struct block *block,
		      struct text_slice slice)
{
	if (slice.length)
		buffer_add(&printer->output->text, block->text.data + slice.start, slice.length);
}

static void paint(struct tree_printer *printer, const char *color)
{
	if (printer->columns.color)
		put(printer, color);
}

static void end_painted_line(struct tree_printer *printer, const char *tail)
{
	put(printer, tail);
	paint(printer, COLOR_RESET);
	put(printer, "\n");
}

static void start(struct tree_printer *printer)
{
	if (!printer->started)
		columns_add_titles(&printer->columns, &printer->output->text);
	printer->started = true;
}

static void indent(struct tree_printer *printer, struct line_position position)
{
	struct buffer *text = &printer->output->text;
	unsigned int done = 0;

	for (size_t i = 0; i < MARKS; i++) {
		unsigned int mark = MIN(position.marks[i], DEEPEST_INDENT);

		if (mark <= done || position.marks[i] > position.level)
			continue;
		buffer_fill(text, ' ', 2 * (mark - 1 - done));
		paint(printer, COLOR_MAGENTA);
		put(printer, "! ");
		paint(printer, COLOR_RESET);
		done = mark;
	}
	buffer_fill(text, ' ', 2 * (MIN(position.level, DEEPEST_INDENT) - done));
}

static void start_extra_line(struct tree_printer *printer, struct line_position position,
			     const char *color, const char *text)
{
	columns_add(&printer->columns, &printer->output->text,
		    &(struct line){ .shape.position = position }, false);
	indent(printer, position);
	paint(printer, color);
	put(printer, text);
	printer->extra_lines++;
}

static void put_heading(struct tree_printer *printer, struct line_position position, bool continued)
{
	struct buffer *text = &printer->output->text;
	const struct task *task;

	if (!position.task || (position.task == printer->heading.task &&
			       position.context == printer->heading.context))
		return;
	task = catalog_task(printer->columns.catalog, position.task);
	if (printer->heading.task) {
		put(printer, "\n");
		printer->extra_lines++;
	}
	start_extra_line(printer, (struct line_position){ position.task },
			 position.context == CONTEXT_TASK ? COLOR_CYAN : COLOR_MAGENTA, "/* ");
	if (position.context != CONTEXT_TASK)
		buffer_printf(text, "interrupt (%s) during ", context_name(position.context));
	/* Some imports know only the thread's id, and some nothing of the task. */
	text_add_safe(text, *task->comm ? task->comm : "unnamed task");
	if (columns_identify(&printer->columns) && (task->pid || (!task->tid && *task->comm)))
		buffer_printf(text, ", pid %u", task->pid);
	end_painted_line(printer, continued ? ", continued */" : " */");
	printer->heading = position;
}

/* An interrupt's entry, its handler and its exit come one after another, and share a heading. */
static void put_interrupt_heading(struct tree_printer *printer, struct line_position position)
{
	if (printer->latest.task == position.task && printer->latest.context == position.context &&
	    !memcmp(printer->latest.marks, position.marks, sizeof(position.marks)))
		return;
	position.level--;
	start_extra_line(printer, position, COLOR_MAGENTA, "/* interrupt (");
	put(printer, context_name(position.context));
	end_painted_line(printer, ") */");
}

/* How many outer frames the two have in common. The offsets count, since each is a call site. */
static uint32_t shared_frames(const struct catalog *catalog, const struct line_shape *shape,
			      const struct line_shape *before)
{
	const struct stack *stack = catalog_stack(catalog, shape->stack), *other;
	uint32_t count = 0;

	if (!before->frames || before->position.level != shape->position.level)
		return 0;
	if (shape->stack == before->stack && shape->frames == before->frames)
		return shape->frames;
	other = catalog_stack(catalog, before->stack);
	if (shape->outermost && stack->cut != other->cut)
		return 0;
	while (count < MIN(shape->frames, before->frames) &&
	       !memcmp(&stack->frames[shape->frames - 1 - count],
		       &other->frames[before->frames - 1 - count], sizeof(struct frame)))
		count++;
	return count;
}

static void put_frame(struct tree_printer *printer, const struct line_shape *shape, uint32_t i)
{
	const struct catalog *catalog = printer->columns.catalog;

	frame_add_text(&printer->output->text, catalog,
		       &catalog_stack(catalog, shape->stack)->frames[i]);
}

/* A sample's nearest frame goes on the sample's own line. */
static void put_stack(struct tree_printer *printer, const struct line_shape *shape)
{
	const uint32_t nearest = shape->kind == LINE_SAMPLE && shape->frames;
	struct line_shape *before = &printer->stacks[shape->outermost];
	uint32_t shared = shared_frames(printer->columns.catalog, shape, before);
	uint32_t left = shape->frames;

	if (shared > 1 && shared == shape->frames && shared == before->frames) {
		start_extra_line(printer, shape->position, COLOR_DIM, ": ");
		end_painted_line(printer, "(same stack)");
		return;
	}
	shared = MIN(shared, left - nearest);
	if (shared > 1) {
		left -= shared;
		start_extra_line(printer, shape->position, COLOR_DIM, ": (same stack as far as ");
		put_frame(printer, shape, left);
		end_painted_line(printer, ")");
	} else if (shape->outermost && catalog_stack(printer->columns.catalog, shape->stack)->cut) {
		start_extra_line(printer, shape->position, COLOR_DIM, ": ");
		end_painted_line(printer, STACK_IS_CUT);
	}
	while (left-- > nearest) {
		start_extra_line(printer, shape->position, COLOR_DIM, ": ");
		put_frame(printer, shape, left);
		end_painted_line(printer, "");
	}
	*before = *shape;
}

static void put_repeats(struct tree_printer *printer, const struct line *line, bool timed)
{
	put(printer, "x");
	put(printer, format_number(line->repeats).text);
	if (timed && columns_timed(&printer->columns))
		buffer_printf(&printer->output->text, ", longest %s",
			      format_time(line->longest).text);
}

static void end_line(struct tree_printer *printer, const struct line *line, bool timed)
{
	if (line->repeats < 2) {
		put(printer, "\n");
		return;
	}
	paint(printer, COLOR_GREEN);
	put(printer, " /* ");
	put_repeats(printer, line, timed);
	end_painted_line(printer, " */");
}

static void put_origin(struct tree_printer *printer, const struct line *line)
{
	if (!line->origin)
		return;
	paint(printer, COLOR_RED);
	put(printer, " /* <- likeliest origin */");
	paint(printer, COLOR_RESET);
}

/* A source line or an offset is no call. */
static bool is_place(const struct catalog *catalog, const struct line *line)
{
	return line->shape.outcome == CALL_INSTANT && !line->text.length &&
	       !func_is_tracepoint(catalog_func(catalog, line->shape.func));
}

static void put_call(struct tree_printer *printer, const struct block *block,
		     const struct line *line)
{
	const bool place = is_place(printer->columns.catalog, line);
	const char *ending = endings[line->shape.outcome];

	paint(printer, place ? COLOR_CYAN : COLOR_BOLD);
	put(printer, catalog_label(printer->columns.catalog, line->shape.func));
	paint(printer, COLOR_RESET);
	if (!place) {
		put(printer, "(");
		put_slice(printer, block, line->text);
		put(printer, ")");
		put_slice(printer, block, line->result);
		put(printer, line->shape.kind == LINE_OPEN ? " {" : ";");
	}
	if (line->call_site.length) {
		paint(printer, COLOR_DIM);
		put(printer, " /* at ");
		put_slice(printer, block, line->call_site);
		put(printer, " */");
		paint(printer, COLOR_RESET);
	}
	put_origin(printer, line);
	if (ending) {
		paint(printer, line->shape.outcome == CALL_ENTRY_ONLY ? COLOR_DIM : COLOR_RED);
		buffer_printf(&printer->output->text, " /* %s */", ending);
		paint(printer, COLOR_RESET);
	}
	end_line(printer, line, line->shape.outcome == CALL_RETURNED);
}

static void put_close(struct tree_printer *printer, const struct block *block,
		      const struct line *line)
{
	const char *ending = endings[line->shape.outcome];

	put(printer, "}");
	put_slice(printer, block, line->result);
	put(printer, line->result.length ? "; " : " ");
	paint(printer, ending ? COLOR_RED : COLOR_DIM);
	put(printer, "/* ");
	put(printer, catalog_label(printer->columns.catalog, line->shape.func));
	if (line->repeats > 1) {
		put(printer, " ");
		put_repeats(printer, line, !ending);
	}
	if (ending)
		buffer_printf(&printer->output->text, ": %s", ending);
	put(printer, " */");
	paint(printer, COLOR_RESET);
	put_origin(printer, line);
	put(printer, "\n");
}

static void put_remark(struct tree_printer *printer, const struct block *block,
		       const struct line *line)
{
	bool offcpu_kind = line->shape.kind == LINE_OFFCPU;

	paint(printer, offcpu_kind ? COLOR_YELLOW : COLOR_RED);
	put(printer, "/* ");
	if (offcpu_kind)
		put(printer, line->shape.offcpu_kind == OFF_BLOCKED ? "schedule (blocked)" :
								      "schedule (pre-empted)");
	put_slice(printer, block, line->text);
	put(printer, " */");
	paint(printer, COLOR_RESET);
	end_line(printer, line, offcpu_kind);
}

static void put_interrupt(struct tree_printer *printer, const struct block *block,
			  const struct line *line)
{
	const char *ending = endings[line->shape.outcome];

	paint(printer, COLOR_MAGENTA);
	put(printer, "/* interrupt: ");
	put(printer, catalog_label(printer->columns.catalog, line->shape.func));
	put_slice(printer, block, line->text);
	if (ending)
		buffer_printf(&printer->output->text, ": %s", ending);
	put(printer, " */");
	paint(printer, COLOR_RESET);
	end_line(printer, line, !ending);
}

static void put_link(struct tree_printer *printer, const struct block *block,
		     const struct line *line)
{
	paint(printer, COLOR_CYAN);
	put_slice(printer, block, line->text);
	paint(printer, COLOR_RESET);
	end_line(printer, line, false);
}

static void put_sample(struct tree_printer *printer, const struct line *line)
{
	paint(printer, COLOR_BOLD);
	if (line->shape.frames)
		put_frame(printer, &line->shape, 0);
	else
		put(printer, "(no stack)");
	paint(printer, COLOR_RESET);
	end_line(printer, line, false);
}

static void put_line(struct tree_printer *printer, const struct block *block,
		     const struct line *line)
{
	const struct line_shape *shape = &line->shape;

	if (shape->outermost)
		put_heading(printer, shape->position, false);
	if (shape->interrupts)
		put_interrupt_heading(printer, shape->position);
	if (shape->outermost)
		printer->stacks[false].frames = 0;
	if (shape->stack)
		put_stack(printer, shape);
	columns_add(&printer->columns, &printer->output->text, line, line->time || line->duration);
	indent(printer, shape->position);
	if (shape->kind == LINE_OPEN || shape->kind == LINE_LEAF)
		put_call(printer, block, line);
	else if (shape->kind == LINE_CLOSE)
		put_close(printer, block, line);
	else if (shape->kind == LINE_SAMPLE)
		put_sample(printer, line);
	else if (shape->kind == LINE_INTERRUPT)
		put_interrupt(printer, block, line);
	else if (shape->kind == LINE_LINK)
		put_link(printer, block, line);
	else
		put_remark(printer, block, line);
	printer->latest = shape->position;
}

void tree_text_block(struct tree_printer *printer, const struct block *block,
		     struct line_position owner)
{
	for (size_t i = 0; i < block->lines.count; i++) {
		start(printer);
		if (!i && !block->lines.items[0].shape.outermost)
			put_heading(printer, owner, true);
		put_line(printer, block, &block->lines.items[i]);
		output_drain(printer->output);
	}
}

static void put_unreturned(struct tree_printer *printer, const struct call *call)
{
	const struct task *task = catalog_task(printer->columns.catalog, call->task);
	struct buffer *text = &printer->output->text;

	buffer_printf(text, "#   %s in ", catalog_label(printer->columns.catalog, call->func));
	text_add_safe(text, task->comm);
	if (columns_identify(&printer->columns))
		buffer_printf(text, " [%u]", task->tid);
	if (call->outcome == CALL_UNSURE) {
		put(printer, ": its return may have been lost\n");
		return;
	}
	put(printer, outcome_is_death(call->outcome) ? strchr(endings[call->outcome], ':') :
						       ": still running");
	if (columns_timed(&printer->columns))
		buffer_printf(text, " after %s", format_time(call->duration).text);
	put(printer, "\n");
}

void tree_text_unreturned(struct tree_printer *printer, const struct call *calls, size_t count,
			  uint64_t unlisted)
{
	uint64_t total = count + unlisted;

	if (!total)
		return;
	start(printer);
	buffer_printf(&printer->output->text, "\n# %s call%s never returned:\n",
		      format_count(total).text, plural(total));
	for (size_t i = 0; i < count && !output_drain(printer->output); i++)
		put_unreturned(printer, &calls[i]);
	if (unlisted)
		buffer_printf(&printer->output->text, "#   and %s more\n",
			      format_count(unlisted).text);
}

void tree_text_collapsed(struct tree_printer *printer, uint64_t calls)
{
	if (calls)
		buffer_printf(&printer->output->text,
			      "\n# --interrupts shows the %s call%s that interrupts made.\n",
			      format_count(calls).text, plural(calls));
}
