/* SPDX-License-Identifier: GPL-2.0 */
/* Moves plain calls from a ring's records to a recording's columns, with no events in between. */
#ifndef DECODE_DIRECT_H
#define DECODE_DIRECT_H

#include "decode/ring.h"

/*
 * Takes what it can of the @length bytes at @records, which are at the ring's position and within
 * one block, up to the time @until. The columns get the bytes that encoder_add() would give them.
 */
void direct_encode(struct ring *ring, struct encoder *encoder, const void *records, size_t length,
		   uint64_t until);

#endif
