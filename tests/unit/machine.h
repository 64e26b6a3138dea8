/* SPDX-License-Identifier: GPL-2.0 */
/* Runs fetch programs on this process's own memory, as the ABI describes them. */
#ifndef MACHINE_H
#define MACHINE_H

#include <stdbool.h>
#include <stdint.h>

#include "base/buffer.h"
#include "ktrail.h"

struct machine_word {
	uint64_t value;
	bool faulty;
};

struct machine {
	uint64_t registers[6];
	uint64_t stacked[KTRAIL_MAX_STACKED];
	uint64_t results[2];
	uint64_t current;

	struct machine_word saved[KTRAIL_MAX_SAVED];
	uint32_t entry_faults;
};

/* The address of a module's variable, or 0. If it is NULL, there are none. */
extern uint64_t (*machine_variable)(const char *module, const char *name);

/* Appends the part's values, or a key's word. Returns whether a condition holds. Fails the test at a bad step. */
bool machine_run(struct machine *machine, const struct ktrail_program *program,
		 enum ktrail_part part, struct buffer *values);

#endif
