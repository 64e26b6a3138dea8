// SPDX-License-Identifier: GPL-2.0
/* Calls that go straight from rings to a recording's columns, against those that become events. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "decode/interleaver.h"
#include "recording/columns.h"
#include "ring_writer.h"

#define CPUS 3
#define STACKS 200
#define RECORDS (3 * EVENTS_PER_CHUNK)

struct outcome {
	struct chunk_writer chunks;
	uint64_t calls, events;
};

static struct lane {
	uint64_t time;
	uint32_t cpu, tid, context, depth;
} lane;

static bool seldom(void)
{
	return rand() % 4000 == 0;
}

/* Long runs of plain calls, which each thing that is not plain breaks by itself. */
static void write_record(struct ring_writer *writer)
{
	const bool entry = !lane.depth || (lane.depth < KTRAIL_MAX_DEPTH && rand() % 2);
	uint32_t type = entry ? KTRAIL_TYPE_ENTRY + rand() % 2 : KTRAIL_TYPE_RETURN;
	uint32_t label = entry ? 1 + rand() % 100 : 0, *record;

	lane.time += 1 + rand() % (rand() % 50 ? 600 : 40000) + seldom() * (1ULL << 33);
	lane.tid += seldom();
	lane.context = (lane.context + seldom()) % KTRAIL_CONTEXTS;
	lane.depth = seldom() ? rand() % (uint32_t)KTRAIL_MAX_DEPTH : lane.depth - !entry;
	if (!entry && seldom())
		type = KTRAIL_TYPE_UNTIMED;
	record = ring_write(writer, lane.tid, lane.time,
			    KTRAIL_HEAD(type, lane.context, lane.depth, label),
			    type == KTRAIL_TYPE_ENTRY_STACK ? 12 : 8);
	if (type == KTRAIL_TYPE_ENTRY_STACK)
		record[2] = 1 + rand() % STACKS;
	lane.depth += entry;
}

static void read_pass(struct interleaver *interleaver, struct encoder *encoder,
		      struct outcome *outcome)
{
	struct event events[INTERLEAVER_BATCH];
	ssize_t count;

	interleaver_mark(interleaver);
	assert_int_equal(interleaver_load(interleaver), 0);
	while ((count = interleaver_read(interleaver, events))) {
		assert_true(count > 0);
		outcome->events += count;
		for (ssize_t done = 0; done < count;) {
			done += encoder_add(encoder, events + done, count - done);
			if (encoder_full(encoder))
				encoder_flush(encoder, &outcome->chunks);
		}
	}
}

static struct outcome record(bool direct)
{
	struct interleaver interleaver = { 0 };
	struct ring_writer *writers[CPUS];
	struct outcome outcome = { 0 };
	struct encoder encoder;
	struct id_resolver ids;

	srand(1);
	lane = (struct lane){ .tid = 1 };
	ring_names_init(&ids);
	for (uint32_t id = 1; id <= STACKS; id++)
		id_resolver_add_node(&ids, &(struct ktrail_stack_node){ id, 0, 1, id });
	encoder_init(&encoder);
	interleaver.encoder = direct ? &encoder : NULL;
	for (int cpu = 0; cpu < CPUS; cpu++) {
		writers[cpu] = ring_writer_new(&ids, cpu, false);
		interleaver_add(&interleaver, &writers[cpu]->ring);
	}
	for (int i = 0; i < RECORDS; i++) {
		lane.cpu = rand() % 1000 ? lane.cpu : rand() % (uint32_t)CPUS;
		if (!ring_writer_has_room(writers[lane.cpu]))
			read_pass(&interleaver, &encoder, &outcome);
		write_record(writers[lane.cpu]);
	}
	read_pass(&interleaver, &encoder, &outcome);
	encoder_flush(&encoder, &outcome.chunks);
	for (int cpu = 0; cpu < CPUS; cpu++) {
		outcome.calls += writers[cpu]->ring.calls;
		ring_writer_free(writers[cpu]);
	}
	interleaver_release(&interleaver);
	encoder_free(&encoder);
	ring_names_free(&ids);
	return outcome;
}

static void both_ways_give_the_same_bytes(void **state UNUSED)
{
	struct outcome usual = record(false), direct = record(true);

	assert_int_equal(usual.events, RECORDS);
	assert_in_range(direct.events, 1, RECORDS / 2);
	assert_int_equal(direct.calls, usual.calls);
	assert_int_equal(direct.chunks.out.length, usual.chunks.out.length);
	assert_true(
		!memcmp(direct.chunks.out.data, usual.chunks.out.data, usual.chunks.out.length));
	chunk_writer_free(&usual.chunks);
	chunk_writer_free(&direct.chunks);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(both_ways_give_the_same_bytes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
