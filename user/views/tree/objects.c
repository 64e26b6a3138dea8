// SPDX-License-Identifier: GPL-2.0
/* The paths of tracked objects: gathers their calls, and decides when they are printed. */
#include "views/tree/objects.h"

#include "base/alloc.h"
#include "base/units.h"
#include "model/pairing.h"
#include "views/tree/object_text.h"

/* A live path is printed once it has been quiet for this long, or has waited for that long. */
#define QUIET (200 * NS_PER_MS)
#define PATIENCE (2 * NS_PER_S)

/* Past this many bytes of calls, the older half goes out. */
#define WAITING_LIMIT (32 << 20)
/* Past this many, objects that are printed are forgotten though they were not seen to be freed. */
#define PATH_LIMIT 65536

struct path {
	struct object object;
	uint64_t latest; /* these two are the run's times at its latest change, */
	uint64_t since; /* and when the first of its waiting steps came */
	uint32_t waiting; /* steps */
	uint32_t open;
	bool freed;
	bool due;
};

/* It owns its call's values. Of leaving and being printed, the later frees it. */
struct step {
	struct call call;
	struct path *path;
	uint32_t level;
	bool printed;
};

/* A lane's `view` has one for each open call. */
typedef ARRAY(struct step *) step_array;

struct paths {
	struct pairing pairing;
	const struct tree_options *options;
	struct object_printer printer;
	ARRAY(struct path *) all;
	struct map by_id; /* places in `all`, from 1 */
	step_array steps; /* that wait, in the order of their entries */
	size_t size;
	bool gap;
};

static struct paths *paths_of(struct pairing *pairing)
{
	return container_of(pairing, struct paths, pairing);
}

static struct path *find_path(struct paths *paths, uint64_t id, uint64_t time)
{
	uint32_t place = map_get(&paths->by_id, id);

	if (!place) {
		array_push(&paths->all,
			   xmemdup(&(struct path){ { id, time } }, sizeof(struct path)));
		map_set(&paths->by_id, id, place = paths->all.count);
	}
	return paths->all.items[place - 1];
}

static void free_path(struct path *path)
{
	object_release(&path->object);
	free(path);
}

static void forget_paths(struct paths *paths)
{
	size_t surplus = paths->all.count - MIN(paths->all.count, PATH_LIMIT), kept = 0;

	for (size_t i = 0; i < paths->all.count; i++) {
		struct path *path = paths->all.items[i];
		bool over = path->freed && paths->pairing.run->now >= path->latest + PATIENCE;

		if (path->waiting || path->open || !(over || surplus)) {
			paths->all.items[kept++] = path;
			if (kept <= i)
				map_set(&paths->by_id, path->object.id, kept);
			continue;
		}
		surplus -= !!surplus;
		if (paths->printer.current == &path->object)
			paths->printer.current = NULL;
		map_remove(&paths->by_id, path->object.id);
		free_path(path);
	}
	paths->all.count = kept;
}

static size_t step_size(const struct step *step)
{
	return sizeof(*step) + step->call.entry_values.size;
}

static void free_step(struct step *step)
{
	free((void *)step->call.entry_values.data);
	free((void *)step->call.return_values.data);
	free(step);
}

static int compare_times(const void *left, const void *right)
{
	const struct step *a = *(struct step *const *)left, *b = *(struct step *const *)right;

	if (a->call.start != b->call.start)
		return a->call.start < b->call.start ? -1 : 1;
	return a->call.serial < b->call.serial ? -1 : 1;
}

static int compare_paths(const void *left, const void *right)
{
	const struct object *a = &(*(struct step *const *)left)->path->object;
	const struct object *b = &(*(struct step *const *)right)->path->object;

	if (a == b)
		return compare_times(left, right);
	return (a->first != b->first ? a->first < b->first : a->id < b->id) ? -1 : 1;
}

static void print_step(struct paths *paths, struct step *step)
{
	object_print_call(&paths->printer, &step->path->object, &step->call, step->level);
	paths->size -= step_size(step);
	step->path->waiting--;
	step->printed = true;
	if (step->call.outcome != CALL_OPEN)
		free_step(step);
}

/* Prints the first `count` steps, and with them the rest of each path that is due. */
static void print_steps(struct paths *paths, size_t count)
{
	step_array chosen = { 0 };
	size_t kept = 0;

	for (size_t i = 0; i < paths->steps.count; i++) {
		struct step *step = paths->steps.items[i];

		if (i < count || step->path->due)
			array_push(&chosen, step);
		else
			paths->steps.items[kept++] = step;
	}
	paths->steps.count = kept;
	array_sort(&chosen, paths->options->by_time ? compare_times : compare_paths);
	if (chosen.count && paths->gap)
		object_print_note(&paths->printer,
				  "gap: events were lost, so paths may lack calls");
	paths->gap &= !chosen.count;
	for (size_t i = 0; i < chosen.count; i++)
		print_step(paths, chosen.items[i]);
	object_print_drops(&paths->printer);
	array_free(&chosen);
	forget_paths(paths);
}

static void paths_enter(struct pairing *pairing, struct lane *lane, struct call *call)
{
	step_array *open = lane->view ?: xcalloc(1, sizeof(*open));
	struct step *step = xcalloc(1, sizeof(*step));
	struct paths *paths = paths_of(pairing);
	struct value value;
	struct path *path;

	if (values_find(call->entry_values, "object", &value))
		path = find_path(paths, value.number, call->start);
	else
		path = open->count ? (*array_last(open))->path : find_path(paths, 0, call->start);
	*step = (struct step){ *call, path };
	step->call.entry_values = values_copy(call->entry_values);
	for (size_t i = open->count; i-- && !step->level;)
		if (open->items[i]->path == path)
			step->level = open->items[i]->level + 1;
	lane->view = open;
	array_push(open, step);
	array_push(&paths->steps, step);
	paths->size += step_size(step);

	if (!path->waiting++)
		path->since = pairing->run->now;
	if (!path->object.shown)
		path->object.first = MIN(path->object.first, call->start);
	path->latest = pairing->run->now;
	path->freed |= values_find(call->entry_values, "freed", &value);
	path->due = false;
	path->open++;
	if (paths->size > WAITING_LIMIT)
		print_steps(paths, (paths->steps.count + 1) / 2);
}

static void free_lane(struct pairing *pairing UNUSED, struct lane *lane)
{
	step_array *open = lane->view;

	for (size_t i = 0; i < open->count; i++)
		if (open->items[i]->printed)
			free_step(open->items[i]);
	array_free(open);
	free(open);
	lane->view = NULL;
}

static void paths_leave(struct pairing *pairing, struct lane *lane, struct call *call)
{
	step_array *open = lane->view;
	struct step *step = open->items[--open->count];
	struct values entry_values = step->call.entry_values;

	step->path->open--;
	step->path->latest = pairing->run->now;
	step->call = *call;
	step->call.entry_values = entry_values;
	step->call.return_values = values_copy(call->return_values);
	if (step->printed)
		free_step(step);
	if (!open->count)
		free_lane(pairing, lane);
}

static void paths_missing(struct pairing *pairing, struct lane *lane UNUSED,
			  const struct event *event)
{
	paths_of(pairing)->gap |= event->kind != EVENT_RETURN;
}

static int paths_begin(struct pairing *pairing)
{
	static const struct tree_fields usual = {
		false, 4, { FIELD_DURATION, FIELD_CPU, FIELD_COMM, FIELD_TID }
	};
	struct paths *paths = paths_of(pairing);
	const struct tree_fields *fields = &paths->options->fields;

	paths->printer.columns = (struct columns){ fields->chosen ? *fields : usual, pairing->run,
						   pairing->catalog, paths->printer.output->color };
	return 0;
}

static int paths_status(struct pairing *pairing)
{
	return paths_of(pairing)->printer.output->status;
}

static int paths_idle(struct pairing *pairing)
{
	struct paths *paths = paths_of(pairing);
	uint64_t now = pairing->run->now;
	size_t old = 0;

	if (!paths->options->live)
		return paths_status(pairing);
	for (size_t i = 0; i < paths->all.count && !paths->options->by_time; i++) {
		struct path *path = paths->all.items[i];

		path->due = (!path->open && now >= path->latest + QUIET) ||
			    now >= path->since + PATIENCE;
	}
	while (paths->options->by_time && old < paths->steps.count &&
	       now >= paths->steps.items[old]->call.start + QUIET)
		old++;
	print_steps(paths, old);
	return paths->printer.output->text.length ? output_flush(paths->printer.output) :
						    paths_status(pairing);
}

static int paths_end(struct pairing *pairing)
{
	print_steps(paths_of(pairing), SIZE_MAX);
	return output_flush(paths_of(pairing)->printer.output);
}

static void paths_destroy(struct pairing *pairing)
{
	struct paths *paths = paths_of(pairing);

	pairing_visit(pairing, free_lane);
	for (size_t i = 0; i < paths->steps.count; i++)
		free_step(paths->steps.items[i]);
	for (size_t i = 0; i < paths->all.count; i++)
		free_path(paths->all.items[i]);
	array_free(&paths->steps);
	array_free(&paths->all);
	map_free(&paths->by_id);
	object_printer_free(&paths->printer);
	free(paths);
}

struct sink *objects_sink_new(struct output *output, const struct tree_options *options)
{
	static const struct pairing_ops ops = {
		.begin = paths_begin,
		.enter = paths_enter,
		.leave = paths_leave,
		.missing = paths_missing,
		.status = paths_status,
		.idle = paths_idle,
		.end = paths_end,
		.destroy = paths_destroy,
	};
	struct paths *paths = xcalloc(1, sizeof(*paths));

	paths->options = options;
	paths->printer.output = output;
	return pairing_init(&paths->pairing, &ops);
}
