// SPDX-License-Identifier: GPL-2.0
/* The list of the lessons' programs, and what they share. */
#include "learn/workloads.h"

#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/message.h"
#include "os/process.h"

void take_name(const char *name)
{
	prctl(PR_SET_NAME, name);
}

int await_child(pid_t child)
{
	int status;

	if (child < 0 || waitpid(child, &status, 0) < 0)
		return msg_errno("cannot run a child");
	return status ? msg_error("the child failed") : 0;
}

void stay_on_this_cpu(void)
{
	const int cpu = sched_getcpu();
	cpu_set_t only;

	CPU_ZERO(&only);
	CPU_SET(cpu, &only);
	sched_setaffinity(0, sizeof(only), &only);
}

void await_sleep(pid_t pid, pid_t tid, const char *name)
{
	struct proc_stat stat;

	while (proc_stat(pid, tid, &stat) && (stat.state != 'S' || strcmp(stat.comm, name)))
		usleep(1000);
	usleep(20000);
}

const char *const workload_names[] = { "deferred", "fault",  "futex", "interrupt", "pipe",
				       "reclaim",  "switch", "tcp",   "thread",	   NULL };

int workload_run(int index)
{
	static int (*const programs[])(void) = {
		workload_deferred,  workload_fault, workload_futex,
		workload_interrupt, workload_pipe,  workload_reclaim,
		workload_switch,    workload_tcp,   workload_thread,
	};

	if (programs[index]())
		return -1;
	return fflush(stdout) ? msg_errno("cannot write to standard output") : 0;
}
