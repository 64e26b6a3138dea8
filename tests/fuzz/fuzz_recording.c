// SPDX-License-Identifier: GPL-2.0
/* Recordings. Most get their sizes and checksums put right, or no change would reach a decoder. */
#include <endian.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "base/alloc.h"
#include "fuzz.h"
#include "recording/format.h"

#define MARK_SIZE (sizeof(CHUNK_MARK) - 1)
#define LEFT_ALONE 8 /* one input in so many */

static uint8_t *next_mark(uint8_t *from, uint8_t *end)
{
	return memmem(from, end - from, CHUNK_MARK, MARK_SIZE) ?: end;
}

/* A chunk is taken to reach the next mark. */
static void repair(uint8_t *at, uint8_t *end)
{
	while (end - (at = next_mark(at, end)) >= (ptrdiff_t)sizeof(struct chunk_header)) {
		struct chunk_header *header = (void *)at;
		uint8_t *payload = at + sizeof(*header);

		at = next_mark(payload, end);
		header->stored_size = htole32(at - payload);
		if (le16toh(header->encoding) == ENCODING_PLAIN)
			header->size = header->stored_size;
		header->payload_crc = htole32(crc32(0, payload, at - payload));
		header->header_crc = htole32(
			crc32(0, (void *)header, offsetof(struct chunk_header, header_crc)));
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	uint8_t *copy = xmemdup(data, size);

	if (size % LEFT_ALONE)
		repair(copy, copy + size);
	fuzz_view(copy, size);
	free(copy);
	return 0;
}
