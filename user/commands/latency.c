// SPDX-License-Identifier: GPL-2.0
/* ktrail latency: the distribution of durations, summed in the kernel or read from a file. */
#include <sys/stat.h>

#include "base/alloc.h"
#include "commands/commands.h"
#include "commands/input.h"
#include "commands/list.h"
#include "commands/options/rule.h"
#include "commands/options/value.h"
#include "commands/options/view.h"

struct settings {
	struct rule_settings live;
	struct latency_options view;
	struct filter_options filter;
};

static bool names_file(const struct arguments *arguments)
{
	const char *word = arguments->count ? arguments->operands[0] : "-";
	struct stat file;

	if (arguments->cmd || arguments->count > 1)
		return false;
	/* A script in the current folder may have the name of a function. */
	return !strcmp(word, "-") || strchr(word, '/') ||
	       (strchr(word, '.') && !stat(word, &file) && S_ISREG(file.st_mode));
}

static int read_file(struct settings *settings, const struct arguments *arguments)
{
	const struct rule *rule = &settings->live.plan.rule;
	struct input_set input_set;
	int status;

	if (rule->count || rule->duration || rule->task_filter.cgroup ||
	    rule->task_filter.children || rule->table_size || value_spec_given(&rule->value_spec) ||
	    settings->live.dry_run)
		command_misuse(
			&latency_command,
			"-n, -d, -b, --cgroup, --children, --if, --errors, --key, --types and "
			"--dry-run are for a TARGET, not a file");
	settings->filter.task_filter = rule->task_filter;
	settings->filter.slower_than = rule->slower_than;
	settings->filter.no_interrupts = rule->no_interrupts;
	if (input_set_open(&input_set, &latency_command, arguments, settings->live.output))
		return -1;
	status = input_set_replay(
		&input_set, filter_sink_new(latency_sink_new(&input_set.output, &settings->view),
					    &settings->filter));
	if (!status)
		input_set_remark(&input_set);
	return input_set_close(&input_set, status);
}

static void ask_for_sums(struct settings *settings)
{
	const struct latency_keys *by = &settings->view.by;
	struct capture_plan *plan = &settings->live.plan;
	struct rule *rule = &plan->rule;

	settings->view.summed = rule->sum_latency = true;
	rule->by = (by->stack ? KTRAIL_BY_STACK : 0) | (by->pid ? KTRAIL_BY_PID : 0) |
		   (by->comm ? KTRAIL_BY_COMM : 0);
	for (size_t i = 0; i < by->values.count; i++)
		array_push(&rule->value_spec.keys, xstrdup(by->values.items[i]));
	rule->ring_size = KTRAIL_MIN_RING_SIZE;
	plan->interval = settings->view.interval;
	plan->verb = "timing";
	plan->binary = settings->view.json;
}

/* Leaves FROM as the operand. */
static void take_span(struct rule *rule, const struct arguments *arguments)
{
	char *dots = arguments->count == 1 ? strstr(arguments->operands[0], "..") : NULL;

	if (!dots && rule->value_spec.span_keys.count)
		command_misuse(&latency_command, "--key joins the ends of one span, FROM..TO");
	if (!dots)
		return;
	*dots = '\0';
	parse_targets(&(char *){ dots + strlen("..") }, 1, &rule->observed);
	rule->value_spec.span = true;
}

static int measure(struct settings *settings, const struct arguments *arguments)
{
	struct rule_settings *live = &settings->live;
	struct output output;

	if (!arguments->count)
		command_misuse(&latency_command, "name a function before '--'");
	if (settings->filter.subtract_cost)
		command_misuse(&latency_command, "--subtract-cost is for a file; record one first");
	if (settings->filter.hide.brief.groups.count)
		command_misuse(&latency_command,
			       "--brief judges single calls, and the kernel keeps only their sums; "
			       "record a file first, or use --hide");
	take_span(&live->plan.rule, arguments);
	rule_settings_finish(&latency_command, live, arguments);
	if (live->dry_run)
		return rule_dry_run(&live->plan.rule);
	if (output_open(&output, live->output))
		return -1;
	ask_for_sums(settings);
	return capture_to_output(&live->plan,
				 filter_sink_new(latency_sink_new(&output, &settings->view),
						 &settings->filter),
				 &output);
}

static int run(int argc, char **argv)
{
	struct settings settings = { 0 };
	struct arguments arguments = command_parse(&latency_command, argc, argv, &settings);
	int status = names_file(&arguments) ? read_file(&settings, &arguments) :
					      measure(&settings, &arguments);

	array_free(&settings.view.by.values);
	hide_options_free(&settings.filter.hide);
	rule_release(&settings.live.plan.rule);
	return status;
}

static const struct option_spec options[] = {
	{ "key", 0, "EXPR", "what the two ends of a span have in common (default: the task)",
	  option_span_key, offsetof(struct rule_settings, plan.rule.value_spec.span_keys) },
	{ "buffer", 'b', "SIZE", "the table of each CPU (default: 2M)", option_table_size,
	  offsetof(struct rule_settings, plan.rule.table_size) },
	{ "dry-run", 0, NULL, "print the functions that would be hooked, and do no more",
	  option_flag, offsetof(struct rule_settings, dry_run) },
	{ "call-graph", 'g', NULL, NULL, option_refuse_g, 0 },
	{ 0 },
};

static const struct option_group groups[] = {
	{ "What to show", latency_option_specs, offsetof(struct settings, view) },
	{ "What to show", cost_option_specs, offsetof(struct settings, filter) },
	HIDE_OPTION_GROUP(struct settings, filter),
	{ "Which calls to count", choice_options, offsetof(struct settings, live.plan.rule) },
	{ "Which calls to count", condition_options,
	  offsetof(struct settings, live.plan.rule.value_spec) },
	{ "Whom to trace", task_filter_options, offsetof(struct settings, live.plan.rule) },
	{ "When to stop", limit_options, offsetof(struct settings, live.plan.rule) },
	{ "Options", options, offsetof(struct settings, live) },
	{ "Options", output_options, offsetof(struct settings, live.output) },
	{ 0 },
};

static const struct example examples[] = {
	{ "sudo ktrail latency vfs_read vfs_write -d 10", "ten seconds of everyone's calls" },
	{ "sudo ktrail latency mutex_lock --by stack -- make", "which paths wait, and how long" },
	{ "sudo ktrail latency sys:read --by fd -p 1234 -i 1", "by an argument, every second" },
	{ "sudo ktrail latency mutex_lock..mutex_unlock --key lock --by stack -d 1",
	  "how long locks are held" },
	{ "ktrail latency ktrail.data --json", "the same view of a recording" },
	{ 0 },
};

const struct command latency_command = {
	.name = "latency",
	.summary = "count calls, with percentiles and histograms of their durations",
	.usage = "[OPTION...] TARGET... [-- CMD...]\n"
		 "[OPTION...] FROM..TO [-- CMD...]\n"
		 "[OPTION...] [FILE]",
	.description =
		"Counts the calls of each function, with the percentiles and a histogram of their\n"
		"durations. The kernel sums them, so no call is recorded. Needs root.\n\n" TARGET_HELP
		"\nFROM..TO is a span: from the return of the target FROM to the next entry of TO\n"
		"with the same key.\n"
		"\nAn operand that has a '/', or that has a '.' and names a file, is a FILE. With no\n"
		"operand, standard input is read if it holds data, and ktrail.data otherwise.\n",
	.groups = groups,
	.examples = examples,
	.takes_cmd = true,
	.run = run,
};
