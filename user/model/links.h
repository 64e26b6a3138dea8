/* SPDX-License-Identifier: GPL-2.0 */
/* The hand-offs whose work has yet to end. */
#ifndef MODEL_LINKS_H
#define MODEL_LINKS_H

#include "base/array.h"
#include "base/map.h"
#include "model/event.h"

struct handoff {
	uint64_t time;
	uint64_t caller; /* the serial of the call that made it */
	void *view; /* these two are for the view, and start as 0 */
	uint32_t mark;
	uint32_t link; /* 0 once it is no longer waiting */
	uint32_t caller_func;
	uint32_t func; /* what is to run, or 0 */
	uint32_t task;
	uint32_t cpu;
	uint8_t via;
	bool batched; /* see FATE_BATCHED */
};

/* Hand-offs have places, from 1, which later ones take over. A zeroed table is empty. */
struct links {
	ARRAY(struct handoff) places;
	u32_array vacant;
	struct map waiting; /* places by link */
	uint32_t hand; /* where the search for one to give up goes on */
};

/* Valid until the next is added. */
static inline struct handoff *links_at(const struct links *links, uint32_t place)
{
	return &links->places.items[place - 1];
}

/* The hand-off that waits under this number, or NULL. */
struct handoff *links_find(const struct links *links, uint32_t link);

/* Lost events leave hand-offs waiting for ever. If too many wait, one to give up; else NULL. */
struct handoff *links_surplus(struct links *links);

struct handoff *links_add(struct links *links, const struct handoff *handoff);

/* It no longer waits. Returns its place, which stays taken until it is released. */
uint32_t links_take(struct links *links, struct handoff *handoff);
void links_release(struct links *links, uint32_t place);
void links_free(struct links *links);

static inline uint64_t handoff_delay(const struct handoff *handoff, uint64_t start)
{
	return start - MIN(start, handoff->time);
}

/* Single words, as in JSON: "workqueue", "cancelled". */
const char *via_name(enum via via);
const char *fate_name(enum fate fate);

#endif
