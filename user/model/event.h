/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The event model. Sources (a live kernel, a recording) push events into a sink; views and the
 * recording writer are sinks. Neither side knows what the other is.
 */
#ifndef MODEL_EVENT_H
#define MODEL_EVENT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "model/catalog.h"

enum event_kind {
	EVENT_ENTRY,
	EVENT_RETURN,
	EVENT_GAP, /* entries or returns were dropped before this point */
	EVENT_EXIT, /* the task died, so its open calls will never return */
	EVENT_BREAK, /* nobody's: data is missing, so no later return belongs to an earlier entry */
};

enum context { CONTEXT_TASK, CONTEXT_SOFTIRQ, CONTEXT_HARDIRQ, CONTEXT_NMI, CONTEXTS };

/*
 * Calls nest within a lane: one context of one thread (struct task's key). Events of a lane come
 * in order, and all events nearly so.
 *
 * A return belongs to the lane's latest entry of the same depth. An entry or return at depth n
 * means that every deeper call, and for an entry the call at depth n too, is over and has lost its
 * return. Where the oldest data is gone (standing hooks, a damaged file), a lane may open at any
 * depth and with returns that match nothing.
 */
struct event {
	uint64_t time; /* ns on the kernel's log clock */
	uint32_t task; /* catalog id; 0 for a gap that is nobody's in particular */
	uint32_t cpu;
	union {
		uint32_t func; /* entry: catalog id */
		uint32_t count; /* gap: how many were dropped; 0 if that is unknown */
	};
	uint32_t stack; /* entry: catalog id, or 0 */
	uint16_t depth; /* entry, return: 0 is outermost */
	uint8_t kind;
	uint8_t context;
};

enum loss {
	/* Whole calls. */
	LOSS_RING,
	LOSS_POOL,
	LOSS_DEPTH,
	LOSS_RECURSION,
	LOSS_PAUSED,
	LOSS_OVERWRITTEN, /* newer events took their place */
	/* Parts of calls that were recorded. */
	LOSS_RETURN,
	LOSS_STACK,
	LOSSES
};

/* What is known about a run as a whole. The source owns it; strings may be NULL. */
struct run {
	char *kernel; /* release */
	char *arch;
	char *host;
	char *command; /* the ktrail command line */
	char *targets; /* as typed, space-separated */
	char *filters; /* whom, in words: "command cat /etc/motd", "pid 7, CPUs 0-1", "everyone" */
	uint32_t functions; /* how many were hooked at the start */
	uint64_t start; /* on the events' clock */
	int64_t wall_offset; /* add to an event's time for ns since 1970 */

	/* Kept up to date as events flow. */
	uint64_t now; /* how far the source has got; finally, when the run ended */
	uint64_t lost[LOSSES];
	bool incomplete; /* the recording is cut short or damaged */
};

/*
 * A source calls begin() once, events() and idle() in any order, then end(); whoever made the sink
 * then calls destroy(). Each id in an event is in the catalog by the time the event is pushed.
 *
 * Each returns 0, or -1 after reporting the error, or SINK_CLOSED if nobody reads the output any
 * more. After anything but 0, the source stops and calls nothing else.
 */
struct sink {
	int (*begin)(struct sink *sink, const struct run *run, const struct catalog *catalog);
	int (*events)(struct sink *sink, const struct event *events, size_t count);
	/* Only from live sources, about ten times a second even in a flood: time to flush. */
	int (*idle)(struct sink *sink);
	int (*end)(struct sink *sink);
	void (*destroy)(struct sink *sink);
};

#define SINK_CLOSED 1

#endif
