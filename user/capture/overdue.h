/* SPDX-License-Identifier: GPL-2.0 */
/* Warns on stderr of calls that have run past --slower-than and have not returned. */
#ifndef CAPTURE_OVERDUE_H
#define CAPTURE_OVERDUE_H

#include "model/event.h"

/* A sink in front of @next, which it does not destroy. */
struct sink *overdue_sink_new(struct sink *next, uint64_t threshold);

#endif
