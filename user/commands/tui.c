// SPDX-License-Identifier: GPL-2.0
/* ktrail tui: browses a recording on a terminal. */
#include "commands/commands.h"
#include "commands/merged_input.h"
#include "views/tui/browser.h"
#include "views/tui/screen.h"

static int browse(struct merged_input *merged_input)
{
	struct input_set *input_set = &merged_input->input_set;
	struct buffer hidden = { 0 };
	struct rows rows = { 0 };
	int status;

	/* Calls are listed whole, as in tree. */
	input_set->settings.filter.clip = false;
	input_set->settings.filter.hide.summary = &hidden;
	merged_input->shows_weightless = true;
	status = input_set_replay(input_set, browser_sink_new(&rows, &merged_input->tree)) ?:
			 merged_input_read(merged_input);
	if (!status)
		status = browser_run(&rows, &merged_input->tree,
				     &(struct browser_options){ input_set->stream.name,
								buffer_string(&hidden),
								input_set->output.color });
	input_set->settings.filter.hide.summary = NULL;
	buffer_free(&hidden);
	rows_free(&rows);
	return status;
}

static int run(int argc, char **argv)
{
	struct merged_input_settings settings = { .merging.by_object = true };
	struct arguments arguments = command_parse(&tui_command, argc, argv, &settings);
	struct merged_input merged_input;

	if (arguments.count > 1)
		command_misuse(&tui_command, "tui reads one file, and '%s' is a second",
			       arguments.operands[1]);
	if (screen_check("ktrail tree")) {
		filter_options_free(&settings.input.filter);
		return -1;
	}
	if (merged_input_open(&merged_input, &settings, &arguments))
		return -1;
	return merged_input_close(&merged_input, browse(&merged_input));
}

const struct command tui_command = {
	.name = "tui",
	.summary = "browse calls, a flame graph and functions in a terminal",
	.usage = "[OPTION...] [FILE]",
	.description =
		"Shows a call tree that folds, a flame graph that zooms, and a table of functions\n"
		"with their callers and callees. The keys are those of less and perf report: '?'\n"
		"lists them, and 'q' quits.\n" FILE_HELP,
	.groups = (const struct option_group[]){ MERGED_INPUT_GROUPS, { 0 } },
	.examples =
		(const struct example[]){
			{ "ktrail tui", "the latest recording" },
			{ "ktrail tui --brief open.data", "without locking and other plumbing" },
			{ "perf script | ktrail tui", "a profile that perf took" },
			{ 0 },
		},
	.run = run,
};
