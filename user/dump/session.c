// SPDX-License-Identifier: GPL-2.0
/*
 * Reads one session of a crash dump as events. Any ring still holds what its reader has taken, until
 * that is overwritten, so all are read as standing rings are.
 */
#include "dump/session.h"

#include "base/alloc.h"
#include "decode/critical_path.h"
#include "decode/error_path.h"
#include "decode/interleaver.h"
#include "decode/link_order.h"
#include "decode/losses.h"
#include "decode/sched_history.h"
#include "dump/mend.h"
#include "dump/unwritten.h"

#define MOST_CPUS 65536
#define LAST_POSITION (1ULL << 62)

struct reader {
	struct dump_sessions *shared;
	struct id_resolver ids;
	struct error_paths error_paths;
	struct link_order *links;
	event_array *events;
	event_array explained;
	uint64_t horizon;
	struct event batch[INTERLEAVER_BATCH];
};

static uint64_t ring_address(struct dump *dump, uint32_t id, uint64_t cpu)
{
	const typeof(dump->described.cpus) *cpus = &dump->described.cpus;

	return dump_pointer(dump, cpus->rings + dump_pointer(dump, cpus->offsets, cpu), id);
}

uint64_t dump_session_find(struct dump *dump, uint32_t id)
{
	const uint64_t ring = ring_address(dump, id, 0);

	return ring ? dump_get(dump, ring, dump->described.ring.session) : 0;
}

/* The caller fills in the page, and as much of the data as that says. */
static struct ring *add_ring(struct reader *reader, struct interleaver *rings, uint64_t size)
{
	struct ktrail_ring_page *page = xcalloc(1, sizeof(*page) + size);
	struct ring *ring = xmalloc(sizeof(*ring));

	ring_init(ring, page, page + 1, size, true);
	ring->ids = &reader->ids;
	ring->remedy = DUMP_REMEDY;
	interleaver_add(rings, ring);
	return ring;
}

static void load_ring(struct reader *reader, struct interleaver *rings, uint64_t address,
		      uint32_t cpu, uint64_t size)
{
	struct dump *dump = reader->shared->dump;
	const uint64_t at = dump_get(dump, address, dump->described.ring.page);
	struct ktrail_ring_page page;
	struct ring *ring;
	uint64_t ahead;

	if (!at)
		return;
	dump_read(dump, at, &page, sizeof(page));
	/* The module's own copy of the head also covers a record that it was writing. */
	ahead = dump_get(dump, address, dump->described.ring.head) - page.head;
	if (!dump_check(dump, page.head < LAST_POSITION && ahead <= 2 * KTRAIL_BLOCK_SIZE,
			"the head of a ring"))
		return;
	ring = add_ring(reader, rings, size);
	ring->cpu = cpu;
	*ring->source.page = page;
	dump_read(dump, at + (1U << dump->described.paging.page_shift), ring->source.page + 1,
		  MIN(page.head, size));
	losses_add_counters(reader->shared->lost, page.lost);
}

static void load_rings(struct reader *reader, struct interleaver *rings, uint32_t id,
		       uint64_t session)
{
	struct dump *dump = reader->shared->dump;
	const uint64_t size = dump_get(dump, session, dump->described.session.ring_size);
	struct ktrail_session_page page;

	dump_check(dump, dump->described.cpus.count <= MOST_CPUS, "the number of CPUs");
	dump_check(dump,
		   size >= KTRAIL_MIN_RING_SIZE && size <= KTRAIL_MAX_RING_SIZE &&
			   !(size & (size - 1)),
		   "the size of a ring");
	dump_read(dump, dump_get(dump, session, dump->described.session.page), &page, sizeof(page));
	losses_add_counters(reader->shared->lost, page.lost);
	for (uint32_t cpu = 0; cpu < dump->described.cpus.count && !dump->failed; cpu++) {
		const uint64_t ring = ring_address(dump, id, cpu);

		if (ring)
			load_ring(reader, rings, ring, cpu, size);
	}
}

static void load_unwritten(struct reader *reader, struct interleaver *rings, uint32_t id,
			   uint64_t session)
{
	uint64_t size = KTRAIL_MIN_RING_SIZE;
	struct buffer blocks = { 0 };
	struct ring *ring;

	unwritten_add(reader->shared->dump, id, session, &reader->shared->tasks, &blocks);
	while (size < blocks.length + 2 * KTRAIL_BLOCK_SIZE)
		size *= 2;
	ring = add_ring(reader, rings, size);
	ring->source.page->head = blocks.length;
	memcpy(ring->source.page + 1, buffer_string(&blocks), blocks.length);
	buffer_free(&blocks);
}

static void keep(struct reader *reader, const event_array *events)
{
	for (size_t i = 0; i < events->count; i++) {
		struct event event = events->items[i];

		if (event.kind <= EVENT_RETURN && event.values) {
			const size_t size = event.values->size;
			struct values *copy =
				arena_take(&reader->shared->values, sizeof(*copy) + size);

			*copy = (struct values){ memcpy(copy + 1, event.values->data, size), size };
			event.values = copy;
		}
		/* Only a profile has these, so they are damage. */
		if (event.kind != EVENT_RAW_SAMPLE)
			array_push(reader->events, event);
	}
}

static int follow_work(struct reader *reader, const event_array *batch)
{
	if (reader->ids.history) {
		reader->explained.count = 0;
		if (critical_paths_add(&reader->ids, batch->items, batch->count,
				       &reader->explained))
			return -1;
		batch = &reader->explained;
	}
	keep(reader, link_order_add(reader->links, batch->items, batch->count));
	return 0;
}

static int decode(struct reader *reader, struct interleaver *rings)
{
	ssize_t count;

	interleaver_mark(rings);
	if (reader->shared->dump->failed || interleaver_load(rings))
		return -1;
	while ((count = interleaver_read(rings, reader->batch)) > 0) {
		if (follow_work(reader,
				error_paths_add(&reader->error_paths, reader->batch, count)))
			return -1;
		id_resolver_end_batch(&reader->ids);
	}
	reader->horizon = MAX(reader->horizon, rings->horizon);
	return count < 0 ? -1 : 0;
}

static void free_rings(struct reader *reader, struct interleaver *rings)
{
	for (size_t i = 0; i < rings->rings.count; i++) {
		struct ring *ring = rings->rings.items[i];

		reader->shared->lost[LOSS_OVERWRITTEN] += ring->overwritten;
		free(ring->source.page);
		ring_release(ring);
		free(ring);
	}
	interleaver_release(rings);
}

static int mend(struct reader *reader, uint32_t id)
{
	struct dump_sessions *shared = reader->shared;
	struct mending mending = { shared->dump, &reader->ids, &shared->tasks, id,
				   reader->horizon };
	uint64_t *overwritten = &shared->lost[LOSS_OVERWRITTEN];

	if (reader->horizon && mend_events(&mending, reader->events))
		return -1;
	*overwritten += mending.removed - MIN(mending.added, *overwritten);
	shared->late_starts += mending.added;
	return shared->dump->failed ? -1 : 0;
}

int dump_session_read(struct dump_sessions *sessions, uint32_t id, bool async, event_array *events)
{
	const uint64_t session = dump_session_find(sessions->dump, id);
	struct interleaver written = { 0 }, unwritten = { 0 };
	struct reader *reader = xcalloc(1, sizeof(*reader));
	int status;

	reader->shared = sessions;
	reader->events = events;
	reader->error_paths.catalog = sessions->catalog;
	reader->links = link_order_new(sessions->catalog);
	dump_names_serve(&sessions->names, session, sessions->catalog, &reader->ids);
	reader->ids.history = async ? sched_history_new() : NULL;
	load_rings(reader, &written, id, session);
	load_unwritten(reader, &unwritten, id, session);
	status = decode(reader, &written) ?: decode(reader, &unwritten);
	status = status ?: follow_work(reader, error_paths_flush(&reader->error_paths, UINT64_MAX));
	keep(reader, link_order_end(reader->links));
	free_rings(reader, &written);
	free_rings(reader, &unwritten);
	status = status ?: mend(reader, id);
	error_paths_release(&reader->error_paths);
	link_order_free(reader->links);
	sched_history_free(reader->ids.history);
	id_resolver_release(&reader->ids);
	array_free(&reader->explained);
	free(reader);
	return status;
}
