// SPDX-License-Identifier: GPL-2.0
/* Reads gzip and zstd as streams. Either may be several archives, one after another. */
#include "codec/decompress.h"

#define ZLIB_CONST
#include <stdlib.h>
#include <zlib.h>
#include <zstd.h>

#include "base/alloc.h"
#include "base/message.h"

#define GZIP_MAGIC "\x1f\x8b"
#define GZIP_WINDOW (16 + MAX_WBITS)
#define ZSTD_MAGIC "\x28\xb5\x2f\xfd"
#define ZSTD_SKIPPABLE_MAGIC "\x50\x2a\x4d\x18" /* pzstd starts with one */
#define ZSTD_LARGEST_WINDOW 31 /* zstd --long=31 */

struct gzip {
	struct filter filter;
	z_stream z;
	bool between; /* archives */
};

struct zstd {
	struct filter filter;
	ZSTD_DStream *z;
	bool between;
};

static int refuse(const struct stream *source, const char *tool, const char *reason)
{
	if (source->failed)
		return -1;
	msg_error("cannot decompress %s: %s", source->name, reason ?: "it is cut short");
	msg_hint("to read as much as is sound: %s -dc FILE | ktrail COMMAND -", tool);
	return -1;
}

static ssize_t gzip_read(struct filter *filter, char *to, size_t room)
{
	struct gzip *gzip = container_of(filter, struct gzip, filter);
	z_stream *z = &gzip->z;

	z->next_out = (Bytef *)to;
	z->avail_out = room;
	while (z->avail_out == room) {
		size_t length = stream_peek(filter->source, 1);
		int status;

		if (gzip->between && !length)
			return 0;
		if (gzip->between)
			inflateReset(z);
		z->next_in = stream_data(filter->source);
		z->avail_in = length;
		status = inflate(z, Z_NO_FLUSH);
		stream_skip(filter->source, length - z->avail_in);
		gzip->between = status == Z_STREAM_END;
		if (status != Z_OK && !gzip->between)
			return refuse(filter->source, "gzip", z->msg);
	}
	return (ssize_t)(room - z->avail_out);
}

static void gzip_destroy(struct filter *filter)
{
	struct gzip *gzip = container_of(filter, struct gzip, filter);

	inflateEnd(&gzip->z);
	free(gzip);
}

static struct filter *gzip_new(void)
{
	struct gzip *gzip = xcalloc(1, sizeof(*gzip));

	if (inflateInit2(&gzip->z, GZIP_WINDOW) != Z_OK)
		die("out of memory");
	gzip->filter = (struct filter){ gzip_read, gzip_destroy };
	return &gzip->filter;
}

static ssize_t zstd_read(struct filter *filter, char *to, size_t room)
{
	struct zstd *zstd = container_of(filter, struct zstd, filter);
	ZSTD_outBuffer out = { to, room };

	while (!out.pos) {
		ZSTD_inBuffer in = { .size = stream_peek(filter->source, 1) };
		size_t status;

		if (zstd->between && !in.size)
			return 0;
		in.src = stream_data(filter->source);
		status = ZSTD_decompressStream(zstd->z, &out, &in);
		stream_skip(filter->source, in.pos);
		zstd->between = !status;
		if (ZSTD_isError(status))
			return refuse(filter->source, "zstd", ZSTD_getErrorName(status));
		if (!in.size && !out.pos && !zstd->between)
			return refuse(filter->source, "zstd", NULL);
	}
	return (ssize_t)out.pos;
}

static void zstd_destroy(struct filter *filter)
{
	struct zstd *zstd = container_of(filter, struct zstd, filter);

	ZSTD_freeDStream(zstd->z);
	free(zstd);
}

static struct filter *zstd_new(void)
{
	struct zstd *zstd = xcalloc(1, sizeof(*zstd));

	zstd->z = ZSTD_createDStream();
	if (!zstd->z)
		die("out of memory");
	ZSTD_DCtx_setParameter(zstd->z, ZSTD_d_windowLogMax, ZSTD_LARGEST_WINDOW);
	zstd->filter = (struct filter){ zstd_read, zstd_destroy };
	return &zstd->filter;
}

void unpack_compression(struct stream *stream)
{
	if (stream_starts(stream, GZIP_MAGIC, 2))
		stream_filter(stream, gzip_new());
	else if (stream_starts(stream, ZSTD_MAGIC, 4) ||
		 stream_starts(stream, ZSTD_SKIPPABLE_MAGIC, 4))
		stream_filter(stream, zstd_new());
}
