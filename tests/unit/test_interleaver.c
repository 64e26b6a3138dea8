// SPDX-License-Identifier: GPL-2.0
/* Merging rings while tasks move between CPUs and the rings are being written. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "decode/interleaver.h"
#include "decode/reader_filter.h"
#include "ring_writer.h"

#define CPUS 5
#define TASKS 7
#define DEEPEST 4
#define MAX_TIME 400000

/* Each event has a time of its own, which therefore identifies it. */
static struct world {
	struct id_resolver ids;
	struct ring_writer *writers[CPUS];
	struct interleaver interleaver;
	struct reader_filter filter;
	bool standing;
	uint64_t time, entries, delivered, pairs;
	uint32_t before[MAX_TIME]; /* the same task's previous event */
	uint32_t entry_of[MAX_TIME];
	struct {
		uint32_t cpu, depth, last, open[DEEPEST];
		uint32_t seen_last, seen_open[DEEPEST];
	} tasks[TASKS];
} world;

static void create(bool standing, unsigned int seed)
{
	memset(&world, 0, sizeof(world));
	srand(seed);
	ring_names_init(&world.ids);
	world.standing = standing;
	world.filter.catalog = world.ids.catalog;
	for (int cpu = 0; cpu < CPUS; cpu++) {
		world.writers[cpu] = ring_writer_new(&world.ids, cpu, standing);
		interleaver_add(&world.interleaver, &world.writers[cpu]->ring);
	}
}

static void destroy(void)
{
	for (int cpu = 0; cpu < CPUS; cpu++)
		ring_writer_free(world.writers[cpu]);
	interleaver_release(&world.interleaver);
	reader_filter_release(&world.filter);
	ring_names_free(&world.ids);
}

/* Low CPUs are the busiest, so that rings wrap at different rates. */
static void step(void)
{
	int id = rand() % TASKS;
	typeof(world.tasks[0]) *task = &world.tasks[id];
	struct ring_writer *writer;

	if (rand() % 4 == 0)
		task->cpu = rand() % (1 + rand() % CPUS);
	writer = world.writers[task->cpu];
	if (!world.standing && !ring_writer_has_room(writer))
		return;
	world.before[++world.time] = task->last;
	task->last = world.time;
	if (!task->depth || (task->depth < DEEPEST && rand() % 2)) {
		task->open[task->depth] = world.time;
		ring_write_entry(writer, id + 1, world.time, task->depth++, 1);
		world.entries++;
	} else {
		world.entry_of[world.time] = task->open[--task->depth];
		ring_write_return(writer, id + 1, world.time, task->depth);
	}
}

static void run_tasks(int most)
{
	for (int steps = rand() % most; steps > 0; steps--)
		step();
}

static void check(const struct event *event)
{
	int id = catalog_task(world.ids.catalog, event->task)->tid - 1;
	typeof(world.tasks[0]) *task = &world.tasks[id];

	if (!world.standing)
		assert_int_equal(world.before[event->time], task->seen_last);
	task->seen_last = event->time;
	world.delivered++;
	if (event->kind == EVENT_ENTRY) {
		task->seen_open[event->depth] = event->time;
	} else {
		assert_int_equal(world.entry_of[event->time], task->seen_open[event->depth]);
		world.pairs++;
	}
}

/* Publishes the heads one by one with the tasks running in between, as a reader may see them. */
static void look(int most, uint64_t heads[CPUS])
{
	for (int cpu = 0; cpu < CPUS; cpu++) {
		heads[cpu] = world.writers[cpu]->head;
		run_tasks(most);
	}
	for (int cpu = 0; cpu < CPUS && !world.standing; cpu++)
		world.writers[cpu]->page.head = heads[cpu];
}

static void read_pass(int most)
{
	struct event events[INTERLEAVER_BATCH];
	uint64_t heads[CPUS];
	ssize_t count;

	look(most, heads);
	interleaver_mark(&world.interleaver);
	look(most, heads);
	assert_int_equal(interleaver_load(&world.interleaver), 0);
	if (world.interleaver.horizon > world.filter.horizon)
		reader_filter_forget_before(&world.filter, world.interleaver.horizon);
	while ((count = interleaver_read(&world.interleaver, events))) {
		assert_in_range(count, 1, INTERLEAVER_BATCH);
		if (world.standing)
			count = reader_filter_apply(&world.filter, events, count);
		for (ssize_t i = 0; i < count; i++)
			check(&events[i]);
		run_tasks(most);
	}
	for (int cpu = 0; cpu < CPUS; cpu++)
		world.writers[cpu]->page.head = world.writers[cpu]->head;
}

static void every_event_arrives_once_and_in_its_tasks_order(void **state UNUSED)
{
	for (unsigned int seed = 1; seed <= 6; seed++) {
		create(false, seed);
		while (world.time < 30000)
			read_pass(2 << (rand() % 10));
		read_pass(1);
		assert_int_equal(world.delivered, world.time);
		destroy();
	}
}

static void overwriting_never_makes_a_wrong_pair_and_is_counted(void **state UNUSED)
{
	for (unsigned int seed = 1; seed <= 6; seed++) {
		uint64_t overwritten = 0;

		create(true, seed);
		run_tasks(20000);
		while (world.time < 60000)
			read_pass(2 << (rand() % 9));
		read_pass(1);
		for (int cpu = 0; cpu < CPUS; cpu++)
			overwritten += world.writers[cpu]->ring.overwritten;
		assert_true(overwritten && world.filter.too_old && world.pairs > 1000);
		assert_int_equal(world.filter.calls + world.filter.too_old + overwritten,
				 world.entries);
		for (int cpu = 0; cpu < CPUS; cpu++)
			assert_int_equal(world.writers[cpu]->page.tail, 0);
		destroy();
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_event_arrives_once_and_in_its_tasks_order),
		cmocka_unit_test(overwriting_never_makes_a_wrong_pair_and_is_counted),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
