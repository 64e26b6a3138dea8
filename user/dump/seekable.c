// SPDX-License-Identifier: GPL-2.0
/* Makes a crash dump a file that can be read in any order. */
#include "dump/seekable.h"

#include <endian.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/message.h"
#include "base/output.h"
#include "base/temporary.h"

#define FLATTENED_MAGIC "makedumpfile"
#define FLATTENED_HEADER 4096
#define STEP (1 << 20)

/* What follows it belongs at that offset. Both are big-endian, and all ones at the end. */
struct piece {
	uint64_t offset;
	uint64_t size;
};

static const char *folder(void)
{
	return getenv("TMPDIR") ?: "/tmp";
}

bool seekable_is_flattened(struct stream *stream)
{
	return stream_starts(stream, FLATTENED_MAGIC, sizeof(FLATTENED_MAGIC));
}

static int cannot_copy(const struct stream *stream)
{
	msg_errno("cannot unpack the crash dump %s in %s", stream->name, folder());
	msg_hint("set TMPDIR to a folder with room for it");
	return -1;
}

int seekable_new(const struct stream *stream)
{
	const int fd = temporary_open(folder());

	return fd < 0 ? cannot_copy(stream) : fd;
}

/* Copies @size bytes, or as many as there are. */
static int copy(struct stream *stream, int fd, uint64_t size)
{
	size_t length;

	while (size && (length = stream_peek(stream, MIN(size, STEP)))) {
		length = MIN(length, size);
		if (write_fully(fd, stream_data(stream), length))
			return cannot_copy(stream);
		stream_skip(stream, length);
		size -= length;
	}
	return stream->failed ? -1 : 0;
}

static int unflatten(struct stream *stream, int fd)
{
	const size_t header = stream_peek(stream, FLATTENED_HEADER);
	struct piece piece;

	stream_skip(stream, MIN(header, FLATTENED_HEADER));
	while (stream_peek(stream, sizeof(piece)) >= sizeof(piece)) {
		memcpy(&piece, stream_data(stream), sizeof(piece));
		stream_skip(stream, sizeof(piece));
		if (piece.offset == UINT64_MAX)
			break;
		if (lseek(fd, be64toh(piece.offset), SEEK_SET) < 0)
			return msg_error("the crash dump %s is damaged: a piece has no place in it",
					 stream->name);
		if (copy(stream, fd, be64toh(piece.size)))
			return -1;
	}
	return stream->failed ? -1 : 0;
}

int seekable_open(struct stream *stream)
{
	const bool flattened = seekable_is_flattened(stream);
	struct stat file;
	int fd;

	if (!flattened && !stream->filter && !fstat(stream->fd, &file) && S_ISREG(file.st_mode)) {
		fd = fcntl(stream->fd, F_DUPFD_CLOEXEC, 0);
		return fd < 0 ? msg_errno("cannot read %s", stream->name) : fd;
	}
	fd = seekable_new(stream);
	if (fd < 0)
		return -1;
	if (!(flattened ? unflatten(stream, fd) : copy(stream, fd, UINT64_MAX)))
		return fd;
	close(fd);
	return -1;
}
