// SPDX-License-Identifier: GPL-2.0
/* Asks the module which functions some targets match. */
#include "control/resolve.h"

#include "base/alloc.h"
#include "base/message.h"

struct resolution {
	match_array *matches;
	size_t first; /* the targets of the current request */
	size_t count;
};

static int take_match(const struct reply *reply, void *context)
{
	struct resolution *resolution = context;
	uint32_t index = reply_u32(reply, KTRAIL_A_INDEX);

	if (index >= resolution->count)
		return msg_error("the module answered for target %u of %zu", index,
				 resolution->count);
	array_push(resolution->matches,
		   (struct match){
			   .target = resolution->first + index,
			   .name = xstrdup(reply_string(reply, KTRAIL_A_NAME)),
			   .module = xstrdup(reply_string(reply, KTRAIL_A_MODULE)),
			   .hookable = reply->by_type[KTRAIL_A_HOOKABLE],
		   });
	return 0;
}

static int take_matches(const struct reply *reply, void *resolution)
{
	return reply_each(reply, KTRAIL_A_MATCH, take_match, resolution);
}

static int compare_matches(const void *left, const void *right)
{
	const struct match *a = left, *b = right;

	if (a->target != b->target)
		return a->target < b->target ? -1 : 1;
	return strcmp(a->module, b->module) ?: strcmp(a->name, b->name);
}

int targets_resolve(struct control *control, char *const *targets, size_t count,
		    match_array *matches)
{
	struct resolution resolution = { .matches = matches };

	for (; resolution.first < count; resolution.first += resolution.count) {
		struct nl_msg *request = control_request(control, KTRAIL_CMD_RESOLVE);

		resolution.count = request_add_targets(request, targets + resolution.first,
						       count - resolution.first);
		if (control_call(control, "look up functions", request, take_matches, &resolution))
			return -1;
	}
	array_sort(matches, compare_matches);
	return 0;
}

bool tracepoint_exists(struct control *control, const char *system, const char *pattern)
{
	char *target = xasprintf(KTRAIL_TRACEPOINT_PREFIX "%.100s%s%.400s", system ?: "",
				 system ? ":" : "", pattern);
	match_array matches = { 0 };
	bool exists = !targets_resolve(control, &target, 1, &matches) && matches.count;

	match_array_free(&matches);
	free(target);
	return exists;
}
