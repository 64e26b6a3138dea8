/* SPDX-License-Identifier: GPL-2.0 */
/* Holds events back until it is known which of the listed calls --brief hides. */
#ifndef VIEWS_BRIEF_H
#define VIEWS_BRIEF_H

#include "model/event.h"
#include "views/hide.h"

/*
 * A sink in front of `next`, which it ends and destroys in its turn, and which gets every event in
 * the same order. While it gets an entry, `*verdict` is the reason to hide that call, or 0. Before
 * it gets a sample, the hider knows which functions are heavy.
 */
struct sink *brief_sink_new(struct sink *next, struct hider *hider, uint32_t *verdict);

#endif
