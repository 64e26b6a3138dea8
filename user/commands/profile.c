// SPDX-License-Identifier: GPL-2.0
/* ktrail profile: where programs spend time or memory, from their own functions into the kernel. */
#include <sys/stat.h>
#include <unistd.h>

#include "base/message.h"
#include "base/output.h"
#include "base/suggest.h"
#include "base/text.h"
#include "base/units.h"
#include "commands/commands.h"
#include "commands/flame.h"
#include "commands/options/command_line.h"
#include "commands/options/profile.h"
#include "recording/writer.h"

#define HOOKED_OPTIONS " --unwind --buffer --table-size"
#define WAIT_OPTIONS "--state --threads --slower-than" HOOKED_OPTIONS
#define MEMORY_OPTIONS "--weight" HOOKED_OPTIONS

static const struct profile_kind kinds[] = {
	{ "cpu", "samples", "--frequency --count --idle --unwind --buffer", profile_cpu },
	{ "offcpu", "ns", WAIT_OPTIONS, profile_hooked, KTRAIL_PROFILE_OFFCPU },
	{ "wakeup", "ns", WAIT_OPTIONS, profile_hooked, KTRAIL_PROFILE_WAKEUP },
	{ "offwake", "ns", WAIT_OPTIONS, profile_hooked, KTRAIL_PROFILE_OFFWAKE },
	{ "malloc", "bytes", MEMORY_OPTIONS, profile_hooked, KTRAIL_PROFILE_MALLOC },
	{ "brk", "bytes", MEMORY_OPTIONS, profile_hooked, KTRAIL_PROFILE_BRK, "sys:brk" },
	{ "mmap", "bytes", MEMORY_OPTIONS, profile_hooked, KTRAIL_PROFILE_MMAP, "sys:mmap" },
	{ "faults", "faults", HOOKED_OPTIONS, profile_hooked, KTRAIL_PROFILE_COUNT,
	  "handle_mm_fault" },
	{ "kmalloc", "bytes", MEMORY_OPTIONS, profile_hooked, KTRAIL_PROFILE_KMALLOC },
	{ "leaks", "bytes", "--kernel --older-than --weight --unwind --buffer", profile_hooked,
	  KTRAIL_PROFILE_MALLOC, .frees = true },
	{ "proc", "samples", "--frequency --count --idle --state", profile_proc },
};

#define KIND_HELP                                                                         \
	"  cpu      samples of what runs on the CPUs\n"                                   \
	"  offcpu   time blocked, by the stack that waits\n"                              \
	"  wakeup   time blocked, by the stack that ends the wait\n"                      \
	"  offwake  both: the sleeper below, and its waker above\n"                       \
	"  malloc   bytes asked of malloc() and its family\n"                             \
	"  brk      bytes by which heaps grow\n"                                          \
	"  mmap     bytes mapped\n"                                                       \
	"  faults   page faults\n"                                                        \
	"  kmalloc  bytes that the kernel allocates, from slabs and as pages\n"           \
	"  leaks    bytes allocated and not freed\n"                                      \
	"  proc     samples of each thread's state, syscall and stack, asleep or not\n\n" \
	"cpu and proc need no module, nor root for your own programs.\n"

static const struct profile_kind *find_kind(const struct arguments *arguments)
{
	struct suggestions near = { .typed = arguments->count ? arguments->operands[0] : "" };
	struct buffer names = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if (!strcmp(near.typed, kinds[i].name))
			return &kinds[i];
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		buffer_printf(&names, "%s%s", i ? ", " : "", kinds[i].name);
		suggest_consider(&near, kinds[i].name);
	}
	if (!arguments->count)
		command_misuse(&profile_command, "name a kind of profile: %s",
			       buffer_string(&names));
	if (near.count)
		command_misuse(&profile_command,
			       "'%s' is not a kind of profile; did you mean '%s'?", near.typed,
			       near.names[0]);
	command_misuse(&profile_command, "'%s' is not a kind of profile: %s", near.typed,
		       buffer_string(&names));
}

static void check_taken(const struct profile_kind *kind, const char *option, bool given)
{
	if (given && !strstr(kind->options, option))
		command_misuse(&profile_command, "%s does not apply to 'profile %s'", option,
			       kind->name);
}

static void check_plan(const struct profile_plan *plan, const struct arguments *arguments)
{
	const struct task_filter *task_filter = &plan->rule.task_filter;

	if (arguments->count > 1)
		command_misuse(&profile_command,
			       "unexpected '%s'; a command to run goes after '--'",
			       arguments->operands[1]);
	if (task_filter->all && task_filter_names_tasks(task_filter))
		command_misuse(
			&profile_command,
			"-a means everyone, so it cannot go with --pid, --tid, --comm or --cgroup");
	if (task_filter->children && !task_filter_has_ids(task_filter) &&
	    (!plan->cmd || task_filter_given(task_filter)))
		command_misuse(&profile_command, "--children needs --pid or --tid");
	check_taken(plan->kind, "--frequency", plan->frequency);
	check_taken(plan->kind, "--count", plan->rule.count);
	check_taken(plan->kind, "--threads", plan->rule.threads);
	check_taken(plan->kind, "--slower-than", plan->rule.slower_than);
	check_taken(plan->kind, "--weight", plan->by_calls);
	check_taken(plan->kind, "--kernel", plan->kernel_memory);
	check_taken(plan->kind, "--older-than", plan->older_than);
	check_taken(plan->kind, "--table-size", plan->rule.table_size);
	check_taken(plan->kind, "--idle", plan->idle);
	check_taken(plan->kind, "--state", plan->states);
	check_taken(plan->kind, "--buffer", plan->rule.ring_size);
	check_taken(plan->kind, "--unwind", plan->stack.unwind != UNWIND_DWARF);
}

static bool names_stdout(const char *path)
{
	struct stat file;

	return !strcmp(path, "-") || (!stat(path, &file) && is_stdout(&file));
}

/* Fails now, rather than after a long run. */
static int check_writable(const char *path)
{
	struct output output;

	if (output_open(&output, path))
		return -1;
	output_abandon(&output);
	return 0;
}

static int conclude(const struct profile_result *result, const char *path, uint64_t size,
		    const char *picture)
{
	msg_status("recorded %s sample%s to %s (%s)", format_count(result->samples).text,
		   plural(result->samples), strcmp(path, "-") ? path : "standard output",
		   format_size(size).text);
	if (!result->samples)
		msg_hint("%s", result->why_empty ?: "nothing of that kind happened meanwhile");
	else if (!picture && !strcmp(path, RECORDING_DEFAULT_PATH))
		msg_hint("'ktrail report' sums them up, and 'ktrail flame -o x.svg' draws them");
	if (!picture)
		return 0;
	if (!result->samples)
		return msg_error("there is nothing to draw, so %s was not written", picture);
	if (flame_draw_file(path, picture))
		return -1;
	msg_status("drew them in %s", picture);
	return 0;
}

static int profile(struct profile_settings *settings)
{
	bool draws = flame_is_picture(settings->output);
	const char *picture = draws ? settings->output : NULL;
	const char *path = draws ? RECORDING_DEFAULT_PATH : settings->output;
	struct profile_result result = { 0 };
	struct sink *sink;
	int status;

	if (draws && check_writable(picture))
		return -1;
	sink = recording_sink_new(path, 0);
	if (!sink)
		return -1;
	settings->plan.to_stdout = names_stdout(path);
	status = settings->plan.kind->run(&settings->plan, sink, &result);
	if (result.complete && conclude(&result, path, recording_sink_size(sink), picture))
		status = -1;
	sink->destroy(sink);
	return status;
}

static int run(int argc, char **argv)
{
	struct profile_settings settings = {
		.plan.stack.size = DEFAULT_STACK_SIZE,
		.output = RECORDING_DEFAULT_PATH,
	};
	struct arguments arguments = command_parse(&profile_command, argc, argv, &settings);
	int status;

	settings.plan.kind = find_kind(&arguments);
	settings.plan.cmd = arguments.cmd;
	settings.plan.command_line = command_line();
	check_plan(&settings.plan, &arguments);
	status = profile(&settings);
	rule_release(&settings.plan.rule);
	return status;
}

static const struct example examples[] = {
	{ "ktrail profile cpu -o cpu.svg -- make", "where a build spends its CPU time" },
	{ "sudo ktrail profile cpu -F 99 -d 30",
	  "the whole machine; 'ktrail report' then sums it up" },
	{ "sudo ktrail profile offwake -p 4242 -d 10 -o waits.svg",
	  "what a server waits for, and who ends its waits" },
	{ "sudo ktrail profile leaks --older-than 5s -d 60 -p 4242",
	  "memory that it takes and keeps" },
	{ "sudo ktrail profile proc --state D -d 10 -o stuck.html",
	  "what uninterruptible threads wait for" },
	{ 0 },
};

const struct command profile_command = {
	.name = "profile",
	.summary = "profile programs, from their own functions down into the kernel",
	.usage = "KIND [OPTION...] [-- CMD...]",
	.description =
		"Saves user and kernel stacks with their weights, for flame, report and export.\n"
		"With CMD, it profiles that command and its descendants, and exits with its\n"
		"status. KIND is one of:\n\n" KIND_HELP,
	.groups = profile_groups,
	.examples = examples,
	.takes_cmd = true,
	.run = run,
};
