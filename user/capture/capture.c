// SPDX-License-Identifier: GPL-2.0
/* Traces the running kernel: sets up the hooks and the reader, and runs the event loop. */
#include "capture/capture.h"

#include <errno.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/message.h"
#include "base/text.h"
#include "base/units.h"
#include "capture/module_source.h"
#include "control/programs.h"
#include "model/losses.h"
#include "os/tasks.h"

struct capture {
	struct capture_plan *plan;
	struct module_source source;
	struct control control;
	struct symbols *symbols; /* until the reader has it */
	struct buffer targets;
	bool hooks_have_options;
};

static bool traces_command(const struct capture *capture)
{
	return loop_traces_command(&capture->source.loop);
}

static bool reads_standing(const struct capture_plan *plan)
{
	return !rule_has_targets(&plan->rule);
}

static void add_word(struct buffer *text, const char *word)
{
	if (text->length)
		buffer_putc(text, ' ');
	buffer_puts(text, word);
}

/* Forks the command and excludes the consumers of ktrail's output, before any hook is in. */
static int prepare_command(struct capture *capture)
{
	const struct capture_plan *plan = capture->plan;

	if (loop_prepare(&capture->source.loop, plan->binary && plan->output == STDOUT_FILENO))
		return -1;
	if (traces_command(capture) || plan->no_follow)
		return 0;
	return feedback_start(&capture->source.feedback, &capture->control, &plan->rule.task_filter,
			      plan->output, capture->source.loop.child.pid);
}

/* Whoever wakes a traced task has a stack to name too. */
static int follow_mappings(struct capture *capture)
{
	static const struct task_filter everyone;
	const struct rule *rule = &capture->plan->rule;
	struct perf_scope scope = { &everyone };

	if (!rule->user_stacks)
		return 0;
	if (rule->profile != KTRAIL_PROFILE_WAKEUP && rule->profile != KTRAIL_PROFILE_OFFWAKE)
		scope = (struct perf_scope){ &rule->task_filter,
					     traces_command(capture) ?
						     capture->source.loop.child.pid :
						     0 };
	scope.by_cpu = rule->profile == KTRAIL_PROFILE_OFFCPU;
	capture->symbols = symbols_open(capture->source.loop.catalog, &rule->symbols, &scope);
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

/* Any kworker may pass ktrail's output to the terminal, so none can be excluded by its id. */
static void exclude_terminal_work(struct capture *capture)
{
	struct capture_plan *plan = capture->plan;
	struct rule *rule = &plan->rule;

	if (plan->output < 0 || !isatty(plan->output) || traces_command(capture) ||
	    task_filter_names_tasks(&rule->task_filter) || rule_sums(rule) ||
	    !hooks_terminals(rule))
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
	if (rule->value_spec.span)
		buffer_printf(&capture->targets, "..%s", rule->observed.items[0]);
	for (size_t i = 0; i < rule->user_targets.count; i++)
		add_word(&capture->targets, rule->user_targets.items[i]);
	if (control_connect(control, true) || task_filter_check(&rule->task_filter) ||
	    control_open_device(control) || rule_check_targets(control, rule))
		return -1;
	exclude_terminal_work(capture);
	if (prepare_command(capture) || follow_mappings(capture) ||
	    rule_prepare(control, rule,
			 traces_command(capture) ? capture->source.loop.child.pid : 0))
		return -1;
	return rule_start(control, rule, false, &capture->source.loop.run.functions);
}

static int take_hook(const struct reply *hook, void *context)
{
	struct capture *capture = context;

	add_word(&capture->targets, reply_string(hook, KTRAIL_A_TARGET));
	capture->source.loop.run.functions += reply_u32(hook, KTRAIL_A_FUNCTIONS);
	capture->hooks_have_options |= *reply_string(hook, KTRAIL_A_COMMENT) != '\0';
	capture->source.loop.run.graph |= !!strstr(reply_string(hook, KTRAIL_A_COMMENT), "--graph");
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
	if (control_open_device(control) || prepare_command(capture))
		return -1;
	if (control_try(control, control_request(control, KTRAIL_CMD_ATTACH), NULL, NULL))
		return control->error == ENOENT ?
			       report_no_hooks() :
			       control_report(control, "read the standing hooks");
	rule_open_interpreter(control, &capture->plan->rule);
	return rule_each_standing(control, take_hook, capture);
}

static void describe_run(struct capture *capture)
{
	const struct capture_plan *plan = capture->plan;
	const struct reader *reader = capture->source.reader;
	struct loop *loop = &capture->source.loop;
	struct run *run = &loop->run;

	run->wall_offset = clock_ns(CLOCK_REALTIME) - reader->clock;
	run->log_offset = reader->log_offset;
	run->cost_inside = reader->cost_inside;
	run->cost_whole = reader->cost_whole;
	if (reads_standing(plan))
		buffer_printf(&loop->filters, "standing hooks%s",
			      run->graph ? " with --graph" : "");
	loop_describe_run(loop, plan->command_line);
	if (rule_is_detailed(&plan->rule)) {
		buffer_putc(&loop->filters, ';');
		rule_describe_choice(&plan->rule, &loop->filters);
		loop->filters.length -= loop->filters.data[loop->filters.length - 1] == ';';
	}
	run->graph |= plan->rule.graph;
	run->async = plan->rule.async;
	run->tracked = (char *)plan->rule.value_spec.track;
	run->targets = buffer_string(&capture->targets);
	run->filters = buffer_string(&loop->filters);
}

static int open_reader(struct capture *capture)
{
	const struct rule *rule = &capture->plan->rule;
	struct loop *loop = &capture->source.loop;
	struct reader *reader;

	loop->started = monotonic_ns();
	capture->source.next_report = loop->started + capture->plan->interval;
	reader = reader_new(&capture->control, loop->catalog, reads_standing(capture->plan));
	if (!reader)
		return -1;
	capture->source.reader = reader;
	loop->wakeup = reader->standing ? -1 : capture->control.device;
	describe_run(capture);
	reader->ids.sources.options = rule->symbols;
	reader->ids.interpreter = rule->interpreter;
	reader->filter.limit = rule_sums(rule) ? 0 : rule->count;
	reader->profile = rule->profile;
	reader->ids.user.symbols = capture->symbols;
	capture->symbols = NULL;
	reader->filter.graph = rule->graph;
	if (!reader->standing && !reader->filter.limit)
		reader->interleaver.encoder = loop->sink->encoder;
	if (rule->async)
		reader_follow_work(reader);
	if (rule->value_spec.span)
		reader->ids.span_end = rule->observed.items[0];
	if (reader->standing) {
		reader->filter.task_filter = &rule->task_filter;
		reader->filter.no_stacks = rule->no_stack;
		reader->filter.own_pid = getpid();
		/* Earlier runs were caught too, before they opened the device and afterwards. */
		reader->filter.own_comm = "ktrail";
	}
	if (reader_begin_pass(reader))
		return -1;
	loop->run.start = MAX(MIN(reader->clock, interleaver_next(&reader->interleaver)),
			      reader->interleaver.horizon);
	loop->run.now = loop->run.start;
	return 0;
}

static void report_empty(const struct capture *capture)
{
	const struct capture_plan *plan = capture->plan;
	const struct task_filter *task_filter = &plan->rule.task_filter;
	const struct run *run = &capture->source.loop.run;

	if (reads_standing(plan))
		msg_status("no calls: the standing hooks have caught none%s",
			   task_filter_is_set(task_filter) ? " that match" : "");
	else if (plan->rule.value_spec.span)
		msg_status("no spans: the hooks were in, but no start met an end with its key (%s)",
			   run->filters);
	else if (plan->rule.slower_than || plan->rule.value_spec.errors ||
		 plan->rule.packet_filter || plan->rule.value_spec.condition)
		msg_status("no calls: the hooks were in, but no call qualified (%s)", run->filters);
	else if (run->functions)
		msg_status("no calls: the hooks were in, but nothing hit them (%s)", run->filters);
	else
		msg_status("no calls: the module did not load, or none of its functions that match "
			   "ran (%s)",
			   run->filters);
	if (traces_command(capture))
		msg_hint("-a traces everyone while the command runs, kworkers and interrupts too");
	else if (task_filter_is_set(task_filter))
		msg_hint("-a in place of that filter shows everyone, kworkers and interrupts too");
	else if (capture->hooks_have_options)
		msg_hint(
			"'ktrail hook ls' shows their filters; add them with -a to catch everyone");
	else if (!reads_standing(plan) && !plan->rule.value_spec.track && plan->rule.targets.count)
		msg_hint(
			"this was everyone already (-a); calls that the compiler inlined go unseen");
}

static void report(const struct capture *capture)
{
	const struct module_source *source = &capture->source;
	const uint64_t *lost = source->loop.run.lost;

	if (source->reader->drainer && (lost[LOSS_RING] || lost[LOSS_RETURN] || lost[LOSS_SAMPLE]))
		drainer_explain_losses(source->reader->drainer);
	if (source->skipped && capture->plan->skips_backlog)
		msg_warning("interrupted: the last %s call%s went unshown",
			    format_count(source->skipped).text, plural(source->skipped));
	if (!loop_can_deliver(&source->loop))
		return;
	if (!reader_calls(capture->source.reader) && !losses_total(&capture->source.loop.run) &&
	    !capture->plan->rule.profile)
		report_empty(capture);
	feedback_report(&capture->source.feedback);
}

int capture_run(struct capture_plan *plan, struct sink *sink, struct capture_result *result)
{
	struct capture capture = { .plan = plan, .source.plan = plan };
	struct loop *loop = &capture.source.loop;
	int status;

	*loop = (struct loop){
		.ops = &module_source_ops,
		.rule = &plan->rule,
		.cmd = plan->cmd,
		.sink = sink,
		.catalog = catalog_new(),
		.output = plan->output,
		.no_follow = plan->no_follow,
	};
	status = reads_standing(plan) ? attach(&capture) : hook(&capture);
	status = status || open_reader(&capture) ? -1 : loop_run(loop, "tracing");
	*result = (struct capture_result){ .began = loop->began };
	if (loop->began) {
		result->complete = !loop->sink_status;
		result->calls = reader_calls(capture.source.reader) - capture.source.skipped;
		report(&capture);
	}
	loop_release(loop);
	if (capture.symbols)
		symbols_close(capture.symbols);
	reader_free(capture.source.reader);
	control_close(&capture.control);
	feedback_release(&capture.source.feedback);
	buffer_free(&capture.targets);
	catalog_free(loop->catalog);
	return status;
}

int capture_to_output(struct capture_plan *plan, struct sink *sink, struct output *output)
{
	struct capture_result result;
	int status;

	plan->output = output->fd;
	output->shared = plan->rule.cmd && !output->owned;
	status = capture_run(plan, sink, &result);
	sink->destroy(sink);
	if (!result.began)
		output_abandon(output);
	else if (output_close(output) < 0)
		status = -1;
	return status;
}
