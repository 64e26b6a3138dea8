/* SPDX-License-Identifier: GPL-2.0 */
/* Turns the module's counters of losses into a run's. */
#ifndef DECODE_LOSSES_H
#define DECODE_LOSSES_H

#include "ktrail.h"
#include "model/event.h"

/* @counters are by enum ktrail_loss, and the module may be adding to them. */
void losses_add_counters(uint64_t lost[LOSSES], const __u64 *counters);

#endif
