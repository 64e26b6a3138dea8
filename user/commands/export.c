// SPDX-License-Identifier: GPL-2.0
/* ktrail export: converts a recording for other tools. */
#include "commands/input.h"
#include "views/folded.h"
#include "views/jsonl.h"

enum format {
	FORMAT_FOLDED,
	FORMAT_JSONL,
	FORMATS
};

struct settings {
	const char *output;
	enum format format; /* FORMATS until it is given */
	enum weight weight; /* WEIGHTS until it is given */
};

static int set_format(void *field, const char *option, const char *value)
{
	static const char *const names[FORMATS + 1] = {
		[FORMAT_FOLDED] = "folded",
		[FORMAT_JSONL] = "jsonl",
	};
	int choice = option_choose(option, value, names);

	if (choice < 0)
		return -1;
	*(enum format *)field = choice;
	return 0;
}

static int export_folded(struct viewing *viewing, enum weight weight)
{
	struct profile profile;
	int status;

	profile_init(&profile, weight);
	status = viewing_merge(viewing, &profile);
	if (!status) {
		folded_print(&profile, &viewing->output);
		status = output_flush(&viewing->output);
	}
	profile_free(&profile);
	return status;
}

static int run(int argc, char **argv)
{
	struct settings settings = { .format = FORMATS, .weight = WEIGHTS };
	struct arguments arguments = command_parse(&export_command, argc, argv, &settings);
	bool weighted = settings.weight != WEIGHTS;
	struct viewing viewing;
	int status;

	if (settings.format == FORMATS)
		command_misuse(&export_command, "choose --format folded or --format jsonl");
	if (settings.format == FORMAT_JSONL && weighted)
		command_misuse(&export_command,
			       "--weight is for folded stacks; jsonl has every call");
	if (viewing_open_all(&viewing, arguments.operands, arguments.count, settings.output))
		return -1;
	if (settings.format == FORMAT_JSONL)
		status = viewing_replay(&viewing, jsonl_sink_new(&viewing.output));
	else
		status = export_folded(&viewing, weighted ? settings.weight : WEIGHT_WALL);
	if (!status)
		viewing_remark(&viewing);
	return viewing_close(&viewing, status);
}

static const struct option_spec options[] = {
	{ "format", 0, "FORMAT",
	  "folded (a line for each stack) or jsonl (an object for each call)", set_format,
	  offsetof(struct settings, format) },
	{ 0 },
};

static const struct option_group groups[] = {
	{ "Options", options, 0 },
	{ "Options", weight_options, offsetof(struct settings, weight) },
	{ "Options", output_options, offsetof(struct settings, output) },
	{ 0 },
};

static const struct example examples[] = {
	{ "ktrail export --format folded -o stacks.txt", "for flamegraph.pl or speedscope" },
	{ "ktrail export --format jsonl | jq 'select(.duration_ns > 1e6)'",
	  "the calls that took over a millisecond" },
	{ 0 },
};

const struct command export_command = {
	.name = "export",
	.summary = "convert a recording to folded stacks or JSON lines",
	.usage = "--format FORMAT [OPTION...] [FILE]",
	.description =
		"Converts a recording for other tools. Times are in nanoseconds.\n" FILE_HELP,
	.groups = groups,
	.examples = examples,
	.run = run,
};
