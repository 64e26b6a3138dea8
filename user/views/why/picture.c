// SPDX-License-Identifier: GPL-2.0
/* Draws where the wall time of calls went. Each part becomes a sample of a flame graph. */
#include "base/alloc.h"
#include "views/flame/flame.h"
#include "views/task_text.h"
#include "views/why/why.h"

typedef ARRAY(struct frame) frame_array;

static void add_mark(frame_array *frames, struct catalog *catalog, const char *words, uint32_t task)
{
	struct buffer name = { 0 };
	struct func mark = { .module = "", .space = SPACE_MARK };

	buffer_printf(&name, "[%s", words);
	if (task)
		task_add_text(&name, catalog, task, false);
	buffer_putc(&name, ']');
	mark.name = buffer_string(&name);
	array_push(frames, (struct frame){ catalog_add_func(catalog, &mark) });
	buffer_free(&name);
}

/* From the bottom: the call, whom it waited for, what that task was doing, and where. */
static uint32_t stack_of(const struct breakdown *breakdown, const struct breakdown_row *row,
			 const struct wait_part *part)
{
	struct catalog *catalog = (struct catalog *)breakdown->catalog;
	const struct stack *stack = part->stack ? catalog_stack(catalog, part->stack) : NULL;
	bool own = breakdown_is_own(breakdown, row, part);
	frame_array frames = { 0 };
	uint32_t id;

	if (part->behind)
		add_mark(&frames, catalog, "behind ", part->behind);
	for (uint32_t i = stack ? stack_scheduler_frames(catalog, stack) : 0;
	     stack && part->state != WAIT_RUNNABLE && i < stack->count; i++) {
		if (own && stack->frames[i].func == row->func)
			break;
		array_push(&frames, stack->frames[i]);
	}
	add_mark(&frames, catalog, why_state_text(part->state), 0);
	if (!own)
		add_mark(&frames, catalog, "waiting for ", part->task);
	array_push(&frames, (struct frame){ row->func });
	id = catalog_add_stack(catalog, &(struct stack){ frames.items, frames.count });
	array_free(&frames);
	return id;
}

static int add_rows(const struct breakdown *breakdown, struct sink *sink)
{
	int status = 0;

	for (size_t i = 0; i < breakdown->rows.count; i++) {
		const struct breakdown_row *row = &breakdown->rows.items[i];

		for (size_t part = 0; part < row->parts.count && !status; part++) {
			struct event sample = { row->start, row->task, .kind = EVENT_SAMPLE };

			sample.stack = stack_of(breakdown, row, &row->parts.items[part]);
			sample.weight = row->parts.items[part].ns;
			status = sink->events(sink, &sample, 1);
		}
	}
	return status;
}

int why_draw(const struct breakdown *breakdown, const char *selection, struct output *output)
{
	struct run run = *breakdown->run;
	struct merged_tree tree;
	struct sink *sink;
	int status;

	run.profile_kind = "why";
	run.unit = "ns";
	merged_tree_init(&tree, WEIGHT_WALL);
	tree.selection = xstrdup(selection);
	sink = merged_tree_sink_new(&tree);
	status = sink->begin(sink, &run, breakdown->catalog) ?:
			 add_rows(breakdown, sink)	     ?:
							       sink->end(sink);
	sink->destroy(sink);
	if (!status) {
		merged_tree_finish(&tree);
		flame_print(&tree, &(struct flame_options){ 0 }, output);
	}
	merged_tree_free(&tree);
	return status;
}
