// SPDX-License-Identifier: GPL-2.0
/* Explaining waits from switches and wake-ups. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <stdlib.h>

#include "decode/critical_path.h"
#include "decode/sched_history.h"
#include "ring_writer.h"

enum {
	SLEEPER = 1,
	HOLDER,
	HOG,
	IDLE = 0x80000000U
};

static struct id_resolver ids;
static event_array out;

static int set_up(void **state UNUSED)
{
	ring_names_init(&ids);
	ids.history = sched_history_new();
	return 0;
}

static int tear_down(void **state UNUSED)
{
	sched_history_free(ids.history);
	ring_names_free(&ids);
	array_free(&out);
	return 0;
}

static void at(uint64_t time, uint32_t key, enum ktrail_sched_step step, uint32_t other)
{
	const struct ktrail_sched_record record = {
		.task = { key, key, key },
		.other = other,
		.step = step,
		.context = step == KTRAIL_SCHED_WAKES_FROM_IO ? KTRAIL_CONTEXT_HARDIRQ : 0,
	};

	sched_history_add(ids.history, &record, time);
}

static void explain(uint64_t from, uint64_t to)
{
	const uint32_t task = id_resolver_task(&ids, &(struct ktrail_task){ SLEEPER, 1, 1 });
	const struct event wait[] = { { from, task, .kind = EVENT_BLOCKED },
				      { to, task, .kind = EVENT_RESUMED } };

	out.count = 0;
	assert_int_equal(critical_paths_add(&ids, wait, ARRAY_SIZE(wait), &out), 0);
}

/* With a @key of 0, of all parts. */
static uint64_t sum(uint32_t key, enum wait_state state)
{
	uint64_t ns = 0;

	for (const struct event *event = out.items; event < out.items + out.count; event++)
		if (event->kind == EVENT_WAIT_PART &&
		    (!key ||
		     (event->state == state && catalog_task(ids.catalog, event->task)->key == key)))
			ns += event->weight;
	return ns;
}

static void a_wait_is_split_along_its_wakers(void **state UNUSED)
{
	at(100, SLEEPER, KTRAIL_SCHED_BLOCKED, HOLDER);
	at(110, HOLDER, KTRAIL_SCHED_BLOCKED, HOG);
	at(310, HOG, KTRAIL_SCHED_WAKES_FROM_IO, HOLDER);
	at(340, HOG, KTRAIL_SCHED_PREEMPTED, HOLDER);
	at(345, HOLDER, KTRAIL_SCHED_WAKES, SLEEPER);
	at(352, HOLDER, KTRAIL_SCHED_BLOCKED, SLEEPER);
	explain(100, 352);
	assert_int_equal(sum(HOLDER, WAIT_RUNNING), 10 + 5);
	assert_int_equal(sum(HOLDER, WAIT_DEVICE), 200);
	assert_int_equal(sum(HOLDER, WAIT_RUNNABLE), 30);
	assert_int_equal(sum(SLEEPER, WAIT_RUNNABLE), 7);
	assert_int_equal(sum(0, 0), 252);
}

/* Events in an order that no scheduler makes stand for those that are lost. */
static void the_parts_add_up_whatever_the_events(void **state)
{
	srandom(1);
	for (int round = 0; round < 300; round++) {
		uint64_t time = 100;

		at(time, SLEEPER, KTRAIL_SCHED_BLOCKED, IDLE);
		for (int left = random() % 60; left; left--)
			at(time += random() % 50, 2 + random() % 5,
			   random() % (KTRAIL_SCHED_WAKES_FROM_IO + 1), 1 + random() % 6);
		at(++time, IDLE, KTRAIL_SCHED_PREEMPTED, SLEEPER);
		explain(100, time);
		assert_int_equal(sum(0, 0), time - 100);
		tear_down(state);
		set_up(state);
	}
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_wait_is_split_along_its_wakers),
		TEST(the_parts_add_up_whatever_the_events),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
