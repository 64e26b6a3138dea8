/* SPDX-License-Identifier: GPL-2.0 */
/* Puts the events of different threads in order of time. */
#ifndef MODEL_TIME_ORDER_H
#define MODEL_TIME_ORDER_H

#include "model/event.h"

/*
 * A sink in front of `view`, which it ends and destroys in its turn. Each thread's events keep their
 * order. It holds a bounded number, and none past an idle moment, so a very late one stays late.
 * It takes no latency sums.
 */
struct sink *time_order_sink_new(struct sink *view);

#endif
