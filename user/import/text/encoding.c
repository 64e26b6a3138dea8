// SPDX-License-Identifier: GPL-2.0
/* Converts UTF-16 and UTF-32 input, known by its byte-order mark, to UTF-8. */
#include <errno.h>
#include <iconv.h>
#include <inttypes.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "base/message.h"
#include "import/text/unpack.h"

#define LONGEST_CHARACTER 4

struct decoder {
	struct filter filter;
	const char *encoding;
	iconv_t iconv;
	bool opened;
	uint64_t offset;
};

static int refuse(const struct decoder *decoder, int error)
{
	const struct stream *source = decoder->filter.source;

	if (source->failed)
		return -1;
	if (decoder->opened)
		msg_error("%s is %s, but has %s character at byte %" PRIu64, source->name,
			  decoder->encoding, error == EINVAL ? "half a" : "an invalid",
			  decoder->offset);
	else
		msg_error("%s is %s, for which this ktrail's C library has no converter",
			  source->name, decoder->encoding);
	msg_hint("convert it first: iconv -c -f %s -t UTF-8 FILE", decoder->encoding);
	return -1;
}

static ssize_t decoder_read(struct filter *filter, char *to, size_t room)
{
	struct decoder *decoder = container_of(filter, struct decoder, filter);
	size_t left = room, length;

	if (!decoder->opened)
		return refuse(decoder, 0);
	while (left == room && (length = stream_peek(filter->source, LONGEST_CHARACTER))) {
		char *from = (char *)stream_data(filter->source);
		size_t unread = length;

		iconv(decoder->iconv, &from, &unread, &to, &left);
		if (unread == length)
			return refuse(decoder, errno);
		stream_skip(filter->source, length - unread);
		decoder->offset += length - unread;
	}
	return (ssize_t)(room - left);
}

static void decoder_destroy(struct filter *filter)
{
	struct decoder *decoder = container_of(filter, struct decoder, filter);

	if (decoder->opened)
		iconv_close(decoder->iconv);
	free(decoder);
}

void unpack_encoding(struct stream *stream)
{
	struct decoder decoder = { { decoder_read, decoder_destroy } };

	if (stream_starts(stream, "\xff\xfe\0\0", 4) || stream_starts(stream, "\0\0\xfe\xff", 4))
		decoder.encoding = "UTF-32";
	else if (stream_starts(stream, "\xff\xfe", 2) || stream_starts(stream, "\xfe\xff", 2))
		decoder.encoding = "UTF-16";
	else
		return;
	decoder.iconv = iconv_open("UTF-8", decoder.encoding);
	decoder.opened = (intptr_t)decoder.iconv != -1;
	stream_filter(stream, xmemdup(&decoder, sizeof(decoder)));
}
