// SPDX-License-Identifier: GPL-2.0
/* What only a live source brings to the views: idle moments, floods, and the kernel's latency sums. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cmocka.h>

#include "base/units.h"
#include "views/latency/latency.h"
#include "views/tree/tree.h"

#define PUSH(...) push((struct event){ .task = 1, __VA_ARGS__ })

static struct catalog *catalog;
static struct output output;
static struct buffer shown;
static struct sink *sink;
static struct run run;

static int set_up(void **state UNUSED)
{
	catalog = catalog_new();
	catalog_add_task(catalog, &(struct task){ 1, 7, 7, "cat" });
	catalog_add_func(catalog, &(struct func){ "f", "" });
	catalog_add_func(catalog, &(struct func){ "g", "" });
	output = (struct output){ .fd = memfd_create("shown", 0), .name = "shown" };
	run = (struct run){ 0 };
	return 0;
}

static int tear_down(void **state UNUSED)
{
	sink->destroy(sink);
	output_close(&output);
	close(output.fd);
	buffer_free(&shown);
	catalog_free(catalog);
	return 0;
}

static void begin(struct sink *view)
{
	sink = view;
	assert_int_equal(sink->begin(sink, &run, catalog), 0);
}

static void push(struct event event)
{
	assert_int_equal(sink->events(sink, &event, 1), 0);
}

static void idle_at(uint64_t now)
{
	run.now = now;
	assert_int_equal(sink->idle(sink), 0);
}

static size_t times_shown(const char *text)
{
	size_t size = lseek(output.fd, 0, SEEK_CUR), count = 0;

	shown.length = 0;
	shown.length = pread(output.fd, buffer_room(&shown, size), size, 0);
	for (const char *at = buffer_string(&shown); (at = strstr(at, text)); at++)
		count++;
	return count;
}

static void assert_shown(const char *text)
{
	if (times_shown(text) != 1)
		fail_msg("not once: %s\nin: %s", text, shown.data);
}

static void a_finished_call_shows_at_the_next_idle_moment(void **state UNUSED)
{
	static const struct tree_options options = { .live = true };

	begin(tree_sink_new(&output, &options));
	PUSH(.kind = EVENT_ENTRY, .func = 1, .time = 100);
	PUSH(.kind = EVENT_RETURN, .time = 400);
	idle_at(500);
	assert_shown("0.300 us [      7] | f();\n");
}

static void an_overdue_call_shows_while_it_is_open(void **state UNUSED)
{
	static const struct tree_options options = { .live = true };

	begin(tree_sink_new(&output, &options));
	PUSH(.kind = EVENT_ENTRY, .func = 1, .time = 100);
	PUSH(.kind = EVENT_ENTRY, .func = 2, .depth = 1, .time = 200);
	PUSH(.kind = EVENT_BLOCKED, .time = 150);
	idle_at(NS_PER_S);
	assert_shown("|   g() {\n");
	assert_int_equal(times_shown("still running"), 0);
	for (int i = 0; i < 3; i++)
		idle_at((2 + i) * NS_PER_S + 200);
	assert_shown("|     /* still running after 2.000 s */\n");

	PUSH(.kind = EVENT_BLOCKED, .time = 150);
	PUSH(.kind = EVENT_RESUMED, .time = 5 * NS_PER_S + 200);
	PUSH(.kind = EVENT_RETURN, .depth = 1, .time = 6 * NS_PER_S + 200);
	PUSH(.kind = EVENT_RETURN, .time = 7 * NS_PER_S + 100);
	idle_at(8 * NS_PER_S);
	assert_shown("schedule");
	assert_shown("5.000 s  [      7] |     /* schedule (blocked) */\n"
		     "   6.000 s  [      7] |   } /* g */\n"
		     "   7.000 s  [      7] | } /* f */\n");
}

static void hand_off_twice(void)
{
	static const struct tree_options options = { .live = true };

	begin(tree_sink_new(&output, &options));
	PUSH(.kind = EVENT_ENTRY, .func = 1, .time = 100);
	for (uint32_t link = 1; link <= 2; link++)
		PUSH(.kind = EVENT_HANDOFF, .via = VIA_TIMER, .func = 2, .link = link, .time = 200);
	PUSH(.kind = EVENT_RETURN, .time = 300);
	idle_at(NS_PER_MS);
	assert_int_equal(times_shown("f()"), 0);
}

static void a_tree_waits_a_moment_for_its_work(void **state UNUSED)
{
	hand_off_twice();
	PUSH(.kind = EVENT_FATE, .fate = FATE_CANCELLED, .link = 2);
	PUSH(.kind = EVENT_WORK, .link = 1);
	PUSH(.kind = EVENT_ENTRY, .func = 2, .time = 2 * NS_PER_MS + 200);
	PUSH(.kind = EVENT_RETURN, .time = 3 * NS_PER_MS);
	idle_at(4 * NS_PER_MS);
	assert_shown("|   -> timer, after 2.000 ms, in cat on CPU 0\n");
	assert_shown("|     g();\n");
	assert_shown("|   -> timer g: cancelled\n");
}

static void late_work_is_shown_apart_and_names_its_cause(void **state UNUSED)
{
	hand_off_twice();
	idle_at(NS_PER_S);
	assert_int_equal(times_shown("|   -> timer g: not started yet\n"), 2);
	PUSH(.kind = EVENT_WORK, .link = 1);
	PUSH(.kind = EVENT_ENTRY, .func = 2, .time = 60 * NS_PER_S + 200);
	PUSH(.kind = EVENT_RETURN, .time = 61 * NS_PER_S);
	PUSH(.kind = EVENT_FATE, .fate = FATE_CANCELLED, .link = 2);
	idle_at(62 * NS_PER_S);
	assert_shown("| <- timer, from f in cat [7], after 60.000 s\n");
	assert_shown("| g();\n");
	assert_shown("| timer g, from f in cat [7]: cancelled\n");
}

static void work_that_goes_on_does_not_hold_its_cause_back(void **state UNUSED)
{
	hand_off_twice();
	PUSH(.kind = EVENT_WORK, .link = 1);
	PUSH(.kind = EVENT_ENTRY, .func = 2, .time = 2 * NS_PER_MS);
	idle_at(NS_PER_S);
	assert_shown("; shown apart\n");
	assert_shown("| g() {\n");
}

static void a_path_shows_once_its_object_is_quiet(void **state UNUSED)
{
	static const struct tree_options options = { .live = true };
	struct buffer packed = { 0 };
	struct values values;

	values_add(&packed, &(struct value){ "object", "", 3, VALUE_UNSIGNED });
	values = values_in(&packed);
	run.tracked = "bio";
	begin(tree_sink_new(&output, &options));
	PUSH(.kind = EVENT_ENTRY, .func = 1, .time = 100, .values = &values);
	PUSH(.kind = EVENT_RETURN, .time = 200);
	idle_at(NS_PER_MS);
	assert_int_equal(times_shown("f()"), 0);
	idle_at(NS_PER_S);
	assert_shown("| /* bio 3 */\n");

	PUSH(.kind = EVENT_ENTRY, .func = 2, .time = NS_PER_S + 100, .values = &values);
	idle_at(2 * NS_PER_S);
	assert_int_equal(times_shown("g()"), 0);
	idle_at(4 * NS_PER_S);
	assert_shown("| g()\n");
	assert_shown("1.000 s ");
	buffer_free(&packed);
}

static void flood(bool alternate)
{
	static const struct tree_options options = { .live = true };

	output.terminal = true;
	begin(tree_sink_new(&output, &options));
	for (int i = 0; i < 10000; i++) {
		PUSH(.kind = EVENT_ENTRY, .func = 1 + (alternate && i % 2), .time = 1);
		PUSH(.kind = EVENT_RETURN, .time = 2);
	}
	assert_int_equal(sink->end(sink), 0);
}

static void a_flood_on_a_terminal_is_thinned_and_counted(void **state UNUSED)
{
	char note[64];
	size_t calls;

	flood(true);
	calls = times_shown("();\n");
	assert_in_range(calls, 1000, 3000);
	stpcpy(stpcpy(note, format_count(10000 - calls).text), " calls not shown");
	assert_shown(note);
}

static void a_flood_that_folds_needs_no_thinning(void **state UNUSED)
{
	flood(false);
	assert_shown("f(); /* x10000,");
	assert_int_equal(times_shown("not shown"), 0);
}

static void latency_sum(uint32_t func, uint64_t count, uint64_t min, uint64_t max,
			struct values values)
{
	struct latency_sum sum = { count, count * (min + max) / 2, min, max, values };

	PUSH(.kind = EVENT_LATENCY_SUM, .func = func, .latency_sum = &sum);
}

static void sums_add_up_and_an_interval_resets_them(void **state UNUSED)
{
	static const struct latency_options options = {
		.by.comm = true, .interval = 1000, .json = true, .summed = true
	};

	begin(latency_sink_new(&output, &options));
	latency_sum(1, 60, 20, 20, (struct values){ 0 });
	latency_sum(1, 39, 40, 40, (struct values){ 0 });
	latency_sum(1, 1, 5000, 5000, (struct values){ 0 });
	PUSH(.kind = EVENT_INTERVAL, .time = 1000);
	assert_shown("{\"func\":\"f\",\"module\":null,\"comm\":\"cat\",\"count\":100,"
		     "\"total_ns\":7760,\"min_ns\":20,\"mean_ns\":77,\"p50_ns\":20,\"p90_ns\":40,"
		     "\"p99_ns\":40,\"p999_ns\":5000,\"max_ns\":5000,");
	PUSH(.kind = EVENT_INTERVAL, .time = 2000);
	assert_shown("\"rows\":[]}\n");
	latency_sum(1, 3, 20, 20, (struct values){ 0 });
	run.now = 2500;
	assert_int_equal(sink->end(sink), 0);
	assert_shown("\"start_ns\":2000,\"duration_ns\":500,\"calls\":3,");
	assert_int_equal(times_shown("\n"), 3);
}

static void the_kernels_overflow_is_the_last_row(void **state UNUSED)
{
	static const struct latency_options options = { .by.pid = true };

	begin(latency_sink_new(&output, &options));
	latency_sum(0, 400, 100, 100, (struct values){ 0 });
	latency_sum(0, 100, 9000, 9000, (struct values){ 0 });
	latency_sum(2, 2, 300, 300, (struct values){ 0 });
	assert_int_equal(sink->end(sink), 0);
	assert_shown("0.300 us  g pid=7\n        500   0.100 us   1.880 us ");
	assert_shown("9.000 us  [overflow]\n");
}

static void equal_strings_at_different_addresses_share_a_row(void **state UNUSED)
{
	static const struct latency_options options = { .no_histogram = true };
	struct buffer packed = { 0 };

	begin(latency_sink_new(&output, &options));
	for (uint64_t address = 1; address <= 3; address++) {
		packed.length = 0;
		values_add(&packed, &(struct value){ "name", "/etc", address, VALUE_STRING });
		latency_sum(1, 2, 300, 300,
			    (struct values){ (uint8_t *)packed.data, packed.length });
	}
	assert_int_equal(sink->end(sink), 0);
	assert_shown("  6   0.300 us");
	assert_shown("f name=\"/etc\"\n");
	buffer_free(&packed);
}

#define TEST(function) cmocka_unit_test_setup_teardown(function, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_finished_call_shows_at_the_next_idle_moment),
		TEST(an_overdue_call_shows_while_it_is_open),
		TEST(a_tree_waits_a_moment_for_its_work),
		TEST(late_work_is_shown_apart_and_names_its_cause),
		TEST(work_that_goes_on_does_not_hold_its_cause_back),
		TEST(a_path_shows_once_its_object_is_quiet),
		TEST(a_flood_on_a_terminal_is_thinned_and_counted),
		TEST(a_flood_that_folds_needs_no_thinning),
		TEST(sums_add_up_and_an_interval_resets_them),
		TEST(the_kernels_overflow_is_the_last_row),
		TEST(equal_strings_at_different_addresses_share_a_row),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
