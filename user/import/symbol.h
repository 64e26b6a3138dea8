/* SPDX-License-Identifier: GPL-2.0 */
/* Parses a stack frame on a line of its own, as the kernel, bpftrace, bcc and DTrace print it. */
#ifndef IMPORT_SYMBOL_H
#define IMPORT_SYMBOL_H

#include "import/importer.h"

struct printed_frame {
	struct span name; /* or an address */
	struct span module;
	enum space space;
	bool has_offset;
	bool has_size;
};

/* Takes "name+0x1/0x20 [module]", of which only the name is required. */
struct printed_frame symbol_take_kernel(struct span *text);

/* "ADDRESS name+16 (/object)", "name+0x10 [object]" or "object`name+0x10", and their parts. */
struct printed_frame symbol_parse(struct span text);

bool symbol_is_address(struct span name);

struct frame symbol_frame(struct reading *reading, const struct printed_frame *symbol);

/* A frame that is no function: a divider, or a key by which stacks were counted. */
struct frame symbol_mark(struct reading *reading, struct span name);

/*
 * Most tools do not say whose a frame is, but the kernel's come first and end where it was entered.
 * Moves those to the kernel's space, from frame `from` on. Returns whether there were any.
 */
bool symbol_find_kernel(struct reading *reading, size_t from);

#endif
