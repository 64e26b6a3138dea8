/* SPDX-License-Identifier: GPL-2.0 */
/* Normalizes the encoding, the spaces and the line ends of text input. */
#ifndef IMPORT_TEXT_UNPACK_H
#define IMPORT_TEXT_UNPACK_H

#include "codec/stream.h"

void unpack_encoding(struct stream *stream);
void unpack_whitespace(struct stream *stream);

/* Makes text UTF-8 without byte-order marks or no-break spaces, with lines that end in LF. */
static inline void unpack_text(struct stream *stream)
{
	unpack_encoding(stream);
	unpack_whitespace(stream);
}

#endif
