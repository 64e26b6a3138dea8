// SPDX-License-Identifier: GPL-2.0
/* The base library: units, safe text, the map and suggestions. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include "base/map.h"
#include "base/suggest.h"
#include "base/text.h"
#include "base/units.h"

#define REFUSED UINT64_MAX

static uint64_t time_of(const char *text, uint64_t bare_unit)
{
	uint64_t ns;

	return parse_time("time", text, bare_unit, &ns) ? REFUSED : ns;
}

static uint64_t size_of(const char *text)
{
	uint64_t bytes;

	return parse_size("size", text, &bytes) ? REFUSED : bytes;
}

static void times_and_sizes_are_parsed_exactly(void **state UNUSED)
{
	static const char *const bad[] = { "",	  ".",	  "-1s",   "1e3s",	    "0x10s",
					   "nan", "5 ms", "5msec", "9999999999999h" };

	assert_int_equal(time_of("0.3us", 0), 300);
	assert_int_equal(time_of("1.000000001s", 0), NS_PER_S + 1);
	assert_int_equal(time_of("2m", 0), 120 * NS_PER_S);
	assert_int_equal(time_of(".5", NS_PER_S), 500 * NS_PER_MS);
	assert_int_equal(time_of("5", 0), REFUSED);
	assert_int_equal(size_of("1.5k"), 1536);
	assert_int_equal(size_of("100MiB"), 100 << 20);
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		assert_int_equal(time_of(bad[i], NS_PER_S), REFUSED);
		assert_int_equal(size_of(bad[i]), REFUSED);
	}
}

static void numbers_keep_to_their_range(void **state UNUSED)
{
	uint64_t value;

	assert_int_equal(parse_number("n", "18446744073709551615", 0, UINT64_MAX, &value), 0);
	assert_int_equal(value, UINT64_MAX);
	assert_int_equal(parse_number("n", "18446744073709551616", 0, UINT64_MAX, &value), -1);
	assert_int_equal(parse_number("n", "0", 1, 9, &value), -1);
	assert_int_equal(parse_number("n", "3x", 1, 9, &value), -1);
}

static void amounts_are_printed(void **state UNUSED)
{
	assert_string_equal(format_time(0).text, "0.000 us");
	assert_string_equal(format_time(999999).text, "999.999 us");
	assert_string_equal(format_time(1002000).text, "1.002 ms");
	assert_string_equal(format_time(UINT64_MAX).text, "18446744073.709 s");
	assert_string_equal(format_seconds(12000345678).text, "12.000345");
	assert_string_equal(format_fixed(3103, 2).text, "31.03");
	assert_string_equal(format_fixed(7, 0).text, "7");
	assert_string_equal(format_count(UINT64_MAX).text, "18,446,744,073,709,551,615");
	assert_string_equal(format_count(100).text, "100");
	assert_string_equal(format_size(1023).text, "1023 B");
	assert_string_equal(format_size(3 << 19).text, "1.5 MiB");
}

static void assert_added(void (*add)(struct buffer *, const char *), const char *text,
			 const char *expected)
{
	struct buffer buffer = { 0 };

	add(&buffer, text);
	assert_string_equal(buffer_string(&buffer), expected);
	buffer_free(&buffer);
}

static void text_stays_text(void **state UNUSED)
{
	assert_added(text_add_safe, "é日\x1b\x7f\xff", "é日\\x1b\\x7f\\xff");
	/* Too long, a surrogate, cut short, and the one-byte escape of 8-bit terminals. */
	assert_added(text_add_safe, "\xc0\xaf \xed\xa0\x80 \xe6\x97 \xc2\x9b",
		     "\\xc0\\xaf \\xed\\xa0\\x80 \\xe6\\x97 \\xc2\\x9b");
	assert_added(text_add_quoted, "a\"\\\n\1", "\"a\\\"\\\\\\n\\x01\"");
	assert_added(text_add_xml, "a<b>&\"'\1", "a&lt;b&gt;&amp;&quot;&apos;\\x01");
	assert_added(text_add_json, "\"\\\n\xff", "\"\\\"\\\\\\u000a\\\\xff\"");
	assert_added(text_add_json, NULL, "null");
	assert_int_equal(text_length("é日x"), 3);
	assert_int_equal(text_prefix("é日x", 2), 5);
}

static void the_map_agrees_with_an_array(void **state UNUSED)
{
	uint32_t expected[500] = { 0 };
	struct map map = { 0 };
	size_t count = 0;

	srandom(1);
	for (int i = 0; i < 50000; i++) {
		uint64_t key = random() % ARRAY_SIZE(expected);

		assert_int_equal(map_get(&map, key << 40), expected[key]);
		count -= expected[key] != 0;
		expected[key] = random() % 2 ? 0 : i + 1;
		count += expected[key] != 0;
		if (expected[key])
			map_set(&map, key << 40, expected[key]);
		else
			map_remove(&map, key << 40);
		assert_int_equal(map.count, count);
	}
	map_free(&map);
}

static void near_names_are_suggested(void **state UNUSED)
{
	struct suggestions near = { .typed = "vfs_raed" };

	suggest_consider(&near, "schedule");
	suggest_consider(&near, "vfs_readv");
	suggest_consider(&near, "vfs_read");
	assert_in_range(near.count, 1, 2);
	assert_string_equal(near.names[0], "vfs_read");
	assert_int_equal(edit_distance("ab", "BA", 3), 1);
	assert_int_equal(edit_distance("abcdef", "", 3), 4);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(times_and_sizes_are_parsed_exactly),
		cmocka_unit_test(numbers_keep_to_their_range),
		cmocka_unit_test(amounts_are_printed),
		cmocka_unit_test(text_stays_text),
		cmocka_unit_test(the_map_agrees_with_an_array),
		cmocka_unit_test(near_names_are_suggested),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
