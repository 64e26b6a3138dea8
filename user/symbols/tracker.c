// SPDX-License-Identifier: GPL-2.0
/* Follows forks, execs, mappings and names through perf's records, in a thread of its own. */
#include "symbols/tracker.h"

#include <pthread.h>
#include <sys/sysmacros.h>

#include "base/alloc.h"
#include "base/text.h"
#include "base/units.h"
#include "os/process.h"
#include "os/tasks.h"

#define RING_SIZE (256 << 10)
#define MAX_PASSES 4
#define READ_MAPS_NS (100 * NS_PER_MS)
/* Two clocks drift apart by less than one part in this many. */
#define DRIFT 1000

struct mmap_record {
	struct perf_event_header header;
	uint32_t pid, tid;
	uint64_t start, length, offset;
	uint32_t major, minor;
	uint64_t inode, generation;
	uint32_t protection, flags;
	char path[];
};

struct comm_record {
	struct perf_event_header header;
	uint32_t pid, tid;
	char comm[];
};

struct task_record {
	struct perf_event_header header;
	uint32_t pid, parent_pid, tid, parent_tid;
};

struct pending {
	uint64_t time;
	uint64_t order;
	struct perf_event_header *record;
};

struct naming {
	uint64_t time;
	uint32_t earlier; /* an id, or 0 */
	struct comm comm;
};

struct tracker {
	pthread_mutex_t lock;
	struct perf *perf;
	bool everyone;
	bool monotonic;
	struct images images;
	ARRAY(struct naming) namings;
	struct map latest_naming; /* by tid */

	ARRAY(struct pending) pending;
	uint64_t taken;
	uint64_t newest;
	uint64_t lost;
	int64_t offset; /* CLOCK_MONOTONIC is no further than this ahead of the records' clock */
	uint64_t offset_time;
	uint64_t maps_read;
};

static void add_naming(struct tracker *tracker, uint32_t tid, uint64_t time, const char *comm)
{
	struct naming naming = { time, map_get(&tracker->latest_naming, tid) };

	memcpy(naming.comm.text, comm, strnlen(comm, sizeof(naming.comm.text) - 1));
	array_push(&tracker->namings, naming);
	map_set(&tracker->latest_naming, tid, tracker->namings.count);
}

static struct comm find_comm(struct tracker *tracker, uint32_t pid, uint32_t tid, uint64_t time)
{
	const struct naming *naming;
	char comm[64];

	if (!map_get(&tracker->latest_naming, tid))
		add_naming(tracker, tid, 0,
			   proc_read(pid, tid, "comm", comm, sizeof(comm)) ? comm : "[unknown]");
	naming = &tracker->namings.items[map_get(&tracker->latest_naming, tid) - 1];
	while (naming->time > time && naming->earlier)
		naming = &tracker->namings.items[naming->earlier - 1];
	return naming->comm;
}

static void apply_mmap(struct tracker *tracker, const struct mmap_record *record, uint64_t time,
		       uint64_t wall_time)
{
	struct mapped_file file = {
		.pid = record->pid,
		.range = { record->start, record->start + record->length },
		.offset = record->offset,
		.path = record->path,
		.device = makedev(record->major, record->minor),
		.inode = record->inode,
		.generation = record->generation,
		.wall_time = wall_time,
	};

	images_map(&tracker->images, &file, time);
}

static void apply(struct tracker *tracker, const struct pending *pending, int64_t wall_offset)
{
	const struct comm_record *comm = (const void *)pending->record;
	const struct task_record *task = (const void *)pending->record;
	uint64_t time = pending->time;
	struct comm inherited;

	if (!task->pid) /* outside ktrail's PID namespace */
		return;
	switch (pending->record->type) {
	case PERF_RECORD_MMAP2:
		apply_mmap(tracker, (const void *)pending->record, time, time + wall_offset);
		break;
	case PERF_RECORD_COMM:
		add_naming(tracker, comm->tid, time, comm->comm);
		if (comm->header.misc & PERF_RECORD_MISC_COMM_EXEC)
			images_exec(&tracker->images, comm->pid, time, time + wall_offset);
		break;
	case PERF_RECORD_FORK:
		inherited = find_comm(tracker, task->parent_pid, task->parent_tid, time);
		add_naming(tracker, task->tid, time, inherited.text);
		if (task->pid != task->parent_pid)
			images_fork(&tracker->images, task->pid, task->parent_pid, time,
				    time + wall_offset);
		break;
	case PERF_RECORD_EXIT:
		if (task->pid == task->tid)
			images_exit(&tracker->images, task->pid);
		break;
	default:
		break;
	}
}

static void take(const struct perf_event_header *record, void *context)
{
	struct tracker *tracker = context;
	uint64_t time = ((const uint64_t *)record)[record->size / sizeof(time) - 1];

	array_push(&tracker->pending,
		   (struct pending){ time, tracker->taken++, xmemdup(record, record->size) });
	tracker->newest = MAX(tracker->newest, time);
}

static int compare_pending(const void *left, const void *right)
{
	const struct pending *a = left, *b = right;

	return (a->time != b->time ? a->time < b->time : a->order < b->order) ? -1 : 1;
}

/* perf's own clock cannot be read, but no record is from the future. */
static int64_t estimate_wall_offset(struct tracker *tracker)
{
	uint64_t now = monotonic_ns();
	int64_t bound = now - tracker->newest;
	int64_t relaxed = tracker->offset + (int64_t)(now - tracker->offset_time) / DRIFT;

	if (!tracker->monotonic) {
		tracker->offset = tracker->offset_time ? MIN(bound, relaxed) : bound;
		tracker->offset_time = now;
	}
	return clock_ns(CLOCK_REALTIME) - now + tracker->offset;
}

static void scan(struct tracker *tracker, uint32_t pid, uint64_t time)
{
	u32_array threads = { 0 };

	images_scan(&tracker->images, pid, time);
	proc_threads(pid, &threads);
	for (size_t i = 0; i < threads.count; i++)
		find_comm(tracker, pid, threads.items[i], time);
	array_free(&threads);
}

/* Reads /proc for everyone, or for those who are known. */
static void scan_all(struct tracker *tracker, uint64_t time)
{
	u32_array pids = { 0 };

	proc_processes(&pids);
	for (size_t i = 0; i < pids.count; i++)
		if (tracker->everyone || map_get(&tracker->images.latest, pids.items[i]))
			scan(tracker, pids.items[i], time);
	array_free(&pids);
}

/*
 * The rings are read one after another, so a pass can find a child's exec and miss its fork. A
 * record is safe to apply once a whole pass has followed the one that found it.
 */
static void drain(struct tracker *tracker)
{
	size_t count = 0;
	int64_t wall_offset;
	uint64_t safe;
	int passes = 0;

	do {
		safe = tracker->newest;
		perf_read(tracker->perf, take, tracker);
	} while (tracker->newest != safe && ++passes < MAX_PASSES);
	if (!tracker->pending.count)
		return;
	wall_offset = estimate_wall_offset(tracker);
	array_sort(&tracker->pending, compare_pending);
	for (size_t i = 0; i < tracker->pending.count; i++) {
		struct pending *pending = &tracker->pending.items[i];

		if (pending->time > safe) {
			tracker->pending.items[count++] = *pending;
			continue;
		}
		apply(tracker, pending, wall_offset);
		free(pending->record);
	}
	tracker->pending.count = count;
	if (perf_lost(tracker->perf) != tracker->lost) {
		tracker->lost = perf_lost(tracker->perf);
		scan_all(tracker, safe);
	}
}

struct images *tracker_lock(struct tracker *tracker)
{
	pthread_mutex_lock(&tracker->lock);
	return &tracker->images;
}

void tracker_unlock(struct tracker *tracker)
{
	pthread_mutex_unlock(&tracker->lock);
}

static void wake(void *context)
{
	struct tracker *tracker = context;

	tracker_lock(tracker);
	drain(tracker);
	if (monotonic_ns() - tracker->maps_read >= READ_MAPS_NS) {
		images_read_maps(&tracker->images);
		tracker->maps_read = monotonic_ns();
	}
	tracker_unlock(tracker);
}

void tracker_sync(struct tracker *tracker)
{
	tracker_lock(tracker)->round++;
	if (tracker->perf)
		drain(tracker);
	tracker_unlock(tracker);
}

/* Any thread of a process may map code for the others, on any CPU. */
static int follow(struct tracker *tracker, const struct perf_scope *scope)
{
	static const struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.sample_type = PERF_SAMPLE_TIME,
		.sample_id_all = 1,
		.exclude_kernel = 1,
		.mmap = 1,
		.mmap2 = 1,
		.comm = 1,
		.comm_exec = 1,
		.task = 1,
	};
	static const struct task_filter anyone;
	struct task_filter whole = { 0 };
	struct perf_scope wider = { &whole, scope->command, scope->monotonic };

	proc_family(scope->task_filter, &whole.pids);
	for (size_t i = 0; i < scope->task_filter->tids.count; i++) {
		uint32_t pid = proc_process_of(scope->task_filter->tids.items[i]);

		if (!u32_array_has(&whole.pids, pid))
			array_push(&whole.pids, pid);
	}
	tracker->monotonic = scope->monotonic;
	tracker->everyone = !scope->command && !whole.pids.count;
	if (scope->by_cpu)
		wider = (struct perf_scope){ &anyone, 0, scope->monotonic };
	tracker->perf = perf_open(&attr, &wider, RING_SIZE, true);
	if (!tracker->perf)
		perf_report(&wider);
	else if (tracker->everyone)
		scan_all(tracker, 0);
	else if (scope->command)
		scan(tracker, scope->command, 0);
	for (size_t i = 0; tracker->perf && i < whole.pids.count; i++)
		scan(tracker, whole.pids.items[i], 0);
	task_filter_release(&whole);
	return tracker->perf ? perf_watch(tracker->perf, wake, tracker) : -1;
}

struct tracker *tracker_open(const struct perf_scope *scope, const char *debug_dir)
{
	struct tracker *tracker = xcalloc(1, sizeof(*tracker));

	pthread_mutex_init(&tracker->lock, NULL);
	tracker->images.files.debug_dir = debug_dir;
	if (!scope || !follow(tracker, scope))
		return tracker;
	tracker_close(tracker);
	return NULL;
}

void tracker_close(struct tracker *tracker)
{
	perf_close(tracker->perf);
	for (size_t i = 0; i < tracker->pending.count; i++)
		free(tracker->pending.items[i].record);
	array_free(&tracker->pending);
	array_free(&tracker->namings);
	map_free(&tracker->latest_naming);
	images_release(&tracker->images);
	pthread_mutex_destroy(&tracker->lock);
	free(tracker);
}

struct comm tracker_comm(struct tracker *tracker, uint32_t pid, uint32_t tid, uint64_t time)
{
	struct comm comm;

	tracker_lock(tracker);
	comm = find_comm(tracker, pid, tid, time);
	tracker_unlock(tracker);
	return comm;
}

void tracker_forget_exited(struct tracker *tracker)
{
	images_forget_exited(tracker_lock(tracker));
	array_free(&tracker->namings);
	map_free(&tracker->latest_naming);
	tracker_unlock(tracker);
}

void tracker_remarks(struct tracker *tracker, struct buffer *remarks)
{
	images_remarks(tracker_lock(tracker), remarks);
	if (tracker->lost)
		buffer_printf(
			remarks,
			"missed %s change%s to processes and their mappings, so some names may be missing or wrong\n",
			format_count(tracker->lost).text, plural(tracker->lost));
	tracker_unlock(tracker);
}
