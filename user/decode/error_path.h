/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Chooses what to show of a graph of errors, and marks the likeliest origin of each error.
 *
 * The module sends the callees that failed, those that led to a message or a hand-off, and the last
 * few others before each of those and before each failure. A tree is held back until it is whole.
 */
#ifndef DECODE_ERROR_PATH_H
#define DECODE_ERROR_PATH_H

#include "base/map.h"
#include "model/event.h"

/* Start with the catalog alone. */
struct error_paths {
	struct catalog *catalog;
	ARRAY(struct held_tree *) trees;
	struct map by_thread;
	event_array due;
	ARRAY(struct values *) values; /* of the due events */
	uint64_t now; /* any clock, which the owner keeps up to date */
	uint64_t withheld; /* calls that were not passed on */
};

void error_paths_release(struct error_paths *paths);

/* These return the events that are now due, which last until the next call. None is an EVENT_CALLEE. */
event_array *error_paths_add(struct error_paths *paths, const struct event *events, size_t count);
/* Gives up waiting for the rest of the trees to which nothing was added after @time. */
event_array *error_paths_flush(struct error_paths *paths, uint64_t time);

void error_paths_keep_tasks(const struct error_paths *paths);

#endif
