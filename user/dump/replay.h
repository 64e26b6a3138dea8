/* SPDX-License-Identifier: GPL-2.0 */
/* Replays a crash dump as events. */
#ifndef DUMP_REPLAY_H
#define DUMP_REPLAY_H

#include "recording/reader.h"

/* As recording_replay(), for a stream that dump_file_recognize() has taken. */
int dump_replay(struct recording *recording, struct stream *stream, struct sink *sink);

#endif
