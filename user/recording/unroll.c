// SPDX-License-Identifier: GPL-2.0
/* Reads a recording of bounded size, oldest segment first. */
#include <endian.h>
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/message.h"
#include "base/output.h"
#include "base/temporary.h"
#include "recording/window.h"

/* Past the file's header and the WINDOW chunk, whose one field has a tag and a length. */
#define WINDOW_END \
	(sizeof(struct file_header) + sizeof(struct chunk_header) + 2 + sizeof(struct window_state))

struct range {
	uint64_t start;
	uint64_t end;
};

struct unroller {
	struct filter filter;
	const char *name;
	int fd;
	bool copied;
	struct range ranges[3];
	size_t next;
};

bool window_parse(struct cursor payload, struct window_state *state)
{
	struct cursor body;
	uint64_t tag;

	if (!take_field(&payload, &tag, &body) || tag != WINDOW_STATE ||
	    cursor_left(&body) != sizeof(*state))
		return false;
	memcpy(state, body.next, sizeof(*state));
	*state = (struct window_state){ le64toh(state->first), le64toh(state->oldest),
					le64toh(state->sequence), le64toh(state->overwritten) };
	return state->first >= WINDOW_END && state->first <= state->oldest &&
	       state->oldest < INT64_MAX / 2;
}

static ssize_t unroller_read(struct filter *filter, char *to, size_t room)
{
	struct unroller *unroller = container_of(filter, struct unroller, filter);

	while (unroller->next < ARRAY_SIZE(unroller->ranges)) {
		struct range *range = &unroller->ranges[unroller->next];
		ssize_t length =
			pread(unroller->fd, to, MIN(room, range->end - range->start), range->start);

		if (length > 0) {
			range->start += length;
			return length;
		}
		if (!length)
			unroller->next++;
		else if (errno != EINTR)
			return msg_errno("cannot read %s", unroller->name);
	}
	return 0;
}

static void unroller_destroy(struct filter *filter)
{
	struct unroller *unroller = container_of(filter, struct unroller, filter);

	if (unroller->copied)
		close(unroller->fd);
	free(unroller);
}

static bool is_plain_file(const struct stream *stream)
{
	char magic[sizeof(FORMAT_MAGIC) - 1];

	return !stream->filter && pread(stream->fd, magic, sizeof(magic), 0) == sizeof(magic) &&
	       !memcmp(magic, FORMAT_MAGIC, sizeof(magic));
}

/* A pipe gives the newest part first. Returns a descriptor, or -1 after reporting. */
static int copy_to_file(struct stream *stream)
{
	const char *folder = getenv("TMPDIR") ?: P_tmpdir;
	int fd = temporary_open(folder);
	bool good = fd >= 0 && lseek(fd, WINDOW_END, SEEK_SET) >= 0;

	for (size_t length; good && (length = stream_peek(stream, 1)); stream_skip(stream, length))
		good = !write_fully(fd, stream_data(stream), length);
	if (!good) {
		msg_errno("cannot copy %s to '%s'", stream->name, folder);
		msg_hint("it was made with --keep-last, so it is read out of order; name the plain "
			 "file, or set TMPDIR");
	}
	if (good && !stream->failed)
		return fd;
	if (fd >= 0)
		close(fd);
	return -1;
}

int window_unroll(struct stream *stream, const struct window_state *state)
{
	bool copied = !is_plain_file(stream);
	struct unroller unroller = {
		.filter = { unroller_read, unroller_destroy },
		.name = stream->name,
		.fd = copied ? copy_to_file(stream) : stream->fd,
		.copied = copied,
		.ranges = { { WINDOW_END, state->first },
			    { state->oldest, INT64_MAX },
			    { state->first, state->oldest } },
	};

	if (unroller.fd < 0)
		return -1;
	stream_filter(stream, xmemdup(&unroller, sizeof(unroller)));
	return 0;
}
