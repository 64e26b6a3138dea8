/* SPDX-License-Identifier: GPL-2.0 */
/* Writes rings as uapi/ktrail.h describes them, for tests of the code that reads them. */
#ifndef RING_WRITER_H
#define RING_WRITER_H

#include "decode/ring.h"

struct ring_writer {
	struct ktrail_ring_page page;
	uint8_t data[KTRAIL_MIN_RING_SIZE];
	uint64_t head, time, calls;
	uint32_t tid;
	struct ring ring; /* reads it */
};

/* Label N is the function "fN", and a task's key, pid and tid are equal. */
void ring_names_init(struct id_resolver *ids);
void ring_names_free(struct id_resolver *ids);

struct ring_writer *ring_writer_new(struct id_resolver *ids, uint32_t cpu, bool standing);
void ring_writer_free(struct ring_writer *writer);

/* Whether a ring that respects its tail can take another record. */
bool ring_writer_has_room(const struct ring_writer *writer);

/* Appends and publishes a record, with whatever must come first. Returns the record. */
void *ring_write(struct ring_writer *writer, uint32_t tid, uint64_t time, uint32_t head,
		 size_t size);
void ring_write_entry(struct ring_writer *writer, uint32_t tid, uint64_t time, uint32_t depth,
		      uint32_t label);
void ring_write_return(struct ring_writer *writer, uint32_t tid, uint64_t time, uint32_t depth);

#endif
