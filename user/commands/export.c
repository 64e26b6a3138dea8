// SPDX-License-Identifier: GPL-2.0
/* ktrail export: converts files for other tools. */
#include "base/message.h"
#include "commands/commands.h"
#include "commands/merged_input.h"
#include "recording/writer.h"
#include "views/export/chrome.h"
#include "views/export/dot.h"
#include "views/export/folded.h"
#include "views/export/jsonl.h"
#include "views/export/pprof.h"
#include "views/report/report.h"

enum format {
	FORMAT_FOLDED,
	FORMAT_JSONL,
	FORMAT_CHROME,
	FORMAT_PPROF,
	FORMAT_DOT,
	FORMAT_RECORDING,
	FORMATS
};

static const char *const format_names[FORMATS + 1] = {
	[FORMAT_FOLDED] = "folded", [FORMAT_JSONL] = "jsonl", [FORMAT_CHROME] = "chrome",
	[FORMAT_PPROF] = "pprof",   [FORMAT_DOT] = "dot",     [FORMAT_RECORDING] = "recording",
};

struct settings {
	const char *output;
	struct input_settings input;
	struct merging merging; /* its weight is WEIGHTS until one is given */
	enum format format; /* FORMATS until it is given */
	struct percent_limit limit;
	bool kernel;
	bool jit;
};

static int set_format(void *field, const char *option, const char *value)
{
	int choice = option_choose(option, value, format_names);

	if (choice < 0)
		return -1;
	*(enum format *)field = choice;
	return 0;
}

static void only_for(const struct settings *settings, enum format format, bool given,
		     const char *option)
{
	if (given && settings->format != format)
		command_misuse(&export_command, "%s is for --format %s", option,
			       format_names[format]);
}

static void check_settings(struct settings *settings)
{
	struct merging *merging = &settings->merging;
	bool weighted = merging->weight != WEIGHTS;

	if (settings->format == FORMATS)
		command_misuse(&export_command,
			       "choose --format folded, jsonl, chrome, pprof, dot or recording");
	if ((settings->format == FORMAT_JSONL || settings->format == FORMAT_RECORDING) &&
	    (weighted || merging->grouping || merging->divide))
		command_misuse(&export_command, "%s is for merged stacks; %s has every call",
			       weighted	       ? "--weight" :
			       merging->divide ? "--divide" :
						 "--group",
			       format_names[settings->format]);
	if (settings->format == FORMAT_CHROME && weighted)
		command_misuse(&export_command, "--weight is for merged stacks; chrome shows time");
	only_for(settings, FORMAT_FOLDED, settings->kernel, "--kernel");
	only_for(settings, FORMAT_FOLDED, settings->jit, "--jit");
	only_for(settings, FORMAT_DOT, settings->limit.given, "--percent-limit");
	if (!weighted)
		merging->weight = WEIGHT_WALL;
}

static int export_jsonl(struct input_set *input_set)
{
	int status = 0;

	while (!status && input_set_more(input_set))
		status = input_set_replay(input_set, jsonl_sink_new(&input_set->output));
	return status;
}

/* The writer opens the file by itself. */
static int export_recording(struct input_set *input_set, const char *path)
{
	struct sink *sink;

	if (input_set->count > 1)
		return msg_error("a recording is made from one file, and '%s' is a second",
				 input_set->paths[1]);
	sink = recording_sink_new(path ?: "-", 0);
	return sink ? input_set_replay(input_set, sink) : -1;
}

static int export_chrome(struct input_set *input_set, struct merged_tree *samples)
{
	struct chrome chrome = { &input_set->output };
	int status = 0;

	while (!status && input_set_more(input_set))
		status = input_set_replay(input_set, chrome_sink_new(&chrome, samples));
	merged_tree_finish(samples);
	if (!status)
		chrome_finish(&chrome, samples);
	return status;
}

static int export_merged(struct input_set *input_set, struct merged_tree *tree,
			 const struct settings *settings)
{
	unsigned int annotated = settings->kernel << SPACE_KERNEL | settings->jit << SPACE_JIT;
	enum weight weight = settings->merging.weight;
	int status;

	if (settings->format == FORMAT_PPROF && input_set->output.terminal)
		return msg_error("pprof's format is of no use on a terminal; add -o profile.pb.gz");
	/* Where the output can tell namesakes apart, they stay apart. */
	tree->merging.by_object = settings->format != FORMAT_FOLDED || annotated ||
				  (input_set->count == 1 && import_is_folded(&input_set->import));
	status = input_set_merge(input_set, tree);
	if (status)
		return status;
	if (tree->sampled && (weight == WEIGHT_ONCPU || weight == WEIGHT_OFFCPU))
		return msg_error(
			"--weight oncpu and offcpu are for calls; samples have their own weight");
	if (!tree->nodes.items[0].total && tree->calls && weight == WEIGHT_WALL)
		msg_warning("no call has a known duration; --weight calls gives their number");
	if (settings->format == FORMAT_PPROF)
		return pprof_print(tree, &input_set->output);
	if (settings->format == FORMAT_DOT)
		dot_print(tree, settings->limit.percent, &input_set->output);
	else
		folded_print(tree, annotated | input_set->annotated, &input_set->output);
	return 0;
}

static int export(struct input_set *input_set, const struct settings *settings)
{
	struct buffer selection = { 0 };
	struct merged_tree tree;
	int status;

	if (settings->format == FORMAT_JSONL)
		return export_jsonl(input_set);
	if (settings->format == FORMAT_RECORDING)
		return export_recording(input_set, settings->output);
	merged_tree_init(&tree, settings->merging.weight);
	tree.merging = settings->merging;
	filter_describe(&settings->input.filter, &selection);
	tree.selection = buffer_string(&selection);
	status = settings->format == FORMAT_CHROME ? export_chrome(input_set, &tree) :
						     export_merged(input_set, &tree, settings);
	if (!status && tree.differential &&
	    (settings->format == FORMAT_CHROME || settings->format == FORMAT_DOT))
		msg_warning("--format %s shows only the second column of a differential",
			    format_names[settings->format]);
	merged_tree_free(&tree);
	return status;
}

static int run(int argc, char **argv)
{
	struct settings settings = { .format = FORMATS,
				     .merging.weight = WEIGHTS,
				     .limit.percent = DOT_PERCENT_LIMIT };
	struct arguments arguments = command_parse(&export_command, argc, argv, &settings);
	struct input_set input_set;
	int status;

	check_settings(&settings);
	if (input_set_open_all(&input_set, arguments.operands, arguments.count,
			       settings.format == FORMAT_RECORDING ? NULL : settings.output)) {
		filter_options_free(&settings.input.filter);
		return -1;
	}
	input_set.settings = settings.input;
	status = export(&input_set, &settings) ?: output_flush(&input_set.output);
	if (!status)
		input_set_remark(&input_set);
	return input_set_close(&input_set, status);
}

static const struct option_spec options[] = {
	{ "format", 0, "FORMAT", "folded, jsonl, chrome, pprof, dot or recording", set_format,
	  offsetof(struct settings, format) },
	{ "kernel", 0, NULL, "in folded stacks, end kernel frames with _[k]", option_flag,
	  offsetof(struct settings, kernel) },
	{ "jit", 0, NULL, "in folded stacks, end JIT frames with _[j]", option_flag,
	  offsetof(struct settings, jit) },
	{ "percent-limit", 0, "PERCENT", "in dot, leave out functions below this (default: 0.5)",
	  option_percent_limit, offsetof(struct settings, limit) },
	{ 0 },
};

static const struct option_group groups[] = {
	{ "Options", options, 0 },
	{ "Options", merge_options, offsetof(struct settings, merging) },
	{ "Options", cost_option_specs, offsetof(struct settings, input.filter) },
	{ "Options", output_options, offsetof(struct settings, output) },
	{ "What to export", filter_option_specs, offsetof(struct settings, input.filter) },
	HIDE_OPTION_GROUP(struct settings, input.filter),
	{ "Input", input_options, offsetof(struct settings, input) },
	{ 0 },
};

static const struct example examples[] = {
	{ "ktrail export --format folded -o stacks.txt", "for flamegraph.pl or speedscope" },
	{ "ktrail export --format jsonl | jq 'select(.duration_ns > 1e6)'",
	  "the calls that took over a millisecond" },
	{ "ktrail export --format chrome -o trace.json", "a timeline, for Perfetto" },
	{ "perf script | ktrail export --format pprof -o cpu.pb.gz", "for 'go tool pprof'" },
	{ "ktrail export --format dot | dot -Tsvg > calls.svg", "who calls whom" },
	{ "ktrail export --format recording -o crash.data vmcore",
	  "keep only the calls of a dump" },
	{ 0 },
};

const struct command export_command = {
	.name = "export",
	.summary = "convert to folded stacks, JSON lines, a Chrome trace, pprof or dot",
	.usage = "--format FORMAT [OPTION...] [FILE...]",
	.description =
		"Converts files for other tools. folded has a line for each stack, and jsonl an\n"
		"object for each call; their times are nanoseconds. chrome is trace-event JSON\n"
		"for Perfetto and speedscope, pprof also suits Pyroscope and Parca, and dot is a\n"
		"call graph for Graphviz. recording is the format of 'ktrail record'.\n" FILE_HELP,
	.groups = groups,
	.examples = examples,
	.run = run,
};
