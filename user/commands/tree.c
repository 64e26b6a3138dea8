// SPDX-License-Identifier: GPL-2.0
/* ktrail tree: replays a recording as a call tree. */
#include "commands/input.h"
#include "views/tree.h"

static int run(int argc, char **argv)
{
	const char *output = NULL;
	struct arguments arguments = command_parse(&tree_command, argc, argv, &output);
	struct viewing viewing;
	int status;

	if (viewing_open(&viewing, &tree_command, &arguments, output))
		return -1;
	status = viewing_replay(&viewing,
				tree_sink_new(&viewing.output, &(struct tree_options){ 0 }));
	if (!status)
		viewing_remark(&viewing);
	return viewing_close(&viewing, status);
}

static const struct option_group groups[] = {
	{ "Options", output_options, 0 },
	{ 0 },
};

static const struct example examples[] = {
	{ "ktrail tree", "the latest recording" },
	{ "ktrail tree ktrail.data.old | less", "the one before it" },
	{ 0 },
};

const struct command tree_command = {
	.name = "tree",
	.summary = "show a recording as a call tree",
	.usage = "[OPTION...] [FILE]",
	.description =
		"Shows each call of a recording with its duration and callees, in blocks by task.\n"
		"Lines that start with ':' are the stack that led to a call, outermost first.\n" FILE_HELP,
	.groups = groups,
	.examples = examples,
	.run = run,
};
