// SPDX-License-Identifier: GPL-2.0
/* ktrail tree: replays a recording as a call tree. */
#include "base/pager.h"
#include "commands/commands.h"
#include "commands/input.h"
#include "commands/options/view.h"

struct settings {
	const char *output;
	bool no_pager;
	struct input_settings input;
	struct tree_options tree;
};

static int run(int argc, char **argv)
{
	struct settings settings = { 0 };
	struct arguments arguments = command_parse(&tree_command, argc, argv, &settings);
	struct input_set input_set;
	int status = input_set_open(&input_set, &tree_command, &arguments, settings.output);

	if (!status) {
		input_set.settings = settings.input;
		if (!settings.no_pager)
			pager_use(&input_set.output);
		status = input_set_replay(&input_set,
					  tree_sink_new(&input_set.output, &settings.tree));
		if (!status)
			input_set_remark(&input_set);
		status = input_set_close(&input_set, status);
	}
	filter_options_free(&settings.tree.filter);
	return status;
}

static const struct option_group groups[] = {
	{ "What to show", filter_option_specs, offsetof(struct settings, tree.filter) },
	HIDE_OPTION_GROUP(struct settings, tree.filter),
	{ "Options", tree_option_specs, offsetof(struct settings, tree) },
	{ "Options", input_options, offsetof(struct settings, input) },
	{ "Options", pager_option_specs, offsetof(struct settings, no_pager) },
	{ "Options", output_options, offsetof(struct settings, output) },
	{ 0 },
};

static const struct example examples[] = {
	{ "ktrail tree", "the latest recording" },
	{ "ktrail tree -F vfs_read -D 3 -t 10us", "three levels of the slow part of each read" },
	{ "ktrail tree --brief", "without locking, allocation and other plumbing" },
	{ "ktrail tree --fields time,cpu,duration,self,offcpu",
	  "when, where, and what took the time" },
	{ "ktrail tree --fields none --no-interrupts -o a.txt a.data",
	  "for diff with another run" },
	{ 0 },
};

const struct command tree_command = {
	.name = "tree",
	.summary = "show a recording as a call tree",
	.usage = "[OPTION...] [FILE]",
	.description =
		"Shows each call of a recording with its duration, values and callees, in blocks\n"
		"by task; of a profile, each sample. Lines that start with ':' are the stack that\n"
		"led to a call, outermost first. Lines marked '!' belong to an interrupt. A run of\n"
		"equal calls is shown once, with its count, as in x100, and their times added up.\n"
		"Work that was followed with --async stands under its cause, after '->'. A run\n"
		"with --track or --packet is shown as the path of each object.\n" FILE_HELP,
	.groups = groups,
	.examples = examples,
	.run = run,
};
