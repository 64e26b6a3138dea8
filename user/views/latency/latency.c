// SPDX-License-Identifier: GPL-2.0
/* The latency view: groups calls, or the kernel's latency sums, into rows. */
#include "views/latency/latency.h"

#include "base/alloc.h"
#include "base/message.h"
#include "base/text.h"
#include "model/pairing.h"
#include "views/latency/table.h"
#include "views/value_text.h"

/* Past this many rows, the calls with new keys share one more row for each function. */
#define ROW_LIMIT 10000
#define NAMES_LISTED 24

struct latency {
	struct pairing pairing;
	struct output *output;
	struct latency_options options;
	struct latency_table table;
	struct map by_hash;
	bool printed;
	bool sampled;
	ARRAY(bool) found; /* for each name given to --by */
	ARRAY(char *) names; /* some of those that calls have, for when one is not found */
	struct buffer all_values;
	struct buffer key_values;
	struct buffer label;
};

static struct latency *latency_of(struct pairing *pairing)
{
	return container_of(pairing, struct latency, pairing);
}

static bool keys_equal(const struct latency_key *a, const struct latency_key *b)
{
	return a->func == b->func && a->stack == b->stack && a->pid == b->pid &&
	       a->overflow == b->overflow && !strcmp(a->comm, b->comm) &&
	       !strcmp(a->label, b->label);
}

/* Returns the row's number from 1, or 0 and the free place for it. */
static uint32_t find_row(const struct latency *latency, const struct latency_key *key,
			 uint64_t *hash)
{
	const uint32_t numbers[] = { key->func, key->stack, key->pid, key->overflow };
	uint32_t id;

	*hash = hash_bytes(0, numbers, sizeof(numbers));
	*hash = hash_string(*hash, key->comm);
	*hash = hash_string(*hash, key->label);
	for (; (id = map_get(&latency->by_hash, *hash)); ++*hash)
		if (keys_equal(&latency->table.rows.items[id - 1].key, key))
			break;
	return id;
}

static struct latency_key overflow_key(uint32_t func)
{
	return (struct latency_key){ .func = func, .overflow = true, .comm = "", .label = "" };
}

static struct histogram *histogram_for(struct latency *latency, struct latency_key key)
{
	const struct latency_keys *by = &latency->table.options->by;
	bool keyed = by->stack || by->comm || by->pid || by->values.count;
	uint64_t hash;
	uint32_t id = find_row(latency, &key, &hash);

	if (!id && keyed && latency->table.rows.count >= ROW_LIMIT) {
		key = overflow_key(key.func);
		id = find_row(latency, &key, &hash);
	}
	if (!id) {
		key.comm = xstrdup(key.comm);
		key.label = xstrdup(key.label);
		key.values.data = key.values.size ? xmemdup(key.values.data, key.values.size) :
						    NULL;
		array_push(&latency->table.rows, (struct latency_row){ key });
		id = latency->table.rows.count;
		map_set(&latency->by_hash, hash, id);
	}
	return &latency->table.rows.items[id - 1].histogram;
}

/* Values that read the same are the same key, though a string may lie at many addresses. */
static struct latency_key key_of(struct latency *latency, uint32_t func, uint32_t task,
				 uint32_t stack, struct values values)
{
	const struct latency_keys *by = &latency->table.options->by;
	struct latency_key key = { func, by->stack ? stack : 0, .comm = "", .values = values };
	struct value value;

	if (by->pid && task)
		key.pid = catalog_task(latency->pairing.catalog, task)->pid;
	if (by->comm && task)
		key.comm = catalog_task(latency->pairing.catalog, task)->comm;
	latency->label.length = 0;
	while (values_next(&values, &value)) {
		buffer_putc(&latency->label, ' ');
		value_add_named(&latency->label, &value);
	}
	key.label = buffer_string(&latency->label);
	return key;
}

static void clear_rows(struct latency *latency)
{
	for (size_t i = 0; i < latency->table.rows.count; i++) {
		struct latency_row *row = &latency->table.rows.items[i];

		free((char *)row->key.comm);
		free((char *)row->key.label);
		free((void *)row->key.values.data);
		histogram_free(&row->histogram);
	}
	array_free(&latency->table.rows);
	map_free(&latency->by_hash);
	latency->table.untimed = 0;
}

static int compare_rows(const void *left, const void *right)
{
	const struct latency_row *a = left, *b = right;

	if (a->key.overflow != b->key.overflow)
		return a->key.overflow - b->key.overflow;
	if (a->histogram.count != b->histogram.count)
		return a->histogram.count > b->histogram.count ? -1 : 1;
	return a->histogram.total > b->histogram.total ? -1 :
							 a->histogram.total < b->histogram.total;
}

static void print_table(struct latency *latency, uint64_t end)
{
	struct latency_table *table = &latency->table;

	table->end = end;
	array_sort(&table->rows, compare_rows);
	if (table->options->json)
		latency_print_json(table, latency->output);
	else
		latency_print_text(table, latency->output);
	output_flush(latency->output);
	clear_rows(latency);
	table->start = end;
	latency->printed = true;
}

static void latency_add_sum(struct pairing *pairing, const struct event *event)
{
	struct latency *latency = latency_of(pairing);
	struct latency_key key = overflow_key(0);

	if (event->kind == EVENT_INTERVAL) {
		print_table(latency, event->time);
		return;
	}
	if (event->func)
		key = key_of(latency, event->func, event->task, event->stack,
			     values_unique(event->latency_sum->values, &latency->key_values));
	if (event->latency_sum->count)
		histogram_add(histogram_for(latency, key), event->latency_sum);
}

static void note_names(struct latency *latency, struct values values)
{
	struct value value;

	while (latency->names.count < NAMES_LISTED && values_next(&values, &value)) {
		size_t i = 0;

		while (i < latency->names.count && strcmp(latency->names.items[i], value.name))
			i++;
		if (i == latency->names.count)
			array_push(&latency->names, xstrdup(value.name));
	}
}

static struct values pick_values(struct latency *latency, const struct call *call)
{
	const pattern_array *wanted = &latency->table.options->by.values;
	struct values all = call_values(call, &latency->all_values);
	struct value value;

	latency->key_values.length = 0;
	for (size_t i = 0; i < wanted->count; i++) {
		bool *found = array_slot(&latency->found, i);

		if (values_find(all, wanted->items[i], &value)) {
			values_add_once(&latency->key_values, &value);
			*found = true;
		} else if (!*found) {
			note_names(latency, all);
		}
	}
	return values_in(&latency->key_values);
}

/* A call counts in the interval in which it ends. Intervals with no calls are passed over. */
static void cut_intervals(struct latency *latency, uint64_t time)
{
	struct latency_table *table = &latency->table;
	uint64_t interval = table->options->interval;

	if (!interval || time < table->start || time - table->start < interval)
		return;
	if (table->rows.count || table->untimed)
		print_table(latency, table->start + interval);
	table->start = time - (time - table->start) % interval;
}

static void latency_leave(struct pairing *pairing, struct lane *lane, struct call *call)
{
	struct latency *latency = latency_of(pairing);
	const struct latency_keys *by = &latency->table.options->by;
	uint64_t ns = call->duration;
	struct latency_key key;

	cut_intervals(latency, call->start + ns);
	key = key_of(latency, call->func, call->task,
		     by->stack ? call_path(pairing->catalog, lane->open.items, call) : 0,
		     by->values.count ? pick_values(latency, call) : (struct values){ 0 });
	if (call->outcome == CALL_RETURNED || call->outcome == CALL_INSTANT)
		histogram_add(histogram_for(latency, key), &(struct latency_sum){ 1, ns, ns, ns });
	else
		latency->table.untimed++;
}

/* The waits that a sample sums are of one step of length, so their mean stands for each. */
static void latency_sample(struct pairing *pairing, const struct event *event)
{
	struct latency *latency = latency_of(pairing);
	const struct stack *stack = event->stack ? catalog_stack(pairing->catalog, event->stack) :
						   NULL;
	uint64_t mean = event->count ? event->weight / event->count : 0;
	struct latency_key key;

	latency->sampled = !pairing->run->waits;
	if (latency->sampled || !stack || !stack->count)
		return;
	cut_intervals(latency, event->time);
	key = key_of(latency, stack->frames[0].func, event->task, event->stack,
		     (struct values){ 0 });
	histogram_add(histogram_for(latency, key),
		      &(struct latency_sum){ event->count, event->weight, mean, mean });
}

static int latency_begin(struct pairing *pairing)
{
	struct latency_table *table = &latency_of(pairing)->table;
	struct latency_options *options = &latency_of(pairing)->options;

	/* The waits of different stacks have little in common. */
	if (pairing->run->waits && !options->by.comm && !options->by.pid)
		options->by.stack = true;
	table->run = pairing->run;
	table->catalog = pairing->catalog;
	table->start = pairing->run->start;
	return 0;
}

static int latency_status(struct pairing *pairing)
{
	if (!latency_of(pairing)->sampled)
		return latency_of(pairing)->output->status;
	msg_error("this is a profile of samples, which have no durations");
	msg_hint(
		"'ktrail report' and 'ktrail flame' show it; 'ktrail record' records calls, and 'ktrail profile offcpu' waits");
	return -1;
}

static int check_names(struct latency *latency)
{
	struct buffer list = { 0 };
	size_t missing = 0;

	while (missing < latency->found.count && latency->found.items[missing])
		missing++;
	if (missing == latency->found.count)
		return 0;
	msg_error("--by: no recorded call has a value named '%s'",
		  latency->table.options->by.values.items[missing]);
	for (size_t i = 0; i < latency->names.count; i++)
		buffer_printf(&list, ", %s", latency->names.items[i]);
	msg_hint("choose from stack, comm, pid%s%s", buffer_string(&list),
		 latency->pairing.run->command ? "; or record it with -A or -R" : "");
	buffer_free(&list);
	return -1;
}

static int latency_end(struct pairing *pairing)
{
	struct latency *latency = latency_of(pairing);
	struct latency_table *table = &latency->table;
	uint64_t end = pairing->run->now;

	if (check_names(latency))
		return -1;
	if (table->options->interval && !table->options->summed)
		end = MIN(end, table->start + table->options->interval);
	if (table->rows.count || table->untimed || !latency->printed)
		print_table(latency, end);
	return latency->output->status;
}

static void latency_destroy(struct pairing *pairing)
{
	struct latency *latency = latency_of(pairing);

	clear_rows(latency);
	for (size_t i = 0; i < latency->names.count; i++)
		free(latency->names.items[i]);
	array_free(&latency->names);
	array_free(&latency->found);
	buffer_free(&latency->all_values);
	buffer_free(&latency->key_values);
	buffer_free(&latency->label);
	free(latency);
}

struct sink *latency_sink_new(struct output *output, const struct latency_options *options)
{
	static const struct pairing_ops ops = {
		.begin = latency_begin,
		.leave = latency_leave,
		.sample = latency_sample,
		.latency_sum = latency_add_sum,
		.status = latency_status,
		.idle = latency_status,
		.end = latency_end,
		.destroy = latency_destroy,
	};
	struct latency *latency = xcalloc(1, sizeof(*latency));

	latency->output = output;
	latency->options = *options;
	latency->table.options = &latency->options;
	return pairing_init(&latency->pairing, &ops);
}
