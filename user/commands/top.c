// SPDX-License-Identifier: GPL-2.0
/* ktrail top: a live table of rates, percentiles and errors. */
#include "views/tui/top.h"

#include "base/alloc.h"
#include "base/units.h"
#include "commands/commands.h"
#include "commands/options/rule.h"
#include "commands/options/view.h"
#include "views/tui/screen.h"

/* Adding 0 widens a result of unknown type as it is shown. */
#define FAILED "failed=(unsigned long)(retval + 0) >= -4095"
#define TABLE_SIZE (8 << 20)

struct settings {
	struct rule_settings live;
	struct filter_options filter;
	bool no_callers;
};

static int watch(struct settings *settings)
{
	struct capture_plan *plan = &settings->live.plan;
	struct rule *rule = &plan->rule;
	struct output output;

	if (screen_check("ktrail latency -i 1") || output_open(&output, NULL))
		return -1;
	rule->sum_latency = true;
	rule->by = settings->no_callers ? 0 : KTRAIL_BY_STACK;
	rule->ring_size = KTRAIL_MIN_RING_SIZE;
	array_push(&rule->value_spec.keys, xstrdup(FAILED));
	rule->value_spec.own_keys = true;
	plan->verb = "timing";
	return capture_to_output(plan,
				 filter_sink_new(top_sink_new(&output, !settings->no_callers),
						 &settings->filter),
				 &output);
}

static int run(int argc, char **argv)
{
	struct settings settings = { .live.plan = { .interval = NS_PER_S,
						    .rule.table_size = TABLE_SIZE } };
	struct arguments arguments = command_parse(&top_command, argc, argv, &settings);
	int status;

	if (!arguments.count)
		command_misuse(&top_command, "name the functions to watch, as in 'sys:*'");
	rule_settings_finish(&top_command, &settings.live, &arguments);
	status = watch(&settings);
	filter_options_free(&settings.filter);
	rule_release(&settings.live.plan.rule);
	return status;
}

static const struct option_spec options[] = {
	{ "interval", 'i', "TIME", "renew the table this often (default: 1)", option_seconds,
	  offsetof(struct settings, live.plan.interval) },
	{ "no-callers", 0, NULL, "do not find the callers, which makes each call cheaper",
	  option_flag, offsetof(struct settings, no_callers) },
	{ "hide", 0, "PATTERN", "hide these functions, as callers too; repeatable", option_pattern,
	  offsetof(struct settings, filter.hide.patterns) },
	{ "buffer", 'b', "SIZE", "the table of each CPU (default: 8M)", option_table_size,
	  offsetof(struct settings, live.plan.rule.table_size) },
	{ 0 },
};

static const struct option_group groups[] = {
	{ "Options", options, 0 },
	{ "Which calls to count", choice_options, offsetof(struct settings, live.plan.rule) },
	{ "Which calls to count", condition_options,
	  offsetof(struct settings, live.plan.rule.value_spec) },
	{ "Whom to trace", task_filter_options, offsetof(struct settings, live.plan.rule) },
	{ "When to stop", limit_options, offsetof(struct settings, live.plan.rule) },
	{ 0 },
};

static const struct example examples[] = {
	{ "sudo ktrail top 'sys:*'", "which syscalls are busy, slow or failing" },
	{ "sudo ktrail top 'ext4:*' -p 1234", "one process in a file system" },
	{ "sudo ktrail top mutex_lock -t 1ms", "then Enter: who waits long for a mutex" },
	{ 0 },
};

const struct command top_command = {
	.name = "top",
	.summary = "watch the rates, percentiles and errors of functions",
	.usage = "[OPTION...] TARGET...",
	.description =
		"Shows a table of functions that is renewed every second. The kernel sums their\n"
		"calls, so none is recorded. Enter shows who calls a function, '?' lists the keys,\n"
		"and 'q' quits and prints the totals. Needs root.\n\n" TARGET_HELP,
	.groups = groups,
	.examples = examples,
	.run = run,
};
