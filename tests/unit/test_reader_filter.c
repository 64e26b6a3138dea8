// SPDX-License-Identifier: GPL-2.0
/* Choosing calls in the reader: --count, filters over standing hooks, and ktrail's own calls. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "decode/reader_filter.h"

enum {
	CAT = 1,
	DOG,
	SHELL,
	SHELL_AS_KTRAIL
};

#define ENTRY(who, level, ...)                                                \
	{                                                                     \
		.kind = EVENT_ENTRY, .task = who, .depth = level, __VA_ARGS__ \
	}
#define RETURN(who, level, ...)                                                \
	{                                                                      \
		.kind = EVENT_RETURN, .task = who, .depth = level, __VA_ARGS__ \
	}

static struct catalog *catalog;
static struct task_filter task_filter;
static struct reader_filter filter;

static int set_up(void **state UNUSED)
{
	catalog = catalog_new();
	catalog_add_task(catalog, &(struct task){ 1, 10, 10, "cat" });
	catalog_add_task(catalog, &(struct task){ 2, 20, 21, "dog" });
	catalog_add_task(catalog, &(struct task){ 3, 30, 30, "sh" });
	catalog_add_task(catalog, &(struct task){ 3, 30, 30, "ktrail" });
	task_filter = (struct task_filter){ 0 };
	filter = (struct reader_filter){ .catalog = catalog, .task_filter = &task_filter };
	return 0;
}

static int tear_down(void **state UNUSED)
{
	reader_filter_release(&filter);
	task_filter_release(&task_filter);
	catalog_free(catalog);
	return 0;
}

/* @verdicts has a '+' for each event that must pass and a '-' for each that must not. */
static void expect(struct event *events, const char *verdicts)
{
	char seen[32] = "";

	for (size_t i = 0; verdicts[i]; i++)
		seen[i] = reader_filter_apply(&filter, &events[i], 1) ? '+' : '-';
	assert_string_equal(seen, verdicts);
}

static void a_count_takes_outermost_calls_with_all_inside_them(void **state UNUSED)
{
	filter.limit = 2;
	expect((struct event[]){ ENTRY(CAT, 0), ENTRY(DOG, 0), ENTRY(SHELL, 0), ENTRY(SHELL, 1),
				 ENTRY(CAT, 1), RETURN(CAT, 1), RETURN(CAT, 0), ENTRY(CAT, 0),
				 RETURN(CAT, 0) },
	       "++--+++--");
	assert_true(reader_filter_full(&filter));
	assert_int_equal(filter.open_lanes, 1);
	expect((struct event[]){ { .kind = EVENT_EXIT, .task = SHELL },
				 { .kind = EVENT_EXIT, .task = DOG } },
	       "-+");
	assert_int_equal(filter.open_lanes, 0);
	assert_int_equal(filter.calls, 3);
}

static void a_task_filter_leaves_out_interrupts(void **state UNUSED)
{
	task_filter_parse_ids(&task_filter.pids, "--pid", "20");
	expect((struct event[]){ ENTRY(CAT, 0), ENTRY(DOG, 0),
				 ENTRY(DOG, 0, .context = CONTEXT_HARDIRQ),
				 RETURN(DOG, 0, .context = CONTEXT_HARDIRQ), RETURN(DOG, 0),
				 RETURN(CAT, 0) },
	       "-+--+-");
}

static void a_return_follows_its_entry_to_another_cpu(void **state UNUSED)
{
	task_filter_parse_cpus(&task_filter.cpus, "--cpu", "1");
	expect((struct event[]){ ENTRY(CAT, 0, .cpu = 1), ENTRY(DOG, 0, .cpu = 0),
				 RETURN(CAT, 0, .cpu = 0), RETURN(DOG, 0, .cpu = 1) },
	       "+-+-");
}

static void an_exec_of_ktrail_returns_but_its_calls_are_dropped(void **state UNUSED)
{
	filter.own_comm = "ktrail";
	expect((struct event[]){ ENTRY(SHELL, 0), ENTRY(SHELL_AS_KTRAIL, 1),
				 RETURN(SHELL_AS_KTRAIL, 1), RETURN(SHELL_AS_KTRAIL, 0),
				 ENTRY(SHELL_AS_KTRAIL, 0) },
	       "+--+-");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_count_takes_outermost_calls_with_all_inside_them),
		TEST(a_task_filter_leaves_out_interrupts),
		TEST(a_return_follows_its_entry_to_another_cpu),
		TEST(an_exec_of_ktrail_returns_but_its_calls_are_dropped),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
