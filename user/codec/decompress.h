/* SPDX-License-Identifier: GPL-2.0 */
/* Reads gzip and zstd as streams. */
#ifndef CODEC_DECOMPRESS_H
#define CODEC_DECOMPRESS_H

#include "codec/stream.h"

/* If the stream is gzip or zstd, makes it yield the content. */
void unpack_compression(struct stream *stream);

#endif
