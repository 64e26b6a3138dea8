/* SPDX-License-Identifier: GPL-2.0 */
/* Writes and reads the catalog in a recording: the NAMES chunks. */
#ifndef RECORDING_NAMES_H
#define RECORDING_NAMES_H

#include "base/array.h"
#include "base/map.h"
#include "model/event.h"
#include "recording/chunk.h"

#define NAMES_PER_CHUNK (1 << 20) /* bytes; the last may go beyond */

/* Which names are in the file. Start with { .catalog = ... }. */
struct name_writer {
	const struct catalog *catalog;
	struct buffer payload; /* names that wait for name_writer_flush() */
	struct buffer body;
	uint32_t highest[NAME_STRING + 1]; /* by tag */
	ARRAY(bool) used[NAME_STRING + 1];
};

/* A writer uses one of these: whatever is new in the catalog, or just what an event needs. */
void name_writer_add_new(struct name_writer *names, struct chunk_writer *writer);
void name_writer_add_used(struct name_writer *names, const struct event *event);

/* Makes a chunk of the waiting names, if there are any. */
void name_writer_flush(struct name_writer *names, struct chunk_writer *writer);

/* After this, name_writer_add_used() gives each name again. */
void name_writer_forget(struct name_writer *names);
void name_writer_free(struct name_writer *names);

/* From the file's ids to the catalog's. Start with { .catalog = ... }. */
struct name_reader {
	struct catalog *catalog;
	struct map funcs;
	struct map stacks;
	struct map tasks;
	struct map strings;
};

/* False if the chunk is malformed. */
bool name_reader_read(struct name_reader *names, struct cursor payload);

/* Changes an event's ids to the catalog's. What the file does not define gets a stand-in. */
void name_reader_resolve(struct name_reader *names, struct event *event);
void name_reader_free(struct name_reader *names);

#endif
