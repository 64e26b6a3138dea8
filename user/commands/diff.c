// SPDX-License-Identifier: GPL-2.0
/* ktrail diff: compares two profiles, as a table or a differential flame graph. */
#include "views/diff.h"

#include "base/pager.h"
#include "commands/picture.h"
#include "views/report.h"

struct settings {
	struct gather_settings gather;
	struct picture_settings picture;
	struct percent_limit limit;
	bool no_pager;
};

static int print_table(struct settings *settings, const struct arguments *arguments)
{
	struct gather gather;
	int status;

	if (gather_open(&gather, &settings->gather, arguments))
		return -1;
	if (!settings->no_pager)
		pager_use(&gather.viewing.output);
	status = gather_read(&gather);
	if (!status)
		diff_print(&gather.profile, settings->picture.flame.countname,
			   settings->limit.percent, &gather.viewing.output);
	return gather_close(&gather, status);
}

static int run(int argc, char **argv)
{
	struct settings settings = { .gather.compare = true };
	struct arguments arguments = command_parse(&diff_command, argc, argv, &settings);
	enum picture_format format =
		picture_format(&diff_command, settings.gather.output, &settings.picture);

	if (!arguments.count || arguments.count > 2)
		command_misuse(&diff_command, "name two files, BEFORE and AFTER");
	if (format != PICTURE_SVG && format != PICTURE_HTML)
		return print_table(&settings, &arguments);
	if (settings.limit.given)
		command_misuse(&diff_command,
			       "--percent-limit is for the table; a picture has --minwidth");
	settings.picture.format = format;
	return picture_draw(&settings.gather, &settings.picture, &arguments);
}

static int set_format(void *field, const char *option, const char *value)
{
	int choice = option_choose(option, value, (const char *[]){ "svg", "html", "text", NULL });

	*(enum picture_format *)field = PICTURE_SVG + choice;
	return MIN(choice, 0);
}

static const struct option_spec options[] = {
	{ "format", 0, "FORMAT",
	  "text, svg or html (default: as the output's name ends, else text)", set_format,
	  offsetof(struct settings, picture.format) },
	{ "normalize", 'n', NULL, "scale BEFORE to the total of AFTER, to compare shares",
	  option_flag, offsetof(struct settings, gather.normalize) },
	{ "normalise", 0, NULL, NULL, option_flag, offsetof(struct settings, gather.normalize) },
	{ "percent-limit", 0, "PERCENT", "leave smaller changes out of the table",
	  option_percent_limit, offsetof(struct settings, limit) },
	{ 0 },
};

static const struct option_group groups[] = {
	GATHER_GROUP("The comparison", output_options, output),
	{ "The comparison", options, 0 },
	{ "The comparison", pager_option_specs, offsetof(struct settings, no_pager) },
	{ "The picture", picture_options, offsetof(struct settings, picture) },
	GATHER_GROUPS,
	{ 0 },
};

static const struct example examples[] = {
	{ "ktrail diff ktrail.data.old ktrail.data", "what changed since the previous recording" },
	{ "ktrail diff -n quiet.data busy.data -o diff.svg",
	  "runs of different lengths, as a picture" },
	{ 0 },
};

const struct command diff_command = {
	.name = "diff",
	.summary = "compare two profiles, as a table or a flame graph",
	.usage = "[OPTION...] BEFORE AFTER\n[OPTION...] TWO-COLUMN-FILE",
	.description =
		"Lists each function's weight before and after, then the paths that only one side\n"
		"has. A picture is as wide as AFTER, red where it grew and blue where it shrank;\n"
		"what only BEFORE has stands to its right.\n"
		"\nThe files are of any kind that 'ktrail flame' reads, and must have the same unit.\n",
	.groups = groups,
	.examples = examples,
	.run = run,
};
