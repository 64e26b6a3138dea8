// SPDX-License-Identifier: GPL-2.0
/* Makes up the opening lines for a trace that has only closing lines. */
#include "import/graph_closings.h"

#define NO_CALL SIZE_MAX

void graph_closings_add(struct graph_closings *closings, const struct graph_line *line)
{
	struct span name = span_empty(line->name) ? span_of("[unknown]") : line->name;
	size_t index = closings->lines.count, first = index;
	struct graph_closing *lines;

	array_push(&closings->lines, (struct graph_closing){
					     .time = line->time,
					     .duration = line->duration,
					     .name = closings->texts.length,
					     .name_length = span_length(name),
					     .result_length = span_length(line->result),
					     .cpu = line->cpu,
					     .indent = line->indent,
					     .outermost = NO_CALL,
					     .context = line->context,
					     .timed = line->timed,
				     });
	buffer_add(&closings->texts, name.start, span_length(name));
	buffer_add(&closings->texts, line->result.start, span_length(line->result));
	lines = closings->lines.items;
	while (first && lines[first - 1].indent > line->indent)
		first = lines[first - 1].first;
	lines[index].first = first;
	lines[index].inner = lines[first].outermost;
	lines[first].outermost = index;
}

bool graph_closings_next(struct graph_closings *closings, struct graph_line *line)
{
	const struct graph_closing *call;
	struct graph_closing *next;
	const char *name;
	bool opens;

	if (closings->closed == closings->lines.count) {
		closings->closed = closings->lines.count = closings->texts.length = 0;
		return false;
	}
	next = &closings->lines.items[closings->closed];
	opens = next->outermost != NO_CALL;
	call = opens ? &closings->lines.items[next->outermost] : next;
	name = closings->texts.data + call->name;
	*line = (struct graph_line){
		.kind = opens ? GRAPH_ENTRY : GRAPH_RETURN,
		.name = { name, name + call->name_length },
		.result = { name + call->name_length,
			    name + call->name_length + call->result_length },
		.time = call->time - (opens ? MIN(call->time, call->duration) : 0),
		.duration = call->duration,
		.cpu = call->cpu,
		.indent = call->indent,
		.context = call->context,
		.timed = call->timed,
		.has_duration = !opens,
	};
	if (opens)
		next->outermost = call->inner;
	else
		closings->closed++;
	return true;
}

void graph_closings_free(struct graph_closings *closings)
{
	array_free(&closings->lines);
	buffer_free(&closings->texts);
}
