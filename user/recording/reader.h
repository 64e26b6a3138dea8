/* SPDX-License-Identifier: GPL-2.0 */
/* Replays a recording as events. */
#ifndef RECORDING_READER_H
#define RECORDING_READER_H

#include "codec/stream.h"
#include "model/event.h"

/* What was read. It outlives the replay, since sinks keep pointers into it. */
struct recording {
	struct run run;
	struct catalog *catalog;
	uint32_t version;
	uint64_t calls;
	uint64_t samples;
};

/* Whether the stream starts as a recording does. Consumes nothing. */
bool recording_recognize(struct stream *stream);

/*
 * Pushes all that can be read into the sink, and warns of what cannot. Returns 0, -1 after
 * reporting, or SINK_CLOSED. Call recording_free() either way.
 */
int recording_replay(struct recording *recording, struct stream *stream, struct sink *sink);
void recording_free(struct recording *recording);

#endif
