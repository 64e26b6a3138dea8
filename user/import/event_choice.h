/* SPDX-License-Identifier: GPL-2.0 */
/* Chooses among the events of a file, since their weights cannot be added up. */
#ifndef IMPORT_EVENT_CHOICE_H
#define IMPORT_EVENT_CHOICE_H

#include "import/importer.h"

struct named_event {
	char *name;
	size_t length;
	uint64_t samples;
	bool wanted;
};

/* A zeroed one is ready. */
struct event_choice {
	/* What is read unless the user chooses; with neither, it is the first. */
	const char *usual;
	bool all;

	ARRAY(struct named_event) met;
	uint64_t unlisted; /* samples of events that the list had no room for */
};

/* Counts the sample, and says whether to read it. */
bool event_choice_admit(struct event_choice *events, struct reading *reading, struct span name);

/* Says what was passed over, or fails the reading if that was everything. Frees the list. */
void event_choice_finish(struct event_choice *events, struct reading *reading);

#endif
