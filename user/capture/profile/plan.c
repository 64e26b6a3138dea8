// SPDX-License-Identifier: GPL-2.0
/* Describes a profile's options in words. */
#include "capture/profile/plan.h"

#include "base/units.h"
#include "capture/profile/states.h"

void plan_describe_choice(const struct profile_plan *plan, struct buffer *text)
{
	if (plan->states) {
		buffer_puts(text, "; ");
		states_describe(plan->states, text);
	}
	if (plan->rule.threads)
		buffer_printf(text, "; %s threads",
			      plan->rule.threads == KTRAIL_THREADS_USER ? "user" : "kernel");
	if (plan->kernel_memory)
		buffer_puts(text, "; kernel memory");
	if (plan->older_than)
		buffer_printf(text, "; older than %s", format_time(plan->older_than).text);
}
