// SPDX-License-Identifier: GPL-2.0
/* Parses the expressions of a value spec. */
#include <fnmatch.h>

#include "base/alloc.h"
#include "values/compile.h"
#include "values/track.h"

const char *use_option(enum value_use use)
{
	static const char *const options[] = {
		[USE_AT_ENTRY] = "--at-entry", [USE_AT_RETURN] = "--at-return", [USE_KEY] = "--by",
		[USE_SPAN_KEY] = "--key",      [USE_CONDITION] = "--if",
	};

	return options[use];
}

int value_request_parse(struct value_request *request, enum value_use use, const char *source)
{
	struct expression *expression = &request->expression;
	int status;

	*request = (struct value_request){ use };
	status = expression_parse(expression, source, use < USE_SPAN_KEY, &request->problem);
	if (!status && use >= USE_SPAN_KEY && expression->format)
		status = problem_set(&request->problem, expression->format_at,
				     "a %s is not shown, so it takes no format",
				     use == USE_CONDITION ? "condition" : "key");
	return status ? problem_report(&request->problem, use_option(use), NULL, source) : 0;
}

void value_request_release(struct value_request *request)
{
	expression_release(&request->expression);
	problem_release(&request->problem);
	free(request->failed_in);
}

static int add_request(struct parsed_spec *spec, enum value_use use, const char *source)
{
	array_push(&spec->requests, (struct value_request){ 0 });
	return value_request_parse(array_last(&spec->requests), use, source);
}

static int add_requests(struct parsed_spec *spec, enum value_use use, const string_array *sources)
{
	for (size_t i = 0; i < sources->count; i++)
		if (add_request(spec, use, sources->items[i]))
			return -1;
	return 0;
}

static int add_optional(struct parsed_spec *spec, const char *const *sources)
{
	for (; *sources; sources++) {
		struct value_request *request;

		if (add_request(spec, USE_AT_ENTRY, *sources))
			return -1;
		request = array_last(&spec->requests);
		request->optional = true;
		for (size_t i = 0; i < request->expression.terms.count; i++)
			request->expression.terms.items[i]->is_parameter = true;
	}
	return 0;
}

int parsed_spec_parse(struct parsed_spec *spec, const struct value_spec *value_spec)
{
	static const char *const messages[] = {
		KTRAIL_LOG_TRACEPOINT "@message=arg1:str(arg2)",
		KTRAIL_EXTACK_TRACEPOINT "@message=arg1:str",
		NULL,
	};

	*spec = (struct parsed_spec){
		.args = value_spec->args,
		.errors = value_spec->errors,
		.graph = value_spec->graph,
		.keyed = value_spec->keys.count,
		.span = value_spec->span,
		.span_keyed = value_spec->span_keys.count,
		.track = value_spec->track,
	};
	if (add_optional(spec, track_shown(spec->track)) ||
	    (spec->graph && spec->errors && add_optional(spec, messages)) ||
	    add_requests(spec, USE_AT_ENTRY, &value_spec->at_entry) ||
	    add_requests(spec, USE_AT_RETURN, &value_spec->at_return) ||
	    add_requests(spec, USE_KEY, &value_spec->keys) ||
	    add_requests(spec, USE_SPAN_KEY, &value_spec->span_keys))
		return -1;
	for (size_t i = 0; value_spec->own_keys && i < spec->requests.count; i++)
		spec->requests.items[i].optional |= spec->requests.items[i].use == USE_KEY;
	return value_spec->condition ? add_request(spec, USE_CONDITION, value_spec->condition) : 0;
}

void parsed_spec_release(struct parsed_spec *spec)
{
	for (size_t i = 0; i < spec->requests.count; i++)
		value_request_release(&spec->requests.items[i]);
	array_free(&spec->requests);
}

bool target_covers(const char *target, const char *module, const char *name)
{
	const char *pattern = target_pattern(target), *home = *module ? module : "vmlinux";
	size_t length = strlen(home);
	bool covers;
	char *stem;

	/* Two systems seldom share a name, and one more program does no harm. */
	if (target_is_tracepoint(target) || target_is_tracepoint(name))
		return target_is_tracepoint(target) && target_is_tracepoint(name) &&
		       !fnmatch(pattern, target_pattern(name), 0);
	if (target_is_syscall(target))
		return !*module && syscall_matches(pattern, name);
	if (pattern != target && (strncmp(target, home, length) || target[length] != ':'))
		return false;
	if (!fnmatch(pattern, name, 0))
		return true;
	if (!strchr(name, '.'))
		return false;
	stem = xstrndup(name, strcspn(name, "."));
	covers = !fnmatch(pattern, stem, 0);
	free(stem);
	return covers;
}

bool targets_cover(const string_array *targets, const char *module, const char *name)
{
	for (size_t i = 0; i < targets->count; i++)
		if (target_covers(targets->items[i], module, name))
			return true;
	return false;
}
