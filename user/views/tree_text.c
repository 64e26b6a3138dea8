// SPDX-License-Identifier: GPL-2.0
/* The lines of the call tree: DURATION, TID and FUNCTION. */
#include "views/tree_text.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/color.h"
#include "base/text.h"
#include "base/units.h"

#define DURATION_WIDTH 11
#define TID_WIDTH 7
#define DEEPEST_INDENT 256

static const char *const endings[OUTCOMES] = {
	[CALL_RETURN_LOST] = "return lost",
	[CALL_EXITED] = "never returned: the task exited",
	[CALL_RUNNING] = "never returned: still running at the end",
	[CALL_UNSURE] = "never returned, or its return was lost",
};

static void paint(struct tree_pen pen, const char *color)
{
	if (pen.color)
		buffer_puts(pen.text, color);
}

static void add_right(struct buffer *text, const char *word, size_t width)
{
	size_t length = strlen(word);

	buffer_fill(text, ' ', width - MIN(width, length));
	buffer_add(text, word, length);
}

static void add_duration(struct tree_pen pen, uint64_t ns)
{
	bool seconds = ns >= NS_PER_S, slow = ns >= NS_PER_MS;

	if (slow)
		paint(pen, seconds ? COLOR_RED : COLOR_YELLOW);
	/* "s" is shorter than "ms": keep the points in line. */
	add_right(pen.text, format_time(ns).text, DURATION_WIDTH - seconds);
	buffer_fill(pen.text, ' ', seconds);
	if (slow)
		paint(pen, COLOR_RESET);
}

static void add_tid(struct tree_pen pen, uint32_t task, uint32_t depth)
{
	if (task) {
		buffer_puts(pen.text, " [");
		add_right(pen.text, format_number(catalog_task(pen.catalog, task)->tid).text,
			  TID_WIDTH);
		buffer_puts(pen.text, "] | ");
	} else {
		buffer_fill(pen.text, ' ', TID_WIDTH + strlen(" []"));
		buffer_puts(pen.text, " | ");
	}
	buffer_fill(pen.text, ' ', 2 * MIN(depth, DEEPEST_INDENT));
}

static void start_line(struct tree_pen pen, uint32_t task, uint32_t depth)
{
	buffer_fill(pen.text, ' ', DURATION_WIDTH);
	add_tid(pen, task, depth);
}

static void start_timed_line(struct tree_pen pen, const struct call *call)
{
	if (call->outcome == CALL_RETURNED)
		add_duration(pen, call->duration);
	else
		buffer_fill(pen.text, ' ', DURATION_WIDTH);
	add_tid(pen, call->task, call->depth);
}

static void end_painted_line(struct tree_pen pen, const char *tail)
{
	buffer_puts(pen.text, tail);
	paint(pen, COLOR_RESET);
	buffer_putc(pen.text, '\n');
}

static void add_name(struct tree_pen pen, const struct call *call)
{
	paint(pen, COLOR_BOLD);
	buffer_puts(pen.text, catalog_label(pen.catalog, call->func));
	paint(pen, COLOR_RESET);
}

void tree_text_columns(struct tree_pen pen)
{
	buffer_puts(pen.text, "#  DURATION      TID    FUNCTION\n");
}

void tree_text_heading(struct tree_pen pen, uint32_t id, enum context context, bool continued)
{
	const struct task *task = catalog_task(pen.catalog, id);

	start_line(pen, id, 0);
	paint(pen, context == CONTEXT_TASK ? COLOR_CYAN : COLOR_MAGENTA);
	buffer_puts(pen.text, "/* ");
	if (context != CONTEXT_TASK)
		buffer_printf(pen.text, "interrupt (%s) during ", context_name(context));
	text_add_safe(pen.text, task->comm);
	buffer_printf(pen.text, ", pid %u", task->pid);
	end_painted_line(pen, continued ? ", continued */" : " */");
}

static void start_frame_line(struct tree_pen pen, const struct call *call)
{
	start_line(pen, call->task, call->depth);
	paint(pen, COLOR_DIM);
	buffer_puts(pen.text, ": ");
}

void tree_text_stack(struct tree_pen pen, const struct call *call, uint32_t count, bool outermost)
{
	const struct stack *stack = catalog_stack(pen.catalog, call->stack);

	if (outermost && stack->cut) {
		start_frame_line(pen, call);
		end_painted_line(pen, "(outer frames are missing)");
	}
	while (count--) {
		start_frame_line(pen, call);
		buffer_puts(pen.text, catalog_label(pen.catalog, stack->frames[count].func));
		if (stack->frames[count].offset)
			buffer_printf(pen.text, "+0x%x", stack->frames[count].offset);
		end_painted_line(pen, "");
	}
}

void tree_text_same_stack(struct tree_pen pen, const struct call *call)
{
	start_frame_line(pen, call);
	end_painted_line(pen, "(same stack)");
}

void tree_text_open(struct tree_pen pen, const struct call *call)
{
	start_line(pen, call->task, call->depth);
	add_name(pen, call);
	buffer_puts(pen.text, "() {\n");
}

void tree_text_close(struct tree_pen pen, const struct call *call)
{
	const char *ending = endings[call->outcome];

	start_timed_line(pen, call);
	buffer_puts(pen.text, "} ");
	paint(pen, ending ? COLOR_RED : COLOR_DIM);
	buffer_puts(pen.text, "/* ");
	buffer_puts(pen.text, catalog_label(pen.catalog, call->func));
	if (ending)
		buffer_printf(pen.text, ": %s", ending);
	end_painted_line(pen, " */");
}

void tree_text_leaf(struct tree_pen pen, const struct call *call)
{
	const char *ending = endings[call->outcome];

	start_timed_line(pen, call);
	add_name(pen, call);
	if (!ending) {
		buffer_puts(pen.text, "();\n");
		return;
	}
	buffer_puts(pen.text, "(); ");
	paint(pen, COLOR_RED);
	buffer_printf(pen.text, "/* %s", ending);
	end_painted_line(pen, " */");
}

void tree_text_note(struct tree_pen pen, uint32_t task, uint32_t depth, const char *format, ...)
{
	va_list arguments;
	char note[256];

	va_start(arguments, format);
	vsnprintf(note, sizeof(note), format, arguments);
	va_end(arguments);
	start_line(pen, task, depth);
	paint(pen, COLOR_RED);
	buffer_printf(pen.text, "/* %s", note);
	end_painted_line(pen, " */");
}

void tree_text_unreturned(struct tree_pen pen, const struct call *call)
{
	const struct task *task = catalog_task(pen.catalog, call->task);

	buffer_printf(pen.text, "#   %s in ", catalog_label(pen.catalog, call->func));
	text_add_safe(pen.text, task->comm);
	buffer_printf(pen.text, " [%u]: ", task->tid);
	if (call->outcome == CALL_UNSURE)
		buffer_puts(pen.text, "its return may have been lost\n");
	else
		buffer_printf(pen.text, "%s after %s\n",
			      call->outcome == CALL_EXITED ? "the task exited" : "still running",
			      format_time(call->duration).text);
}
