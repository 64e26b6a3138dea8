// SPDX-License-Identifier: GPL-2.0
/* The options of ktrail profile. */
#include "commands/options/profile.h"

#include "base/units.h"
#include "capture/profile/states.h"
#include "commands/options/rule.h"
#include "commands/options/stack.h"
#include "recording/writer.h"

/* The kernel's sampling timer goes no faster. */
#define MAX_FREQUENCY 100000

static int set_frequency(void *field, const char *option, const char *value)
{
	return parse_number(option, value, 1, MAX_FREQUENCY, field);
}

static int set_stacks(void *field, const char *option, const char *value)
{
	int choice = option_choose(option, value,
				   (const char *const[]){ "both", "user", "kernel", NULL });

	*(enum stacks *)field = MAX(choice, 0);
	return choice < 0 ? -1 : 0;
}

static int set_threads(void *field, const char *option, const char *value)
{
	int choice = option_choose(option, value,
				   (const char *const[]){ "all", "user", "kernel", NULL });

	*(enum ktrail_threads *)field = MAX(choice, 0);
	return choice < 0 ? -1 : 0;
}

static int set_weight(void *field, const char *option, const char *value)
{
	int choice = option_choose(option, value, (const char *const[]){ "bytes", "calls", NULL });

	*(bool *)field = choice > 0;
	return choice < 0 ? -1 : 0;
}

static int set_time(void *field, const char *option, const char *value)
{
	return parse_time(option, value, 0, field);
}

static int set_buffer(void *field, const char *option, const char *value)
{
	const struct option_spec *spec = hook_options;

	while (strcmp(spec->name, "buffer"))
		spec++;
	return spec->set(field, option, value);
}

static const struct option_spec stop_options[] = {
	{ "duration", 'd', "TIME", "after this long, as in 5 or 200ms, even if CMD ends sooner",
	  option_seconds, offsetof(struct rule, duration) },
	{ "count", 'n', "N", "after N samples (cpu, proc)", option_count,
	  offsetof(struct rule, count) },
	{ 0 },
};

static const struct option_spec side_options[] = {
	{ "stacks", 0, "user|kernel", "take only that part of each stack (default: both)",
	  set_stacks, offsetof(struct profile_settings, plan.stack.stacks) },
	{ "call-graph", 'g', NULL, "ignored: profiles always take stacks", option_flag,
	  offsetof(struct profile_settings, call_graph) },
	{ 0 },
};

static const struct option_spec kind_options[] = {
	{ "frequency", 'F', "HZ", "cpu, proc: samples a second (default: 999 and 49)",
	  set_frequency, offsetof(struct profile_plan, frequency) },
	{ "idle", 0, NULL, "cpu, proc: also idle CPUs, or kernel threads at rest", option_flag,
	  offsetof(struct profile_plan, idle) },
	{ "state", 0, "STATE,...", "waits, proc: only these, as in uninterruptible or D or 2",
	  states_parse, offsetof(struct profile_plan, states) },
	{ "threads", 0, "user|kernel", "waits: only those of user or of kernel threads",
	  set_threads, offsetof(struct profile_plan, rule.threads) },
	{ "slower-than", 't', "TIME", "waits: only those that last this long, as in 5ms", set_time,
	  offsetof(struct profile_plan, rule.slower_than) },
	{ "weight", 0, "bytes|calls", "memory: what a stack weighs (default: bytes)", set_weight,
	  offsetof(struct profile_plan, by_calls) },
	{ "kernel", 0, NULL, "leaks: of the kernel's memory, not of malloc()'s", option_flag,
	  offsetof(struct profile_plan, kernel_memory) },
	{ "older-than", 0, "TIME", "leaks: only what is this old at the end, as in 2s", set_time,
	  offsetof(struct profile_plan, older_than) },
	{ 0 },
};

static const struct option_spec options[] = {
	{ "table-size", 0, "SIZE", "where each CPU sums stacks in the kernel (default: 2M)",
	  option_table_size, offsetof(struct profile_settings, plan.rule.table_size) },
	{ "buffer", 'b', "SIZE", "the ring of each CPU (default: to suit the kind and -F)",
	  set_buffer, offsetof(struct profile_settings, plan.rule.ring_size) },
	{ "output", 'o', "FILE",
	  "write to FILE (default: " RECORDING_DEFAULT_PATH "); a .svg or .html is drawn as well",
	  option_string, offsetof(struct profile_settings, output) },
	{ 0 },
};

const struct option_group profile_groups[] = {
	{ "Whom to profile", task_filter_options, offsetof(struct profile_settings, plan.rule) },
	{ "When to stop", stop_options, offsetof(struct profile_settings, plan.rule) },
	{ "Stacks", side_options, 0 },
	{ "Stacks", user_stack_options, offsetof(struct profile_settings, plan.stack) },
	{ "For some kinds", kind_options, offsetof(struct profile_settings, plan) },
	{ "Options", options, 0 },
	{ 0 },
};
