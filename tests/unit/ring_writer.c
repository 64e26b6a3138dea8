// SPDX-License-Identifier: GPL-2.0
/* Writes rings as uapi/ktrail.h describes them, for tests of the code that reads them. */
#include "ring_writer.h"

#include <stdio.h>
#include <string.h>

#include "base/alloc.h"

#define LABELS 100
#define PREAMBLE (sizeof(struct ktrail_time_record) + sizeof(struct ktrail_task_record))

static int number_labels(struct id_resolver *ids, uint32_t first)
{
	for (uint32_t label = first; label <= LABELS; label++) {
		char name[16];

		snprintf(name, sizeof(name), "f%u", label);
		id_resolver_add_label(ids, label, name, "");
	}
	return 0;
}

static int no_nodes(struct id_resolver *ids UNUSED, uint32_t first UNUSED)
{
	return 0;
}

void ring_names_init(struct id_resolver *ids)
{
	*ids = (struct id_resolver){
		.catalog = catalog_new(),
		.fetch_labels = number_labels,
		.fetch_nodes = no_nodes,
	};
}

void ring_names_free(struct id_resolver *ids)
{
	catalog_free(ids->catalog);
	id_resolver_release(ids);
}

struct ring_writer *ring_writer_new(struct id_resolver *ids, uint32_t cpu, bool standing)
{
	struct ring_writer *writer = xcalloc(1, sizeof(*writer));

	ring_init(&writer->ring, &writer->page, writer->data, sizeof(writer->data), standing);
	writer->ring.ids = ids;
	writer->ring.cpu = cpu;
	return writer;
}

void ring_writer_free(struct ring_writer *writer)
{
	ring_release(&writer->ring);
	free(writer);
}

bool ring_writer_has_room(const struct ring_writer *writer)
{
	const uint64_t tail = __atomic_load_n(&writer->page.tail, __ATOMIC_ACQUIRE);

	return roundup(writer->head, KTRAIL_BLOCK_SIZE) + KTRAIL_BLOCK_SIZE - tail <=
	       sizeof(writer->data);
}

static void *append(struct ring_writer *writer, uint32_t head, size_t size)
{
	struct ktrail_record *record = (void *)&writer->data[writer->head % sizeof(writer->data)];

	*record = (struct ktrail_record){ .head = head };
	writer->head += size;
	return record;
}

static void *append_other(struct ring_writer *writer, enum ktrail_kind kind, size_t size)
{
	return append(writer, KTRAIL_HEAD(KTRAIL_TYPE_OTHER, 0, kind, size), size);
}

static void set_time(struct ring_writer *writer, enum ktrail_kind kind, uint64_t time)
{
	struct ktrail_time_record *record = append_other(writer, kind, sizeof(*record));

	record->time = writer->time = time;
	record->calls = writer->calls;
}

static void set_task(struct ring_writer *writer, uint32_t tid)
{
	struct ktrail_task_record *record = append_other(writer, KTRAIL_KIND_TASK, sizeof(*record));

	record->task.key = record->task.pid = record->task.tid = writer->tid = tid;
	strncpy(record->task.comm, "task", sizeof(record->task.comm));
}

void *ring_write(struct ring_writer *writer, uint32_t tid, uint64_t time, uint32_t head,
		 size_t size)
{
	struct ktrail_record *record;

	if (writer->head % KTRAIL_BLOCK_SIZE + PREAMBLE + size + sizeof(*record) >
	    KTRAIL_BLOCK_SIZE) {
		append_other(writer, KTRAIL_KIND_END, sizeof(*record));
		writer->head = roundup(writer->head, KTRAIL_BLOCK_SIZE);
	}
	if (writer->head % KTRAIL_BLOCK_SIZE == 0) {
		set_time(writer, KTRAIL_KIND_BLOCK, time);
		writer->tid = 0;
	}
	if (time - writer->time > UINT32_MAX)
		set_time(writer, KTRAIL_KIND_TIME, time);
	if (tid != writer->tid)
		set_task(writer, tid);
	record = append(writer, head, size);
	record->delta = time - writer->time;
	writer->time = time;
	__atomic_store_n(&writer->page.head, writer->head, __ATOMIC_RELEASE);
	return record;
}

void ring_write_entry(struct ring_writer *writer, uint32_t tid, uint64_t time, uint32_t depth,
		      uint32_t label)
{
	ring_write(writer, tid, time, KTRAIL_HEAD(KTRAIL_TYPE_ENTRY, 0, depth, label),
		   sizeof(struct ktrail_record));
	writer->calls++;
}

void ring_write_return(struct ring_writer *writer, uint32_t tid, uint64_t time, uint32_t depth)
{
	ring_write(writer, tid, time, KTRAIL_HEAD(KTRAIL_TYPE_RETURN, 0, depth, 0),
		   sizeof(struct ktrail_record));
}
