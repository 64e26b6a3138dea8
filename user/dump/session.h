/* SPDX-License-Identifier: GPL-2.0 */
/* Reads one session of a crash dump as events. */
#ifndef DUMP_SESSION_H
#define DUMP_SESSION_H

#include "base/arena.h"
#include "dump/names.h"
#include "dump/tasks.h"
#include "model/event.h"

/* What the sessions of a dump share. */
struct dump_sessions {
	struct dump *dump;
	struct dump_names names;
	dump_task_array tasks;
	struct catalog *catalog;
	struct arena values; /* those of the events */
	uint64_t *lost; /* the run's */
	uint64_t late_starts; /* calls in flight whose entries had been overwritten */
};

/* The address of the session with that id, or 0. */
uint64_t dump_session_find(struct dump *dump, uint32_t id);

/* Fills in @events. With @async, it explains their waits. Returns 0, or -1 after reporting. */
int dump_session_read(struct dump_sessions *sessions, uint32_t id, bool async, event_array *events);

#endif
