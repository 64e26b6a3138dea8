// SPDX-License-Identifier: GPL-2.0
/* sched_switch passes the state of the task that leaves (5.18). */
#include <trace/events/sched.h>

void probe(void);
void probe(void)
{
	trace_sched_switch(false, NULL, NULL, 0);
}
