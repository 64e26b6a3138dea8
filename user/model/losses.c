// SPDX-License-Identifier: GPL-2.0
/* Says what a run lost, why, and what to do about it. */
#include "model/losses.h"

#include <stdlib.h>

#include "base/alloc.h"
#include "base/message.h"
#include "base/text.h"
#include "base/units.h"

#define BIGGER_RING "give each CPU a larger ring, such as -b 64M, or hook fewer functions"

static const struct cause {
	const char *key;
	const char *thing;
	const char *reason;
	const char *remedy;
} causes[LOSSES] = {
	[LOSS_RING] = { "ring", "call", "the ring was full", BIGGER_RING },
	[LOSS_POOL] = { "pool", "call", "too many tasks were inside hooked calls",
			"narrow the trace with -p, free some memory, or load the module without tasks=" },
	[LOSS_DEPTH] = { "depth", "call", "hooked calls nested too deeply",
			 "hook fewer of the functions that call each other" },
	[LOSS_RECURSION] = { "recursion", "call", "an NMI interrupted ktrail itself", NULL },
	[LOSS_PAUSED] = { "paused", "call",
			  "tracing was paused for a suspend, an oops or a module's removal", NULL },
	[LOSS_OVERWRITTEN] = { "overwritten", "call", "newer calls took their place",
			       "keep more with a larger --keep-last, or for standing hooks a larger -b" },
	[LOSS_RETURN] = { "return", "return", "the ring was full", BIGGER_RING },
	[LOSS_STACK] = { "stack", "whole stack", "outer frames could not be kept",
			 "free some memory, or load the module without stack_nodes=" },
	[LOSS_SWITCH] = { "switch", "off-CPU mark", "the ring was full", NULL },
	[LOSS_PENDING] = { "held", "call",
			   "a tree outgrew its buffer before it was known to be wanted",
			   "trim it with -D or -N, or make room with a larger -b" },
	[LOSS_SAMPLE] = { "sample", "sample", "the ring was full",
			  "give each CPU a larger ring with -b" },
	[LOSS_USER_STACK] = { "user_stack", "whole user stack", "outer frames could not be found",
			      NULL },
	[LOSS_IMPORTED] = { "imported", "event", "the tracer that wrote the file dropped them",
			    NULL },
	[LOSS_LINK] = { "link", "link",
			"too many hand-offs, objects or spans were in flight at once",
			"trace fewer tasks, or make room with a larger -b" },
};

const char *loss_key(enum loss loss)
{
	return causes[loss].key;
}

uint64_t losses_total(const struct run *run)
{
	uint64_t total = 0;

	for (int loss = 0; loss < LOSSES; loss++)
		if (loss != LOSS_STACK && loss != LOSS_SWITCH && loss != LOSS_USER_STACK)
			total += run->lost[loss];
	return total;
}

char *remarks_next(const char **rest)
{
	const char *line = *rest ? *rest + strspn(*rest, "\n") : "";
	size_t length = strcspn(line, "\n");

	*rest = line + length;
	return length ? xstrndup(line, length) : NULL;
}

void losses_report(const struct run *run)
{
	const char *rest = run->remarks;

	for (char *remark; (remark = remarks_next(&rest)); free(remark))
		msg_warning("%s", remark);
	for (int loss = 0; loss < LOSSES; loss++) {
		const struct cause *cause = &causes[loss];
		uint64_t count = run->lost[loss];
		bool repeated = loss == LOSS_RETURN && run->lost[LOSS_RING];

		if (!count)
			continue;
		msg_warning("lost %s %s%s: %s", format_count(count).text, cause->thing,
			    plural(count), cause->reason);
		if (cause->remedy && !repeated)
			msg_hint("%s", cause->remedy);
	}
}

void losses_describe(const struct run *run, struct buffer *text)
{
	const char *separator = "";

	for (int loss = 0; loss < LOSSES; loss++) {
		uint64_t count = run->lost[loss];

		if (!count)
			continue;
		buffer_printf(text, "%s%s %s%s (%s)", separator, format_count(count).text,
			      causes[loss].thing, plural(count), causes[loss].reason);
		separator = ", ";
	}
	if (run->incomplete)
		buffer_printf(text, "%spart of the recording", separator);
	else if (!*separator)
		buffer_puts(text, "nothing");
}
