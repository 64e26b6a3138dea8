/* SPDX-License-Identifier: GPL-2.0 */
/* Writes and reads a recording's checksummed, compressed chunks, and skips damaged ones. */
#ifndef RECORDING_CHUNK_H
#define RECORDING_CHUNK_H

#include <zstd.h>

#include "codec/stream.h"
#include "codec/wire.h"
#include "recording/format.h"

/* Zeroed ones are ready. */
struct chunk_writer {
	struct buffer out; /* whole chunks, for the caller to write and empty */
	uint32_t sequence;
	ZSTD_CCtx *zstd;
};

struct chunk_reader {
	uint32_t sequence;
	bool skips_old; /* chunks from before `sequence` are left over from an earlier round */
	struct buffer plain;
	ZSTD_DCtx *zstd;
};

/* The payload is the parts joined. Each is compressed apart, with statistics of its own. */
void chunk_add(struct chunk_writer *writer, enum chunk_type type, const struct cursor *parts,
	       size_t count);
void chunk_add_buffer(struct chunk_writer *writer, enum chunk_type type,
		      const struct buffer *payload);
void chunk_writer_free(struct chunk_writer *writer);

struct chunk {
	uint16_t type;
	bool after_damage; /* chunks before this one are missing */
	struct cursor payload; /* valid until the stream or the reader is used again */
};

/* The next sound chunk; false if there is none. */
bool chunk_next(struct chunk_reader *reader, struct stream *stream, struct chunk *chunk);
void chunk_reader_free(struct chunk_reader *reader);

#endif
