// SPDX-License-Identifier: GPL-2.0
/* Writes and reads a recording's checksummed, compressed chunks, and skips damaged ones. */
#include "recording/chunk.h"

#include <endian.h>
#include <zlib.h>

#include "base/message.h"

#define COMPRESSION_LEVEL 1
#define WORTH_COMPRESSING 128
#define MARK_SIZE (sizeof(CHUNK_MARK) - 1)

static uint32_t checksum(const void *data, size_t length)
{
	return htole32(crc32(0, data, length));
}

static uint32_t header_checksum(const struct chunk_header *header)
{
	return checksum(header, offsetof(struct chunk_header, header_crc));
}

static void add_compressed(struct chunk_writer *writer, const struct cursor *part)
{
	size_t room = ZSTD_compressBound(cursor_left(part)), length;

	if (!writer->zstd && !(writer->zstd = ZSTD_createCCtx()))
		die("out of memory");
	length = ZSTD_compressCCtx(writer->zstd, buffer_room(&writer->out, room), room, part->next,
				   cursor_left(part), COMPRESSION_LEVEL);
	if (ZSTD_isError(length))
		die("cannot compress the recording: %s", ZSTD_getErrorName(length));
	writer->out.length += length;
}

void chunk_add(struct chunk_writer *writer, enum chunk_type type, const struct cursor *parts,
	       size_t count)
{
	struct chunk_header header = { .type = htole16(type) };
	struct buffer *out = &writer->out;
	size_t size = 0, start;

	for (size_t i = 0; i < count; i++)
		size += cursor_left(&parts[i]);
	buffer_fill(out, 0, sizeof(header));
	start = out->length;
	for (size_t i = 0; i < count; i++) {
		if (size >= WORTH_COMPRESSING)
			add_compressed(writer, &parts[i]);
		else
			buffer_add(out, parts[i].next, cursor_left(&parts[i]));
	}
	memcpy(header.mark, CHUNK_MARK, MARK_SIZE);
	header.encoding = htole16(size >= WORTH_COMPRESSING ? ENCODING_ZSTD : ENCODING_PLAIN);
	header.sequence = htole32(writer->sequence++);
	header.stored_size = htole32(out->length - start);
	header.size = htole32(size);
	header.payload_crc = checksum(out->data + start, out->length - start);
	header.header_crc = header_checksum(&header);
	memcpy(out->data + start - sizeof(header), &header, sizeof(header));
}

void chunk_add_buffer(struct chunk_writer *writer, enum chunk_type type,
		      const struct buffer *payload)
{
	const uint8_t *data = (const uint8_t *)payload->data;

	chunk_add(writer, type, &(struct cursor){ .next = data, .end = data + payload->length }, 1);
}

void chunk_writer_free(struct chunk_writer *writer)
{
	buffer_free(&writer->out);
	ZSTD_freeCCtx(writer->zstd);
}

static bool unpack(struct chunk_reader *reader, const struct chunk_header *header,
		   const uint8_t *data, struct cursor *payload)
{
	size_t stored_size = le32toh(header->stored_size), size = le32toh(header->size);

	if (le16toh(header->encoding) == ENCODING_ZSTD) {
		void *plain = buffer_room(&reader->plain, size);

		if (!reader->zstd && !(reader->zstd = ZSTD_createDCtx()))
			die("out of memory");
		if (ZSTD_decompressDCtx(reader->zstd, plain, size, data, stored_size) != size)
			return false;
		data = plain;
	} else if (le16toh(header->encoding) != ENCODING_PLAIN || size != stored_size) {
		return false;
	}
	*payload = (struct cursor){ .next = data, .end = data + size };
	return true;
}

/* Takes the chunk at the stream's position, if a sound one is there. */
static bool take_chunk(struct chunk_reader *reader, struct stream *stream, struct chunk *chunk)
{
	struct chunk_header header;
	const uint8_t *stored;
	size_t length;

	memcpy(&header, stream_data(stream), sizeof(header));
	length = le32toh(header.stored_size);
	if (memcmp(header.mark, CHUNK_MARK, MARK_SIZE) ||
	    header.header_crc != header_checksum(&header))
		return false;
	if (reader->skips_old && (int32_t)(le32toh(header.sequence) - reader->sequence) < 0)
		return false;
	if (length > CHUNK_LIMIT || le32toh(header.size) > CHUNK_LIMIT ||
	    stream_peek(stream, sizeof(header) + length) < sizeof(header) + length)
		return false;
	stored = (const uint8_t *)stream_data(stream) + sizeof(header);
	if (header.payload_crc != checksum(stored, length) ||
	    !unpack(reader, &header, stored, &chunk->payload))
		return false;

	chunk->type = le16toh(header.type);
	chunk->after_damage = le32toh(header.sequence) != reader->sequence;
	reader->sequence = le32toh(header.sequence) + 1;
	stream_skip(stream, sizeof(header) + length);
	return true;
}

static void skip_to_next_mark(struct stream *stream)
{
	size_t length = stream_peek(stream, sizeof(struct chunk_header));
	const char *data = stream_data(stream);
	const char *mark = memmem(data + 1, length - 1, CHUNK_MARK, MARK_SIZE);

	/* The last few bytes may be the start of a mark. */
	stream_skip(stream, mark ? (size_t)(mark - data) : length - MARK_SIZE + 1);
}

bool chunk_next(struct chunk_reader *reader, struct stream *stream, struct chunk *chunk)
{
	while (stream_peek(stream, sizeof(struct chunk_header)) >= sizeof(struct chunk_header)) {
		if (take_chunk(reader, stream, chunk))
			return true;
		skip_to_next_mark(stream);
	}
	return false;
}

void chunk_reader_free(struct chunk_reader *reader)
{
	buffer_free(&reader->plain);
	ZSTD_freeDCtx(reader->zstd);
}
