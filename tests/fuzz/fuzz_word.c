// SPDX-License-Identifier: GPL-2.0
/* The small parsers: an option's time, size or list, a target, and the layout of values. */
#include <stdlib.h>

#include "base/alloc.h"
#include "base/units.h"
#include "fuzz.h"
#include "model/target.h"
#include "model/task_filter.h"
#include "values/layout.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = xstrndup((const char *)data, size);
	string_array targets = { 0 };
	struct arena arena = { 0 };
	struct buffer shown = { 0 };
	struct task_filter task_filter = { 0 };
	uint64_t number;

	if (!parse_time("--duration", text, size % 2 * NS_PER_S, &number))
		format_time(number);
	if (!parse_size("--buffer", text, &number))
		format_size(number);
	if (!parse_number("--count", text, 1, 1000, &number) && (!number || number > 1000))
		abort();
	task_filter_parse_ids(&task_filter.pids, "--pid", text);
	task_filter_parse_comms(&task_filter.comms, "--comm", text);
	task_filter_parse_cpus(&task_filter.cpus, "--cpu", text);
	task_filter_describe(&task_filter, size % 2, &shown);
	if (!target_parse(&targets, text))
		free(target_module(targets.items[0]));
	layout_read(&arena, data, size);

	arena_free(&arena);
	string_array_free(&targets);
	task_filter_release(&task_filter);
	buffer_free(&shown);
	free(text);
	return 0;
}
