// SPDX-License-Identifier: GPL-2.0
/* The hand-offs whose work has yet to end. */
#include "model/links.h"

#define WAITING_LIMIT (1 << 18)

struct handoff *links_find(const struct links *links, uint32_t link)
{
	uint32_t place = map_get(&links->waiting, link);

	return place ? links_at(links, place) : NULL;
}

struct handoff *links_surplus(struct links *links)
{
	if (links->waiting.count < WAITING_LIMIT)
		return NULL;
	do
		links->hand = links->hand % links->places.count + 1;
	while (!links_at(links, links->hand)->link);
	return links_at(links, links->hand);
}

struct handoff *links_add(struct links *links, const struct handoff *handoff)
{
	uint32_t place = links->vacant.count ? links->vacant.items[--links->vacant.count] :
					       links->places.count + 1;

	*array_slot(&links->places, place - 1) = *handoff;
	map_set(&links->waiting, handoff->link, place);
	return links_at(links, place);
}

uint32_t links_take(struct links *links, struct handoff *handoff)
{
	map_remove(&links->waiting, handoff->link);
	handoff->link = 0;
	return handoff - links->places.items + 1;
}

void links_release(struct links *links, uint32_t place)
{
	array_push(&links->vacant, place);
}

void links_free(struct links *links)
{
	array_free(&links->places);
	array_free(&links->vacant);
	map_free(&links->waiting);
}

const char *via_name(enum via via)
{
	static const char *const names[VIAS] = {
		[VIA_WORKQUEUE] = "workqueue", [VIA_KTHREAD] = "kthread",   [VIA_TIMER] = "timer",
		[VIA_HRTIMER] = "hrtimer",     [VIA_TASKLET] = "tasklet",   [VIA_RCU] = "rcu",
		[VIA_TASK_WORK] = "task_work", [VIA_IPI] = "ipi",	    [VIA_BLOCK] = "block",
		[VIA_PACKET] = "packet",       [VIA_IO_URING] = "io_uring",
	};

	return names[via];
}

const char *fate_name(enum fate fate)
{
	static const char *const names[FATE_LIMIT] = {
		[FATE_CANCELLED] = "cancelled", [FATE_MERGED] = "merged",
		[FATE_PENDING] = "pending",	[FATE_REPEATS] = "repeats",
		[FATE_BATCHED] = "batched",	[FATE_RAN] = "ran",
		[FATE_FILTERED] = "filtered",	[FATE_UNKNOWN] = "unknown",
	};

	return names[fate];
}
