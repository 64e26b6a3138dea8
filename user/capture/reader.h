/* SPDX-License-Identifier: GPL-2.0 */
/* Maps a session's rings and tables from /dev/ktrail, and reads them as batches of events. */
#ifndef CAPTURE_READER_H
#define CAPTURE_READER_H

#include "capture/drainer.h"
#include "control/control.h"
#include "decode/error_path.h"
#include "decode/interleaver.h"
#include "decode/link_order.h"
#include "decode/reader_filter.h"
#include "decode/sched_history.h"
#include "decode/tables.h"

struct reader {
	struct control *control;
	bool standing;
	struct reader_filter filter; /* used for standing hooks, and where it has a limit */

	struct id_resolver ids;
	struct drainer *drainer; /* NULL for standing hooks, whose rings never wait for a reader */
	struct interleaver interleaver;
	struct tables tables;
	struct error_paths error_paths;
	struct link_order *links; /* NULL unless handed-off work is followed */
	bool profile; /* the tables hold a profile's sums, not latency sums */
	bool last_pass; /* so nothing is to be held back for more to come */
	struct buffer remarks;
	const struct ktrail_session_page *page;
	uint32_t rings_seen;
	uint32_t debugged; /* the process last mentioned */
	uint32_t ring_size;
	u32_array mapped; /* the CPUs */
	uint64_t clock; /* the records' clock at the last reader_sync() */
	int64_t log_offset; /* these three are as in struct run */
	uint32_t cost_inside;
	uint32_t cost_whole;
	struct ktrail_build reloaded; /* a module that needs new programs, or zeros */
	pid_t loader; /* the process that waits for those, or 0 */

	/* The batch that reader_next() gave. */
	struct event *events;
	size_t count;
	struct event decoded[INTERLEAVER_BATCH];
	event_array explained;
};

/* Returns NULL after reporting the error. */
struct reader *reader_new(struct control *control, struct catalog *catalog, bool standing);
void reader_free(struct reader *reader);

/* Before the first pass: puts handed-off work after its cause, and explains waits. */
void reader_follow_work(struct reader *reader);

/* After the last: gives what was held back as one more batch. */
void reader_end(struct reader *reader);

/* The following three return -1 after reporting an error. */

/* Reads the module's clock, and maps any new rings. */
int reader_sync(struct reader *reader);

/* Begins a pass over what has been written so far. */
int reader_begin_pass(struct reader *reader);

/*
 * Returns 1 with the pass's next batch, which may be empty, or 0 once the pass is over. After
 * tables_begin_round(), the pass includes the latency sums.
 */
int reader_next(struct reader *reader);

/* The bytes that are waiting in the spool. */
uint64_t reader_spooled(const struct reader *reader);

/* From now on, gives every call as an event, but without values or user stacks, which are slow. */
void reader_hurry(struct reader *reader);

/* Between passes, once the sink has kept the tasks that it needs: frees the rest. */
void reader_sweep_tasks(struct reader *reader);

/* So far. */
uint64_t reader_calls(const struct reader *reader);
/* At the end: for run.remarks, or NULL. */
char *reader_remarks(struct reader *reader);
void reader_losses(const struct reader *reader, uint64_t lost[LOSSES]);

#endif
