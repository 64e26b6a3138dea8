// SPDX-License-Identifier: GPL-2.0
/* A sink in front of a view that refuses mixed units and clears the progress line. */
#include "commands/input_watch.h"

#include <sys/stat.h>

#include "base/alloc.h"
#include "base/message.h"

#define LARGE_INPUT (1 << 20)

struct watch {
	struct sink sink;
	struct sink *view;
	struct input_set *input_set;
	bool on_screen; /* the output is, or may go through a pager to, the terminal */
};

static struct watch *watch_of(struct sink *sink)
{
	return container_of(sink, struct watch, sink);
}

static int check_unit(struct input_set *input_set, const struct run *run)
{
	const char *unit = run->unit ?: "ns";

	if (!input_set->unit)
		input_set->unit = xstrdup(unit);
	input_set->period = input_set->period ?: run->period;
	input_set->untimed |= !run_time_scale(run);
	input_set->mixed |= strcmp(input_set->unit, unit) ||
			    (run->period && run->period != input_set->period);
	if (!input_set->mixed || !input_set->untimed)
		return 0;
	if (!strcmp(input_set->unit, unit))
		return msg_error(
			"profiles of different rates merge as time, which samples of no known rate cannot; read those apart");
	msg_error("files with different units cannot be read together: %s counts %s, and %s %s",
		  input_set->names.items[0], input_set->unit, input_set->stream.name, unit);
	if (!strcmp(unit, "samples") || !strcmp(input_set->unit, "samples"))
		msg_hint(
			"if a file names no unit and its numbers count the same, say so with --unit");
	return -1;
}

static int watch_begin(struct sink *sink, const struct run *run, const struct catalog *catalog)
{
	struct watch *watch = watch_of(sink);

	progress_clear();
	return check_unit(watch->input_set, run) ?: watch->view->begin(watch->view, run, catalog);
}

static int watch_events(struct sink *sink, const struct event *events, size_t count)
{
	struct watch *watch = watch_of(sink);
	struct input_set *input_set = watch->input_set;

	if (MAX(input_set->progress.done, input_set->progress.total) > LARGE_INPUT)
		alloc_expect_plenty();
	if (watch->on_screen && (input_set->output.started || input_set->output.text.length)) {
		progress_clear();
		input_set->progress.due = 0;
	}
	return watch->view->events(watch->view, events, count);
}

static int watch_end(struct sink *sink)
{
	struct sink *view = watch_of(sink)->view;

	progress_clear();
	return view->end(view);
}

static void watch_destroy(struct sink *sink)
{
	struct watch *watch = watch_of(sink);

	watch->view->destroy(watch->view);
	free(watch);
}

struct sink *input_watch(struct input_set *input_set, struct sink *view)
{
	struct watch *watch = xmalloc(sizeof(*watch));
	struct stat file;

	*watch = (struct watch){
		.sink = { watch_begin, watch_events, NULL, watch_end, watch_destroy },
		.view = view,
		.input_set = input_set,
		.on_screen = input_set->output.terminal ||
			     (!fstat(input_set->output.fd, &file) && S_ISFIFO(file.st_mode)),
	};
	return &watch->sink;
}
