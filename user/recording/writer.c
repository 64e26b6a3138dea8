// SPDX-License-Identifier: GPL-2.0
/* The sink that writes a recording. */
#include "recording/writer.h"

#include <endian.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "base/message.h"
#include "base/units.h"
#include "recording/columns.h"
#include "recording/destination.h"
#include "recording/facts.h"
#include "recording/names.h"
#include "recording/window.h"

/* With idle() ten times a second, kill -9 costs half a second of events at most. */
#define FLUSH_INTERVAL (400 * NS_PER_MS)

struct writer {
	struct sink sink;
	const struct run *run;
	struct destination destination;
	struct chunk_writer chunks;
	struct encoder encoder;
	struct name_writer names;
	struct window window;
	uint64_t calls; /* with a window: among the waiting events, samples included */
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
	int status;

	if (writer->window.size)
		status = window_write(&writer->window, &writer->destination, out, writer->calls);
	else
		status = destination_write(&writer->destination, out->data, out->length);
	out->length = writer->calls = 0;
	return status;
}

static int turn_if_due(struct writer *writer)
{
	if (!writer->window.size || !window_segment_full(&writer->window))
		return 0;
	name_writer_forget(&writer->names);
	return window_turn(&writer->window, &writer->destination, writer->chunks.sequence);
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
		if (!writer->window.size)
			name_writer_add_new(&writer->names, &writer->chunks);
		name_writer_flush(&writer->names, &writer->chunks);
		encoder_flush(&writer->encoder, &writer->chunks);
	}
	return write_chunks(writer) ?: turn_if_due(writer);
}

static int writer_begin(struct sink *sink, const struct run *run, const struct catalog *catalog)
{
	struct file_header header = { .version = htole32(FORMAT_VERSION) };
	struct writer *writer = writer_of(sink);
	struct buffer *out = &writer->chunks.out;
	int status;

	writer->run = run;
	writer->names.catalog = catalog;
	memcpy(header.magic, FORMAT_MAGIC, sizeof(header.magic));
	buffer_add(out, &header, sizeof(header));
	if (writer->window.size)
		window_reserve(&writer->chunks);
	facts_write_run(run, &writer->chunks);
	if (writer->window.size)
		window_begin(&writer->window, &writer->chunks);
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

/* Each segment has the names that it uses, and its chunks must be small beside the window. */
static int writer_events_in_window(struct sink *sink, const struct event *events, size_t count)
{
	struct writer *writer = writer_of(sink);
	size_t names_limit = MIN(writer->window.segment_size / 2, NAMES_PER_CHUNK);
	int status = 0;

	for (const struct event *event = events; event < events + count && !status; event++) {
		name_writer_add_used(&writer->names, event);
		encoder_add(&writer->encoder, event, 1);
		writer->calls += event->kind == EVENT_SAMPLE ? event->count :
							       event->kind == EVENT_ENTRY;
		if (encoder_full(&writer->encoder) || writer->names.payload.length >= names_limit)
			status = flush(writer);
	}
	return status;
}

/* The waiting events go out under the ids that they have, and later ones name their tasks again. */
static int writer_keep_tasks(struct sink *sink, struct catalog *catalog UNUSED)
{
	struct writer *writer = writer_of(sink);
	int status = flush(writer);

	array_free(&writer->names.used[NAME_TASK]);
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
	name_writer_free(&writer->names);
	window_free(&writer->window);
	free(writer);
}

static int use_window(struct writer *writer, uint64_t size)
{
	if (size < WINDOW_MIN_SIZE)
		return msg_error("--keep-last: %s bytes are too few; give at least %dK",
				 format_count(size).text, WINDOW_MIN_SIZE >> 10);
	if (!writer->destination.path)
		return msg_error("--keep-last writes over old data, which %s does not allow; name "
				 "a file with -o",
				 writer->destination.name);
	window_init(&writer->window, size);
	writer->encoder.event_limit = MIN(writer->window.segment_size / 8, EVENTS_PER_CHUNK);
	writer->encoder.values_limit = MIN(writer->window.segment_size, VALUES_PER_CHUNK);
	writer->sink.events = writer_events_in_window;
	writer->sink.keep_tasks = writer_keep_tasks;
	return 0;
}

struct sink *recording_sink_new(const char *path, uint64_t keep_last)
{
	struct writer *writer = xcalloc(1, sizeof(*writer));

	writer->sink = (struct sink){ writer_begin, writer_events, writer_idle, writer_end,
				      writer_destroy };
	encoder_init(&writer->encoder);
	writer->sink.encoder = keep_last ? NULL : &writer->encoder;
	if (!destination_check(&writer->destination, path) &&
	    (!keep_last || !use_window(writer, keep_last)))
		return &writer->sink;
	writer_destroy(&writer->sink);
	return NULL;
}

uint64_t recording_sink_size(const struct sink *sink)
{
	return writer_of(sink)->destination.size;
}

uint64_t recording_sink_overwritten(const struct sink *sink)
{
	return writer_of(sink)->window.overwritten;
}
