// SPDX-License-Identifier: GPL-2.0
/* Rings that are saved to the spool while they are written and decoded. */
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/stat.h>

#include <cmocka.h>

#include "ring_writer.h"

#define RINGS 3
/* Roughly, as blocks have heads too. */
#define EVENTS_PER_EXTENT (SPOOL_EXTENT / sizeof(struct ktrail_record))

/* The events of each ring have the times 1, 2, 3... */
static struct world {
	struct id_resolver ids;
	struct spool spool;
	struct ring_writer *writers[RINGS];
	uint64_t written[RINGS], read[RINGS];
} world;

static void create(const char *folder, uint64_t limit)
{
	memset(&world, 0, sizeof(world));
	ring_names_init(&world.ids);
	spool_init(&world.spool, folder, limit);
	for (int i = 0; i < RINGS; i++) {
		world.writers[i] = ring_writer_new(&world.ids, i, false);
		spool_add(&world.spool, &world.writers[i]->ring.source);
	}
}

static int destroy(void **state UNUSED)
{
	for (int i = 0; i < RINGS; i++)
		ring_writer_free(world.writers[i]);
	spool_release(&world.spool);
	ring_names_free(&world.ids);
	return 0;
}

/* Saves the ring whenever it is full. Returns how many events found room. */
static uint64_t write_events(int i, uint64_t count)
{
	struct ring_writer *writer = world.writers[i];

	for (uint64_t done = 0; done < count; done++) {
		if (!ring_writer_has_room(writer))
			spool_save(&writer->ring.source, 0);
		if (!ring_writer_has_room(writer))
			return done;
		ring_write_entry(writer, 1, ++world.written[i], 0, 1);
	}
	return count;
}

static void read_events(int i, uint64_t count)
{
	struct ring *ring = &world.writers[i]->ring;
	const uint64_t until = world.read[i] + count + 1;
	static struct event events[2 * RING_BLOCK_EVENTS];

	assert_int_equal(ring_load(ring), 0);
	while (ring->next < until) {
		struct event *end =
			ring_decode(ring, events, events + ARRAY_SIZE(events), ring->head, until);

		assert_non_null(end);
		for (struct event *event = events; event < end; event++)
			assert_int_equal(event->time, ++world.read[i]);
		ring_give_back(ring);
	}
}

static void read_the_rest(void)
{
	for (int i = 0; i < RINGS; i++) {
		read_events(i, UINT32_MAX);
		assert_int_equal(world.read[i], world.written[i]);
	}
}

static void a_reader_that_keeps_up_needs_no_file(void **state UNUSED)
{
	create(P_tmpdir, SPOOL_MAX_SIZE);
	for (int turn = 0; turn < 100; turn++) {
		write_events(0, 400);
		assert_true(spool_save(&world.writers[0]->ring.source, KTRAIL_BLOCK_SIZE));
		read_the_rest();
	}
	assert_int_equal(world.spool.fd, -1);
}

static void rings_share_a_file_that_stays_within_its_limit(void **state UNUSED)
{
	uint64_t refused = 0;
	struct stat file;

	create(P_tmpdir, 5 * SPOOL_EXTENT);
	srand(1);
	for (int turn = 0; turn < 300; turn++) {
		const uint64_t count = rand() % (2 * EVENTS_PER_EXTENT) >> rand() % 8;

		if (rand() % 2)
			refused += count - write_events(rand() % RINGS, count);
		else
			read_events(rand() % RINGS, count);
	}
	read_the_rest();
	assert_true(refused && world.spool.filled && !world.spool.error);
	assert_int_equal(fstat(world.spool.fd, &file), 0);
	assert_in_range(file.st_size, 4 * SPOOL_EXTENT, 5 * SPOOL_EXTENT);
	assert_int_equal(file.st_nlink, 0);

	for (int i = 0; i < RINGS; i++)
		spool_reclaim(&world.writers[i]->ring.source);
	assert_true(write_events(0, UINT32_MAX) > 3 * EVENTS_PER_EXTENT);
	read_the_rest();
}

static void a_file_that_cannot_be_made_leaves_the_ring_as_it_is(void **state UNUSED)
{
	create("/dev/null", SPOOL_MAX_SIZE);
	assert_in_range(write_events(0, UINT32_MAX), 1, KTRAIL_MIN_RING_SIZE / 8);
	assert_int_equal(world.spool.error, ENOTDIR);
	read_the_rest();
}

#define RACED_EVENTS 2000000

static void *write_and_save(void *unused UNUSED)
{
	for (uint64_t left = RACED_EVENTS; left; sched_yield())
		left -= write_events(0, left);
	return NULL;
}

static void saving_may_overtake_the_reader_at_any_moment(void **state UNUSED)
{
	pthread_t thread;

	create(P_tmpdir, 2 * SPOOL_EXTENT);
	assert_int_equal(pthread_create(&thread, NULL, write_and_save, NULL), 0);
	while (world.read[0] < RACED_EVENTS)
		read_events(0, RACED_EVENTS);
	pthread_join(thread, NULL);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_teardown(a_reader_that_keeps_up_needs_no_file, destroy),
		cmocka_unit_test_teardown(rings_share_a_file_that_stays_within_its_limit, destroy),
		cmocka_unit_test_teardown(a_file_that_cannot_be_made_leaves_the_ring_as_it_is,
					  destroy),
		cmocka_unit_test_teardown(saving_may_overtake_the_reader_at_any_moment, destroy),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
