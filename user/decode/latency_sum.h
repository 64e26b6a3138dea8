/* SPDX-License-Identifier: GPL-2.0 */
/* Turns the growth of a cell in the module's latency table into an event. */
#ifndef DECODE_LATENCY_SUM_H
#define DECODE_LATENCY_SUM_H

#include "decode/id_resolver.h"
#include "decode/tables.h"
#include "model/event.h"

/* The event lasts until id_resolver_end_batch(). Returns 0, or -1 after reporting the error. */
int latency_sum_event(struct id_resolver *ids, const struct cell_delta *delta, struct event *event);

#endif
