/* SPDX-License-Identifier: GPL-2.0 */
/* Reads perf.data and trace.dat as the text that their own tools make of them. */
#ifndef IMPORT_CONVERTER_H
#define IMPORT_CONVERTER_H

#include "codec/stream.h"

#define PERF_MAGIC "PERFILE2"

/*
 * If the stream is perf.data or trace.dat, makes it yield the text that perf or trace-cmd prints.
 * `path` is NULL for standard input. Returns 0, or -1 after reporting.
 */
int unpack_tool_data(struct stream *stream, const char *path);

#endif
