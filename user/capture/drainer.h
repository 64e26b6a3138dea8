/* SPDX-License-Identifier: GPL-2.0 */
/* The thread that moves filling rings to the spool, ahead of decoding and of the traced tasks. */
#ifndef CAPTURE_DRAINER_H
#define CAPTURE_DRAINER_H

#include "decode/spool.h"

struct drainer;

/* @device has a session of its own. Returns NULL after reporting the error. */
struct drainer *drainer_start(int device);

/* The ring must last until drainer_free(). */
void drainer_add(struct drainer *drainer, struct spooled_ring *ring);

/* After events found a ring full: says what kept the thread from making room, if that is known. */
void drainer_explain_losses(struct drainer *drainer);

void drainer_free(struct drainer *drainer);

#endif
