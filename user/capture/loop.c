// SPDX-License-Identifier: GPL-2.0
/* The event loop of live commands: runs the command, feeds the sink, and decides when to stop. */
#include "capture/loop.h"

#include <poll.h>

#include "base/message.h"
#include "base/units.h"
#include "model/losses.h"
#include "os/kernel.h"
#include "os/signals.h"
#include "os/tasks.h"

#define TICK_NS (100 * NS_PER_MS)

int loop_prepare(struct loop *loop, bool divert_stdout)
{
	signals_catch();
	return loop->cmd ? child_fork(&loop->child, loop->cmd, divert_stdout) : 0;
}

void loop_describe_run(struct loop *loop, const char *command_line)
{
	struct run *run = &loop->run;

	uname(&loop->system);
	run->kernel = loop->system.release;
	run->upstream = upstream_running();
	run->arch = loop->system.machine;
	run->host = loop->system.nodename;
	run->command = (char *)command_line;
	task_filter_describe(&loop->rule->task_filter, false, &loop->filters);
	if (loop_traces_command(loop)) {
		buffer_puts(&loop->filters, "command");
		for (char **word = loop->cmd; *word; word++)
			buffer_printf(&loop->filters, " %s", *word);
	}
	if (!loop->filters.length)
		buffer_puts(&loop->filters, "everyone");
}

void loop_stop(struct loop *loop, enum stop why)
{
	if (!loop->stop || why == STOP_FAILED)
		loop->stop = why;
}

void loop_set_sink_status(struct loop *loop, int status)
{
	loop->sink_status = status;
	if (status)
		loop_stop(loop, status == SINK_CLOSED ? STOP_CLOSED : STOP_FAILED);
}

void loop_deliver(struct loop *loop, const struct event *events, size_t count)
{
	loop_set_sink_status(loop, loop->sink->events(loop->sink, events, count));
}

void loop_check_limits(struct loop *loop, uint64_t now)
{
	uint64_t duration = loop->rule->duration;

	if (signals_caught())
		loop_stop(loop, STOP_SIGNAL);
	else if ((duration && now - loop->started >= duration) ||
		 loop->ops->count_reached(loop, now))
		loop_stop(loop, STOP_LIMIT);
}

static void check_command(struct loop *loop)
{
	if (child_exited(&loop->child) && !loop->rule->duration)
		loop_stop(loop, signals_caught() ? STOP_SIGNAL : STOP_FINISHED);
}

/* Sleeps until the source has events, the command ends, the output is closed, or a signal comes. */
static void await(struct loop *loop, uint64_t timeout)
{
	const struct child *child = &loop->child;
	struct pollfd fds[] = {
		{ .fd = loop->output },
		{ .fd = child->pid && !child->exited ? child->pidfd : -1, .events = POLLIN },
		{ .fd = loop->wakeup, .events = POLLIN },
	};

	if (poll(fds, ARRAY_SIZE(fds), (timeout + NS_PER_MS - 1) / NS_PER_MS) <= 0)
		return;
	if (fds[0].revents & (POLLERR | POLLHUP))
		loop_set_sink_status(loop, SINK_CLOSED);
	if (fds[1].revents)
		check_command(loop);
}

void loop_tick_if_due(struct loop *loop, uint64_t now)
{
	if (now < loop->next_tick)
		return;
	loop->next_tick = now + TICK_NS;
	loop->ticked = true;
	await(loop, 0);
	if (loop->cmd)
		check_command(loop);
	else if (task_filter_exited(&loop->rule->task_filter))
		loop_stop(loop, STOP_FINISHED);
	loop->ops->update_run(loop);
	if (loop_can_deliver(loop))
		loop_set_sink_status(loop, loop->sink->idle(loop->sink));
}

static void follow(struct loop *loop)
{
	while (!loop->stop) {
		uint64_t until = loop->ops->read(loop), now = monotonic_ns();

		loop_check_limits(loop, now);
		if (!loop->stop)
			loop_tick_if_due(loop, now);
		if (loop->stop)
			break;
		until = MIN(until, loop->next_tick);
		if (loop->rule->duration)
			until = MIN(until, loop->started + loop->rule->duration);
		await(loop, until - MIN(until, now));
	}
}

/* A command that ktrail ends for a limit or a closed pipe has not failed. */
static int finish_command(struct child *child, enum stop stop)
{
	child_finish(child, stop == STOP_LIMIT || signals_from_keyboard());
	if (child->ended_by_us)
		msg_status("ended '%s', which was still running", child->argv[0]);
	return child->ended_by_us && !signals_caught() ? 0 : child->status;
}

static int feed(struct loop *loop)
{
	int status = loop->sink->begin(loop->sink, &loop->run, loop->catalog);

	if (status)
		return status == SINK_CLOSED ? 0 : -1;
	loop->began = true;
	loop->ops->announce(loop);
	loop->next_tick = monotonic_ns() + TICK_NS;
	if (!loop->no_follow)
		follow(loop);
	loop->ops->finish(loop);
	loop_stop(loop, STOP_FINISHED);
	if (!loop->sink_status) {
		loop->run.incomplete = loop->stop == STOP_FAILED;
		loop_set_sink_status(loop, loop->sink->end(loop->sink));
	}
	status = finish_command(&loop->child, loop->stop);
	losses_report(&loop->run);
	return loop->stop == STOP_FAILED ? -1 : status;
}

int loop_run(struct loop *loop, const char *activity)
{
	if (signals_caught()) {
		msg_status("interrupted before %s began", activity);
		return 128 + signals_caught();
	}
	return (loop->cmd ? child_release(&loop->child) : 0) ?: feed(loop);
}

void loop_release(struct loop *loop)
{
	child_finish(&loop->child, false);
	buffer_free(&loop->filters);
}
