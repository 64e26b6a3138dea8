// SPDX-License-Identifier: GPL-2.0
/* ktrail flame: draws a flame graph, as an SVG or a web page. */
#include "commands/flame.h"

#include "commands/commands.h"
#include "commands/picture.h"

struct settings {
	struct merged_input_settings merged_input;
	struct picture_settings picture;
};

static int run(int argc, char **argv)
{
	struct settings settings = { 0 };
	struct arguments arguments = command_parse(&flame_command, argc, argv, &settings);

	if (settings.merged_input.merging.in_order && settings.picture.flame.reverse)
		command_misuse(
			&flame_command,
			"--flamechart keeps stacks apart and --reverse merges them; choose one");
	settings.picture.format =
		picture_format(&flame_command, settings.merged_input.output, &settings.picture);
	return picture_draw(&settings.merged_input, &settings.picture, &arguments);
}

bool flame_is_picture(const char *path)
{
	return picture_format_of(path) != PICTURE_UNKNOWN;
}

int flame_draw_file(const char *input, const char *picture)
{
	struct settings settings = { .merged_input.output = picture,
				     .picture.format = picture_format_of(picture) };
	char *operands[] = { (char *)input };

	return picture_draw(&settings.merged_input, &settings.picture,
			    &(struct arguments){ .operands = operands, .count = 1 });
}

static int set_format(void *field, const char *option, const char *value)
{
	int choice = option_choose(option, value, (const char *[]){ "svg", "html", NULL });

	*(enum picture_format *)field = PICTURE_SVG + choice;
	return MIN(choice, 0);
}

static const struct option_spec options[] = {
	{ "format", 0, "FORMAT", "svg or html (default: html if the output's name ends so)",
	  set_format, offsetof(struct settings, picture.format) },
	{ "flamechart", 0, NULL, "keep each thread's stacks in order of time", option_flag,
	  offsetof(struct settings, merged_input.merging.in_order) },
	{ 0 },
};

static const struct option_group groups[] = {
	MERGED_INPUT_GROUP("The picture", output_options, output),
	{ "The picture", options, 0 },
	{ "The picture", picture_options, offsetof(struct settings, picture) },
	MERGED_INPUT_GROUPS,
	{ 0 },
};

static const struct example examples[] = {
	{ "ktrail flame -o flame.svg", "where the time went" },
	{ "ktrail flame -o calls.html", "the same with a timeline, every call and histograms" },
	{ "ktrail flame perf.data > cpu.svg", "perf's samples" },
	{ "ktrail flame --weight offcpu --reverse -o waits.svg",
	  "where calls slept, and for whom" },
	{ "ktrail flame web*.data --title Fleet -o fleet.svg", "several files in one picture" },
	{ 0 },
};

const struct command flame_command = {
	.name = "flame",
	.summary = "draw a flame graph, as an SVG or a web page",
	.usage = "[OPTION...] [FILE...]",
	.description =
		"Merges the files into one flame graph. In a browser, hover for figures, click to\n"
		"zoom, press / to search and Esc to reset. A web page adds a timeline, a call tree,\n"
		"a table of functions and histograms, and needs no network either.\n" FILE_HELP,
	.groups = groups,
	.examples = examples,
	.run = run,
};
