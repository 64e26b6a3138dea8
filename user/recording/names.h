/* SPDX-License-Identifier: GPL-2.0 */
/* The catalog in a recording: NAMES chunks. */
#ifndef RECORDING_NAMES_H
#define RECORDING_NAMES_H

#include "base/map.h"
#include "model/event.h"
#include "recording/chunk.h"

/* The highest ids that are in the file. A zeroed one is ready. */
struct names_written {
	uint32_t funcs;
	uint32_t stacks;
	uint32_t tasks;
	uint32_t strings;
};

/* Adds chunks for whatever is new in the catalog. */
void names_write(struct names_written *written, const struct catalog *catalog,
		 struct chunk_writer *writer);

/* From the file's ids to the catalog's. Start with { .catalog = ... }. */
struct names {
	struct catalog *catalog;
	struct map funcs;
	struct map stacks;
	struct map tasks;
	struct map strings;
};

/* False if the chunk is malformed. */
bool names_read(struct names *names, struct cursor payload);

/* Changes an event's ids to the catalog's. What the file does not define gets a stand-in. */
void names_resolve(struct names *names, struct event *event);
void names_free(struct names *names);

#endif
