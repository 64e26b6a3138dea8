// SPDX-License-Identifier: GPL-2.0
/* Keeps the processes that consume ktrail's output out of the trace, to avoid a feedback loop. */
#include "capture/feedback.h"

#include <unistd.h>

#include "base/message.h"
#include "base/units.h"
#include "os/process.h"

#define FIRST_PAUSE_NS (250 * NS_PER_MS)
#define LONGEST_PAUSE_NS (16 * NS_PER_S)
#define NAMES_SHOWN 6

static bool has_thread_of(const u32_array *tids, pid_t pid)
{
	for (size_t i = 0; i < tids->count; i++)
		if (proc_process_of(tids->items[i]) == pid)
			return true;
	return false;
}

static bool is_named(const struct task_filter *task_filter, const struct proc_stat *process)
{
	struct task_filter names = { .comms = task_filter->comms };
	struct task task = { .comm = process->comm };

	return u32_array_has(&task_filter->pids, process->pid) ||
	       has_thread_of(&task_filter->tids, process->pid) ||
	       (task_filter->comms.count && task_filter_matches_task(&names, &task));
}

static int exclude(struct feedback *feedback)
{
	struct nl_msg *request = control_request(feedback->control, KTRAIL_CMD_EXCLUDE);
	const int fds[] = { feedback->output, STDERR_FILENO };
	process_array found = { 0 };
	uint32_t pids[KTRAIL_MAX_IDS];

	feedback->all_found =
		output_consumers_find(fds, ARRAY_SIZE(fds), feedback->command, &found);
	found.count = MIN(found.count, KTRAIL_MAX_IDS);
	for (size_t i = 0; i < found.count; i++)
		pids[i] = found.items[i].pid;
	array_free(&feedback->excluded);
	feedback->excluded = found;
	request_add(request, KTRAIL_A_PIDS, pids, found.count * sizeof(*pids));
	return control_call(feedback->control, "leave out the readers of ktrail's output", request,
			    NULL, NULL);
}

/* Says at once what would otherwise look like silence, or like a flood from nowhere. */
static void warn(const struct feedback *feedback)
{
	const struct task_filter *task_filter = feedback->task_filter;

	for (size_t i = 0; i < feedback->excluded.count; i++) {
		const struct proc_stat *process = &feedback->excluded.items[i];

		if (is_named(task_filter, process))
			msg_warning(
				"%s (%d) carries ktrail's output, so it is left out; use -o FILE "
				"to trace it",
				process->comm, process->pid);
	}
	if (!feedback->all_found && !task_filter_names_tasks(task_filter) &&
	    !proc_sees_everyone()) {
		msg_warning("the output goes to processes that this PID namespace hides, so their "
			    "calls may feed back into it");
		msg_hint("use -o FILE, or run ktrail in the host's PID namespace");
	}
}

int feedback_start(struct feedback *feedback, struct control *control,
		   const struct task_filter *task_filter, int output, pid_t command)
{
	/* With the events in a file, a few status lines make no loop, and everyone can be traced. */
	if (!output_consumers_possible(output))
		return 0;
	*feedback = (struct feedback){
		.control = control,
		.task_filter = task_filter,
		.command = command,
		.output = output,
		.pause = FIRST_PAUSE_NS,
	};
	if (exclude(feedback))
		return -1;
	warn(feedback);
	return 0;
}

int feedback_update(struct feedback *feedback, uint64_t now)
{
	if (!feedback->control || now < feedback->next_search)
		return 0;
	if (exclude(feedback))
		return -1;
	feedback->next_search = monotonic_ns() + feedback->pause;
	feedback->pause = MIN(2 * feedback->pause, LONGEST_PAUSE_NS);
	return 0;
}

void feedback_report(const struct feedback *feedback)
{
	const struct task_filter *task_filter = feedback->task_filter;
	struct buffer names = { 0 };
	size_t count = 0;

	for (size_t i = 0; i < feedback->excluded.count; i++) {
		const struct proc_stat *process = &feedback->excluded.items[i];

		if ((task_filter_has_ids(task_filter) || task_filter->comms.count) &&
		    !is_named(task_filter, process))
			continue;
		if (count++ < NAMES_SHOWN)
			buffer_printf(&names, "%s%s (%d)", names.length ? ", " : "", process->comm,
				      process->pid);
	}
	if (count)
		msg_status("left out, as consumers of ktrail's output: %s%s", buffer_string(&names),
			   count > NAMES_SHOWN ? ", ..." : "");
	buffer_free(&names);
}

void feedback_release(struct feedback *feedback)
{
	array_free(&feedback->excluded);
}
