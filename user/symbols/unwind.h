/* SPDX-License-Identifier: GPL-2.0 */
/* Unwinds a user stack into its frames. */
#ifndef SYMBOLS_UNWIND_H
#define SYMBOLS_UNWIND_H

#include "symbols/address_info.h"
#include "symbols/symbols.h"
#include "symbols/tracker.h"

/* A frame before it is named. */
struct step {
	uint64_t address;
	bool returns; /* to the address, so the call lies just before it */
	bool mapped;
	struct address_info *info; /* NULL outside files */
	struct jit_entry generated; /* its name is NULL unless a perf map covers the address */
};

struct unwinder {
	struct tracker *tracker;
	struct address_infos *infos;
	ARRAY(struct step) steps; /* the result, innermost first */

	struct image *image;
	uint64_t time;
	struct stack_copy copy;
	struct registers registers;
};

/* Returns whether the stack is whole. */
bool unwind(struct unwinder *unwinder, uint32_t pid, uint64_t time, const struct user_stack *user);

#endif
