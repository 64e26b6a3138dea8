/* SPDX-License-Identifier: GPL-2.0 */
/* The allocations that have not been freed yet. */
#ifndef CAPTURE_PROFILE_LEDGER_H
#define CAPTURE_PROFILE_LEDGER_H

#include "base/array.h"
#include "base/map.h"
#include "model/event.h"

/* A zeroed one is empty. An owner is whatever keeps equal addresses apart: a process, say. */
struct ledger {
	ARRAY(struct event) entries; /* samples; a count of 0 marks a vacant one */
	ARRAY(uint32_t) vacant;
	ARRAY(struct map) books; /* by address */
	struct map by_owner;
};

void ledger_add(struct ledger *ledger, uint64_t owner, uint64_t address,
		const struct event *sample);
void ledger_remove(struct ledger *ledger, uint64_t owner, uint64_t address);

/* The entry for an address, or NULL. It lasts until the next change. */
const struct event *ledger_find(const struct ledger *ledger, uint64_t owner, uint64_t address);

/* Leaves in the entries only those from no later than @until, oldest first. Nothing may follow. */
void ledger_close(struct ledger *ledger, uint64_t until);

void ledger_release(struct ledger *ledger);

#endif
