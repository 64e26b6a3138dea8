// SPDX-License-Identifier: GPL-2.0
/* A rule (what to hook, in which tasks, and what to record), and sending it to the module. */
#include "control/rule.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "base/message.h"
#include "base/units.h"
#include "control/lookup.h"
#include "control/packet_filter.h"
#include "control/probes.h"
#include "control/programs.h"
#include "control/track.h"
#include "control/user_target.h"
#include "control/watchpoints.h"
#include "model/links.h"
#include "os/tasks.h"

struct hook_visit {
	reply_handler *handler;
	void *context;
};

void rule_release(struct rule *rule)
{
	string_array_free(&rule->targets);
	string_array_free(&rule->callees);
	string_array_free(&rule->observed);
	string_array_free(&rule->exclusions);
	string_array_free(&rule->user_targets);
	string_array_free(&rule->user_exclusions);
	for (size_t i = 0; i < rule->user_files.count; i++) {
		free(rule->user_files.items[i].path);
		close(rule->user_files.items[i].fd);
	}
	array_free(&rule->user_files);
	for (size_t i = 0; i < rule->probes.count; i++)
		free(rule->probes.items[i].name);
	array_free(&rule->probes);
	probes_release(rule);
	task_filter_release(&rule->task_filter);
	value_spec_release(&rule->value_spec);
	match_array_free(&rule->matches);
	programs_release(rule);
	address_cache_release(&rule->addresses);
}

bool rule_is_detailed(const struct rule *rule)
{
	return rule->graph || rule->lines || rule->async || rule->depth || rule->exclusions.count ||
	       rule->no_interrupts || rule->user_exclusions.count || rule->entry_only ||
	       rule->slower_than || value_spec_given(&rule->value_spec);
}

static int check_list(struct control *control, struct debug_data *data, string_array *targets)
{
	match_array matches = { 0 };
	int status = lookup_for_rule(control, targets, data, NULL, &matches);

	match_array_free(&matches);
	return status;
}

int rule_check_targets(struct control *control, struct rule *rule)
{
	struct debug_data data = { rule };
	bool failed = user_targets_resolve(rule) || probes_take_targets(control, rule, &data) ||
		      lookup_for_rule(control, &rule->targets, &data, rule, &rule->matches) ||
		      check_list(control, &data, &rule->callees) ||
		      check_list(control, &data, &rule->observed) ||
		      check_list(control, &data, &rule->exclusions) ||
		      (rule->lines && probes_add_lines(rule, &data)) ||
		      (rule->value_spec.track && track_find_targets(control, rule));

	debug_data_release(&data);
	return failed ? -1 : 0;
}

static void add_option(struct buffer *text, const char *option)
{
	buffer_printf(text, "%s%s", text->length ? " " : "", option);
}

static void add_each(struct buffer *text, const char *option, const string_array *values)
{
	for (size_t i = 0; i < values->count; i++) {
		add_option(text, option);
		add_option(text, values->items[i]);
	}
}

void rule_describe_choice(const struct rule *rule, struct buffer *text)
{
	struct buffer value_spec = { 0 };

	if (rule->graph)
		add_option(text, "--graph");
	if (rule->lines)
		add_option(text, "--lines");
	if (rule->async)
		add_option(text, "--async");
	if (rule->value_spec.track) {
		add_option(text, rule->packet_filter ? "--packet" : "--track");
		buffer_printf(text, rule->packet_filter ? " '%s'" : " %s",
			      rule->packet_filter ?: rule->value_spec.track);
	}
	add_each(text, "--only", &rule->callees);
	if (rule->depth) {
		add_option(text, "--depth");
		add_option(text, format_number(rule->depth).text);
	}
	add_each(text, "--exclude", &rule->exclusions);
	add_each(text, "--exclude", &rule->user_exclusions);
	if (rule->entry_only)
		add_option(text, "--entry-only");
	if (rule->no_interrupts)
		add_option(text, "--no-interrupts");
	if (rule->slower_than) {
		add_option(text, "--slower-than");
		buffer_printf(text, " %.9gms", (double)rule->slower_than / NS_PER_MS);
	}
	value_spec_describe(&rule->value_spec, &value_spec);
	if (value_spec.length)
		add_option(text, buffer_string(&value_spec) + (*value_spec.data == ' '));
	buffer_free(&value_spec);
}

/* The options, as `hook ls` shows them. */
static void add_note(struct nl_msg *request, const struct rule *rule)
{
	struct buffer note = { 0 };
	char *text;

	task_filter_describe(&rule->task_filter, true, &note);
	if (rule->no_stack || rule->all_stacks)
		buffer_puts(&note, rule->no_stack ? " --no-stack" : " --all-stacks");
	if (rule->count)
		buffer_printf(&note, " --count %" PRIu64, rule->count);
	if (rule->duration)
		buffer_printf(&note, " --duration %.9gs", (double)rule->duration / NS_PER_S);
	rule_describe_choice(rule, &note);
	text = buffer_string(&note);
	text += *text == ' ';
	if (strlen(text) >= KTRAIL_MAX_COMMENT_LEN)
		memcpy(text + KTRAIL_MAX_COMMENT_LEN - sizeof("..."), "...", sizeof("..."));
	if (*text)
		request_add_string(request, KTRAIL_A_COMMENT, text);
	buffer_free(&note);
}

static void add_words(struct nl_msg *request, int type, const u32_array *words)
{
	if (words->count)
		request_add(request, type, words->items, words->count * sizeof(*words->items));
}

static void add_task_filter(struct nl_msg *request, const struct task_filter *task_filter,
			    pid_t exec_pid)
{
	add_words(request, KTRAIL_A_PIDS, &task_filter->pids);
	add_words(request, KTRAIL_A_TIDS, &task_filter->tids);
	add_words(request, KTRAIL_A_CPUS, &task_filter->cpus);
	if (task_filter->comms.count)
		request_add(request, KTRAIL_A_COMMS, task_filter->comms.items,
			    task_filter->comms.count * sizeof(*task_filter->comms.items));
	if (exec_pid)
		request_add_u32(request, KTRAIL_A_EXEC_PID, exec_pid);
	if (exec_pid || (task_filter->children && task_filter_has_ids(task_filter)))
		request_add(request, KTRAIL_A_CHILDREN, NULL, 0);
}

static void add_flag(struct nl_msg *request, int type, bool set)
{
	if (set)
		request_add(request, type, NULL, 0);
}

static void add_choice(struct nl_msg *request, const struct rule *rule)
{
	add_flag(request, KTRAIL_A_GRAPH, rule->graph);
	add_flag(request, KTRAIL_A_ENTRY_ONLY, rule->entry_only);
	add_flag(request, KTRAIL_A_NO_INTERRUPTS, rule->no_interrupts);
	add_flag(request, KTRAIL_A_ERRORS, rule->value_spec.errors);
	if (rule->depth)
		request_add_u32(request, KTRAIL_A_DEPTH, MIN(rule->depth, UINT32_MAX));
	if (rule->slower_than)
		request_add_u64(request, KTRAIL_A_SLOWER_THAN, rule->slower_than);
	if (rule->sum_latency)
		request_add_u32(request, KTRAIL_A_SUM_BY, rule->by);
}

static void add_follow(struct nl_msg *request, const struct rule *rule)
{
	if (rule->async)
		request_add_u32(request, KTRAIL_A_FOLLOW, KTRAIL_FOLLOW_WORK);
	else if (rule->value_spec.track)
		request_add_u32(request, KTRAIL_A_FOLLOW, KTRAIL_FOLLOW_OBJECTS);
	else if (rule->value_spec.span)
		request_add_u32(request, KTRAIL_A_FOLLOW, KTRAIL_FOLLOW_SPANS);
}

static void add_profile(struct nl_msg *request, const struct rule *rule)
{
	const uint32_t numbers[][2] = {
		{ KTRAIL_A_USER_STACKS, rule->user_stacks },
		{ KTRAIL_A_USER_BYTES, rule->user_bytes },
		{ KTRAIL_A_PROFILE, rule->profile },
		{ KTRAIL_A_STATES, rule->states },
		{ KTRAIL_A_THREADS, rule->threads },
	};

	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		if (numbers[i][1])
			request_add_u32(request, numbers[i][0], numbers[i][1]);
	add_flag(request, KTRAIL_A_FREES, rule->frees);
}

static int send_prepare(struct control *control, const struct rule *rule, pid_t exec_pid,
			int cgroup)
{
	struct nl_msg *request = control_request(control, KTRAIL_CMD_PREPARE);

	add_task_filter(request, &rule->task_filter, exec_pid);
	if (cgroup >= 0)
		request_add_u32(request, KTRAIL_A_CGROUP_FD, cgroup);
	if (rule->no_stack || rule->all_stacks)
		request_add_u32(request, KTRAIL_A_STACKS,
				rule->no_stack ? KTRAIL_STACKS_NONE : KTRAIL_STACKS_ALL);
	if (rule->count)
		request_add_u64(request, KTRAIL_A_COUNT, rule->count);
	/* Sums stop soon enough without a deadline, and cost less. */
	if (rule->duration && !rule_sums(rule))
		request_add_u64(request, KTRAIL_A_DURATION, rule->duration);
	add_choice(request, rule);
	add_profile(request, rule);
	add_note(request, rule);
	add_follow(request, rule);
	if (rule->packet_filter && packet_filter_add(request, rule->packet_filter)) {
		nlmsg_free(request);
		return -1;
	}
	return control_call(control, "prepare the hooks", request, NULL, NULL);
}

/* @list is the flag that names the draft's list, or 0 for the targets proper. */
static int send_targets(struct control *control, const string_array *targets, int list)
{
	int status = 0;

	for (size_t sent = 0; !status && sent < targets->count;) {
		struct nl_msg *request = control_request(control, KTRAIL_CMD_ADD_TARGETS);

		add_flag(request, list, list);
		sent += request_add_targets(request, targets->items + sent, targets->count - sent);
		status = control_call(control, "add the targets", request, NULL, NULL);
	}
	return status;
}

int rule_prepare(struct control *control, struct rule *rule, pid_t exec_pid)
{
	int cgroup = rule->task_filter.cgroup ? task_filter_open_cgroup(&rule->task_filter) : -1;
	int status;

	if (rule->task_filter.cgroup && cgroup < 0)
		return -1;
	status = send_prepare(control, rule, exec_pid, cgroup);
	if (cgroup >= 0)
		close(cgroup);
	if (status || send_targets(control, &rule->targets, 0) ||
	    send_targets(control, &rule->callees, KTRAIL_A_BENEATH) ||
	    send_targets(control, &rule->observed, KTRAIL_A_OBSERVED) ||
	    send_targets(control, &rule->exclusions, KTRAIL_A_EXCLUDED) ||
	    user_probes_send(control, rule) || programs_send(control, rule) ||
	    watchpoints_prepare(control, rule))
		return -1;
	return probes_send(control, rule);
}

static int take_functions(const struct reply *reply, void *functions)
{
	const uint32_t unfollowed = reply_u32(reply, KTRAIL_A_UNFOLLOWED);
	struct buffer names = { 0 };

	*(uint32_t *)functions = reply_u32(reply, KTRAIL_A_FUNCTIONS);
	for (int via = 0; via < VIAS; via++)
		if (unfollowed >> via & 1)
			buffer_printf(&names, "%s%s", names.length ? ", " : "", via_name(via));
	if (names.length)
		msg_status(
			"this kernel has no hook for these hand-offs, so they are not followed: %s",
			buffer_string(&names));
	buffer_free(&names);
	return 0;
}

int rule_start(struct control *control, const struct rule *rule, bool standing, uint32_t *functions)
{
	struct nl_msg *request = control_request(control, KTRAIL_CMD_START);

	add_flag(request, KTRAIL_A_STANDING, standing);
	if (rule->table_size)
		request_add_u32(request, KTRAIL_A_TABLE_SIZE, rule->table_size);
	if (rule->ring_size)
		request_add_u32(request, KTRAIL_A_RING_SIZE, rule->ring_size);
	if (!control_call(control, "hook", request, take_functions, functions))
		return 0;
	if (control->error == ENOMEM && rule->ring_size > KTRAIL_MIN_RING_SIZE)
		msg_hint("--buffer takes %s for each CPU; try less",
			 format_size(rule->ring_size).text);
	return -1;
}

static int visit_hooks(const struct reply *reply, void *context)
{
	const struct hook_visit *visit = context;

	return reply_each(reply, KTRAIL_A_HOOK, visit->handler, visit->context);
}

int rule_each_standing(struct control *control, reply_handler *handler, void *context)
{
	struct hook_visit visit = { handler, context };

	return control_call(control, "list the standing hooks",
			    control_request(control, KTRAIL_CMD_HOOKS), visit_hooks, &visit);
}
