/* SPDX-License-Identifier: GPL-2.0 */
/* Packs every call or sample for the web page, whose data.js unpacks them. */
#ifndef MODEL_CALL_LOG_H
#define MODEL_CALL_LOG_H

#include "base/array.h"
#include "base/buffer.h"
#include "base/map.h"
#include "base/arena.h"
#include "model/call.h"
#include "model/links.h"

/*
 * The calls at one level of one lane. They do not overlap, so they end in the order in which they
 * began, and a call's callees are the next so many in the row below.
 *
 * Each is seven varints: the time since the previous one's start, its duration, its time off the
 * CPU, its node, its number of callees, its CPU * OUTCOMES + its outcome, and the length of the
 * text of its values, which follows.
 */
struct log_row {
	struct buffer calls;
	uint64_t first_start;
	uint64_t last_start;
	uint32_t count;
	uint32_t claimed; /* by callers in the row above */
};

struct log_lane {
	ARRAY(struct log_row) rows;
	char *comm; /* its latest */
	uint64_t origin; /* when its input began */
	uint32_t input;
	uint32_t task;
	uint32_t tid;
	uint32_t key; /* its thread's */
	uint8_t context;
};

/* A call, as the index-th of its row. */
struct log_place {
	uint32_t lane;
	uint32_t level;
	uint32_t index;
};

struct log_link {
	struct log_place cause;
	struct log_place work;
	uint64_t time; /* of the hand-off */
	uint8_t via;
};

/* What is true of a call that reaches the log cut to a range of time. */
struct log_whole {
	uint64_t start;
	uint64_t duration;
	uint64_t offcpu;
	uint8_t outcome;
};

/* Start with a zeroed one and set the first two. */
struct call_log {
	uint64_t limit; /* calls that begin after this many are left out */
	void (*add_values)(struct buffer *text, const struct call *call);

	ARRAY(struct log_lane) lanes;
	ARRAY(struct log_link) links;
	uint64_t kept;
	uint64_t dropped;
	bool summed; /* some samples stand for several, so their times mean nothing */
	bool any_cut;

	uint64_t kept_before; /* this input */
	uint32_t inputs;
	struct map by_key;
	ARRAY(struct log_whole) wholes;
	struct map whole_by_serial;
	struct arena causes; /* the log_places of hand-offs */
	struct buffer text;
};

/* Before the call with this serial is added. */
void call_log_set_whole(struct call_log *log, uint64_t serial, const struct log_whole *whole);

/* The call has ended inside `level` others of its lane, and its mark is its node. */
void call_log_add(struct call_log *log, const struct catalog *catalog, const struct call *call,
		  uint32_t level);
/* Likewise, for an open call that makes a hand-off, whose `view` this sets; and for its work. */
void call_log_add_handoff(struct call_log *log, const struct catalog *catalog,
			  const struct call *call, uint32_t level, struct handoff *handoff);
void call_log_add_work(struct call_log *log, const struct catalog *catalog, const struct call *call,
		       uint32_t level, const struct handoff *cause);

void call_log_add_sample(struct call_log *log, const struct catalog *catalog,
			 const struct event *sample, uint32_t node);
void call_log_end_input(struct call_log *log, const struct run *run);
void call_log_free(struct call_log *log);

#endif
