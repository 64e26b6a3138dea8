// SPDX-License-Identifier: GPL-2.0
/* Packs every call or sample for the web page, whose data.js unpacks them. */
#include "model/call_log.h"

#include "base/alloc.h"
#include "codec/wire.h"

static struct log_lane *find_lane(struct call_log *log, const struct catalog *catalog,
				  const struct call *call)
{
	const struct task *task = catalog_task(catalog, call->task);
	uint64_t key = (uint64_t)task->key * CONTEXTS + call->context;
	uint32_t id = map_get(&log->by_key, key);
	struct log_lane *lane;

	if (!id) {
		array_push(&log->lanes, (struct log_lane){ .input = log->inputs,
							   .tid = task->tid,
							   .key = task->key,
							   .context = call->context });
		map_set(&log->by_key, key, id = log->lanes.count);
	}
	lane = &log->lanes.items[id - 1];
	/* Callers end last, and would bring back the name from before an exec. */
	if (lane->task < call->task) {
		lane->task = call->task;
		free(lane->comm);
		lane->comm = xstrdup(task->comm);
	}
	return lane;
}

static uint32_t claim_callees(struct log_lane *lane, uint32_t level)
{
	struct log_row *below = level + 1 < lane->rows.count ? &lane->rows.items[level + 1] : NULL;
	uint32_t callees = below ? below->count - below->claimed : 0;

	if (below)
		below->claimed = below->count;
	return callees;
}

void call_log_set_whole(struct call_log *log, uint64_t serial, const struct log_whole *whole)
{
	array_push(&log->wholes, *whole);
	map_set(&log->whole_by_serial, serial, log->wholes.count);
	log->any_cut = true;
}

static struct log_whole whole_of(const struct call_log *log, const struct call *call)
{
	uint32_t id = log->wholes.count ? map_get(&log->whole_by_serial, call->serial) : 0;

	return id ? log->wholes.items[id - 1] :
		    (struct log_whole){ call->start, call->duration, call_offcpu(call),
					call->outcome };
}

static bool is_beyond_limit(const struct call_log *log, const struct call *call)
{
	return log->kept_before + call->serial > log->limit;
}

void call_log_add(struct call_log *log, const struct catalog *catalog, const struct call *call,
		  uint32_t level)
{
	struct log_whole whole = whole_of(log, call);
	struct log_lane *lane;
	struct log_row *row;

	if (is_beyond_limit(log, call)) {
		log->dropped++;
		return;
	}
	lane = find_lane(log, catalog, call);
	row = array_slot(&lane->rows, level);
	if (!row->count++)
		row->first_start = row->last_start = whole.start;
	log->text.length = 0;
	if (call->entry_values.size || call->return_values.size)
		log->add_values(&log->text, call);

	add_varint(&row->calls, whole.start - MIN(whole.start, row->last_start));
	add_varint(&row->calls, whole.duration);
	add_varint(&row->calls, whole.offcpu);
	add_varint(&row->calls, call->mark);
	add_varint(&row->calls, claim_callees(lane, level));
	add_varint(&row->calls, (uint64_t)call->cpu * OUTCOMES + whole.outcome);
	add_varint(&row->calls, log->text.length);
	buffer_add(&row->calls, log->text.data, log->text.length);
	row->last_start = MAX(row->last_start, whole.start);
	log->kept++;
}

/* An open call is the next to end in its row. */
static struct log_place place_of(struct call_log *log, const struct catalog *catalog,
				 const struct call *call, uint32_t level)
{
	struct log_lane *lane = find_lane(log, catalog, call);

	return (struct log_place){ lane - log->lanes.items, level,
				   level < lane->rows.count ? lane->rows.items[level].count : 0 };
}

void call_log_add_handoff(struct call_log *log, const struct catalog *catalog,
			  const struct call *call, uint32_t level, struct handoff *handoff)
{
	struct log_place *place;

	if (log->kept >= log->limit || is_beyond_limit(log, call))
		return;
	place = handoff->view = arena_take(&log->causes, sizeof(*place));
	*place = place_of(log, catalog, call, level);
}

void call_log_add_work(struct call_log *log, const struct catalog *catalog, const struct call *call,
		       uint32_t level, const struct handoff *cause)
{
	if (!is_beyond_limit(log, call))
		array_push(&log->links, (struct log_link){ *(struct log_place *)cause->view,
							   place_of(log, catalog, call, level),
							   cause->time, cause->via });
}

void call_log_add_sample(struct call_log *log, const struct catalog *catalog,
			 const struct event *sample, uint32_t node)
{
	log->summed |= sample->count != 1 || !sample->task;
	if (!log->summed)
		call_log_add(log, catalog,
			     &(struct call){ .start = sample->time,
					     .serial = log->kept - log->kept_before + 1,
					     .task = sample->task,
					     .cpu = sample->cpu,
					     .mark = node,
					     .context = sample->context },
			     0);
}

void call_log_end_input(struct call_log *log, const struct run *run)
{
	struct log_lane *lanes = log->lanes.items;
	uint64_t origin = run->start ?: UINT64_MAX;
	size_t first = log->lanes.count;

	for (; first && lanes[first - 1].input == log->inputs; first--)
		for (size_t level = 0; level < lanes[first - 1].rows.count; level++)
			origin = MIN(origin, lanes[first - 1].rows.items[level].first_start);
	for (; first < log->lanes.count; first++)
		lanes[first].origin = origin;
	map_free(&log->by_key);
	map_free(&log->whole_by_serial);
	log->wholes.count = 0;
	log->kept_before = log->kept;
	log->inputs++;
}

void call_log_free(struct call_log *log)
{
	for (size_t i = 0; i < log->lanes.count; i++) {
		struct log_lane *lane = &log->lanes.items[i];

		for (size_t level = 0; level < lane->rows.count; level++)
			buffer_free(&lane->rows.items[level].calls);
		array_free(&lane->rows);
		free(lane->comm);
	}
	array_free(&log->lanes);
	array_free(&log->links);
	arena_free(&log->causes);
	map_free(&log->by_key);
	array_free(&log->wholes);
	map_free(&log->whole_by_serial);
	buffer_free(&log->text);
}
