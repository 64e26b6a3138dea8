// SPDX-License-Identifier: GPL-2.0
/* The options that trace, record and hook share. */
#include "commands/options/rule.h"

#include "base/alloc.h"
#include "base/message.h"
#include "base/text.h"
#include "base/units.h"
#include "commands/options/command_line.h"
#include "commands/options/help.h"
#include "control/packet_filter.h"
#include "control/user_target.h"

/* Rounds up to a power of two. */
static int set_buffer_size(uint32_t *size, const char *option, const char *value, uint32_t least)
{
	uint64_t wanted;

	if (parse_size(option, value, &wanted))
		return -1;
	if (wanted < least || wanted > KTRAIL_MAX_RING_SIZE)
		return msg_error("%s: '%s' is out of range; give %uK to %uG", option, value,
				 least >> 10, KTRAIL_MAX_RING_SIZE >> 30);
	for (*size = least; *size < wanted;)
		*size *= 2;
	return 0;
}

static int set_ring_size(void *field, const char *option, const char *value)
{
	return set_buffer_size(field, option, value, KTRAIL_MIN_RING_SIZE);
}

int option_table_size(void *field, const char *option, const char *value)
{
	return set_buffer_size(field, option, value, KTRAIL_MIN_TABLE_SIZE);
}

int option_refuse_g(void *field UNUSED, const char *option UNUSED, const char *value UNUSED)
{
	msg_error(
		"-g is perf's option; ktrail records the stack of each outermost call without it");
	msg_hint(
		"--graph (-G) shows all that a function calls, and 'ktrail profile cpu' samples stacks");
	return -1;
}

static int add_exclusion(void *field, const char *option UNUSED, const char *value)
{
	struct rule *rule = container_of(field, struct rule, exclusions);

	return target_is_user(value) ? user_target_parse(&rule->user_exclusions, value) :
				       target_parse(field, value);
}

static int add_callee(void *field, const char *option, const char *value)
{
	if (!target_is_user(value))
		return target_parse(field, value);
	msg_error("%s: '%s' is a user function, and a graph has only kernel functions", option,
		  value);
	msg_hint("to record its calls too, give it as a TARGET of trace or record");
	return -1;
}

const struct option_spec graph_options[] = {
	{ "graph", 'G', NULL, "every kernel function that is called beneath the targets",
	  option_flag, offsetof(struct rule, graph) },
	{ "only", 0, "TARGET", "with --graph: hook only these beneath them; may be repeated",
	  add_callee, offsetof(struct rule, callees) },
	{ "lines", 0, NULL, "the source lines that run inside the targets; needs debug data",
	  option_flag, offsetof(struct rule, lines) },
	{ "depth", 'D', "N", "no more than N levels, the outermost call included", option_count,
	  offsetof(struct rule, depth) },
	{ "exclude", 'N', "TARGET", "not these functions, nor what they call; may be repeated",
	  add_exclusion, offsetof(struct rule, exclusions) },
	{ 0 },
};

static int set_track(void *field, const char *option, const char *value)
{
	const char **track = field;

	if (*track)
		return msg_error("%s: one trace follows one kind of object", option);
	*track = value + (strncmp(value, "struct ", strlen("struct ")) ? 0 : strlen("struct "));
	return 0;
}

static int set_packet_filter(void *field, const char *option, const char *value)
{
	struct rule *rule = container_of(field, struct rule, packet_filter);

	rule->packet_filter = value;
	return set_track(&rule->value_spec.track, option, "sk_buff") ?: packet_filter_check(value);
}

const struct option_spec follow_options[] = {
	{ "async", 0, NULL, "the work that the calls hand off, and what ends their waits",
	  option_flag, offsetof(struct rule, async) },
	{ "track", 0, "TYPE", "each object of this struct, through the functions that take it",
	  set_track, offsetof(struct rule, value_spec.track) },
	{ "packet", 0, "FILTER", "each packet that matches this filter, as for tcpdump",
	  set_packet_filter, offsetof(struct rule, packet_filter) },
	{ 0 },
};

const struct option_spec choice_options[] = {
	{ "slower-than", 't', "TIME", "only calls that take this long, as in 5ms", option_time,
	  offsetof(struct rule, slower_than) },
	{ "no-interrupts", 0, NULL, "no calls made by interrupts", option_flag,
	  offsetof(struct rule, no_interrupts) },
	{ 0 },
};

const struct option_spec task_filter_options[] = {
	{ "pid", 'p', "PID,...", "these processes, with all their threads", task_filter_parse_ids,
	  offsetof(struct rule, task_filter.pids) },
	{ "tid", 0, "TID,...", "these threads", task_filter_parse_ids,
	  offsetof(struct rule, task_filter.tids) },
	{ "children", 0, NULL, "with --pid or --tid: also their descendants", option_flag,
	  offsetof(struct rule, task_filter.children) },
	{ "comm", 0, "NAME,...", "tasks of these names", task_filter_parse_comms,
	  offsetof(struct rule, task_filter.comms) },
	{ "cgroup", 0, "PATH", "tasks in this cgroup or below it", option_string,
	  offsetof(struct rule, task_filter.cgroup) },
	{ "cpu", 'C', "LIST", "calls made on these CPUs, as in 0,4-7", task_filter_parse_cpus,
	  offsetof(struct rule, task_filter.cpus) },
	{ "all", 'a', NULL, "everyone, kworkers and interrupts too; the default without CMD",
	  option_flag, offsetof(struct rule, task_filter.all) },
	{ 0 },
};

const struct option_spec limit_options[] = {
	{ "duration", 'd', "TIME", "after this long, as in 5 or 200ms, even if CMD ends sooner",
	  option_seconds, offsetof(struct rule, duration) },
	{ "count", 'n', "N", "after N outermost calls, with all that is nested in them",
	  option_count, offsetof(struct rule, count) },
	{ 0 },
};

const struct option_spec hook_options[] = {
	{ "entry-only", 0, NULL, "no returns, and so no durations; touches no return address",
	  option_flag, offsetof(struct rule_settings, plan.rule.entry_only) },
	{ "no-stack", 0, NULL, "record no stacks; by default each outermost call has its own",
	  option_flag, offsetof(struct rule_settings, plan.rule.no_stack) },
	{ "all-stacks", 0, NULL, "record the stack of every call, nested ones too", option_flag,
	  offsetof(struct rule_settings, plan.rule.all_stacks) },
	{ "buffer", 'b', "SIZE", "the ring of each CPU (default: 4M; 1M for standing hooks)",
	  set_ring_size, offsetof(struct rule_settings, plan.rule.ring_size) },
	{ "dry-run", 0, NULL, "print the functions that would be hooked, and do no more",
	  option_flag, offsetof(struct rule_settings, dry_run) },
	{ "call-graph", 'g', NULL, NULL, option_refuse_g, 0 },
	{ 0 },
};

const struct option_spec user_options[] = {
	{ "user-stack", 'u', NULL, "record the user stack wherever a kernel stack is", option_flag,
	  offsetof(struct rule_settings, user_stack) },
	{ 0 },
};

static void exit_for_target(void)
{
	exit(failure_status() == FAILURE_WITH_COMMAND ? FAILURE_WITH_COMMAND : MISUSE_STATUS);
}

void parse_targets(char **operands, int count, string_array *targets)
{
	for (int i = 0; i < count; i++)
		if (target_parse(targets, operands[i]))
			exit_for_target();
}

void parse_rule_targets(char **operands, int count, string_array *targets, string_array *user)
{
	for (int i = 0; i < count; i++)
		if (user && target_is_user(operands[i]) ? user_target_parse(user, operands[i]) :
							  target_parse_any(targets, operands[i]))
			exit_for_target();
}

static void finish_user_options(const struct command *command, struct rule_settings *settings)
{
	const struct stack_options *stack = &settings->stack;
	struct rule *rule = &settings->plan.rule;

	if (rule->user_exclusions.count && !command->takes_user_targets)
		command_misuse(command, "only trace and record can exclude user functions");
	if (rule->user_targets.count && !rule->targets.count &&
	    (rule->graph || value_spec_given(&rule->value_spec)))
		command_misuse(
			command,
			"graphs, values and conditions are of kernel functions; add one, such as 'sys:*'");
	rule->symbols = stack->symbols;
	if (!settings->user_stack) {
		if (stack->unwind || stack->size)
			command_misuse(command, "the options for user stacks need -u");
		return;
	}
	if (rule->no_stack || !rule_has_targets(rule))
		command_misuse(command, "-u needs a TARGET, and cannot go with --no-stack");
	rule->user_stacks = stack->unwind == UNWIND_FP ? KTRAIL_USER_STACKS_FRAMES :
							 KTRAIL_USER_STACKS_BYTES;
	rule->user_bytes = stack->size ?: DEFAULT_STACK_SIZE;
}

/* An option that needs to see calls return, or NULL. */
static const char *return_time_option(const struct rule *rule)
{
	if (rule->graph)
		return "--graph";
	if (rule->lines)
		return "--lines";
	if (rule->async)
		return "--async";
	if (rule->slower_than)
		return "--slower-than";
	if (rule->value_spec.errors)
		return "--errors";
	if (rule->value_spec.at_return.count)
		return "--at-return";
	if (rule->value_spec.condition && condition_uses_result(rule->value_spec.condition))
		return "a condition on retval";
	return NULL;
}

static bool is_instant(const char *target)
{
	return target_is_tracepoint(target) || target_is_probe(target);
}

static bool has_only(const struct rule *rule, bool (*is)(const char *target))
{
	for (size_t i = 0; i < rule->targets.count; i++)
		if (!is(rule->targets.items[i]))
			return false;
	return rule->targets.count && !rule->user_targets.count && !rule->value_spec.span;
}

static void finish_follow_options(const struct command *command, struct rule *rule)
{
	const char *option = rule->packet_filter ? "--packet" : "--track";

	if (rule->async && (!rule->targets.count || rule->user_targets.count))
		command_misuse(command, "--async needs a TARGET, and only kernel functions");
	if (!rule->value_spec.track)
		return;
	if (rule->graph || rule->async || rule->user_targets.count || rule->user_exclusions.count)
		command_misuse(command, "%s cannot go with --graph, --async or user functions",
			       option);
	if (task_filter_given(&rule->task_filter) && !rule->task_filter.all)
		command_misuse(command,
			       "%s follows objects through every task; choose them with --if",
			       option);
	rule->task_filter.all = true;
}

/* An option that only the hooks themselves can honour, or NULL. */
static const char *hook_time_option(const struct rule *rule)
{
	if (rule->task_filter.cgroup)
		return "--cgroup";
	if (rule->task_filter.children)
		return "--children";
	if (rule->all_stacks)
		return "--all-stacks";
	if (rule->entry_only)
		return "--entry-only";
	if (rule_is_detailed(rule))
		return "the options for graphs, values and conditions";
	return rule->ring_size ? "--buffer" : NULL;
}

static void check_standing(const struct command *command, const struct rule_settings *settings)
{
	const struct capture_plan *plan = &settings->plan;
	const char *option = hook_time_option(&plan->rule);

	if (settings->dry_run)
		command_misuse(command, "--dry-run needs a TARGET");
	if (option)
		command_misuse(command,
			       "without a TARGET this reads the standing hooks, so give %s to "
			       "'ktrail hook add'",
			       option);
	if (plan->no_follow && (plan->cmd || plan->rule.duration))
		command_misuse(command, "--no-follow exits at once, so it cannot go with %s",
			       plan->cmd ? "a command" : "--duration");
	if (plan->cmd && !task_filter_given(&plan->rule.task_filter))
		command_misuse(command,
			       "name a function before '--', or add -a to read the standing hooks "
			       "while '%s' runs",
			       plan->cmd[0]);
}

void rule_settings_finish(const struct command *command, struct rule_settings *settings,
			  const struct arguments *arguments)
{
	struct capture_plan *plan = &settings->plan;
	struct rule *rule = &plan->rule;

	rule->cmd = plan->cmd = arguments->cmd;
	rule->value_spec.graph = rule->graph;
	plan->command_line = command_line();
	parse_rule_targets(arguments->operands, arguments->count, &rule->targets,
			   command->takes_user_targets ? &rule->user_targets : NULL);
	finish_user_options(command, settings);
	finish_follow_options(command, rule);
	/* Whoever changes a variable is seldom the command itself. */
	if (has_only(rule, target_is_watch) && !task_filter_given(&rule->task_filter))
		rule->task_filter.all = true;
	if (rule->task_filter.all && task_filter_names_tasks(&rule->task_filter))
		command_misuse(command,
			       "-a means everyone, so it cannot go with --pid, --tid, --comm or "
			       "--cgroup");
	if (rule->task_filter.children && !task_filter_has_ids(&rule->task_filter) &&
	    (!plan->cmd || task_filter_given(&rule->task_filter)))
		command_misuse(command, "--children needs --pid or --tid");
	if (rule->callees.count && !rule->graph)
		command_misuse(command, "--only chooses among the functions beneath a target, so "
					"add --graph, or name them as targets");
	if (rule->no_stack && rule->all_stacks)
		command_misuse(command, "give --no-stack or --all-stacks, not both");
	if (rule->entry_only && return_time_option(rule))
		command_misuse(command,
			       "%s needs to see calls return, so it cannot go with "
			       "--entry-only",
			       return_time_option(rule));
	if (has_only(rule, is_instant) && return_time_option(rule))
		command_misuse(
			command,
			"%s needs a call that returns, and a tracepoint, a place or a watchpoint is an instant; add a function",
			return_time_option(rule));
	if (!rule_has_targets(rule))
		check_standing(command, settings);
	else if (plan->no_follow)
		command_misuse(command,
			       "--no-follow is for reading standing hooks, with no TARGET");
}
