// SPDX-License-Identifier: GPL-2.0
/* The syntax of targets, and lists of the functions that they match. */
#include "model/target.h"

#include <ctype.h>
#include <string.h>

#include "base/alloc.h"
#include "base/message.h"
#include "ktrail.h"

#define GLOB_CHARACTERS "*?["

_Static_assert(KTRAIL_MAX_TARGET_LEN == 600, "a message names this limit");

static bool has_prefix(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

const char *target_pattern(const char *target)
{
	const char *colon = strrchr(target, ':');

	return colon ? colon + 1 : target;
}

bool target_is_tracepoint(const char *target)
{
	return has_prefix(target, KTRAIL_TRACEPOINT_PREFIX);
}

static const char *after_tracepoint_prefix(const char *target)
{
	return target + (target_is_tracepoint(target) ? strlen(KTRAIL_TRACEPOINT_PREFIX) : 0);
}

bool target_is_glob(const char *target)
{
	return strpbrk(target, GLOB_CHARACTERS);
}

bool target_is_syscall(const char *target)
{
	return has_prefix(target, "sys:");
}

char *target_module(const char *target)
{
	const char *module = after_tracepoint_prefix(target), *colon = strchr(module, ':');

	if (!colon || target_is_syscall(target) || has_prefix(target, "vmlinux:"))
		return NULL;
	return xstrndup(module, colon - module);
}

static bool has_blank(const char *text)
{
	for (; *text; text++)
		if (isspace((unsigned char)*text) || iscntrl((unsigned char)*text))
			return true;
	return false;
}

static const char *flaw(const char *text)
{
	const char *pattern = target_pattern(text), *rest = after_tracepoint_prefix(text);

	if (has_prefix(text, "u:"))
		return "only trace and record hook user functions, and only as targets";
	if (!*pattern || *rest == ':' || strchr(rest, ':') != strrchr(rest, ':'))
		return "write NAME, MODULE:NAME, sys:NAME or t:SYSTEM:NAME, where NAME may be a glob";
	if (strchr(text, '/'))
		return "it is a path; a command to run goes after '--'";
	if (strstr(text, ".."))
		return "only latency takes a span, and only by itself";
	if (strchr(text, ',') || has_blank(text))
		return "give each function as an argument of its own";
	if (strcspn(text, GLOB_CHARACTERS) < (size_t)(pattern - text))
		return rest == text ? "a module's name cannot be a glob" :
				      "a system's name cannot be a glob; t:NAME is in any system";
	if (strlen(text) > KTRAIL_MAX_TARGET_LEN)
		return "it is over 600 bytes long, more than any symbol";
	return NULL;
}

int target_parse(string_array *targets, const char *text)
{
	char *target = has_prefix(text, "t:*:") ? xasprintf("t:%s", text + strlen("t:*:")) :
						  xstrdup(text);
	const char *reason = flaw(target);

	if (reason) {
		free(target);
		return msg_error("'%.100s' is not a target: %s", text, reason);
	}
	/* modprobe takes dashes for the underscores in a module's name. */
	for (char *at = target; !target_is_tracepoint(target) && at < target_pattern(target); at++)
		if (*at == '-')
			*at = '_';
	array_push(targets, target);
	return 0;
}

void match_array_free(match_array *matches)
{
	for (size_t i = 0; i < matches->count; i++) {
		free(matches->items[i].name);
		free(matches->items[i].module);
	}
	array_free(matches);
}

char *match_target(const struct match *match)
{
	return *match->module && !target_is_tracepoint(match->name) ?
		       xasprintf("%s:%s", match->module, match->name) :
		       xstrdup(match->name);
}

static int compare_strings(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

void matches_to_targets(const match_array *matches, string_array *targets)
{
	size_t kept = 0;

	for (size_t i = 0; i < matches->count; i++)
		if (matches->items[i].hookable)
			array_push(targets, match_target(&matches->items[i]));
	array_sort(targets, compare_strings);
	for (size_t i = 0; i < targets->count; i++) {
		if (kept && !strcmp(targets->items[kept - 1], targets->items[i]))
			free(targets->items[i]);
		else
			targets->items[kept++] = targets->items[i];
	}
	targets->count = kept;
}
