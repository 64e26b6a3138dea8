/* SPDX-License-Identifier: GPL-2.0 */
/* Turns what a table of durations has gained into events. */
#ifndef DECODE_LATENCY_SUM_H
#define DECODE_LATENCY_SUM_H

#include "decode/names.h"
#include "decode/tables.h"
#include "model/event.h"

/* The event lasts until names_end_batch(). Returns 0, or -1 after reporting the error. */
int latency_sum_event(struct names *names, const struct cell_delta *delta, struct event *event);

#endif
