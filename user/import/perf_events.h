/* SPDX-License-Identifier: GPL-2.0 */
/* Chooses among the events of perf's text, since their weights cannot be added up. */
#ifndef IMPORT_PERF_EVENTS_H
#define IMPORT_PERF_EVENTS_H

#include "import/perf_line.h"

struct perf_event {
	char *name;
	size_t length;
	uint64_t samples;
	bool wanted;
};

/* A zeroed one is ready. */
struct perf_events {
	ARRAY(struct perf_event) met;
	uint64_t unlisted; /* samples of events that the list had no room for */
};

/* Counts the sample, and says whether to read it. The first that is read sets the run's unit. */
bool perf_events_admit(struct perf_events *events, struct reading *reading,
		       const struct perf_header *header);

/* Says what was passed over, or fails the reading if that was everything. Frees the list. */
void perf_events_finish(struct perf_events *events, struct reading *reading);

#endif
