// SPDX-License-Identifier: GPL-2.0
/* Decoding one ring: every kind of record, names and stacks, and damage. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "decode/interleaver.h"
#include "ring_writer.h"

static struct id_resolver ids;
static struct ring_writer *writer;
static struct event events[8 * RING_BLOCK_EVENTS];
static int node_fetches;

static int set_up(void **state UNUSED)
{
	ring_names_init(&ids);
	writer = ring_writer_new(&ids, 3, false);
	return node_fetches = 0;
}

static int tear_down(void **state UNUSED)
{
	ring_writer_free(writer);
	ring_names_free(&ids);
	return 0;
}

static ssize_t decode(void)
{
	struct ring *ring = &writer->ring;
	struct event *end;

	if (ring_load(ring))
		return -1;
	end = ring_decode(ring, events, events + ARRAY_SIZE(events), ring->head, RING_EMPTY);
	ring_give_back(ring);
	return end ? end - events : -1;
}

static const char *name_of(uint32_t func)
{
	return catalog_func(ids.catalog, func)->name;
}

static void write_stack(uint64_t time, uint32_t stack)
{
	uint32_t *words =
		ring_write(writer, 7, time, KTRAIL_HEAD(KTRAIL_TYPE_ENTRY_STACK, 0, 0, 1), 12);

	words[2] = stack;
}

static void *write_other(uint64_t time, uint32_t kind, uint32_t size)
{
	return ring_write(writer, 7, time, KTRAIL_HEAD(KTRAIL_TYPE_OTHER, 0, kind, size), size);
}

static void a_call_keeps_all_its_fields(void **state UNUSED)
{
	const uint64_t late = 1000 + (1ULL << 33);

	ring_write(writer, 7, 1000, KTRAIL_HEAD(KTRAIL_TYPE_ENTRY, KTRAIL_CONTEXT_NMI, 127, 42), 8);
	ring_write_return(writer, 8, late, 5);
	assert_int_equal(decode(), 2);
	assert_int_equal(events[0].kind, EVENT_ENTRY);
	assert_int_equal(events[0].time, 1000);
	assert_int_equal(events[0].cpu, 3);
	assert_int_equal(events[0].depth, 127);
	assert_int_equal(events[0].context, CONTEXT_NMI);
	assert_int_equal(events[0].stack, 0);
	assert_string_equal(name_of(events[0].func), "f42");
	assert_int_equal(catalog_task(ids.catalog, events[0].task)->tid, 7);
	assert_int_equal(events[1].kind, EVENT_RETURN);
	assert_int_equal(events[1].time, late);
	assert_int_equal(events[1].depth, 5);
	assert_int_equal(catalog_task(ids.catalog, events[1].task)->tid, 8);
	assert_int_equal(writer->page.tail, writer->page.head);
}

static void gaps_and_exits_are_events_and_unknown_kinds_are_not(void **state UNUSED)
{
	struct ktrail_gap_record *gap = write_other(10, KTRAIL_KIND_GAP, sizeof(*gap));

	gap->own = 4;
	gap->others = 9;
	write_other(20, 99, 40);
	write_other(30, KTRAIL_KIND_EXIT, 8);
	assert_int_equal(decode(), 3);
	assert_true(events[0].kind == EVENT_GAP && !events[0].task && events[0].count == 9);
	assert_true(events[1].kind == EVENT_GAP && events[1].task && events[1].count == 4);
	assert_true(events[2].kind == EVENT_EXIT && events[2].task == events[1].task);
	assert_int_equal(events[2].time, 30);
}

static int three_nodes(struct id_resolver *self, uint32_t first)
{
	static const struct ktrail_stack_node nodes[] = { { 1, 0, 5, 16 },
							  { 2, 1, 0, 0 },
							  { 3, 2, 7, 48 } };

	node_fetches++;
	for (uint32_t id = first; id <= ARRAY_SIZE(nodes); id++)
		id_resolver_add_node(self, &nodes[id - 1]);
	return 0;
}

static void a_stack_is_fetched_once_and_starts_at_the_nearest_caller(void **state UNUSED)
{
	const struct stack *stack;

	ids.fetch_nodes = three_nodes;
	write_stack(1, 3);
	write_stack(2, 3);
	write_stack(3, 1 | KTRAIL_STACK_CUT);
	write_stack(4, KTRAIL_STACK_CUT);
	assert_int_equal(decode(), 4);
	assert_int_equal(node_fetches, 1);
	assert_int_equal(events[0].stack, events[1].stack);
	stack = catalog_stack(ids.catalog, events[0].stack);
	assert_true(stack->count == 3 && !stack->cut);
	assert_string_equal(name_of(stack->frames[0].func), "f5");
	assert_string_equal(name_of(stack->frames[1].func), "[unknown]");
	assert_string_equal(name_of(stack->frames[2].func), "f7");
	assert_int_equal(stack->frames[2].offset, 48);
	stack = catalog_stack(ids.catalog, events[2].stack);
	assert_true(stack->count == 1 && stack->cut);
	stack = catalog_stack(ids.catalog, events[3].stack);
	assert_true(stack->count == 0 && stack->cut);
}

static void a_cold_part_counts_for_its_function(void **state UNUSED)
{
	static const char *const cases[][2] = {
		{ "f.cold", "f" },	    { "f.cold.12", "f" },
		{ "f.colder", "f.colder" }, { "f.isra.0.cold", "f.isra.0" },
		{ "get_cold", "get_cold" }, { ".cold", ".cold" },
	};

	for (uint32_t i = 0; i < ARRAY_SIZE(cases); i++) {
		id_resolver_add_label(&ids, i + 1, cases[i][0], "");
		assert_string_equal(name_of(id_resolver_func(&ids, i + 1)), cases[i][1]);
	}
}

static void impossible_ids_are_errors(void **state UNUSED)
{
	assert_int_equal(id_resolver_add_node(&ids,
					      &(struct ktrail_stack_node){ .id = 2, .callee = 2 }),
			 -1);
	assert_int_equal(id_resolver_add_node(&ids, &(struct ktrail_stack_node){ .id = 1U << 30 }),
			 -1);
	assert_int_equal(id_resolver_add_label(&ids, KTRAIL_MAX_LABELS, "f", ""), -1);
	for (uint32_t id = 1; id <= KTRAIL_MAX_FRAMES + 1; id++)
		id_resolver_add_node(&ids, &(struct ktrail_stack_node){ id, id - 1, 1, 0 });
	assert_int_not_equal(id_resolver_stack(&ids, KTRAIL_MAX_FRAMES), 0);
	assert_int_equal(id_resolver_stack(&ids, KTRAIL_MAX_FRAMES + 1), 0);
	assert_int_equal(id_resolver_stack(&ids, 5000), 0);
	ring_write_entry(writer, 7, 1, 0, 5000);
	assert_int_equal(decode(), -1);
}

static void impossible_records_are_errors(void **state)
{
	static const uint32_t heads[] = {
		KTRAIL_HEAD(7, 0, 0, 1),
		KTRAIL_HEAD(KTRAIL_TYPE_ENTRY_STACK, 0, 0, 1),
		KTRAIL_HEAD(KTRAIL_TYPE_OTHER, 0, 99, 0),
		KTRAIL_HEAD(KTRAIL_TYPE_OTHER, 0, 99, 4096),
		KTRAIL_HEAD(KTRAIL_TYPE_OTHER, 0, KTRAIL_KIND_TASK, 8),
	};

	for (size_t i = 0; i < ARRAY_SIZE(heads); i++) {
		ring_write(writer, 7, 1, heads[i], 8);
		assert_int_equal(decode(), -1);
		tear_down(state);
		set_up(state);
	}
	ring_write_entry(writer, 7, 1, 0, 1);
	writer->page.head += 2 * sizeof(writer->data);
	assert_int_equal(decode(), -1);
}

static int refuse(struct id_resolver *self UNUSED, uint32_t first UNUSED)
{
	return -1;
}

/* The sanitizers watch the reads; what is decoded must still name things that exist. */
static void random_damage_stays_in_bounds(void **state)
{
	int errors = dup(STDERR_FILENO), quiet = open("/dev/null", O_WRONLY), refused = 0;

	srand(1);
	dup2(quiet, STDERR_FILENO);
	for (int round = 0; round < 500; round++) {
		ssize_t count;

		ids.fetch_nodes = refuse;
		for (uint64_t time = 1; ring_writer_has_room(writer); time++)
			ring_write_entry(writer, 1 + rand() % 20 / 19, time, 0, 1);
		for (int i = 0; i < 3; i++)
			writer->data[rand() % writer->head] = rand();
		count = decode();
		refused += count < 0;
		for (ssize_t i = 0; i < count; i++)
			if (events[i].kind == EVENT_ENTRY)
				assert_true(events[i].task && *name_of(events[i].func));
		tear_down(state);
		set_up(state);
	}
	dup2(errors, STDERR_FILENO);
	assert_in_range(refused, 50, 450);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_call_keeps_all_its_fields),
		TEST(gaps_and_exits_are_events_and_unknown_kinds_are_not),
		TEST(a_stack_is_fetched_once_and_starts_at_the_nearest_caller),
		TEST(a_cold_part_counts_for_its_function),
		TEST(impossible_ids_are_errors),
		TEST(impossible_records_are_errors),
		TEST(random_damage_stays_in_bounds),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
