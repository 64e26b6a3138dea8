// SPDX-License-Identifier: GPL-2.0
/* ktrail record: calls into a file. */
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/message.h"
#include "base/text.h"
#include "base/units.h"
#include "capture/overdue.h"
#include "commands/commands.h"
#include "commands/list.h"
#include "commands/options/rule.h"
#include "recording/writer.h"

struct settings {
	struct rule_settings rule;
	uint64_t keep_last;
};

/* A descriptor of the stream that a path stands for, or -1 if it is a file of its own. */
static int open_stream(const char *path)
{
	struct stat file, out;

	if (!strcmp(path, "-"))
		return STDOUT_FILENO;
	if (stat(path, &file))
		return -1;
	if (!fstat(STDOUT_FILENO, &out) && out.st_dev == file.st_dev && out.st_ino == file.st_ino)
		return STDOUT_FILENO;
	return S_ISFIFO(file.st_mode) ? open(path, O_WRONLY | O_NONBLOCK | O_CLOEXEC) : -1;
}

static void report(const struct sink *sink, const char *path, uint64_t calls)
{
	uint64_t overwritten = MIN(calls, recording_sink_overwritten(sink));

	calls -= overwritten;
	msg_status("recorded %s call%s to %s (%s)", format_count(calls).text, plural(calls),
		   strcmp(path, "-") ? path : "standard output",
		   format_size(recording_sink_size(sink)).text);
	if (overwritten)
		msg_hint("they took the place of %s older ones", format_count(overwritten).text);
}

static int record(struct capture_plan *plan, const char *path, uint64_t keep_last)
{
	struct sink *sink = recording_sink_new(path, keep_last), *watch = NULL;
	struct capture_result result;
	int status;

	if (!sink)
		return -1;
	plan->verb = "recording";
	plan->output = open_stream(path);
	plan->binary = true;
	if (plan->rule.slower_than)
		watch = overdue_sink_new(sink, plan->rule.slower_than);
	status = capture_run(plan, watch ?: sink, &result);
	if (watch)
		watch->destroy(watch);
	if (result.complete)
		report(sink, path, result.calls);
	else if (result.began && status >= 0)
		msg_warning("the recording is cut short: its reader has gone, or was too slow");
	if (plan->output > STDERR_FILENO)
		close(plan->output);
	sink->destroy(sink);
	return status;
}

static int run(int argc, char **argv)
{
	struct settings all = { .rule.output = RECORDING_DEFAULT_PATH };
	struct arguments arguments = command_parse(&record_command, argc, argv, &all);
	struct rule_settings *settings = &all.rule;
	int status;

	rule_settings_finish(&record_command, settings, &arguments);
	if (settings->dry_run)
		status = rule_dry_run(&settings->plan.rule);
	else
		status = record(&settings->plan, settings->output, all.keep_last);
	rule_release(&settings->plan.rule);
	return status;
}

static const struct option_spec options[] = {
	{ "no-follow", 0, NULL, "without a TARGET: save what has been caught so far, and exit",
	  option_flag, offsetof(struct rule_settings, plan.no_follow) },
	{ "keep-last", 0, "SIZE", "keep only the newest SIZE of the file, as in 100M",
	  option_positive_size, offsetof(struct settings, keep_last) },
	{ "output", 'o', "FILE",
	  "write to FILE (default: " RECORDING_DEFAULT_PATH "); one that exists becomes FILE.old",
	  option_string, offsetof(struct rule_settings, output) },
	{ 0 },
};

const struct command record_command = {
	.name = "record",
	.summary = "hook functions and save their calls to a file",
	.usage = "[OPTION...] TARGET... [-- CMD...]\n"
		 "[OPTION...] [--no-follow]",
	.description =
		"Hooks kernel functions and saves their calls for tree, flame, info and export.\n"
		"With CMD, it traces that command and its descendants, and exits with its status.\n"
		"Without a TARGET, it saves what the standing hooks catch. Needs root.\n\n" TARGET_HELP
			USER_TARGET_HELP "\n" EXPRESSION_HELP,
	.groups = (const struct option_group[]){ RULE_OPTION_GROUPS,
						 FOLLOW_OPTION_GROUP,
						 USER_OPTION_GROUPS,
						 { "Options", options, 0 },
						 { 0 } },
	.examples =
		(const struct example[]){
			{ "sudo ktrail record show_cpus_attr -- cat /sys/devices/system/cpu/online",
			  "one command's calls; 'ktrail tree' then shows them" },
			{ "sudo ktrail record 'vfs_*' -d 10 -o vfs.data",
			  "ten seconds of everyone's file system calls" },
			{ "sudo ktrail record --graph sys:fsync -t 50ms --keep-last 100M",
			  "wait all night for a rare stall" },
			{ "sudo ktrail record --no-follow", "what the standing hooks have caught" },
			{ 0 },
		},
	.takes_cmd = true,
	.takes_user_targets = true,
	.run = run,
};
