/* SPDX-License-Identifier: GPL-2.0 */
/* Names kernel stacks from /proc/kallsyms, for the profiles that need no module. */
#ifndef SYMBOLS_KERNEL_STACKS_H
#define SYMBOLS_KERNEL_STACKS_H

#include "base/array.h"
#include "base/buffer.h"
#include "elf/addr_range.h"
#include "model/catalog.h"
#include "symbols/kernel/source.h"

struct kernel_symbol {
	struct addr_range range; /* empty unless it is code */
	const char *name;
	const char *module;
	uint32_t func; /* 0 until it is needed */
	bool cold;
};

/* Start with the catalog. The symbols are read when the first address needs them. */
struct kernel_names {
	struct catalog *catalog;
	struct buffer text;
	ARRAY(struct kernel_symbol) symbols;
	uint64_t modules_hash;
	uint64_t modules_checked;

	struct kernel_sources sources;
	frame_array frames;
};

/* Takes the contents of /proc/kallsyms, which it keeps, and of /proc/modules. */
void kernel_names_parse(struct kernel_names *names, struct buffer *kallsyms, const char *modules);

/*
 * Each returns a catalog id, or 0 for no frames. The first address is exact and the others are
 * return addresses. The text is that of /proc/PID/stack, and is overwritten.
 */
uint32_t kernel_stack(struct kernel_names *names, const uint64_t *addresses, size_t count,
		      bool cut);
uint32_t kernel_stack_from_text(struct kernel_names *names, char *text);

/* Appends lines for run.remarks. */
void kernel_remarks(const struct kernel_names *names, struct buffer *remarks);

void kernel_names_release(struct kernel_names *names);

#endif
