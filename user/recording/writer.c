// SPDX-License-Identifier: GPL-2.0
/* The sink that writes a recording. */
#include "recording/writer.h"

#include <endian.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "base/units.h"
#include "recording/columns.h"
#include "recording/destination.h"
#include "recording/facts.h"
#include "recording/names.h"

/* With idle() ten times a second, kill -9 costs half a second of events at most. */
#define FLUSH_INTERVAL (400 * NS_PER_MS)

struct writer {
	struct sink sink;
	const struct run *run;
	const struct catalog *catalog;
	struct destination destination;
	struct chunk_writer chunks;
	struct encoder encoder;
	struct names_written names;
	uint64_t lost[LOSSES]; /* as last written */
	uint64_t flushed_at;
};

static struct writer *writer_of(const struct sink *sink)
{
	return container_of(sink, struct writer, sink);
}

static int write_chunks(struct writer *writer)
{
	struct buffer *out = &writer->chunks.out;
	size_t length = out->length;

	out->length = 0;
	return destination_write(&writer->destination, out->data, length);
}

/* Losses come before the events, so that a reader knows of them as early as a live view does. */
static int flush(struct writer *writer)
{
	if (!writer->encoder.count &&
	    !memcmp(writer->lost, writer->run->lost, sizeof(writer->lost)))
		return 0;
	memcpy(writer->lost, writer->run->lost, sizeof(writer->lost));
	writer->flushed_at = monotonic_ns();
	facts_write_progress(writer->run, CHUNK_PROGRESS, &writer->chunks);
	if (writer->encoder.count) {
		names_write(&writer->names, writer->catalog, &writer->chunks);
		encoder_flush(&writer->encoder, &writer->chunks);
	}
	return write_chunks(writer);
}

static int writer_begin(struct sink *sink, const struct run *run, const struct catalog *catalog)
{
	struct file_header header = { .version = htole32(FORMAT_VERSION) };
	struct writer *writer = writer_of(sink);
	struct buffer *out = &writer->chunks.out;
	int status;

	writer->run = run;
	writer->catalog = catalog;
	memcpy(header.magic, FORMAT_MAGIC, sizeof(header.magic));
	buffer_add(out, &header, sizeof(header));
	facts_write_run(run, &writer->chunks);
	status = destination_start(&writer->destination, out->data, out->length);
	out->length = 0;
	return status;
}

static int writer_events(struct sink *sink, const struct event *events, size_t count)
{
	struct writer *writer = writer_of(sink);
	int status = 0;

	while (count && !status) {
		size_t taken = encoder_add(&writer->encoder, events, count);

		events += taken;
		count -= taken;
		if (encoder_full(&writer->encoder))
			status = flush(writer);
	}
	return status;
}

static int writer_idle(struct sink *sink)
{
	struct writer *writer = writer_of(sink);

	return monotonic_ns() - writer->flushed_at >= FLUSH_INTERVAL ? flush(writer) : 0;
}

static int writer_end(struct sink *sink)
{
	struct writer *writer = writer_of(sink);
	int status = flush(writer);

	if (status)
		return status;
	facts_write_progress(writer->run, CHUNK_END, &writer->chunks);
	return write_chunks(writer) ?: destination_close(&writer->destination);
}

static void writer_destroy(struct sink *sink)
{
	struct writer *writer = writer_of(sink);

	destination_free(&writer->destination);
	chunk_writer_free(&writer->chunks);
	encoder_free(&writer->encoder);
	free(writer);
}

struct sink *recording_sink_new(const char *path, uint64_t keep_last UNUSED)
{
	struct writer *writer = xcalloc(1, sizeof(*writer));

	writer->sink = (struct sink){ writer_begin, writer_events, writer_idle, writer_end,
				      writer_destroy };
	encoder_init(&writer->encoder);
	if (!destination_check(&writer->destination, path))
		return &writer->sink;
	writer_destroy(&writer->sink);
	return NULL;
}

uint64_t recording_sink_size(const struct sink *sink)
{
	return writer_of(sink)->destination.written;
}
