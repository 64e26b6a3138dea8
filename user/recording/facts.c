// SPDX-License-Identifier: GPL-2.0
/* Writes and reads what a recording says about its run: the RUN, PROGRESS and END chunks. */
#include "recording/facts.h"

#include <stdlib.h>

#include "base/units.h"

/* A command line can be longer than a chunk. */
#define STRING_LIMIT (1 << 20)

static const size_t string_offsets[] = {
	[RUN_KERNEL] = offsetof(struct run, kernel),
	[RUN_ARCH] = offsetof(struct run, arch),
	[RUN_HOST] = offsetof(struct run, host),
	[RUN_COMMAND] = offsetof(struct run, command),
	[RUN_TARGETS] = offsetof(struct run, targets),
	[RUN_FILTERS] = offsetof(struct run, filters),
	[RUN_PROFILE] = offsetof(struct run, profile_kind),
	[RUN_UNIT] = offsetof(struct run, unit),
	[RUN_UPSTREAM] = offsetof(struct run, upstream),
	[RUN_TRACKED] = offsetof(struct run, tracked),
};

static bool is_text(uint64_t tag)
{
	return tag == RUN_KERNEL || (tag < ARRAY_SIZE(string_offsets) && string_offsets[tag]);
}

static char **string_of(const struct run *run, enum run_field tag)
{
	return (char **)((char *)run + string_offsets[tag]);
}

void facts_write_run(const struct run *run, struct chunk_writer *writer)
{
	struct buffer payload = { 0 };

	for (size_t tag = 0; tag < ARRAY_SIZE(string_offsets); tag++) {
		const char *text = is_text(tag) ? *string_of(run, tag) : NULL;

		if (text)
			add_field(&payload, tag, text, strnlen(text, STRING_LIMIT));
	}
	add_number_field(&payload, RUN_FUNCTIONS, run->functions);
	add_number_field(&payload, RUN_START, run->start);
	add_number_field(&payload, RUN_WALL_OFFSET, zigzag(run->wall_offset));
	add_number_field(&payload, RUN_LOG_OFFSET, zigzag(run->log_offset));
	add_number_field(&payload, RUN_COST_INSIDE, run->cost_inside);
	add_number_field(&payload, RUN_COST_WHOLE, run->cost_whole);
	add_number_field(&payload, RUN_PERIOD, run->period);
	add_number_field(&payload, RUN_WAITS, run->waits);
	add_number_field(&payload, RUN_ASYNC, run->async);
	add_number_field(&payload, RUN_GRAPH, run->graph);
	chunk_add_buffer(writer, CHUNK_RUN, &payload);
	buffer_free(&payload);
}

void facts_write_progress(const struct run *run, enum chunk_type type, struct chunk_writer *writer)
{
	uint8_t counts[LOSSES * VARINT_LIMIT], *end = counts;
	struct buffer payload = { 0 };

	for (int loss = 0; loss < LOSSES; loss++)
		end = put_varint(end, run->lost[loss]);
	add_number_field(&payload, PROGRESS_NOW, run->now);
	add_field(&payload, PROGRESS_LOST, counts, end - counts);
	if (run->remarks)
		add_field(&payload, PROGRESS_REMARKS, run->remarks,
			  strnlen(run->remarks, STRING_LIMIT));
	chunk_add_buffer(writer, type, &payload);
	buffer_free(&payload);
}

bool facts_read_run(struct run *run, struct cursor payload)
{
	struct cursor body;
	uint64_t tag;

	while (take_field(&payload, &tag, &body)) {
		if (is_text(tag) && !*string_of(run, tag))
			*string_of(run, tag) = take_rest_as_string(&body);
		else if (tag == RUN_FUNCTIONS)
			run->functions = take_bounded(&body, UINT32_MAX);
		else if (tag == RUN_START)
			run->now = run->start = take_varint(&body);
		else if (tag == RUN_WALL_OFFSET)
			run->wall_offset = unzigzag(take_varint(&body));
		else if (tag == RUN_LOG_OFFSET)
			run->log_offset = unzigzag(take_varint(&body));
		else if (tag == RUN_COST_INSIDE)
			run->cost_inside = take_bounded(&body, UINT32_MAX);
		else if (tag == RUN_COST_WHOLE)
			run->cost_whole = take_bounded(&body, UINT32_MAX);
		else if (tag == RUN_PERIOD)
			run->period = take_bounded(&body, NS_PER_S);
		else if (tag == RUN_WAITS)
			run->waits = take_varint(&body);
		else if (tag == RUN_ASYNC)
			run->async = take_varint(&body);
		else if (tag == RUN_GRAPH)
			run->graph = take_varint(&body);
		payload.bad |= body.bad;
	}
	return !payload.bad;
}

bool facts_read_progress(struct run *run, struct cursor payload)
{
	struct cursor body;
	uint64_t tag;

	while (take_field(&payload, &tag, &body)) {
		if (tag == PROGRESS_NOW) {
			uint64_t now = take_varint(&body);

			run->now = MAX(run->now, now);
		} else if (tag == PROGRESS_LOST) {
			for (int loss = 0; loss < LOSSES && cursor_left(&body); loss++)
				run->lost[loss] = take_varint(&body);
		} else if (tag == PROGRESS_REMARKS) {
			free(run->remarks);
			run->remarks = take_rest_as_string(&body);
		}
		payload.bad |= body.bad;
	}
	return !payload.bad;
}

void facts_free(struct run *run)
{
	for (size_t tag = 0; tag < ARRAY_SIZE(string_offsets); tag++)
		if (is_text(tag))
			free(*string_of(run, tag));
	free(run->remarks);
}
