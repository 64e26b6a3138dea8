// SPDX-License-Identifier: GPL-2.0
/* Replays a recording as events. The input may be damaged. */
#include "recording/reader.h"

#include <endian.h>

#include "base/message.h"
#include "base/text.h"
#include "recording/columns.h"
#include "recording/facts.h"
#include "recording/names.h"
#include "recording/window.h"

#define BATCH 512
#define MAGIC_SIZE (sizeof(FORMAT_MAGIC) - 1)

struct reader {
	struct recording *recording;
	struct stream *stream;
	struct sink *sink;
	struct chunk_reader chunks;
	struct name_reader names;
	uint64_t latest; /* the time of the latest event */
	uint64_t overwritten; /* by the recording itself */
	unsigned int damaged;
	bool ended;
};

bool recording_recognize(struct stream *stream)
{
	size_t length = stream_peek(stream, MAGIC_SIZE);

	return length && !memcmp(stream_data(stream), FORMAT_MAGIC, MIN(length, MAGIC_SIZE));
}

static int read_header(struct recording *recording, struct stream *stream)
{
	struct file_header header;

	if (!recording_recognize(stream))
		return msg_error("%s is not a ktrail recording", stream->name);
	if (stream_peek(stream, sizeof(header)) < sizeof(header))
		return msg_error("%s is cut short within its header, and holds nothing",
				 stream->name);
	memcpy(&header, stream_data(stream), sizeof(header));
	stream_skip(stream, sizeof(header));
	recording->version = le32toh(header.version);
	if (recording->version >= FORMAT_OLDEST && recording->version <= FORMAT_VERSION)
		return 0;
	msg_error("%s has recording format %u, and this ktrail reads formats %u to %u",
		  stream->name, recording->version, FORMAT_OLDEST, FORMAT_VERSION);
	msg_hint("open it with the version of ktrail that wrote it, or a later one");
	return -1;
}

static int note_damage(struct reader *reader)
{
	struct event event = { .time = reader->latest, .kind = EVENT_BREAK };

	reader->damaged++;
	reader->recording->run.incomplete = true;
	return reader->sink->events(reader->sink, &event, 1);
}

static int read_events(struct reader *reader, struct cursor payload)
{
	struct recording *recording = reader->recording;
	struct event events[BATCH];
	struct values values[BATCH];
	struct decoder decoder;
	size_t count;

	decoder_init(&decoder, payload);
	while ((count = decoder_read(&decoder, events, values, BATCH))) {
		int status;

		for (size_t i = 0; i < count; i++) {
			name_reader_resolve(&reader->names, &events[i]);
			recording->calls += events[i].kind == EVENT_ENTRY;
			if (events[i].kind == EVENT_SAMPLE)
				recording->samples += events[i].count;
			reader->latest = MAX(reader->latest, events[i].time);
		}
		recording->run.now = MAX(recording->run.now, reader->latest);
		status = reader->sink->events(reader->sink, events, count);
		if (status)
			return status;
	}
	return decoder.bad ? note_damage(reader) : 0;
}

static bool read_progress(struct reader *reader, struct cursor payload)
{
	struct run *run = &reader->recording->run;
	bool sound;

	run->lost[LOSS_OVERWRITTEN] -= reader->overwritten;
	sound = facts_read_progress(run, payload);
	run->lost[LOSS_OVERWRITTEN] += reader->overwritten;
	return sound;
}

static int read_chunk(struct reader *reader, const struct chunk *chunk)
{
	int status = chunk->after_damage ? note_damage(reader) : 0;
	bool sound = true;

	if (status)
		return status;
	switch (chunk->type) {
	case CHUNK_EVENTS:
		return read_events(reader, chunk->payload);
	case CHUNK_NAMES:
		sound = name_reader_read(&reader->names, chunk->payload);
		break;
	case CHUNK_PROGRESS:
	case CHUNK_END:
		sound = read_progress(reader, chunk->payload);
		reader->ended = chunk->type == CHUNK_END;
		break;
	}
	return sound ? 0 : note_damage(reader);
}

static void warn_of_defects(struct reader *reader)
{
	const char *name = reader->stream->name;

	if (reader->damaged)
		msg_warning("%s is damaged in %u place%s; the calls there are missing", name,
			    reader->damaged, plural(reader->damaged));
	if (!reader->ended)
		msg_warning("%s is cut short; it was read up to its last whole chunk", name);
	else if (!reader->chunks.skips_old && stream_peek(reader->stream, 1))
		msg_warning("%s has data after the end of the recording, which was not read", name);
}

/* Leaves in `chunk` the RUN chunk, or whatever came in its place. Returns 1, 0 at the end, or -1. */
static int read_opening(struct reader *reader, struct chunk *chunk)
{
	struct run *run = &reader->recording->run;
	struct window_state window;
	bool windowed;

	if (!chunk_next(&reader->chunks, reader->stream, chunk))
		return 0;
	windowed = chunk->type == CHUNK_WINDOW && window_parse(chunk->payload, &window);
	if (windowed) {
		run->lost[LOSS_OVERWRITTEN] = reader->overwritten = window.overwritten;
		if (window_unroll(reader->stream, &window))
			return -1;
		if (!chunk_next(&reader->chunks, reader->stream, chunk))
			return 0;
		reader->chunks.skips_old = true;
	}
	if (chunk->type == CHUNK_RUN) {
		chunk->after_damage |= !facts_read_run(run, chunk->payload);
		if (windowed)
			reader->chunks.sequence = window.sequence;
	}
	return 1;
}

static int read_chunks(struct reader *reader)
{
	struct run *run = &reader->recording->run;
	struct chunk chunk;
	int status = read_opening(reader, &chunk);
	bool more = status > 0;

	if (status < 0)
		return -1;
	status = reader->sink->begin(reader->sink, run, reader->recording->catalog);
	while (more && !status) {
		status = read_chunk(reader, &chunk);
		more = !status && !reader->ended &&
		       chunk_next(&reader->chunks, reader->stream, &chunk);
	}
	if (status || reader->stream->failed)
		return status ?: -1;
	/* The last progress may speak of events that were cut off with the rest. */
	if (!reader->ended) {
		run->incomplete = true;
		run->now = MAX(run->start, reader->latest);
	}
	status = reader->sink->end(reader->sink);
	warn_of_defects(reader);
	return status;
}

int recording_replay(struct recording *recording, struct stream *stream, struct sink *sink)
{
	struct reader reader = { .recording = recording, .stream = stream, .sink = sink };
	int status;

	*recording = (struct recording){ .catalog = catalog_new() };
	reader.names.catalog = recording->catalog;
	status = read_header(recording, stream) ?: read_chunks(&reader);
	chunk_reader_free(&reader.chunks);
	name_reader_free(&reader.names);
	return status;
}

void recording_free(struct recording *recording)
{
	facts_free(&recording->run);
	catalog_free(recording->catalog);
}
