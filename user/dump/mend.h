/* SPDX-License-Identifier: GPL-2.0 */
/* Makes the events of rings that have wrapped agree with the calls that were in flight. */
#ifndef DUMP_MEND_H
#define DUMP_MEND_H

#include "decode/id_resolver.h"
#include "dump/tasks.h"
#include "model/event.h"

struct mending {
	struct dump *dump;
	struct id_resolver *ids;
	const dump_task_array *tasks;
	uint32_t session;
	uint64_t horizon; /* before this, some CPUs' events are missing */

	uint64_t added; /* entries of calls in flight, which begin later than their calls did */
	uint64_t removed; /* entries of calls whose returns are missing */
};

/* Returns 0, or -1 after reporting. */
int mend_events(struct mending *mending, event_array *events);

#endif
