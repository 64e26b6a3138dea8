// SPDX-License-Identifier: GPL-2.0
/* Sums a run's calls and times by function, for ktrail info. */
#include "model/summary.h"

#include <math.h>

#include "base/alloc.h"
#include "model/merged_tree.h"
#include "model/pairing.h"

/* Until the end, the summary's functions are indexed by id. */
struct counter {
	struct pairing pairing;
	struct summary *summary;
	struct map threads;
	struct map stacks;
	double fractions; /* the weights that have decimals */
};

static struct counter *counter_of(struct pairing *pairing)
{
	return container_of(pairing, struct counter, pairing);
}

static void counter_leave(struct pairing *pairing, struct lane *lane, struct call *call)
{
	struct counter *counter = counter_of(pairing);
	struct func_summary *row = array_slot(&counter->summary->funcs, call->func);

	if (!call_parent(lane, call))
		map_set(&counter->threads, catalog_task(pairing->catalog, call->task)->key, 1);
	counter->summary->calls++;
	counter->summary->unreturned += call->outcome >= CALL_EXITED;
	row->func = call->func;
	row->calls++;
	if (call->outcome != CALL_RETURNED)
		return;
	row->min = row->returned++ ? MIN(row->min, call->duration) : call->duration;
	row->max = MAX(row->max, call->duration);
	row->total += call->duration;
	row->self += call->self;
	row->offcpu += call_offcpu(call);
}

static void counter_fate(struct pairing *pairing, struct handoff *handoff UNUSED, enum fate fate,
			 const struct handoff *other UNUSED)
{
	counter_of(pairing)->summary->handoffs[fate]++;
}

static void counter_sample(struct pairing *pairing, const struct event *sample)
{
	struct counter *counter = counter_of(pairing);

	if (sample->baseline)
		return;
	if (sample->task)
		map_set(&counter->threads, catalog_task(pairing->catalog, sample->task)->key, 1);
	if (sample->stack)
		map_set(&counter->stacks, sample->stack, 1);
	if (!sample->continued)
		counter->summary->samples += sample->count;
	if (sample->decimals)
		counter->fractions += sample->weight / exp10(sample->decimals);
	else
		counter->summary->weight += sample->weight;
}

static int compare_totals(const void *left, const void *right)
{
	const struct func_summary *a = left, *b = right;

	if (a->total != b->total)
		return a->total > b->total ? -1 : 1;
	return a->func < b->func ? -1 : a->func > b->func;
}

static int counter_end(struct pairing *pairing)
{
	struct summary *summary = counter_of(pairing)->summary;
	size_t count = 0;

	for (size_t i = 0; i < summary->funcs.count; i++)
		if (summary->funcs.items[i].calls)
			summary->funcs.items[count++] = summary->funcs.items[i];
	summary->funcs.count = count;
	array_sort(&summary->funcs, compare_totals);
	summary->threads = counter_of(pairing)->threads.count;
	summary->weight += llround(counter_of(pairing)->fractions);
	summary->stacks = counter_of(pairing)->stacks.count;
	return 0;
}

static void counter_destroy(struct pairing *pairing)
{
	map_free(&counter_of(pairing)->threads);
	map_free(&counter_of(pairing)->stacks);
	free(counter_of(pairing));
}

struct sink *summary_sink_new(struct summary *summary)
{
	static const struct pairing_ops ops = {
		.leave = counter_leave,
		.fate = counter_fate,
		.sample = counter_sample,
		.end = counter_end,
		.destroy = counter_destroy,
	};
	struct counter *counter = xcalloc(1, sizeof(*counter));

	counter->summary = summary;
	return pairing_init(&counter->pairing, &ops);
}

void summary_free(struct summary *summary)
{
	array_free(&summary->funcs);
}
