// SPDX-License-Identifier: GPL-2.0
/* Chooses between call trees and the paths of objects, once the run is known. */
#include "views/tree/tree.h"

#include "base/alloc.h"
#include "model/time_order.h"
#include "views/tree/calls.h"
#include "views/tree/objects.h"

struct choice {
	struct sink sink;
	struct sink *view;
	struct output *output;
	const struct tree_options *options;
	struct filter_options filter;
	struct buffer hidden;
};

static struct choice *choice_of(struct sink *sink)
{
	return container_of(sink, struct choice, sink);
}

static int choice_begin(struct sink *sink, const struct run *run, const struct catalog *catalog)
{
	struct choice *choice = choice_of(sink);

	if (run->tracked)
		choice->view = objects_sink_new(choice->output, choice->options);
	else if (choice->options->by_time)
		choice->view = time_order_sink_new(calls_sink_new(choice->output, choice->options));
	else
		choice->view = calls_sink_new(choice->output, choice->options);
	return choice->view->begin(choice->view, run, catalog);
}

static int choice_events(struct sink *sink, const struct event *events, size_t count)
{
	return choice_of(sink)->view->events(choice_of(sink)->view, events, count);
}

static int choice_idle(struct sink *sink)
{
	return choice_of(sink)->view->idle(choice_of(sink)->view);
}

static int choice_end(struct sink *sink)
{
	struct choice *choice = choice_of(sink);
	int status = choice->view->end(choice->view);

	if (status || !choice->hidden.length)
		return status;
	buffer_printf(&choice->output->text, "\n# Hidden: %s\n", buffer_string(&choice->hidden));
	return output_flush(choice->output);
}

static void choice_destroy(struct sink *sink)
{
	struct choice *choice = choice_of(sink);

	if (choice->view)
		choice->view->destroy(choice->view);
	buffer_free(&choice->hidden);
	free(choice);
}

struct sink *tree_sink_new(struct output *output, const struct tree_options *options)
{
	struct choice *choice = xmalloc(sizeof(*choice));

	*choice = (struct choice){
		.sink = { choice_begin, choice_events, choice_idle, choice_end, choice_destroy },
		.output = output,
		.options = options,
		.filter = options->filter,
	};
	choice->filter.hide.summary = &choice->hidden;
	return filter_sink_new(&choice->sink, &choice->filter);
}
