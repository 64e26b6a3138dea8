/* SPDX-License-Identifier: GPL-2.0 */
/* Tracks the allocations that have not been freed yet, to report leaks. */
#ifndef CAPTURE_PROFILE_LIVE_ALLOCS_H
#define CAPTURE_PROFILE_LIVE_ALLOCS_H

#include "base/array.h"
#include "base/map.h"
#include "model/event.h"

/* A zeroed one is empty. An owner is whatever keeps equal addresses apart: a process, say. */
struct live_allocs {
	ARRAY(struct event) entries; /* samples; a count of 0 marks a vacant one */
	ARRAY(uint32_t) vacant;
	ARRAY(struct map) by_address; /* by address */
	struct map by_owner;
};

void live_allocs_add(struct live_allocs *live_allocs, uint64_t owner, uint64_t address,
		     const struct event *sample);
void live_allocs_remove(struct live_allocs *live_allocs, uint64_t owner, uint64_t address);

/* The entry for an address, or NULL. It lasts until the next change. */
const struct event *live_allocs_find(const struct live_allocs *live_allocs, uint64_t owner,
				     uint64_t address);

/* Leaves in the entries only those from no later than @until, oldest first. Nothing may follow. */
void live_allocs_close(struct live_allocs *live_allocs, uint64_t until);

void live_allocs_release(struct live_allocs *live_allocs);

#endif
