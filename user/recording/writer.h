/* SPDX-License-Identifier: GPL-2.0 */
/* Writes events to a recording, as docs/recording-format.md describes. */
#ifndef RECORDING_WRITER_H
#define RECORDING_WRITER_H

#include <stdint.h>

#include "model/event.h"

#define RECORDING_DEFAULT_PATH "ktrail.data"

/*
 * "-" is stdout. Checks that the path can be written, and returns NULL after reporting why not.
 * An existing file is left alone until begin(), which renames it to PATH.old. Unless `keep_last`
 * is 0, the file stays within about that many bytes, and new events take the place of the oldest.
 */
struct sink *recording_sink_new(const char *path, uint64_t keep_last);

/* The size of that sink's file, and how many calls and samples have made way for newer ones. */
uint64_t recording_sink_size(const struct sink *sink);
uint64_t recording_sink_overwritten(const struct sink *sink);

#endif
