// SPDX-License-Identifier: GPL-2.0
/* ktrail trace: a live call tree. */
#include "commands/commands.h"
#include "commands/list.h"
#include "commands/options/rule.h"
#include "commands/options/view.h"

struct settings {
	struct rule_settings rule;
	struct tree_options tree;
};

static int trace(struct settings *settings)
{
	struct capture_plan *plan = &settings->rule.plan;
	struct output output;

	if (output_open(&output, settings->rule.output))
		return -1;
	plan->verb = "tracing";
	plan->skips_backlog = true;
	settings->tree.live = !plan->no_follow;
	return capture_to_output(plan, tree_sink_new(&output, &settings->tree), &output);
}

static int run(int argc, char **argv)
{
	struct settings settings = { 0 };
	struct arguments arguments = command_parse(&trace_command, argc, argv, &settings);
	int status;

	rule_settings_finish(&trace_command, &settings.rule, &arguments);
	if (settings.rule.dry_run)
		status = rule_dry_run(&settings.rule.plan.rule);
	else
		status = trace(&settings);
	filter_options_free(&settings.tree.filter);
	rule_release(&settings.rule.plan.rule);
	return status;
}

static const struct option_spec options[] = {
	{ "no-follow", 0, NULL, "without a TARGET: show what has been caught so far, and exit",
	  option_flag, offsetof(struct rule_settings, plan.no_follow) },
	{ "output", 'o', "FILE", "write to FILE instead of stdout", option_string,
	  offsetof(struct rule_settings, output) },
	{ 0 },
};

const struct command trace_command = {
	.name = "trace",
	.summary = "hook functions and print their calls as a live tree",
	.usage = "[OPTION...] TARGET... [-- CMD...]\n"
		 "[OPTION...] [--no-follow]",
	.description =
		"Hooks kernel functions and prints each call, with its duration and its callers,\n"
		"as it happens. With CMD, it traces that command and its descendants, and exits\n"
		"with its status. Without a TARGET, it shows what the standing hooks have caught,\n"
		"and follows them. Needs root.\n\n" TARGET_HELP USER_TARGET_HELP
		"\n" EXPRESSION_HELP,
	.groups = (const struct option_group[]){ RULE_OPTION_GROUPS,
						 FOLLOW_OPTION_GROUP,
						 USER_OPTION_GROUPS,
						 { "What to hide", hide_option_specs,
						   offsetof(struct settings, tree.filter.hide) },
						 { "Options", options, 0 },
						 { "Options", tree_option_specs,
						   offsetof(struct settings, tree) },
						 { 0 } },
	.examples =
		(const struct example[]){
			{ "sudo ktrail trace show_cpus_attr -- cat /sys/devices/system/cpu/online",
			  "who calls a function, and how long it takes" },
			{ "sudo ktrail trace sys:read vfs_read 'ext4_*' -p 1234",
			  "a running process's reads, as nested calls" },
			{ "sudo ktrail trace --graph vfs_read -D 4 -- cat /proc/uptime",
			  "all that a function calls, four levels deep" },
			{ "sudo ktrail trace --graph sys:openat --brief -- cat /etc/hostname",
			  "the same without locking and other plumbing" },
			{ "sudo ktrail trace vfs_read -A 'file->f_path.dentry->d_name.name' -t 5ms",
			  "which files are slow to read" },
			{ "sudo ktrail trace --graph sys:openat --errors -- cat /nowhere",
			  "where an error comes from" },
			{ "sudo ktrail trace u:./app:main u:libc:fgetc vfs_read -- ./app",
			  "one tree, from a program down into the kernel" },
			{ "sudo ktrail trace --async --graph sys:fsync -D 5 -- sync .",
			  "a call, and the work that it hands off" },
			{ "sudo ktrail trace --packet 'udp port 53' -d 1",
			  "the path of each such packet, and where it is dropped" },
			{ "sudo ktrail trace -n 5 tcp_sendmsg", "the next five calls by anyone" },
			{ "sudo ktrail trace 'loop:*' -a -- modprobe loop",
			  "a module from its first moment" },
			{ 0 },
		},
	.takes_cmd = true,
	.takes_user_targets = true,
	.run = run,
};
