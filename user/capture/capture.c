// SPDX-License-Identifier: GPL-2.0
/* The live source of events: hooks functions, runs the command, and feeds a sink until it is over. */
#include "capture/capture.h"

#include <errno.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/message.h"
#include "base/text.h"
#include "base/units.h"
#include "capture/pump.h"
#include "model/losses.h"
#include "os/kernel.h"
#include "os/signals.h"
#include "os/tasks.h"

struct capture {
	struct capture_plan *plan;
	struct control control;
	struct catalog *catalog;
	struct child child;
	struct feedback feedback;
	struct symbols *symbols; /* until the reader has it */
	struct reader *reader;
	struct run run;
	struct buffer targets;
	struct buffer filters;
	struct utsname system;
	uint64_t started;
	bool hooks_have_options;
};

static bool reads_standing(const struct capture_plan *plan)
{
	return !rule_has_targets(&plan->rule);
}

static bool traces_command(const struct capture_plan *plan)
{
	return plan->cmd && !whom_given(&plan->rule.whom);
}

static void add_word(struct buffer *text, const char *word)
{
	if (text->length)
		buffer_putc(text, ' ');
	buffer_puts(text, word);
}

/* Forks the command and leaves out the carriers: what must happen before any event counts. */
static int clear_the_way(struct capture *capture)
{
	const struct capture_plan *plan = capture->plan;

	signals_catch();
	if (plan->cmd &&
	    child_fork(&capture->child, plan->cmd, plan->binary && plan->output == STDOUT_FILENO))
		return -1;
	if (traces_command(plan) || plan->no_follow)
		return 0;
	return feedback_start(&capture->feedback, &capture->control, &plan->rule.whom, plan->output,
			      capture->child.pid);
}

/* Whoever wakes a traced task has a stack to name too. */
static int follow_mappings(struct capture *capture)
{
	static const struct whom everyone;
	const struct rule *rule = &capture->plan->rule;
	struct perf_scope scope = { &everyone };

	if (!rule->user_stacks)
		return 0;
	if (rule->profile != KTRAIL_PROFILE_WAKEUP && rule->profile != KTRAIL_PROFILE_OFFWAKE)
		scope = (struct perf_scope){ &rule->whom, traces_command(capture->plan) ?
								  capture->child.pid :
								  0 };
	scope.by_cpu = rule->profile == KTRAIL_PROFILE_OFFCPU;
	capture->symbols = symbols_open(capture->catalog, &rule->symbols, &scope);
	return capture->symbols ? 0 : -1;
}

static bool hooks_terminals(const struct rule *rule)
{
	for (size_t i = 0; i < rule->matches.count; i++) {
		const char *name = rule->matches.items[i].name;

		if (strstr(name, "tty") || strstr(name, "ldisc"))
			return true;
	}
	return false;
}

/* A kworker hands what ktrail prints to the terminal's other side, and is no carrier by its id. */
static void spare_terminal(struct capture *capture)
{
	struct capture_plan *plan = capture->plan;
	struct rule *rule = &plan->rule;

	if (plan->output < 0 || !isatty(plan->output) || traces_command(plan) ||
	    whom_filters_tasks(&rule->whom) || rule_sums(rule) || !hooks_terminals(rule))
		return;
	array_push(&rule->exclusions, xstrdup("flush_to_ldisc"));
	msg_status("leaving out flush_to_ldisc, which carries ktrail's output; -o FILE shows it");
}

static int hook(struct capture *capture)
{
	struct control *control = &capture->control;
	struct rule *rule = &capture->plan->rule;

	for (size_t i = 0; i < rule->targets.count; i++)
		add_word(&capture->targets, rule->targets.items[i]);
	for (size_t i = 0; i < rule->user_targets.count; i++)
		add_word(&capture->targets, rule->user_targets.items[i]);
	if (control_connect(control, true) || whom_check(&rule->whom) ||
	    control_open_device(control) || rule_check_targets(control, rule))
		return -1;
	spare_terminal(capture);
	if (clear_the_way(capture) || follow_mappings(capture) ||
	    rule_prepare(control, rule, traces_command(capture->plan) ? capture->child.pid : 0))
		return -1;
	return rule_start(control, rule, false, &capture->run.functions);
}

static int take_hook(const struct reply *hook, void *context)
{
	const struct nlattr *spec = hook->by_type[KTRAIL_A_VALUE_SPEC];
	struct capture *capture = context;

	add_word(&capture->targets, reply_string(hook, KTRAIL_A_TARGET));
	capture->run.functions += reply_u32(hook, KTRAIL_A_FUNCTIONS);
	if (spec)
		interpreter_learn(capture->plan->rule.interpreter, nla_data(spec), nla_len(spec));
	capture->hooks_have_options |= *reply_string(hook, KTRAIL_A_COMMENT) != '\0';
	return 0;
}

static int report_no_hooks(void)
{
	msg_error("no function was named, and there are no standing hooks to read");
	msg_hint(
		"name one, as in 'ktrail trace vfs_read', or run 'ktrail hook add vfs_read' first");
	return -1;
}

static int attach(struct capture *capture)
{
	struct control *control = &capture->control;
	int status = control_connect(control, false);

	if (status)
		return status == CONTROL_NOT_LOADED ? report_no_hooks() : -1;
	if (control_open_device(control) || clear_the_way(capture))
		return -1;
	if (control_try(control, control_request(control, KTRAIL_CMD_ATTACH), NULL, NULL))
		return control->error == ENOENT ?
			       report_no_hooks() :
			       control_report(control, "read the standing hooks");
	rule_open_interpreter(control, &capture->plan->rule);
	return rule_each_standing(control, take_hook, capture);
}

static void describe_filters(struct capture *capture)
{
	const struct capture_plan *plan = capture->plan;
	struct buffer *text = &capture->filters;

	if (reads_standing(plan))
		buffer_puts(text, "standing hooks");
	whom_describe(&plan->rule.whom, false, text);
	if (traces_command(plan)) {
		buffer_puts(text, "command");
		for (char **word = plan->cmd; *word; word++)
			add_word(text, *word);
	}
	if (!text->length)
		buffer_puts(text, "everyone");
	if (rule_is_detailed(&plan->rule)) {
		buffer_putc(text, ';');
		rule_describe_choice(&plan->rule, text);
	}
}

static void describe_run(struct capture *capture)
{
	struct run *run = &capture->run;
	struct timespec wall;

	clock_gettime(CLOCK_REALTIME, &wall);
	run->wall_offset = wall.tv_sec * NS_PER_S + wall.tv_nsec - capture->reader->clock;
	run->log_offset = capture->reader->log_offset;
	run->cost_inside = capture->reader->cost_inside;
	run->cost_whole = capture->reader->cost_whole;
	uname(&capture->system);
	describe_filters(capture);
	run->kernel = capture->system.release;
	run->upstream = upstream_running();
	run->arch = capture->system.machine;
	run->host = capture->system.nodename;
	run->command = (char *)capture->plan->command_line;
	run->targets = buffer_string(&capture->targets);
	run->filters = buffer_string(&capture->filters);
}

static int open_reader(struct capture *capture)
{
	const struct rule *rule = &capture->plan->rule;
	struct reader *reader;

	capture->started = monotonic_ns();
	reader = reader_new(&capture->control, capture->catalog, reads_standing(capture->plan));
	if (!reader)
		return -1;
	capture->reader = reader;
	describe_run(capture);
	reader->names.sources.options = rule->symbols;
	reader->names.interpreter = rule->interpreter;
	reader->gate.limit = rule_sums(rule) ? 0 : rule->count;
	reader->profile = rule->profile;
	reader->names.user.symbols = capture->symbols;
	capture->symbols = NULL;
	reader->gate.graph = rule->graph;
	if (reader->standing) {
		reader->gate.whom = &rule->whom;
		reader->gate.no_stacks = rule->no_stack;
		reader->gate.own_pid = getpid();
		/* Earlier runs were caught too, before they opened the device and afterwards. */
		reader->gate.own_comm = "ktrail";
	}
	if (reader_begin_pass(reader))
		return -1;
	capture->run.start =
		MAX(MIN(reader->clock, merge_next(&reader->merge)), reader->merge.horizon);
	capture->run.now = capture->run.start;
	return 0;
}

static void announce(const struct capture *capture)
{
	const struct capture_plan *plan = capture->plan;
	uint32_t functions = capture->run.functions;

	if (!plan->cmd && plan->rule.profile)
		msg_status("%s (%s); Ctrl-C stops", plan->verb, capture->run.filters);
	else if (!plan->cmd && !plan->no_follow)
		msg_status("%s %s function%s (%s); Ctrl-C stops", plan->verb,
			   format_count(functions).text, plural(functions), capture->run.filters);
}

static void report_empty(const struct capture *capture)
{
	const struct capture_plan *plan = capture->plan;
	const struct whom *whom = &plan->rule.whom;

	if (reads_standing(plan))
		msg_status("no calls: the standing hooks have caught none%s",
			   whom_filters(whom) ? " that match" : "");
	else if (plan->rule.slower_than || plan->rule.recipe.errors || plan->rule.recipe.condition)
		msg_status("no calls: the hooks were in, but no call qualified (%s)",
			   capture->run.filters);
	else if (capture->run.functions)
		msg_status("no calls: the hooks were in, but nothing hit them (%s)",
			   capture->run.filters);
	else
		msg_status("no calls: the module did not load, or none of its functions that match "
			   "ran (%s)",
			   capture->run.filters);
	if (traces_command(plan))
		msg_hint("-a traces everyone while the command runs, kworkers and interrupts too");
	else if (whom_filters(whom))
		msg_hint("-a in place of that filter shows everyone, kworkers and interrupts too");
	else if (capture->hooks_have_options)
		msg_hint(
			"'ktrail hook ls' shows their filters; add them with -a to catch everyone");
	else if (!reads_standing(plan))
		msg_hint(
			"this was everyone already (-a); calls that the compiler inlined go unseen");
}

static void report(const struct capture *capture, const struct pump *pump)
{
	losses_report(&capture->run);
	if (pump->skipped)
		msg_warning("interrupted: the last %s call%s went unshown",
			    format_count(pump->skipped).text, plural(pump->skipped));
	if (pump->sink_status || pump->stop == STOP_FAILED)
		return;
	if (!reader_calls(capture->reader) && !losses_total(&capture->run) &&
	    !capture->plan->rule.profile)
		report_empty(capture);
	feedback_report(&capture->feedback);
}

/* A command that ktrail ends for a limit or a closed pipe has not failed. */
static int finish_command(struct child *child, enum stop stop)
{
	child_finish(child, stop == STOP_LIMIT || signals_from_keyboard());
	if (child->ended_by_us)
		msg_status("ended '%s', which was still running", child->argv[0]);
	return child->ended_by_us && !signals_caught() ? 0 : child->status;
}

static int feed(struct capture *capture, struct sink *sink, struct capture_result *result)
{
	struct pump pump = {
		.plan = capture->plan,
		.reader = capture->reader,
		.sink = sink,
		.run = &capture->run,
		.child = &capture->child,
		.feedback = &capture->feedback,
		.started = capture->started,
	};
	int status = sink->begin(sink, &capture->run, capture->catalog);

	if (status)
		return status == SINK_CLOSED ? 0 : -1;
	announce(capture);
	pump_run(&pump);
	*result = (struct capture_result){
		.began = true,
		.complete = !pump.sink_status,
		.calls = reader_calls(capture->reader),
	};
	status = finish_command(&capture->child, pump.stop);
	report(capture, &pump);
	return pump.stop == STOP_FAILED ? -1 : status;
}

static int start(struct capture *capture)
{
	if ((reads_standing(capture->plan) ? attach(capture) : hook(capture)) ||
	    open_reader(capture))
		return -1;
	if (signals_caught()) {
		msg_status("interrupted before tracing began");
		return 128 + signals_caught();
	}
	return capture->plan->cmd ? child_release(&capture->child) : 0;
}

int capture_run(struct capture_plan *plan, struct sink *sink, struct capture_result *result)
{
	struct capture capture = { .plan = plan, .catalog = catalog_new() };
	int status;

	*result = (struct capture_result){ 0 };
	status = start(&capture) ?: feed(&capture, sink, result);
	child_finish(&capture.child, false);
	if (capture.symbols)
		symbols_close(capture.symbols);
	reader_free(capture.reader);
	control_close(&capture.control);
	feedback_release(&capture.feedback);
	buffer_free(&capture.targets);
	buffer_free(&capture.filters);
	catalog_free(capture.catalog);
	return status;
}

int capture_to_output(struct capture_plan *plan, struct sink *sink, struct output *output)
{
	struct capture_result result;
	int status;

	plan->output = output->fd;
	status = capture_run(plan, sink, &result);
	sink->destroy(sink);
	if (!result.began)
		output_abandon(output);
	else if (output_close(output) < 0)
		status = -1;
	return status;
}
