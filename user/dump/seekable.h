/* SPDX-License-Identifier: GPL-2.0 */
/* Makes a crash dump a file that can be read in any order. */
#ifndef DUMP_SEEKABLE_H
#define DUMP_SEEKABLE_H

#include "codec/stream.h"

/* Whether it is in the form that makedumpfile -F and QEMU write for pipes. Consumes nothing. */
bool seekable_is_flattened(struct stream *stream);

/* Returns an empty file in $TMPDIR for what is made from the stream, or -1 after reporting. */
int seekable_new(const struct stream *stream);

/* Returns a new descriptor, of a copy in $TMPDIR if need be, or -1 after reporting. */
int seekable_open(struct stream *stream);

#endif
