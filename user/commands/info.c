// SPDX-License-Identifier: GPL-2.0
/* ktrail info: what a recording holds and what was lost. */
#include "commands/commands.h"
#include "commands/input.h"
#include "views/info.h"

struct settings {
	const char *output;
	struct input_settings input;
	bool json;
};

static int run(int argc, char **argv)
{
	struct settings settings = { 0 };
	struct arguments arguments = command_parse(&info_command, argc, argv, &settings);
	struct summary summary = { 0 };
	struct input_set input_set;
	int status;

	if (input_set_open(&input_set, &info_command, &arguments, settings.output))
		return -1;
	input_set.settings = settings.input;
	status = input_set_replay(&input_set, summary_sink_new(&summary));
	if (!status) {
		const struct recording *recording = &input_set.recording;
		struct info info = { recording->version, &recording->run, recording->catalog,
				     &summary };

		if (input_set.import.importer)
			info.imported = import_format(&input_set.import);
		else if (input_set.is_dump)
			info.imported = "crash dump";
		if (settings.json)
			info_add_json(&input_set.output.text, &info);
		else
			info_add_text(&input_set.output.text, &info);
	}
	summary_free(&summary);
	return input_set_close(&input_set, status);
}

static const struct option_spec options[] = {
	{ "json", 0, NULL, "print one JSON object", option_flag, offsetof(struct settings, json) },
	{ 0 },
};

static const struct option_group groups[] = {
	{ "Options", options, 0 },
	{ "Options", input_options, offsetof(struct settings, input) },
	{ "Options", output_options, offsetof(struct settings, output) },
	{ 0 },
};

static const struct example examples[] = {
	{ "ktrail info", "calls and times by function" },
	{ "ktrail info --json | jq .lost", "how many calls and returns were dropped" },
	{ 0 },
};

const struct command info_command = {
	.name = "info",
	.summary = "say what a recording holds and what was lost",
	.usage = "[OPTION...] [FILE]",
	.description =
		"Says how a recording was made, what it lost and why, and how often and for how\n"
		"long each function ran.\n" FILE_HELP,
	.groups = groups,
	.examples = examples,
	.run = run,
};
