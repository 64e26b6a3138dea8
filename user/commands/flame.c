// SPDX-License-Identifier: GPL-2.0
/* ktrail flame: draws a recording as a flame graph. */
#include "commands/flame.h"

#include <strings.h>

#include "base/message.h"
#include "commands/input.h"
#include "views/flame.h"

struct settings {
	const char *output;
	enum weight weight;
	struct flame_options flame;
};

static int draw(struct viewing *viewing, struct profile *profile,
		const struct flame_options *options)
{
	if (viewing->output.terminal)
		return msg_error("an SVG is of no use on a terminal; add -o flame.svg");
	if (viewing_merge(viewing, profile))
		return -1;
	viewing_remark(viewing);
	if (!profile->calls && !profile->sampled)
		return msg_error("there is nothing to draw");
	if (!profile->nodes.items[0].total)
		return msg_error("no call has a known duration; --weight calls draws their number");
	flame_print(profile, &viewing->recording.run, options, &viewing->output);
	return 0;
}

static int run_with(const struct settings *settings, const struct arguments *arguments)
{
	struct viewing viewing;
	struct profile profile;
	int status;

	if (viewing_open(&viewing, &flame_command, arguments, settings->output))
		return -1;
	profile_init(&profile, settings->weight);
	status = draw(&viewing, &profile, &settings->flame);
	profile_free(&profile);
	return viewing_close(&viewing, status);
}

static int run(int argc, char **argv)
{
	struct settings settings = { 0 };
	struct arguments arguments = command_parse(&flame_command, argc, argv, &settings);

	return run_with(&settings, &arguments);
}

bool flame_is_picture(const char *path)
{
	const char *suffix = strrchr(path, '.') ?: "";

	return !strcasecmp(suffix, ".svg") || !strcasecmp(suffix, ".html");
}

int flame_draw_file(const char *input, const char *picture)
{
	char *operands[] = { (char *)input };

	return run_with(&(struct settings){ .output = picture },
			&(struct arguments){ .operands = operands, .count = 1 });
}

static const struct option_spec options[] = {
	{ "title", 0, "TEXT", "the picture's heading", option_string,
	  offsetof(struct flame_options, title) },
	{ 0 },
};

static const struct option_group groups[] = {
	{ "Options", output_options, offsetof(struct settings, output) },
	{ "Options", weight_options, offsetof(struct settings, weight) },
	{ "Options", options, offsetof(struct settings, flame) },
	{ 0 },
};

static const struct example examples[] = {
	{ "ktrail flame -o flame.svg", "where the time went" },
	{ "ktrail flame --weight calls --title 'Who reads' -o calls.svg",
	  "which paths are taken most" },
	{ 0 },
};

const struct command flame_command = {
	.name = "flame",
	.summary = "draw a recording as a flame graph",
	.usage = "[OPTION...] [FILE]",
	.description =
		"Draws a recording as a flame graph in one SVG file. In a browser, hover for\n"
		"figures, click to zoom, press / to search and Esc to reset.\n" FILE_HELP,
	.groups = groups,
	.examples = examples,
	.run = run,
};
