// SPDX-License-Identifier: GPL-2.0
/* The wording that a lesson's text output and its web page share. */
#include "learn/render.h"

#include "base/units.h"
#include "learn/run.h"
#include "model/links.h"
#include "model/losses.h"

#define PRINTED_LINES 12
#define PRINTED_WIDTH 200

static bool opens_tree(const struct timeline_line *line)
{
	return line->row == line->tree->rows.items;
}

const struct stack *line_callers(const struct timeline_line *line)
{
	return opens_tree(line) && !line->tree->handoff ? line->row->call_node->stack : NULL;
}

void render_add_place(const struct timeline_line *line, struct buffer *text)
{
	const struct call_node *first = line->tree->rows.items[0].call_node;

	buffer_puts(text, opens_tree(line) ? "In " : "Back in ");
	if (first->context != CONTEXT_TASK)
		buffer_printf(text, "a %s on top of ", context_name(first->context));
	buffer_printf(text, "%s [%u]", first->task->comm, first->task->tid);
}

void render_add_cause(const struct timeline_line *line, struct buffer *text)
{
	const struct handoff_node *handoff = line->tree->handoff;
	uint64_t start = line->tree->start;

	if (handoff && opens_tree(line))
		buffer_printf(text, ", %s after %s handed it off (%s)",
			      format_time(start - MIN(start, handoff->call_node.start)).text,
			      handoff->caller->name, via_name(handoff->via));
}

void render_add_origin(const struct walkthrough *walkthrough, struct buffer *text)
{
	const struct run *run = &walkthrough->forest->run;
	bool overlap = false;

	buffer_printf(text, "Traced on Linux%s%s", run->kernel ? " " : "", run->kernel ?: "");
	if (run->arch)
		buffer_printf(text, " (%s)", run->arch);
	buffer_puts(text, ". Each call stands under the one that it was made in; most others are "
			  "left out. Times include the cost of tracing.");
	for (size_t i = 0; i < walkthrough->scene_results.count; i++)
		overlap |= walkthrough->scene_results.items[i].timeline.columns > 1;
	if (overlap)
		buffer_puts(text,
			    " Where tasks overlap, calls are in the order in which they began.");
	if (losses_total(run)) {
		buffer_puts(text, " Lost: ");
		losses_describe(run, text);
		buffer_putc(text, '.');
	}
}

void render_add_workload(const struct walkthrough *walkthrough, struct buffer *text)
{
	const char *rest = walkthrough->printed ?: "";

	buffer_printf(text, "$ %s\n", walkthrough->lesson->run);
	for (int lines = 0; *rest && lines < PRINTED_LINES; lines++) {
		size_t length = strcspn(rest, "\n");

		buffer_add(text, rest, MIN(length, PRINTED_WIDTH));
		buffer_puts(text, length > PRINTED_WIDTH ? "...\n" : "\n");
		rest += length + !!rest[length];
	}
	if (*rest)
		buffer_puts(text, "...\n");
}

/* A line breaks before an option or a target, and not within the workload. */
static void add_command(const char *arguments, size_t width, struct buffer *text)
{
	size_t start = text->length;
	bool targets = true;

	buffer_puts(text, "ktrail trace");
	while (*arguments) {
		size_t length = 0;
		bool quoted = false, option = *arguments == '-';

		for (; arguments[length]; length++) {
			if (arguments[length] == '\\' && !quoted && arguments[length + 1])
				length++;
			else if (arguments[length] == '\'')
				quoted = !quoted;
			else if (arguments[length] == ' ' && !quoted &&
				 (!option || arguments[length + 1] == '-'))
				break;
		}
		if (!strncmp(arguments, "-- ", 3))
			length = strlen(arguments);
		if (text->length - start + length + strlen("  \\") > width || (option && targets) ||
		    !arguments[length]) {
			buffer_puts(text, " \\\n");
			start = text->length;
			buffer_puts(text, "   ");
		}
		buffer_printf(text, " %.*s", (int)length, arguments);
		targets &= !option;
		arguments += length + !!arguments[length];
	}
}

void render_add_script(const struct walkthrough *walkthrough, size_t width, struct buffer *text)
{
	const char *command = walkthrough->forest->run.command ?: "";
	const struct lesson *lesson = walkthrough->lesson;

	if (strncmp(command, RECORD_COMMAND, strlen(RECORD_COMMAND)))
		return;
	if (lesson->setup)
		buffer_printf(text, "%s\n", lesson->setup);
	add_command(command + strlen(RECORD_COMMAND), width, text);
	buffer_putc(text, '\n');
	if (lesson->cleanup)
		buffer_printf(text, "%s\n", lesson->cleanup);
}
