// SPDX-License-Identifier: GPL-2.0
/* sched_process_exit says whether the thread is its process's last. */
#include <trace/events/sched.h>

void probe(void);
void probe(void)
{
	trace_sched_process_exit(NULL, false);
}
