/* SPDX-License-Identifier: GPL-2.0 */
/* The instructions by which a call of a function ends, in it and in whatever it jumps to. */
#ifndef SYMBOLS_PROBES_EXITS_H
#define SYMBOLS_PROBES_EXITS_H

#include "symbols/probes/disassembly.h"

struct code_address {
	struct binary *binary;
	uint64_t address;
};

enum exit_kind {
	EXIT_RETURN,
	EXIT_LOOP, /* a jump to the function's own entry */
	EXIT_JUMP, /* to other code, which may be the entry of another function */
	EXIT_FILL, /* a jump to memset() or its kin, which return their first argument */
};

struct exit {
	enum exit_kind kind;
	struct code_address at;
	struct code_address target; /* of EXIT_JUMP */
};

struct exits {
	/* Settings. */
	bool stop_at_fills;
	/* Finds a function that the binary imports. Without it, such jumps are not followed. */
	bool (*resolve)(void *context, struct binary *binary, const char *name,
			struct code_address *found);
	void *context;

	uint64_t entry; /* where to probe it; 0 if nowhere is safe */
	bool entry_only; /* its own code cannot be read, or its returns not probed */
	bool partial; /* it can also leave by a jump to code that is not known */
	ARRAY(struct exit) all;
};

/* Fills in all but the settings, over an earlier result. Free `all` in the end. */
void exits_find(struct exits *exits, struct code_address start);

#endif
