/* SPDX-License-Identifier: GPL-2.0 */
/* Reads /tmp/perf-PID.map, in which a runtime names the code that it generates. */
#ifndef SYMBOLS_JIT_H
#define SYMBOLS_JIT_H

#include <stdbool.h>
#include <sys/stat.h>

#include "base/array.h"
#include "elf/addr_range.h"

#define JIT_TAIL 64

struct jit_entry {
	struct addr_range range;
	const char *name; /* lasts as long as the map */
};

/* A zeroed one is empty. */
struct jit_map {
	ARRAY(struct jit_entry) sorted; /* without overlaps */
	ARRAY(struct jit_entry) recent; /* in the file's order */
	ARRAY(char *) texts;
	uint64_t bad_lines;

	struct stat status; /* of the file when it was last read */
	off_t consumed;
	char tail[JIT_TAIL]; /* what precedes that point, to tell appending from rewriting */
};

/* Takes in new lines. A file that was written afresh replaces the map, or with @keep is ignored. */
void jit_read(struct jit_map *map, int fd, bool keep);

/* Of entries that overlap, the later holds. False if none covers the address. */
bool jit_find(struct jit_map *map, uint64_t address, struct jit_entry *entry);

void jit_release(struct jit_map *map);

#endif
