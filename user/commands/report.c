// SPDX-License-Identifier: GPL-2.0
/* ktrail report: prints the merged call tree. */
#include "views/report/report.h"

#include "base/message.h"
#include "base/pager.h"
#include "commands/commands.h"
#include "commands/merged_input.h"

struct settings {
	struct merged_input_settings merged_input;
	struct report_options report;
	bool ordered;
	bool no_pager;
	bool ignored;
};

static int run(int argc, char **argv)
{
	struct settings settings = { .merged_input.merging.by_object = true };
	struct arguments arguments = command_parse(&report_command, argc, argv, &settings);
	struct merged_input merged_input;
	int status;

	if (merged_input_open(&merged_input, &settings.merged_input, &arguments))
		return -1;
	if (!settings.no_pager)
		pager_use(&merged_input.input_set.output);
	status = merged_input_read(&merged_input);
	if (!status && merged_input.tree.merging.key == KEY_LINE && !merged_input.tree.has_lines) {
		status = msg_error("--by line: no stack in the input has source lines");
		msg_hint("they come from debug data, unless the run was made with --no-inline");
	}
	if (!status)
		report_print(&merged_input.tree, &settings.report, &merged_input.input_set.output);
	return merged_input_close(&merged_input, status);
}

static int set_order(void *field, const char *option, const char *value UNUSED)
{
	static const char *const names[] = { "--top-down", "--bottom-up", "--flat", NULL };
	enum report_order order = option_choose(option, option, names);
	struct settings *settings = field;

	if (settings->ordered && settings->report.order != order)
		return msg_error("choose one of %s and %s", names[settings->report.order], option);
	settings->report.order = order;
	settings->ordered = true;
	return 0;
}

static int set_sort(void *field, const char *option, const char *value)
{
	static const char *const names[] = { "children", "self", "count", NULL };
	int choice = option_choose(option, value, names);

	*(enum report_sort *)field = SORT_CHILDREN + choice;
	return MIN(choice, 0);
}

static int set_key(void *field, const char *option, const char *value)
{
	static const char *const names[] = { "function", "line", "object", NULL };
	int choice = option_choose(option, value, names);

	*(enum frame_key *)field = KEY_FUNCTION + MAX(choice, 0);
	return MIN(choice, 0);
}

static const struct option_spec options[] = {
	{ "top-down", 0, NULL, "callees under their callers (the default)", set_order, 0 },
	{ "bottom-up", 0, NULL, "each function's own weight, and under it its callers", set_order,
	  0 },
	{ "flat", 0, NULL, "one line for each function", set_order, 0 },
	{ "call-graph", 'g', NULL, "as perf report does: a line for each function, then its graph",
	  option_flag, offsetof(struct settings, report.call_graph) },
	{ "by", 0, "KEY", "what a line stands for: function (the default), line or object", set_key,
	  offsetof(struct settings, merged_input.merging.key) },
	{ "sort", 0, "KEY", "the order of functions: children, self or count", set_sort,
	  offsetof(struct settings, report.sort) },
	{ "percent-limit", 0, "PERCENT",
	  "leave out lighter lines (default: 0.5 in the trees of large profiles)",
	  option_percent_limit, offsetof(struct settings, report.limit) },
	/* perf's habits, for what is always so here. */
	{ "stdio", 0, NULL, NULL, option_flag, offsetof(struct settings, ignored) },
	{ "show-nr-samples", 'n', NULL, NULL, option_flag, offsetof(struct settings, ignored) },
	{ 0 },
};

static const struct option_group groups[] = {
	{ "The report", options, 0 },
	{ "The report", pager_option_specs, offsetof(struct settings, no_pager) },
	MERGED_INPUT_GROUP("The report", output_options, output),
	MERGED_INPUT_GROUPS,
	{ 0 },
};

static const struct example examples[] = {
	{ "ktrail report", "the latest recording as one tree" },
	{ "ktrail report --flat --sort self", "the functions that cost most by themselves" },
	{ "ktrail report --bottom-up --percent-limit 5", "who calls them" },
	{ "ktrail report --flat --by line --sort self", "the source lines that cost most" },
	{ "perf script | ktrail report -g", "in the layout of perf report --stdio -n -g" },
	{ 0 },
};

const struct command report_command = {
	.name = "report",
	.summary = "print the merged call tree, with Children and Self",
	.usage = "[OPTION...] [FILE...]",
	.description =
		"Merges all calls or samples into one tree. Children is the share of a function\n"
		"with all that it calls; Self is the share of the function alone.\n" FILE_HELP,
	.groups = groups,
	.examples = examples,
	.run = run,
};
