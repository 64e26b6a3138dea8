// SPDX-License-Identifier: GPL-2.0
/* The task filter: the processes, threads, names, CPUs and cgroup to trace or show. */
#include "model/task_filter.h"

#include "base/alloc.h"
#include "base/message.h"
#include "base/units.h"

#define MAX_CPUS 8192

typedef int parse_item(void *field, const char *option, char *item);

static int parse_list(void *field, const char *option, const char *value, parse_item *parse)
{
	char *copy = xstrdup(value), *rest = copy, *item;
	int status = 0;

	while (!status && (item = strsep(&rest, ",")))
		status = *item ? parse(field, option, item) :
				 msg_error("%s: '%s' has an empty item", option, value);
	free(copy);
	return status;
}

static int parse_id(void *field, const char *option, char *item)
{
	u32_array *ids = field;
	uint64_t id;

	if (parse_number(option, item, 1, INT32_MAX, &id))
		return -1;
	if (u32_array_has(ids, id))
		return 0;
	if (ids->count == KTRAIL_MAX_IDS)
		return msg_error("%s takes at most %d ids; try --comm or --cgroup", option,
				 KTRAIL_MAX_IDS);
	array_push(ids, id);
	return 0;
}

static int parse_comm(void *field, const char *option, char *item)
{
	comm_array *comms = field;
	struct comm comm = { "" };

	if (comms->count == KTRAIL_MAX_IDS)
		return msg_error("%s takes at most %d names", option, KTRAIL_MAX_IDS);
	memcpy(comm.text, item, strnlen(item, sizeof(comm.text) - 1));
	array_push(comms, comm);
	return 0;
}

static int parse_cpu_range(void *field, const char *option, char *item)
{
	u32_array *cpus = field;
	char *dash = strchr(item + 1, '-');
	uint64_t first, last;

	if (dash)
		*dash = '\0';
	if (parse_number(option, item, 0, MAX_CPUS - 1, &first) ||
	    parse_number(option, dash ? dash + 1 : item, first, MAX_CPUS - 1, &last))
		return -1;
	for (uint64_t cpu = first; cpu <= last; cpu++)
		*array_slot(cpus, cpu / 32) |= 1U << cpu % 32;
	return 0;
}

int task_filter_parse_ids(void *ids, const char *option, const char *value)
{
	return parse_list(ids, option, value, parse_id);
}

int task_filter_parse_comms(void *comms, const char *option, const char *value)
{
	return parse_list(comms, option, value, parse_comm);
}

int task_filter_parse_cpus(void *cpus, const char *option, const char *value)
{
	return parse_list(cpus, option, value, parse_cpu_range);
}

void task_filter_release(struct task_filter *task_filter)
{
	array_free(&task_filter->pids);
	array_free(&task_filter->tids);
	array_free(&task_filter->comms);
	array_free(&task_filter->cpus);
}

bool task_filter_has_ids(const struct task_filter *task_filter)
{
	return task_filter->pids.count || task_filter->tids.count;
}

bool task_filter_names_tasks(const struct task_filter *task_filter)
{
	return task_filter_has_ids(task_filter) || task_filter->comms.count || task_filter->cgroup;
}

bool task_filter_is_set(const struct task_filter *task_filter)
{
	return task_filter_names_tasks(task_filter) || task_filter->cpus.count;
}

bool task_filter_given(const struct task_filter *task_filter)
{
	return task_filter_is_set(task_filter) || task_filter->all;
}

bool task_filter_matches_task(const struct task_filter *task_filter, const struct task *task)
{
	if (task_filter_has_ids(task_filter) && !u32_array_has(&task_filter->pids, task->pid) &&
	    !u32_array_has(&task_filter->tids, task->tid))
		return false;
	for (size_t i = 0; i < task_filter->comms.count; i++)
		if (!strcmp(task_filter->comms.items[i].text, task->comm))
			return true;
	return !task_filter->comms.count;
}

bool cpu_mask_has(const u32_array *cpus, uint32_t cpu)
{
	return cpu / 32 < cpus->count && cpus->items[cpu / 32] >> cpu % 32 & 1;
}

bool task_filter_matches_cpu(const struct task_filter *task_filter, uint32_t cpu)
{
	return !task_filter->cpus.count || cpu_mask_has(&task_filter->cpus, cpu);
}

static void add_name(struct buffer *text, bool as_option, const char *name)
{
	if (text->length)
		buffer_puts(text, as_option ? " " : ", ");
	buffer_printf(text, "%s%s", as_option ? "--" : "", name);
}

static void add_ids(struct buffer *text, bool as_option, const char *name, const u32_array *ids)
{
	if (ids->count)
		add_name(text, as_option, name);
	for (size_t i = 0; i < ids->count; i++)
		buffer_printf(text, "%c%u", i ? ',' : ' ', ids->items[i]);
}

static void add_cpus(struct buffer *text, const u32_array *cpus)
{
	char separator = ' ';

	for (uint32_t cpu = 0; cpu < cpus->count * 32; cpu++) {
		if (!cpu_mask_has(cpus, cpu))
			continue;
		if (!cpu || !cpu_mask_has(cpus, cpu - 1))
			buffer_printf(text, "%c%u", separator, cpu);
		else if (!cpu_mask_has(cpus, cpu + 1))
			buffer_printf(text, "-%u", cpu);
		separator = ',';
	}
}

void task_filter_describe(const struct task_filter *task_filter, bool as_options,
			  struct buffer *text)
{
	add_ids(text, as_options, "pid", &task_filter->pids);
	add_ids(text, as_options, "tid", &task_filter->tids);
	if (task_filter->children)
		add_name(text, as_options, as_options ? "children" : "with children");
	if (task_filter->comms.count)
		add_name(text, as_options, "comm");
	for (size_t i = 0; i < task_filter->comms.count; i++)
		buffer_printf(text, "%c%s", i ? ',' : ' ', task_filter->comms.items[i].text);
	if (task_filter->cgroup) {
		add_name(text, as_options, "cgroup");
		buffer_printf(text, " %s", task_filter->cgroup);
	}
	if (task_filter->cpus.count) {
		add_name(text, as_options, as_options ? "cpu" : "CPUs");
		add_cpus(text, &task_filter->cpus);
	}
}
