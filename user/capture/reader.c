// SPDX-License-Identifier: GPL-2.0
/* Maps a session's rings and tables from /dev/ktrail, and reads them as batches of events. */
#include "capture/reader.h"

#include <sys/mman.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/message.h"
#include "base/text.h"
#include "base/units.h"
#include "decode/critical_path.h"
#include "decode/latency_sum.h"
#include "decode/losses.h"
#include "decode/raw_sample.h"

static int take_label(const struct reply *label, void *ids)
{
	return id_resolver_add_label(ids, reply_u32(label, KTRAIL_A_INDEX),
				     reply_string(label, KTRAIL_A_NAME),
				     reply_string(label, KTRAIL_A_MODULE));
}

static int take_labels(const struct reply *reply, void *ids)
{
	return reply_each(reply, KTRAIL_A_LABEL, take_label, ids);
}

static int take_nodes(const struct reply *reply, void *ids)
{
	struct nlattr *attribute;
	int left;

	nla_for_each_attr(attribute, reply->all, reply->length, left) {
		const struct ktrail_stack_node *nodes = nla_data(attribute);

		if (nla_type(attribute) != KTRAIL_A_STACK_NODES)
			continue;
		for (size_t i = 0; i < nla_len(attribute) / sizeof(*nodes); i++)
			if (id_resolver_add_node(ids, &nodes[i]))
				return -1;
	}
	return 0;
}

static int fetch_labels(struct id_resolver *ids, uint32_t first)
{
	struct nl_msg *request = control_request(ids->source, KTRAIL_CMD_LABELS);

	request_add_u32(request, KTRAIL_A_INDEX, first);
	request_add_u64(request, KTRAIL_A_COUNT, RESOLVER_WINDOW);
	return control_call(ids->source, "read function names", request, take_labels, ids);
}

static int fetch_nodes(struct id_resolver *ids, uint32_t first)
{
	struct nl_msg *request = control_request(ids->source, KTRAIL_CMD_STACK_NODES);

	request_add_u32(request, KTRAIL_A_INDEX, first);
	request_add_u64(request, KTRAIL_A_COUNT, RESOLVER_NODE_WINDOW);
	return control_call(ids->source, "read stacks", request, take_nodes, ids);
}

static int map_table(struct reader *reader, uint32_t cpu)
{
	const uint64_t size = reader->tables.size;
	void *cells = mmap(NULL, size, PROT_READ, MAP_SHARED, reader->control->device,
			   KTRAIL_TABLE_OFFSET + cpu * size);

	if (cells == MAP_FAILED)
		return msg_errno("cannot map the table of CPU %u", cpu);
	tables_add(&reader->tables, cells, cpu);
	return 0;
}

static int map_ring(struct reader *reader, uint32_t cpu)
{
	const size_t page = getpagesize(), length = page + reader->ring_size;
	char *memory = mmap(NULL, length, PROT_READ | (reader->standing ? 0 : PROT_WRITE),
			    MAP_SHARED, reader->control->device, page + cpu * length);
	struct ring *ring;

	if (memory == MAP_FAILED)
		return msg_errno("cannot map the ring of CPU %u", cpu);
	ring = xmalloc(sizeof(*ring));
	ring_init(ring, (void *)memory, memory + page, reader->ring_size, reader->standing);
	ring->cpu = cpu;
	ring->ids = &reader->ids;
	interleaver_add(&reader->interleaver, ring);
	if (reader->drainer)
		drainer_add(reader->drainer, &ring->source);
	*array_slot(&reader->mapped, cpu) = true;
	return reader->tables.size ? map_table(reader, cpu) : 0;
}

static int take_status(const struct reply *reply, void *context)
{
	struct nlattr *cpus = reply->by_type[KTRAIL_A_CPUS];
	uint32_t size = reply_u32(reply, KTRAIL_A_RING_SIZE);
	uint32_t limit = cpus ? nla_len(cpus) / 4 * 32 : 0;
	struct reader *reader = context;

	if (size < KTRAIL_MIN_RING_SIZE || size > KTRAIL_MAX_RING_SIZE || size & (size - 1))
		return msg_error("the module reports an impossible ring size, %u", size);
	reader->ring_size = size;
	reader->clock = reply_u64(reply, KTRAIL_A_NOW);
	reader->log_offset = reply_u64(reply, KTRAIL_A_LOG_NOW) - reader->clock;
	reader->ids.user.log_offset = reader->log_offset;
	reader->cost_inside = reply_u32(reply, KTRAIL_A_COST_INSIDE);
	reader->cost_whole = reply_u32(reply, KTRAIL_A_COST_WHOLE);
	reader->reloaded = (struct ktrail_build){ 0 };
	nla_memcpy(&reader->reloaded, reply->by_type[KTRAIL_A_BUILD], sizeof(reader->reloaded));
	reader->loader = reply_u32(reply, KTRAIL_A_PID);
	reader->tables.size = reply_u32(reply, KTRAIL_A_TABLE_SIZE);
	for (uint32_t cpu = 0; cpu < limit; cpu++) {
		const uint32_t *words = nla_data(cpus);

		if (words[cpu / 32] >> cpu % 32 & 1 && !*array_slot(&reader->mapped, cpu) &&
		    map_ring(reader, cpu))
			return -1;
	}
	return 0;
}

static uint32_t rings_made(const struct reader *reader)
{
	return __atomic_load_n(&reader->page->rings, __ATOMIC_ACQUIRE);
}

int reader_sync(struct reader *reader)
{
	const uint32_t debugged = __atomic_load_n(&reader->page->user.debugged, __ATOMIC_RELAXED);

	if (debugged != reader->debugged)
		msg_status("process %u is being debugged, so probes on user functions give way",
			   reader->debugged = debugged);
	reader->rings_seen = rings_made(reader);
	return control_call(reader->control, "read the session's status",
			    control_request(reader->control, KTRAIL_CMD_STATUS), take_status,
			    reader);
}

struct reader *reader_new(struct control *control, struct catalog *catalog, bool standing)
{
	void *page = mmap(NULL, getpagesize(), PROT_READ, MAP_SHARED, control->device, 0);
	struct reader *reader;

	if (page == MAP_FAILED) {
		msg_errno("cannot map the session");
		return NULL;
	}
	reader = xcalloc(1, sizeof(*reader));
	reader->control = control;
	reader->standing = standing;
	reader->page = page;
	reader->filter.catalog = reader->ids.catalog = reader->ids.user.catalog = catalog;
	reader->error_paths.catalog = catalog;
	reader->ids.fetch_labels = fetch_labels;
	reader->ids.fetch_nodes = fetch_nodes;
	reader->ids.source = control;
	reader->drainer = standing ? NULL : drainer_start(control->device);
	if ((standing || reader->drainer) && !reader_sync(reader))
		return reader;
	reader_free(reader);
	return NULL;
}

void reader_free(struct reader *reader)
{
	if (!reader)
		return;
	drainer_free(reader->drainer);
	for (size_t i = 0; i < reader->interleaver.rings.count; i++) {
		struct ring *ring = reader->interleaver.rings.items[i];

		munmap(ring->source.page, getpagesize() + ring->source.size);
		ring_release(ring);
		free(ring);
	}
	for (size_t i = 0; i < reader->tables.all.count; i++)
		munmap((void *)reader->tables.all.items[i].cells, reader->tables.size);
	munmap((void *)reader->page, getpagesize());
	error_paths_release(&reader->error_paths);
	link_order_free(reader->links);
	sched_history_free(reader->ids.history);
	array_free(&reader->explained);
	buffer_free(&reader->remarks);
	tables_release(&reader->tables);
	interleaver_release(&reader->interleaver);
	id_resolver_release(&reader->ids);
	reader_filter_release(&reader->filter);
	array_free(&reader->mapped);
	free(reader);
}

static int map_new_rings(struct reader *reader)
{
	return rings_made(reader) == reader->rings_seen ? 0 : reader_sync(reader);
}

int reader_begin_pass(struct reader *reader)
{
	if (map_new_rings(reader))
		return -1;
	interleaver_mark(&reader->interleaver);
	if (map_new_rings(reader))
		return -1;
	if (interleaver_load(&reader->interleaver))
		return -1;
	if (reader->ids.user.symbols)
		symbols_sync(reader->ids.user.symbols);
	return 0;
}

static bool is_filtered(const struct reader *reader)
{
	return reader->standing || reader->filter.limit;
}

static int delta_event(struct reader *reader, const struct cell_delta *delta, struct event *event)
{
	const struct ktrail_cell *cell = delta->cell;

	if (reader->profile) {
		*event = (struct event){ .time = cell->time, .cpu = delta->cpu };
		return raw_sample_event(&reader->ids, &cell->key, cell_key_size(cell),
					&(struct raw_sample){ delta->count, delta->total }, event);
	}
	if (latency_sum_event(&reader->ids, delta, event))
		return -1;
	event->time = reader->clock;
	return 0;
}

static int next_deltas(struct reader *reader)
{
	struct cell_delta delta;

	for (reader->count = 0;
	     reader->count < INTERLEAVER_BATCH && tables_next(&reader->tables, &delta);
	     reader->count++)
		if (delta_event(reader, &delta, &reader->events[reader->count]))
			return -1;
	return !!reader->count;
}

void reader_follow_work(struct reader *reader)
{
	reader->links = link_order_new(reader->ids.catalog);
	reader->ids.history = sched_history_new();
	reader->interleaver.encoder = NULL;
}

static void set_batch(struct reader *reader, struct event *events, size_t count)
{
	reader->events = events;
	reader->count = is_filtered(reader) ? reader_filter_apply(&reader->filter, events, count) :
					      count;
}

static int follow_work(struct reader *reader, struct event *events, size_t count)
{
	event_array *ordered;

	if (!reader->links) {
		set_batch(reader, events, count);
		return 1;
	}
	reader->explained.count = 0;
	if (critical_paths_add(&reader->ids, events, count, &reader->explained))
		return -1;
	ordered = link_order_add(reader->links, reader->explained.items, reader->explained.count);
	set_batch(reader, ordered->items, ordered->count);
	return 1;
}

static int choose_error_paths(struct reader *reader, size_t count)
{
	event_array *due;

	reader->interleaver.encoder = NULL;
	reader->error_paths.now = reader->clock;
	if (count)
		due = error_paths_add(&reader->error_paths, reader->decoded, count);
	else
		due = error_paths_flush(&reader->error_paths,
					reader->last_pass ? UINT64_MAX : reader->clock - NS_PER_S);
	return count || due->count ? follow_work(reader, due->items, due->count) : 0;
}

void reader_end(struct reader *reader)
{
	event_array *rest = reader->links ? link_order_end(reader->links) : &reader->explained;

	set_batch(reader, rest->items, rest->count);
}

int reader_next(struct reader *reader)
{
	ssize_t count;

	id_resolver_end_batch(&reader->ids);
	reader->events = reader->decoded;
	/* A pass can be long, and a CPU that comes online needs its ring drained meanwhile. */
	if (map_new_rings(reader))
		return -1;
	if (reader->interleaver.horizon > reader->filter.horizon) {
		reader_filter_forget_before(&reader->filter, reader->interleaver.horizon);
		reader->events[0] =
			(struct event){ .time = reader->interleaver.horizon, .kind = EVENT_GAP };
		reader->count = 1;
		return 1;
	}
	count = interleaver_read(&reader->interleaver, reader->events);
	if (count >= 0 && reader->ids.has_error_paths)
		return choose_error_paths(reader, count);
	if (count <= 0)
		return count ?: next_deltas(reader);
	return follow_work(reader, reader->decoded, count);
}

uint64_t reader_spooled(const struct reader *reader)
{
	uint64_t bytes = 0;

	for (size_t i = 0; i < reader->interleaver.rings.count; i++) {
		const struct ring *ring = reader->interleaver.rings.items[i];
		const uint64_t saved = spool_saved(&ring->source);

		bytes += saved - MIN(saved, ring->position);
	}
	return bytes;
}

void reader_hurry(struct reader *reader)
{
	reader->interleaver.encoder = NULL;
	reader->ids.interpreter = NULL;
	reader->ids.user.no_unwinding = true;
}

void reader_sweep_tasks(struct reader *reader)
{
	for (size_t i = 0; i < reader->interleaver.rings.count; i++)
		catalog_keep_task(reader->ids.catalog, reader->interleaver.rings.items[i]->task);
	if (reader->links)
		link_order_keep_tasks(reader->links);
	error_paths_keep_tasks(&reader->error_paths);
	catalog_sweep_tasks(reader->ids.catalog);
	memset(reader->ids.recent_tasks, 0, sizeof(reader->ids.recent_tasks));
	reader_filter_forget_tasks(&reader->filter);
	if (reader->ids.user.symbols)
		symbols_forget_exited(reader->ids.user.symbols);
}

uint64_t reader_calls(const struct reader *reader)
{
	uint64_t calls = reader->tables.count;

	if (is_filtered(reader))
		return reader->filter.calls;
	for (size_t i = 0; i < reader->interleaver.rings.count; i++)
		calls += reader->interleaver.rings.items[i]->calls +
			 reader->interleaver.rings.items[i]->samples;
	return calls - reader->error_paths.withheld -
	       (reader->links ? link_order_withheld(reader->links) : 0);
}

static void add_uprobe_remarks(struct buffer *remarks, const struct ktrail_uprobe_status *status)
{
	if (status->pauses)
		buffer_printf(remarks,
			      "no user function was traced while process %u was being debugged: "
			      "probes would have hidden the debugger's breakpoints\n",
			      status->debugged);
	else if (status->debugged)
		buffer_printf(remarks,
			      "the user functions of process %u were left alone, as it was being "
			      "debugged\n",
			      status->debugged);
	if (status->overwritten)
		buffer_puts(remarks, "a probed file was overwritten, so the processes that started "
				     "afterwards were not traced\n");
	if (status->refused)
		buffer_printf(remarks,
			      "the kernel refused to probe %s instruction%s of user functions, so "
			      "calls may be missing; dmesg says which\n",
			      format_count(status->refused).text, plural(status->refused));
	if (status->failed)
		buffer_printf(remarks, "%s request%s for memory failed, and %s left out\n",
			      format_count(status->failed).text, plural(status->failed),
			      status->failed == 1 ? "is" : "are");
}

char *reader_remarks(struct reader *reader)
{
	const uint32_t unprobed = reader->page->unprobed;

	if (unprobed)
		buffer_printf(
			&reader->remarks,
			"%s probe%s %s passed over: the kernel allows none there, or the module "
			"was rebuilt\n",
			format_count(unprobed).text, plural(unprobed),
			unprobed == 1 ? "was" : "were");
	add_uprobe_remarks(&reader->remarks, &reader->page->user);
	if (reader->ids.user.symbols)
		symbols_remarks(reader->ids.user.symbols, &reader->remarks);
	return reader->remarks.length ? buffer_string(&reader->remarks) : NULL;
}

void reader_losses(const struct reader *reader, uint64_t lost[LOSSES])
{
	memset(lost, 0, LOSSES * sizeof(*lost));
	losses_add_counters(lost, reader->page->lost);
	lost[LOSS_OVERWRITTEN] = reader->filter.too_old;
	if (reader->links)
		lost[LOSS_LINK] += link_order_lost(reader->links);
	if (reader->ids.user.symbols)
		lost[LOSS_USER_STACK] = symbols_cut_stacks(reader->ids.user.symbols);
	for (size_t i = 0; i < reader->interleaver.rings.count; i++) {
		losses_add_counters(lost, reader->interleaver.rings.items[i]->source.page->lost);
		lost[LOSS_OVERWRITTEN] += reader->interleaver.rings.items[i]->overwritten;
	}
}
