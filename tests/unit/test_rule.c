// SPDX-License-Identifier: GPL-2.0
/* What goes into a rule: targets, their aliases, and task filters. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <stdio.h>
#include <unistd.h>

#include "control/alias.h"
#include "model/task_filter.h"

static void targets_take_the_modules_spelling(void **state UNUSED)
{
	static const char *const cases[][2] = {
		{ "vfs_read", "vfs_read" },
		{ "snd-hda-intel:f[a-z]*", "snd_hda_intel:f[a-z]*" },
		{ "[a-c]*", "[a-c]*" },
		{ "sys:*", "sys:*" },
	};
	string_array targets = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		assert_int_equal(target_parse(&targets, cases[i][0]), 0);
		assert_string_equal(targets.items[i], cases[i][1]);
	}
	string_array_free(&targets);
}

static void malformed_targets_are_refused(void **state UNUSED)
{
	static const char *const cases[] = { "",    ":f",  "m:",   "a:b:c", "u:libc:f", "t:a:b:c",
					     "a,b", "a b", "./ls", "m*:f",  "f\033" };
	char longest[KTRAIL_MAX_TARGET_LEN + 2] = "";
	string_array targets = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_int_equal(target_parse(&targets, cases[i]), -1);
	assert_int_equal(target_parse(&targets, memset(longest, 'x', sizeof(longest) - 1)), -1);
	assert_int_equal(targets.count, 0);
}

static void aliases_share_an_address(void **state UNUSED)
{
	struct alias_query queries[] = { { .target = "second" }, { .target = "b:work" },
					 { .target = "table" },	 { .target = "nothing" },
					 { .target = "hidden" }, { .target = "a:second" } };
	char path[] = "/tmp/kallsyms-XXXXXX";
	int fd = mkstemp(path);

	dprintf(fd, "0000000000000000 T hidden\n0000000000000000 T other\n"
		    "ffffffff81000010 T first\nffffffff81000010 W second\n"
		    "ffffffff82000000 D table\nffffffff82000000 D _sdata\n"
		    "ffffffffc0000000 t work\t[a]\nffffffffc0001000 t work\t[b]\n"
		    "ffffffffc0001000 T init_module\t[b]\n");
	aliases_find(path, queries, ARRAY_SIZE(queries));
	unlink(path);
	close(fd);
	assert_int_equal(queries[0].others.count, 1);
	assert_string_equal(queries[0].others.items[0], "vmlinux:first");
	assert_int_equal(queries[1].others.count, 1);
	assert_string_equal(queries[1].others.items[0], "b:init_module");
	assert_true(queries[2].type == 'D' && !queries[2].others.count);
	assert_int_equal(queries[3].type, 0);
	assert_true(alias_is_function(&queries[4]) && !queries[4].others.count);
	assert_int_equal(queries[5].type, 0);
	for (size_t i = 0; i < ARRAY_SIZE(queries); i++)
		string_array_free(&queries[i].others);
}

static void lists_add_up_and_read_back(void **state UNUSED)
{
	struct buffer words = { 0 }, options = { 0 };
	struct task_filter task_filter = { .children = true };

	assert_int_equal(task_filter_parse_ids(&task_filter.pids, "--pid", "7,8"), 0);
	assert_int_equal(task_filter_parse_ids(&task_filter.pids, "--pid", "8,9"), 0);
	assert_int_equal(
		task_filter_parse_comms(&task_filter.comms, "--comm", "a,systemd-journald"), 0);
	assert_int_equal(task_filter_parse_cpus(&task_filter.cpus, "--cpu", "30-33,0,2-3,1,64"), 0);
	task_filter_describe(&task_filter, false, &words);
	task_filter_describe(&task_filter, true, &options);
	assert_string_equal(buffer_string(&words),
			    "pid 7,8,9, with children, comm a,systemd-journal, CPUs 0-3,30-33,64");
	assert_string_equal(buffer_string(&options),
			    "--pid 7,8,9 --children --comm a,systemd-journal --cpu 0-3,30-33,64");
	buffer_free(&words);
	buffer_free(&options);
	task_filter_release(&task_filter);
}

static void bad_lists_are_refused(void **state UNUSED)
{
	static const char *const ids[] = { "", "0", "-1", "1,", "x", "4294967297" };
	static const char *const cpus[] = { "", "3-1", "1-", "-1", "1-2-3", "99999" };
	struct task_filter task_filter = { 0 };
	char id[16];

	for (size_t i = 0; i < ARRAY_SIZE(ids); i++)
		assert_int_equal(task_filter_parse_ids(&task_filter.pids, "--pid", ids[i]), -1);
	for (size_t i = 0; i < ARRAY_SIZE(cpus); i++)
		assert_int_equal(task_filter_parse_cpus(&task_filter.cpus, "--cpu", cpus[i]), -1);
	for (int i = 1; i <= KTRAIL_MAX_IDS + 1; i++) {
		snprintf(id, sizeof(id), "%d", i);
		assert_int_equal(task_filter_parse_ids(&task_filter.tids, "--tid", id),
				 -(i > KTRAIL_MAX_IDS));
	}
	task_filter_release(&task_filter);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(targets_take_the_modules_spelling),
		cmocka_unit_test(malformed_targets_are_refused),
		cmocka_unit_test(aliases_share_an_address),
		cmocka_unit_test(lists_add_up_and_read_back),
		cmocka_unit_test(bad_lists_are_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
