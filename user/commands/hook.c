// SPDX-License-Identifier: GPL-2.0
/* ktrail hook: standing hooks, which stay when ktrail exits. */
#include "base/alloc.h"
#include "base/message.h"
#include "base/output.h"
#include "base/suggest.h"
#include "base/text.h"
#include "base/units.h"
#include "commands/commands.h"
#include "commands/list.h"
#include "commands/options/rule.h"
#include "os/tasks.h"

#define TARGET_WIDTH 32

static int take_ring_size(const struct reply *status, void *size)
{
	*(uint32_t *)size = reply_u32(status, KTRAIL_A_RING_SIZE);
	return 0;
}

/* All standing hooks share the rings that the first of them made. */
static void check_ring_size(struct control *control, uint32_t wanted)
{
	uint32_t size = 0;

	if (wanted &&
	    !control_try(control, control_request(control, KTRAIL_CMD_ATTACH), NULL, NULL) &&
	    !control_try(control, control_request(control, KTRAIL_CMD_STATUS), take_ring_size,
			 &size) &&
	    size != wanted)
		msg_warning("--buffer has no effect: the standing hooks already have rings of %s",
			    format_size(size).text);
}

static int add(struct control *control, struct rule *rule)
{
	uint32_t functions = 0;
	size_t count;

	if (control_connect(control, true) || task_filter_check(&rule->task_filter) ||
	    control_open_device(control) || rule_check_targets(control, rule) ||
	    rule_prepare(control, rule, 0) || rule_start(control, rule, true, &functions))
		return -1;
	check_ring_size(control, rule->ring_size);
	count = rule->targets.count + rule->probe_targets.count;
	msg_status("added %s standing hook%s; 'ktrail trace' shows the calls",
		   format_count(count).text, plural(count));
	return 0;
}

static int take_target(const struct reply *hook, void *targets)
{
	array_push((string_array *)targets, xstrdup(reply_string(hook, KTRAIL_A_TARGET)));
	return 0;
}

static int check_is_among(const string_array *standing, const char *target)
{
	struct suggestions near = { .typed = target };

	for (size_t i = 0; i < standing->count; i++)
		if (!strcmp(standing->items[i], target))
			return 0;
	for (size_t i = 0; i < standing->count; i++)
		suggest_consider(&near, standing->items[i]);
	msg_error("'%s' is not a standing hook, so nothing was removed", target);
	suggest_print(&near, "");
	msg_hint("name each as 'ktrail hook ls' shows it");
	return -1;
}

/* The module would refuse too, but cannot say which of the targets is at fault. */
static int check_standing(struct control *control, const string_array *targets)
{
	string_array standing = { 0 };
	int status = rule_each_standing(control, take_target, &standing);

	for (size_t i = 0; !status && i < targets->count; i++)
		status = check_is_among(&standing, targets->items[i]);
	string_array_free(&standing);
	return status;
}

static int remove_hooks(struct control *control, const string_array *targets)
{
	int status = control_connect(control, false);
	size_t sent = 0;

	if (status == CONTROL_NOT_LOADED && targets->count)
		return msg_error("'%s' is not a standing hook: the module is not loaded",
				 targets->items[0]);
	if (status)
		return MIN(status, 0);
	if (check_standing(control, targets))
		return -1;
	do {
		struct nl_msg *request = control_request(control, KTRAIL_CMD_UNHOOK);

		if (targets->count)
			sent += request_add_targets(request, targets->items + sent,
						    targets->count - sent);
		status = control_call(control, "remove hooks", request, NULL, NULL);
	} while (!status && sent < targets->count);
	return status;
}

static int add_row(const struct reply *hook, void *context)
{
	struct buffer *text = context;
	const char *note = reply_string(hook, KTRAIL_A_COMMENT);
	char *target = text_safe(reply_string(hook, KTRAIL_A_TARGET));

	if (!text->length)
		buffer_printf(text, "%-*s %9s  %s\n", TARGET_WIDTH, "TARGET", "FUNCTIONS",
			      "OPTIONS");
	buffer_printf(text, "%-*s %9u%s", TARGET_WIDTH, target, reply_u32(hook, KTRAIL_A_FUNCTIONS),
		      *note ? "  " : "");
	text_add_safe(text, note);
	buffer_putc(text, '\n');
	free(target);
	return 0;
}

static int name_holder(const struct reply *holder, void *context)
{
	size_t *count = context;

	if (!(*count)++)
		msg_status(
			"rmmod finds the module busy while these tasks are inside hooked calls:");
	msg_hint("%s (%u)", reply_string(holder, KTRAIL_A_NAME), reply_u32(holder, KTRAIL_A_PID));
	return 0;
}

static int take_holders(const struct reply *reply, void *count)
{
	return reply_each(reply, KTRAIL_A_HOLDER, name_holder, count);
}

static int show(struct control *control, const char *path)
{
	int connected = control_connect(control, false);
	struct output output;
	size_t holders = 0;

	if (connected < 0 || output_open(&output, path))
		return -1;
	if (connected != CONTROL_NOT_LOADED && rule_each_standing(control, add_row, &output.text)) {
		output_abandon(&output);
		return -1;
	}
	if (!output.text.length)
		msg_status("no standing hooks%s",
			   connected == CONTROL_NOT_LOADED ? "; the module is not loaded" : "");
	if (output_close(&output) < 0)
		return -1;
	if (connected == CONTROL_NOT_LOADED)
		return 0;
	return control_call(control, "find the tasks that hold the module",
			    control_request(control, KTRAIL_CMD_HOLDERS), take_holders, &holders);
}

/* Any option leaves its mark on the settings, which start as zeros. */
static bool has_add_options(const struct rule_settings *settings)
{
	static const char zeros[sizeof(*settings)];
	struct rule_settings rest;

	memcpy(&rest, settings, sizeof(rest));
	rest.output = NULL;
	rest.plan.rule.task_filter.all = false;
	return memcmp((const char *)&rest, zeros, sizeof(zeros));
}

static int run_add(struct control *control, struct rule_settings *settings,
		   const struct arguments *arguments)
{
	if (!arguments->count)
		command_misuse(&hook_command, "'hook add' needs a TARGET");
	if (settings->output)
		command_misuse(&hook_command,
			       "--output is for 'hook ls'; 'ktrail record' saves calls");
	rule_settings_finish(&hook_command, settings, arguments);
	if (settings->dry_run)
		return rule_dry_run(&settings->plan.rule);
	return add(control, &settings->plan.rule);
}

static int run_rm(struct control *control, struct rule_settings *settings,
		  const struct arguments *arguments)
{
	struct rule *rule = &settings->plan.rule;

	if (has_add_options(settings) || settings->output)
		command_misuse(&hook_command, "'hook rm' takes no option but --all");
	if (!arguments->count == !rule->task_filter.all)
		command_misuse(&hook_command, "'hook rm' needs either a TARGET or --all");
	parse_rule_targets(arguments->operands, arguments->count, &rule->targets, NULL);
	return remove_hooks(control, &rule->targets);
}

static int run_ls(struct control *control, struct rule_settings *settings,
		  const struct arguments *arguments)
{
	if (has_add_options(settings) || settings->plan.rule.task_filter.all || arguments->count)
		command_misuse(&hook_command,
			       "'hook ls' takes no TARGET, and no option but --output");
	return show(control, settings->output);
}

static int run(int argc, char **argv)
{
	static struct rule_settings settings; /* so that its padding is zeros too */
	struct arguments arguments = command_parse(&hook_command, argc, argv, &settings);
	struct control control = { .device = -1 };
	const char *action;
	int status;

	if (arguments.cmd)
		command_misuse(&hook_command,
			       "standing hooks take no command: use --comm, or 'ktrail trace'");
	if (!arguments.count--)
		command_misuse(&hook_command, "say what to do: add, rm or ls");
	action = *arguments.operands++;
	if (!strcmp(action, "add"))
		status = run_add(&control, &settings, &arguments);
	else if (!strcmp(action, "rm"))
		status = run_rm(&control, &settings, &arguments);
	else if (!strcmp(action, "ls"))
		status = run_ls(&control, &settings, &arguments);
	else
		command_misuse(&hook_command, "unknown action '%s': use add, rm or ls", action);
	control_close(&control);
	rule_release(&settings.plan.rule);
	return status;
}

static const struct option_spec options[] = {
	{ "output", 'o', "FILE", "with ls: write to FILE instead of stdout", option_string,
	  offsetof(struct rule_settings, output) },
	{ 0 },
};

const struct command hook_command = {
	.name = "hook",
	.summary = "add, remove and list hooks that stay when ktrail exits",
	.usage = "add [OPTION...] TARGET...\n"
		 "rm TARGET...\n"
		 "rm --all\n"
		 "ls",
	.description =
		"Manages standing hooks, which 'insmod ktrail.ko hook=A,B' makes too. The module\n"
		"keeps their newest calls, and 'ktrail trace' or 'ktrail record' without a TARGET\n"
		"reads them. 'hook ls' also names the tasks that keep rmmod waiting. Needs root.\n"
		"\n" TARGET_HELP,
	.groups = (const struct option_group[]){ RULE_OPTION_GROUPS,
						 { "Options", options, 0 },
						 { 0 } },
	.examples =
		(const struct example[]){
			{ "sudo ktrail hook add oom_kill_process", "lie in wait for a rare call" },
			{ "sudo ktrail hook add sys:unlinkat --comm rm,find",
			  "the same, for some programs only" },
			{ "sudo ktrail trace --no-follow", "see what has been caught" },
			{ "sudo ktrail hook rm --all", "remove every standing hook" },
			{ 0 },
		},
	.takes_cmd = true,
	.run = run,
};
