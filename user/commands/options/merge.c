// SPDX-License-Identifier: GPL-2.0
/* The options of the commands that merge their input into one tree. */
#include "commands/options/merge.h"

#include "model/merged_tree.h"

static int set_weight(void *field, const char *option, const char *value)
{
	static const char *const names[] = { "wall", "oncpu", "offcpu", "calls", "samples", NULL };
	static const enum weight weights[] = { WEIGHT_WALL, WEIGHT_ONCPU, WEIGHT_OFFCPU,
					       WEIGHT_CALLS, WEIGHT_CALLS };
	int choice = option_choose(option, value, names);

	if (choice < 0)
		return -1;
	*(enum weight *)field = weights[choice];
	return 0;
}

static int set_grouping(void *field, const char *option, const char *value)
{
	static const char *const names[GROUPINGS + 1] = {
		[GROUP_COMM] = "comm",
		[GROUP_PID] = "pid",
		[GROUP_TID] = "tid",
		[GROUP_NONE] = "none",
	};
	int choice = option_choose(option, value, names);

	if (choice < 0)
		return -1;
	*(enum grouping *)field = choice;
	return 0;
}

const struct option_spec merge_options[] = {
	{ "weight", 0, "KIND",
	  "what calls weigh: wall (the default), oncpu or offcpu time, or their number: calls, or samples",
	  set_weight, offsetof(struct merging, weight) },
	{ "group", 0, "KEY", "what stacks stand on: comm (the default), pid, tid or none",
	  set_grouping, offsetof(struct merging, grouping) },
	{ "divide", 0, NULL, "put a '-' frame between user and kernel frames", option_flag,
	  offsetof(struct merging, divide) },
	{ 0 },
};
