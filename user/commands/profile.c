// SPDX-License-Identifier: GPL-2.0
/* ktrail profile: where programs spend time or memory, from their own functions into the kernel. */
#include <sys/stat.h>
#include <unistd.h>

#include "base/message.h"
#include "base/output.h"
#include "base/suggest.h"
#include "base/text.h"
#include "base/units.h"
#include "commands/flame.h"
#include "commands/rule_options.h"
#include "commands/stack_options.h"
#include "profile/states.h"
#include "recording/writer.h"

/* The kernel's sampling timer goes no faster. */
#define MAX_FREQUENCY 100000

static const struct profile_kind kinds[] = {
	{ "cpu", "samples", "--frequency --idle --buffer --unwind", profile_cpu },
	{ "proc", "samples", "--frequency --idle --state", profile_proc },
};

#define KIND_HELP                                                                           \
	"  cpu    what runs on the CPUs; needs no module, nor root for your own programs\n" \
	"  proc   each thread's state, syscall and stack, asleep or not; needs no module\n"

struct settings {
	struct profile_plan plan;
	const char *output;
	bool call_graph;
};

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
	const struct whom *whom = &plan->rule.whom;

	if (arguments->count > 1)
		command_misuse(&profile_command,
			       "unexpected '%s'; a command to run goes after '--'",
			       arguments->operands[1]);
	if (whom->all && whom_filters_tasks(whom))
		command_misuse(
			&profile_command,
			"-a means everyone, so it cannot go with --pid, --tid, --comm or --cgroup");
	if (whom->children && !whom_has_ids(whom) && (!plan->cmd || whom_given(whom)))
		command_misuse(&profile_command, "--children needs --pid or --tid");
	check_taken(plan->kind, "--frequency", plan->frequency);
	check_taken(plan->kind, "--idle", plan->idle);
	check_taken(plan->kind, "--state", plan->states);
	check_taken(plan->kind, "--buffer", plan->rule.ring_size);
	check_taken(plan->kind, "--unwind", plan->stack.unwind != UNWIND_DWARF);
}

static bool is_stdout(const char *path)
{
	struct stat file, out;

	return !strcmp(path, "-") || (!stat(path, &file) && !fstat(STDOUT_FILENO, &out) &&
				      out.st_dev == file.st_dev && out.st_ino == file.st_ino);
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

static int conclude(const struct profile_result *result, const char *path, uint64_t size, const char *picture)
{
	msg_status("recorded %s sample%s to %s (%s)", format_count(result->samples).text,
		   plural(result->samples), strcmp(path, "-") ? path : "standard output",
		   format_size(size).text);
	if (!result->samples)
		msg_hint("%s", result->why_empty ?: "nothing of that kind happened meanwhile");
	if (!picture)
		return 0;
	if (!result->samples)
		return msg_error("there is nothing to draw, so %s was not written", picture);
	return flame_draw_file(path, picture);
}

static int profile(struct settings *settings)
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
	settings->plan.to_stdout = is_stdout(path);
	status = settings->plan.kind->run(&settings->plan, sink, &result);
	if (result.complete && conclude(&result, path, recording_sink_size(sink), picture))
		status = -1;
	sink->destroy(sink);
	return status;
}

static int run(int argc, char **argv)
{
	struct settings settings = {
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
	{ "count", 'n', "N", "after N samples", option_count, offsetof(struct rule, count) },
	{ 0 },
};

static const struct option_spec side_options[] = {
	{ "stacks", 0, "user|kernel", "take only that part of each stack (default: both)",
	  set_stacks, offsetof(struct settings, plan.stack.stacks) },
	{ "call-graph", 'g', NULL, "ignored: profiles always take stacks", option_flag,
	  offsetof(struct settings, call_graph) },
	{ 0 },
};

static const struct option_spec options[] = {
	{ "frequency", 'F', "HZ", "samples a second (default: 999 for cpu, 49 for proc)",
	  set_frequency, offsetof(struct settings, plan.frequency) },
	{ "state", 0, "STATE,...",
	  "only threads in these states, as in running,uninterruptible or R,D or 0,2", states_parse,
	  offsetof(struct settings, plan.states) },
	{ "idle", 0, NULL, "also idle CPUs (cpu), or kernel threads at rest (proc)", option_flag,
	  offsetof(struct settings, plan.idle) },
	{ "buffer", 'b', "SIZE", "the ring of each CPU (default: to suit the kind and -F)",
	  set_buffer, offsetof(struct settings, plan.rule.ring_size) },
	{ "output", 'o', "FILE",
	  "write to FILE (default: " RECORDING_DEFAULT_PATH "); a .svg or .html is drawn as well",
	  option_string, offsetof(struct settings, output) },
	{ 0 },
};

static const struct option_group groups[] = {
	{ "Whom to profile", whom_options, offsetof(struct settings, plan.rule) },
	{ "When to stop", stop_options, offsetof(struct settings, plan.rule) },
	{ "Stacks", side_options, 0 },
	{ "Stacks", user_stack_options, offsetof(struct settings, plan.stack) },
	{ "Options", options, 0 },
	{ 0 },
};

static const struct example examples[] = {
	{ "ktrail profile cpu -o cpu.svg -- make", "where a build spends its CPU time" },
	{ "sudo ktrail profile cpu -F 99 -d 30",
	  "the whole machine; 'ktrail report' then sums it up" },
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
	.groups = groups,
	.examples = examples,
	.takes_cmd = true,
	.run = run,
};
