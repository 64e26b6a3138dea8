// SPDX-License-Identifier: GPL-2.0
/* Option tables that the commands with a view share. */
#include "commands/options/view.h"

#include "base/alloc.h"
#include "base/message.h"
#include "base/units.h"

int option_pattern(void *field, const char *option, const char *value)
{
	pattern_array *patterns = field;

	if (!*value)
		return msg_error("%s: the value is empty", option);
	array_push(patterns, value);
	return 0;
}

static int check_range(const struct filter_options *filter)
{
	if (filter->until && filter->since > filter->until)
		return msg_error("--since %s is later than --until %s",
				 format_time(filter->since).text, format_time(filter->until).text);
	return 0;
}

static int set_since(void *field, const char *option, const char *value)
{
	struct filter_options *filter = field;

	return parse_time(option, value, NS_PER_S, &filter->since) ?: check_range(filter);
}

static int set_until(void *field, const char *option, const char *value)
{
	struct filter_options *filter = field;

	return option_seconds(&filter->until, option, value) ?: check_range(filter);
}

#define FILTER(member) offsetof(struct filter_options, member)

const struct option_spec filter_option_specs[] = {
	{ "function", 'F', "PATTERN", "only these functions and what is beneath them; repeatable",
	  option_pattern, FILTER(functions) },
	{ "exclude", 'N', "PATTERN", "not these functions nor what is beneath them; repeatable",
	  option_pattern, FILTER(excluded) },
	{ "depth", 'D', "N", "only N levels of calls", option_count, FILTER(depth) },
	{ "slower-than", 't', "TIME", "only calls that took this long, as in 5ms", option_time,
	  FILTER(slower_than) },
	{ "since", 0, "TIME", "only from this long after the run's start, as in 1.5 or 200ms",
	  set_since, 0 },
	{ "until", 0, "TIME", "only up to this long after the run's start", set_until, 0 },
	{ "pid", 'p', "PID,...", "only these processes", task_filter_parse_ids,
	  FILTER(task_filter.pids) },
	{ "tid", 0, "TID,...", "only these threads", task_filter_parse_ids,
	  FILTER(task_filter.tids) },
	{ "comm", 0, "NAME,...", "only tasks of these names", task_filter_parse_comms,
	  FILTER(task_filter.comms) },
	{ "cpu", 'C', "LIST", "only what began on these CPUs, as in 0,4-7", task_filter_parse_cpus,
	  FILTER(task_filter.cpus) },
	{ "no-interrupts", 0, NULL, "leave out interrupts", option_flag, FILTER(no_interrupts) },
	{ 0 },
};

#define COST_OPTION(offset)                                                                \
	{                                                                                  \
		"subtract-cost", 0, NULL, "take the tracer's measured cost off all times", \
			option_flag, offset                                                \
	}

const struct option_spec cost_option_specs[] = {
	COST_OPTION(FILTER(subtract_cost)),
	{ 0 },
};

static int add_field(struct tree_fields *fields, const char *option, const char *name)
{
	static const char *const names[FIELDS + 2] = {
		[FIELD_TIME] = "time",	     [FIELD_DMESG] = "dmesg",
		[FIELD_ELAPSED] = "elapsed", [FIELD_CPU] = "cpu",
		[FIELD_COMM] = "comm",	     [FIELD_PID] = "pid",
		[FIELD_TID] = "tid",	     [FIELD_DURATION] = "duration",
		[FIELD_SELF] = "self",	     [FIELD_OFFCPU] = "offcpu",
		[FIELDS] = "none",
	};
	int field = option_choose(option, name, names);

	if (field < 0)
		return -1;
	if (field != FIELDS && !memchr(fields->list, field, fields->count))
		fields->list[fields->count++] = field;
	return 0;
}

static int set_fields(void *field, const char *option, const char *value)
{
	struct tree_fields *fields = field;
	bool more = *value == '+';
	char *copy = xstrdup(value + more), *rest = copy, *name;
	int status = 0;

	*fields = (struct tree_fields){ .chosen = true };
	while (!status && (name = strsep(&rest, ",")))
		status = add_field(fields, option, name);
	if (more && !status)
		status = add_field(fields, option, "duration") ?: add_field(fields, option, "tid");
	free(copy);
	return status;
}

const struct option_spec tree_option_specs[] = {
	{ "fields", 'f', "LIST",
	  "the columns, from time, dmesg, elapsed, cpu, comm, pid, tid, duration, self and offcpu "
	  "(default: duration,tid); +LIST adds to those; none suits diff",
	  set_fields, offsetof(struct tree_options, fields) },
	{ "no-fold", 0, NULL, "give each of a run of equal calls its own lines", option_flag,
	  offsetof(struct tree_options, no_fold) },
	{ "interrupts", 0, NULL,
	  "show the calls of interrupts that strike a graph, not one line each", option_flag,
	  offsetof(struct tree_options, interrupts) },
	{ "by-time", 0, NULL, "one order of time across tasks, in place of blocks", option_flag,
	  offsetof(struct tree_options, by_time) },
	COST_OPTION(offsetof(struct tree_options, filter.subtract_cost)),
	{ 0 },
};

static int add_key(void *field, const char *option, const char *value)
{
	struct latency_keys *keys = field;

	if (!strcmp(value, "stack"))
		keys->stack = true;
	else if (!strcmp(value, "comm"))
		keys->comm = true;
	else if (!strcmp(value, "pid"))
		keys->pid = true;
	else
		return option_pattern(&keys->values, option, value);
	return 0;
}

const struct option_spec latency_option_specs[] = {
	{ "by", 0, "KEY", "a row for each stack, comm, pid or value of an expression; repeatable",
	  add_key, offsetof(struct latency_options, by) },
	{ "interval", 'i', "TIME", "print and start afresh this often, as in 1 or 500ms",
	  option_seconds, offsetof(struct latency_options, interval) },
	{ "json", 0, NULL, "print one JSON object; with --interval, one a line", option_flag,
	  offsetof(struct latency_options, json) },
	{ "no-histogram", 0, NULL, "print only the table", option_flag,
	  offsetof(struct latency_options, no_histogram) },
	{ 0 },
};

const struct option_spec pager_option_specs[] = {
	{ "no-pager", 0, NULL, "on a terminal, do not start $PAGER or less", option_flag, 0 },
	{ 0 },
};
