// SPDX-License-Identifier: GPL-2.0
/* ktrail tree: replays a recording as a call tree. */
#include "base/pager.h"
#include "commands/input.h"
#include "commands/view_options.h"

struct settings {
	const char *output;
	bool no_pager;
	struct tree_options tree;
};

static int run(int argc, char **argv)
{
	struct settings settings = { 0 };
	struct arguments arguments = command_parse(&tree_command, argc, argv, &settings);
	struct viewing viewing;
	int status = viewing_open(&viewing, &tree_command, &arguments, settings.output);

	if (!status) {
		if (!settings.no_pager)
			pager_use(&viewing.output);
		status = viewing_replay(&viewing, tree_sink_new(&viewing.output, &settings.tree));
		if (!status)
			viewing_remark(&viewing);
		status = viewing_close(&viewing, status);
	}
	filter_options_free(&settings.tree.filter);
	return status;
}

static const struct option_group groups[] = {
	{ "What to show", filter_option_specs, offsetof(struct settings, tree.filter) },
	{ "Options", tree_option_specs, offsetof(struct settings, tree) },
	{ "Options", pager_option_specs, offsetof(struct settings, no_pager) },
	{ "Options", output_options, offsetof(struct settings, output) },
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
