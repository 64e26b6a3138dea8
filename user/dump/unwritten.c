// SPDX-License-Identifier: GPL-2.0
/* Makes a ring of the events in a crash dump that had not reached one, for the decoder of rings. */
#include "dump/unwritten.h"

#define BLOCK KTRAIL_BLOCK_SIZE
#define RECORD sizeof(struct ktrail_record)

/* The most that an event's records take beyond its body, with those before it and its block's end. */
#define OVERHEAD                                                                 \
	(sizeof(struct ktrail_time_record) + sizeof(struct ktrail_task_record) + \
	 sizeof(struct ktrail_cpu_record) + 5 * RECORD + sizeof(uint32_t))

struct writer {
	struct dump *dump;
	struct buffer *ring;
	const struct dump_task *task;
	uint64_t pool;
	uint64_t pages_left; /* of the pool's, so that a chain with a loop ends */
};

static void put(struct writer *writer, uint32_t head, const void *body, size_t size)
{
	buffer_add(writer->ring, &(struct ktrail_record){ head }, RECORD);
	buffer_add(writer->ring, body, size);
}

static void put_other(struct writer *writer, enum ktrail_kind kind, const void *body, size_t size)
{
	put(writer, KTRAIL_HEAD(KTRAIL_TYPE_OTHER, 0, kind, (uint32_t)(RECORD + size)), body, size);
}

/* Says when, whose and where the next records are, and leaves room for a body of @size. */
static void begin(struct writer *writer, uint64_t time, uint32_t cpu, size_t size)
{
	struct buffer *ring = writer->ring;
	const uint64_t clock[] = { time, 0 };

	if (ring->length % BLOCK + OVERHEAD + size > BLOCK) {
		put_other(writer, KTRAIL_KIND_END, NULL, 0);
		buffer_fill(ring, 0, -ring->length % BLOCK);
	}
	put_other(writer, ring->length % BLOCK ? KTRAIL_KIND_TIME : KTRAIL_KIND_BLOCK, clock,
		  sizeof(clock));
	put_other(writer, KTRAIL_KIND_TASK, &writer->task->name, sizeof(writer->task->name));
	put_other(writer, KTRAIL_KIND_CPU, &cpu, sizeof(cpu));
}

static void put_call(struct writer *writer, uint64_t event, uint32_t head, const uint8_t *body,
		     size_t size)
{
	struct dump *dump = writer->dump;
	const typeof(dump->described.chain) *is = &dump->described.chain;
	const uint64_t user = dump_get(dump, event, is->user_words) * sizeof(uint64_t);
	const uint32_t stack = dump_get(dump, event, is->stack);

	if (dump_get(dump, event, is->flags) & is->callee)
		put_other(writer, KTRAIL_KIND_CALLEE, NULL, 0);
	if (user < size)
		put_other(writer, KTRAIL_KIND_VALUES, body + user, size - user);
	put(writer, head, &stack,
	    KTRAIL_HEAD_TYPE(head) == KTRAIL_TYPE_ENTRY_STACK ? sizeof(stack) : 0);
	if (dump_get(dump, event, is->flags) & is->instant)
		put(writer,
		    KTRAIL_HEAD(KTRAIL_TYPE_UNTIMED, KTRAIL_HEAD_CONTEXT(head),
				KTRAIL_HEAD_DEPTH(head), KTRAIL_UNTIMED_INSTANT),
		    NULL, 0);
}

/* Returns the room that it takes in its page. */
static uint64_t put_event(struct writer *writer, uint64_t event)
{
	struct dump *dump = writer->dump;
	const typeof(dump->described.chain) *is = &dump->described.chain;
	const uint64_t size = dump_get(dump, event, is->size);
	const uint32_t head = dump_get(dump, event, is->head);
	uint8_t body[BLOCK - OVERHEAD];

	if (!dump_check(dump, size <= sizeof(body) && size % 4 == 0 && is->body.offset,
			"the size of a pending event"))
		return BLOCK;
	dump_read(dump, event + is->body.offset, body, size);
	begin(writer, dump_get(dump, event, is->time), dump_get(dump, event, is->cpu), size);
	if (KTRAIL_HEAD_TYPE(head) == KTRAIL_TYPE_OTHER)
		put_other(writer, KTRAIL_HEAD_KIND(head), body, size);
	else
		put_call(writer, event, head, body, size);
	return (is->body.offset + size + 7) / 8 * 8;
}

static void put_chain(struct writer *writer, uint64_t offset)
{
	struct dump *dump = writer->dump;
	const typeof(dump->described.chain) *is = &dump->described.chain;

	while (offset) {
		const uint64_t page = writer->pool + offset, used = dump_get(dump, page, is->used);

		if (!dump_check(dump, writer->pages_left-- && used <= BLOCK, "a pending tree"))
			return;
		for (uint64_t at = is->first_event; at < used;)
			at += put_event(writer, page + at);
		offset = dump_get(dump, page, is->next);
	}
}

static void put_time_off(struct writer *writer)
{
	struct dump *dump = writer->dump;
	const typeof(dump->described.shadow) *is = &dump->described.shadow;
	const uint64_t shadow = writer->task->shadow;
	const struct ktrail_off_cpu_record record = {
		.since = dump_get(dump, shadow, is->left),
		.flags = KTRAIL_OFF_CPU_STILL |
			 (dump_get(dump, shadow, is->blocked) ? KTRAIL_OFF_CPU_BLOCKED : 0),
	};

	if (!dump_get(dump, shadow, is->off_cpu))
		return;
	begin(writer, record.since, writer->task->cpu, sizeof(record));
	put_other(writer, KTRAIL_KIND_OFF_CPU, (const char *)&record + RECORD,
		  sizeof(record) - RECORD);
}

void unwritten_add(struct dump *dump, uint32_t session, uint64_t address,
		   const dump_task_array *tasks, struct buffer *ring)
{
	const typeof(dump->described.shadow) *is = &dump->described.shadow;
	struct writer writer = { dump, ring };

	writer.pool = dump_get(dump, address, dump->described.session.chain_pool);
	if (writer.pool)
		writer.pages_left = dump_get(dump, writer.pool, dump->described.chain.pool_size) /
				    BLOCK;
	for (size_t i = 0; i < tasks->count; i++) {
		const uint64_t pending = dump_element(tasks->items[i].shadow, is->pending, session);

		writer.task = &tasks->items[i];
		put_chain(&writer, dump_get(dump, pending, is->backlog));
		if (dump_get(dump, pending, is->tree_open))
			put_chain(&writer, dump_get(dump, pending, is->tree));
		if (dump_task_open_count(dump, writer.task, session, KTRAIL_CONTEXT_TASK))
			put_time_off(&writer);
	}
}
