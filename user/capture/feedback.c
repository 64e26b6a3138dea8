// SPDX-License-Identifier: GPL-2.0
/* Keeps the processes that carry ktrail's output out of the trace. */
#include "capture/feedback.h"

#include <unistd.h>

#include "base/message.h"
#include "base/units.h"

#define FIRST_PAUSE_NS (250 * NS_PER_MS)
#define LONGEST_PAUSE_NS (16 * NS_PER_S)
#define NAMES_SHOWN 6

static bool has_thread_of(const u32_array *tids, pid_t pid)
{
	for (size_t i = 0; i < tids->count; i++)
		if (procfs_process_of(tids->items[i]) == pid)
			return true;
	return false;
}

static bool is_named(const struct whom *whom, const struct process *process)
{
	struct whom names = { .comms = whom->comms };
	struct task task = { .comm = process->comm };

	return u32_array_has(&whom->pids, process->pid) ||
	       has_thread_of(&whom->tids, process->pid) ||
	       (whom->comms.count && whom_matches_task(&names, &task));
}

static int exclude(struct feedback *feedback)
{
	struct nl_msg *request = control_request(feedback->control, KTRAIL_CMD_EXCLUDE);
	process_array found = { 0 };
	uint32_t pids[KTRAIL_MAX_IDS];
	size_t count = 0;

	carriers_find(feedback->fds, feedback->fd_count, feedback->command, &found);
	/* A few status lines make no loop, so they do not outweigh a process that was asked for. */
	for (size_t i = 0; i < found.count && count < KTRAIL_MAX_IDS; i++) {
		if (!feedback->streaming && is_named(feedback->whom, &found.items[i]))
			continue;
		pids[count] = found.items[i].pid;
		found.items[count++] = found.items[i];
	}
	found.count = count;
	array_free(&feedback->excluded);
	feedback->excluded = found;
	request_add(request, KTRAIL_A_PIDS, pids, count * sizeof(*pids));
	return control_call(feedback->control, "leave out the readers of ktrail's output", request,
			    NULL, NULL);
}

int feedback_start(struct feedback *feedback, struct control *control, const struct whom *whom,
		   int output, pid_t command)
{
	*feedback = (struct feedback){
		.control = control,
		.whom = whom,
		.command = command,
		.streaming = carriers_possible(output),
		.pause = FIRST_PAUSE_NS,
	};
	if (feedback->streaming)
		feedback->fds[feedback->fd_count++] = output;
	if ((feedback->streaming || isatty(STDERR_FILENO)) && carriers_possible(STDERR_FILENO))
		feedback->fds[feedback->fd_count++] = STDERR_FILENO;
	return feedback->fd_count ? exclude(feedback) : 0;
}

int feedback_update(struct feedback *feedback, uint64_t now)
{
	if (!feedback->streaming || now < feedback->next_search)
		return 0;
	if (exclude(feedback))
		return -1;
	feedback->next_search = monotonic_ns() + feedback->pause;
	feedback->pause = MIN(2 * feedback->pause, LONGEST_PAUSE_NS);
	return 0;
}

void feedback_report(const struct feedback *feedback)
{
	const struct whom *whom = feedback->whom;
	struct buffer names = { 0 };
	size_t count = 0;

	for (size_t i = 0; i < feedback->excluded.count; i++) {
		const struct process *process = &feedback->excluded.items[i];

		if ((whom_has_ids(whom) || whom->comms.count) && !is_named(whom, process))
			continue;
		if (count++ < NAMES_SHOWN)
			buffer_printf(&names, "%s%s (%d)", names.length ? ", " : "", process->comm,
				      process->pid);
	}
	if (count)
		msg_status("left out, as carriers of ktrail's output: %s%s", buffer_string(&names),
			   count > NAMES_SHOWN ? ", ..." : "");
	buffer_free(&names);
}

void feedback_release(struct feedback *feedback)
{
	array_free(&feedback->excluded);
}
