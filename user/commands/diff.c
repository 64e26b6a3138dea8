// SPDX-License-Identifier: GPL-2.0
/* ktrail diff: compares two profiles, as a table or a differential flame graph; or their paths. */
#include "views/diff/diff.h"

#include "base/message.h"
#include "base/pager.h"
#include "commands/commands.h"
#include "commands/picture.h"
#include "views/diff/paths.h"
#include "views/report/report.h"

struct settings {
	struct merged_input_settings merged_input;
	struct picture_settings picture;
	struct percent_limit limit;
	bool no_pager;
	bool paths;
	bool full;
	const char *calls[2];
};

static int print_table(struct settings *settings, const struct arguments *arguments)
{
	struct merged_input merged_input;
	int status;

	if (merged_input_open(&merged_input, &settings->merged_input, arguments))
		return -1;
	if (!settings->no_pager)
		pager_use(&merged_input.input_set.output);
	status = merged_input_read(&merged_input);
	if (!status)
		diff_print(&merged_input.tree, settings->picture.flame.countname,
			   settings->limit.percent, &merged_input.input_set.output);
	return merged_input_close(&merged_input, status);
}

static int read_path_tree(struct input_set *input_set, struct forest *forest,
			  struct path_tree *path_tree)
{
	if (input_set_replay(input_set, forest_sink_new(forest)))
		return -1;
	*path_tree = (struct path_tree){ forest, *array_last(&input_set->names) };
	if (forest->calls)
		return 0;
	if (!forest->sampled)
		return msg_error(
			"%s has no calls to compare%s", path_tree->file,
			filter_selects(&input_set->settings.filter) ? " after this choice" : "");
	msg_error("%s holds samples, which have no order; --paths compares calls", path_tree->file);
	msg_hint("without --paths, diff lists the stacks that only one side has");
	return -1;
}

static int print_paths(struct settings *settings, const struct arguments *arguments)
{
	struct forest forests[2] = { 0 };
	struct path_tree path_trees[2] = { 0 };
	struct input_set input_set;
	bool results = true;
	int status = 0;

	if (input_set_open_all(&input_set, arguments->operands, 2, settings->merged_input.output))
		return -1;
	input_set.settings = settings->merged_input.input;
	if (!settings->no_pager)
		pager_use(&input_set.output);
	for (int side = 0; side < 2 && !status; side++) {
		status = read_path_tree(&input_set, &forests[side], &path_trees[side]);
		results &= !status && path_tree_has_results(&path_trees[side]);
	}
	for (int side = 0; side < 2 && !status; side++)
		status = path_tree_make(&path_trees[side],
					settings->calls[side] ?: settings->calls[0], results);
	if (!status) {
		input_set_remark(&input_set);
		paths_print(path_trees, settings->full, &input_set.output);
	}
	for (int side = 0; side < 2; side++) {
		arena_free(&path_trees[side].arena);
		forest_free(&forests[side]);
	}
	return input_set_close(&input_set, status);
}

static void check_paths(const struct settings *settings, int files, bool picture)
{
	const struct merging *merging = &settings->merged_input.merging;

	if (files != 2)
		command_misuse(&diff_command, "name two files, BEFORE and AFTER");
	if (picture)
		command_misuse(&diff_command, "--paths prints text, not a picture");
	if (settings->merged_input.normalize || settings->limit.given || merging->weight ||
	    merging->grouping)
		command_misuse(&diff_command,
			       "--paths compares calls and not their weights, so it takes "
			       "none of --normalize, --percent-limit, --weight and --group");
}

static int run(int argc, char **argv)
{
	struct settings settings = { .merged_input.compare = true };
	struct arguments arguments = command_parse(&diff_command, argc, argv, &settings);
	enum picture_format format =
		picture_format(&diff_command, settings.merged_input.output, &settings.picture);

	if (settings.paths) {
		check_paths(&settings, arguments.count,
			    format == PICTURE_SVG || format == PICTURE_HTML);
		return print_paths(&settings, &arguments);
	}
	if (settings.full || settings.calls[0])
		command_misuse(&diff_command, "--call and --full need --paths");
	if (!arguments.count || arguments.count > 2)
		command_misuse(&diff_command, "name two files, BEFORE and AFTER");
	if (format != PICTURE_SVG && format != PICTURE_HTML)
		return print_table(&settings, &arguments);
	if (settings.limit.given)
		command_misuse(&diff_command,
			       "--percent-limit is for the table; a picture has --minwidth");
	settings.picture.format = format;
	return picture_draw(&settings.merged_input, &settings.picture, &arguments);
}

static int set_format(void *field, const char *option, const char *value)
{
	int choice = option_choose(option, value, (const char *[]){ "svg", "html", "text", NULL });

	*(enum picture_format *)field = PICTURE_SVG + choice;
	return MIN(choice, 0);
}

static int add_call(void *field, const char *option, const char *value)
{
	const char **calls = field;

	if (calls[1])
		return msg_error("%s: give it once for both files, or twice for one each", option);
	return option_string(&calls[!!calls[0]], option, value);
}

static const struct option_spec path_options[] = {
	{ "paths", 0, NULL, "compare the calls in their order, and show where the two trees part",
	  option_flag, offsetof(struct settings, paths) },
	{ "call", 0, "N|TEXT",
	  "one outermost call: the Nth, or the first with TEXT in a value; repeat for AFTER",
	  add_call, offsetof(struct settings, calls) },
	{ "full", 0, NULL, "also show all that is alike, and all of what only one side calls",
	  option_flag, offsetof(struct settings, full) },
	{ 0 },
};

static const struct option_spec options[] = {
	{ "format", 0, "FORMAT",
	  "text, svg or html (default: as the output's name ends, else text)", set_format,
	  offsetof(struct settings, picture.format) },
	{ "normalize", 'n', NULL, "scale BEFORE to the total of AFTER, to compare shares",
	  option_flag, offsetof(struct settings, merged_input.normalize) },
	{ "normalise", 0, NULL, NULL, option_flag,
	  offsetof(struct settings, merged_input.normalize) },
	{ "percent-limit", 0, "PERCENT", "leave smaller changes out of the table",
	  option_percent_limit, offsetof(struct settings, limit) },
	{ 0 },
};

static const struct option_group groups[] = {
	MERGED_INPUT_GROUP("The comparison", output_options, output),
	{ "The comparison", options, 0 },
	{ "The comparison", pager_option_specs, offsetof(struct settings, no_pager) },
	{ "Paths", path_options, 0 },
	{ "The picture", picture_options, offsetof(struct settings, picture) },
	MERGED_INPUT_GROUPS,
	{ 0 },
};

static const struct example examples[] = {
	{ "ktrail diff ktrail.data.old ktrail.data", "what changed since the previous recording" },
	{ "ktrail diff -n quiet.data busy.data -o diff.svg",
	  "runs of different lengths, as a picture" },
	{ "ktrail diff --paths works.data fails.data",
	  "where a failing call leaves the usual path" },
	{ 0 },
};

const struct command diff_command = {
	.name = "diff",
	.summary = "compare two profiles, or show where two call trees part",
	.usage =
		"[OPTION...] BEFORE AFTER\n[OPTION...] TWO-COLUMN-FILE\n--paths [OPTION...] BEFORE AFTER",
	.description =
		"Lists each function's weight before and after, then the paths that only one side\n"
		"has. A picture is as wide as AFTER, red where it grew and blue where it shrank;\n"
		"what only BEFORE has stands to its right.\n"
		"\nThe files are of any kind that 'ktrail flame' reads, and must have the same unit.\n"
		"Profiles of different rates are compared as time. '~' marks sampling noise.\n",
	.groups = groups,
	.examples = examples,
	.run = run,
};
