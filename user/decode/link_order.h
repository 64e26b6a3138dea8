/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Puts handed-off work after its hand-off, and leaves out the work of calls that were discarded.
 *
 * With -t or --errors, the module records the work at once, while the call that caused it still waits
 * in a pending tree. So such work is held back here until that tree has come, or is known not to.
 */
#ifndef DECODE_LINK_ORDER_H
#define DECODE_LINK_ORDER_H

#include "model/event.h"

struct link_order;

struct link_order *link_order_new(struct catalog *catalog);
void link_order_free(struct link_order *order);

/*
 * These return the events that are now due, which last until the next call. Among those given, an
 * EVENT_FATE may also be a task's KTRAIL_LINK_UNDECIDED or KTRAIL_LINK_DECIDED.
 */
event_array *link_order_add(struct link_order *order, const struct event *events, size_t count);
event_array *link_order_end(struct link_order *order);

void link_order_keep_tasks(const struct link_order *order);

/* The calls that it has not passed on; the pieces of work that it had no room for. */
uint64_t link_order_withheld(const struct link_order *order);
uint64_t link_order_lost(const struct link_order *order);

#endif
