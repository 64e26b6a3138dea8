// SPDX-License-Identifier: GPL-2.0
/* ktrail why: where the wall time of the slowest calls went. */
#include "views/why/why.h"

#include "base/message.h"
#include "base/units.h"
#include "commands/commands.h"
#include "commands/picture.h"

#define CALLS_IN_TEXT 3

struct settings {
	const char *output;
	struct input_settings input;
	uint64_t count;
	bool json;
};

static int draw(const struct breakdown *breakdown, struct input_set *input_set)
{
	struct buffer selection = { 0 };
	int status;

	if (!breakdown->rows.count || !breakdown->rows.items[0].duration)
		return msg_error("there is nothing to draw");
	filter_describe(&input_set->settings.filter, &selection);
	if (breakdown->calls > breakdown->rows.count)
		buffer_printf(&selection, "%sthe slowest %s of %s calls",
			      selection.length ? ", " : "",
			      format_count(breakdown->rows.count).text,
			      format_count(breakdown->calls).text);
	status = why_draw(breakdown, buffer_string(&selection), &input_set->output);
	buffer_free(&selection);
	return status;
}

static void remark(const struct breakdown *breakdown, const struct input_set *input_set)
{
	input_set_remark(input_set);
	if (!breakdown->calls && input_set->recording.calls) {
		msg_status("no outermost call has a duration");
		msg_hint(
			"tracepoints and handed-off work do not count; hook a function that waits for them");
	} else if (breakdown->calls && !breakdown->run->async) {
		msg_warning(
			"%s was recorded without --async, so the causes of its waits are unknown",
			input_set->stream.name);
		msg_hint("record it with 'ktrail record --async TARGET...'");
	}
}

static int explain(const struct settings *settings, struct input_set *input_set, bool picture)
{
	struct breakdown breakdown = { settings->count };
	int status;

	if (!breakdown.limit && !picture && !settings->json)
		breakdown.limit = CALLS_IN_TEXT;
	status = input_set_replay(input_set, breakdown_sink_new(&breakdown));
	if (!status) {
		remark(&breakdown, input_set);
		if (picture)
			status = draw(&breakdown, input_set);
		else if (settings->json)
			why_print_json(&breakdown, &input_set->output);
		else
			why_print_text(&breakdown, &input_set->output);
	}
	breakdown_free(&breakdown);
	return status;
}

static int run(int argc, char **argv)
{
	struct settings settings = { .input.filter.all_waits = true };
	struct arguments arguments = command_parse(&why_command, argc, argv, &settings);
	enum picture_format format =
		picture_format(&why_command, settings.output, &(struct picture_settings){ 0 });
	struct input_set input_set;

	if (format == PICTURE_HTML)
		command_misuse(&why_command, "why draws no web page; end the name in .svg");
	if (format && settings.json)
		command_misuse(&why_command,
			       "--json prints text and '%s' names a picture; choose one",
			       settings.output);
	if (input_set_open(&input_set, &why_command, &arguments, settings.output)) {
		filter_options_free(&settings.input.filter);
		return -1;
	}
	input_set.settings = settings.input;
	return input_set_close(&input_set, explain(&settings, &input_set, format));
}

static const struct option_spec options[] = {
	{ "count", 'n', "N", "only the N slowest calls (default: 3 in text, otherwise all)",
	  option_count, offsetof(struct settings, count) },
	{ "json", 0, NULL, "print one JSON object", option_flag, offsetof(struct settings, json) },
	{ "output", 'o', "FILE", "write to FILE; a name that ends in .svg gets a flame graph",
	  option_string, offsetof(struct settings, output) },
	{ 0 },
};

static const struct option_group groups[] = {
	{ "Options", options, 0 },
	{ "Options", cost_option_specs, offsetof(struct settings, input.filter) },
	{ "Options", input_options, offsetof(struct settings, input) },
	{ "What to show", filter_option_specs, offsetof(struct settings, input.filter) },
	HIDE_OPTION_GROUP(struct settings, input.filter),
	{ 0 },
};

static const struct example examples[] = {
	{ "sudo ktrail record --async sys:fsync -- ./save",
	  "first, record the calls and their waits" },
	{ "ktrail why", "what the slowest of them waited for" },
	{ "ktrail why -t 10ms -o why.svg", "all the slow ones in one picture" },
	{ 0 },
};

const struct command why_command = {
	.name = "why",
	.summary = "say where the wall time of the slowest calls went",
	.usage = "[OPTION...] [FILE]",
	.description =
		"Splits the duration of the slowest outermost calls along their critical paths:\n"
		"running, or waiting for a CPU, a timer, a device or another task, and then what\n"
		"that task did meanwhile. The parts add up. FILE should come from 'ktrail record\n"
		"--async'; '-' is standard input, and the default is ktrail.data.\n",
	.groups = groups,
	.examples = examples,
	.run = run,
};
