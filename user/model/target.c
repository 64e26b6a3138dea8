// SPDX-License-Identifier: GPL-2.0
/* The syntax of targets, and lists of the functions that they match. */
#include "model/target.h"

#include <ctype.h>
#include <fnmatch.h>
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

bool target_is_file(const char *target)
{
	return has_prefix(target, TARGET_FILE_PREFIX);
}

bool target_is_watch(const char *target)
{
	return has_prefix(target, TARGET_WATCH_PREFIX);
}

const char *target_place_suffix(const char *target)
{
	const char *mark = strchr(target, '+') ?: strrchr(target, ':');

	if (!mark || target_is_file(target) || target_is_watch(target) ||
	    target_is_tracepoint(target))
		return NULL;
	return *mark == '+' || (mark[1] && !mark[1 + strspn(mark + 1, "0123456789")]) ? mark : NULL;
}

bool target_is_probe(const char *target)
{
	return target_is_watch(target) || target_place_suffix(target);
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
	if (target_is_file(text) || target_is_probe(text))
		return "a source file, a place or a watchpoint is only for a TARGET to trace";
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

/* A stack or an oops has the function's size after its offset, as in "vfs_read+0x2a/0x350". */
static int parse_place(string_array *targets, const char *text, const char *suffix)
{
	char *function = xstrndup(text, suffix - text), *end, **added;
	const uint64_t number = strtoull(suffix + 1, &end, *suffix == '+' ? 0 : 10);
	int status;

	if (!isdigit((unsigned char)suffix[1]) || (*end && *end != '/') || number > INT32_MAX ||
	    target_is_glob(function) || target_is_syscall(function) ||
	    !fnmatch("*.[ch]", function, 0))
		status = msg_error("'%.100s' is not a target: a place is one function's name with "
				   ":LINE or +OFFSET, as in vfs_read:560 or vfs_read+0x2a",
				   text);
	else
		status = target_parse(targets, function);
	free(function);
	if (status)
		return status;
	added = array_last(targets);
	function = *added;
	*added = xasprintf("%.500s%.*s", function, (int)MIN(end - suffix, 32), suffix);
	free(function);
	return 0;
}

int target_parse_any(string_array *targets, const char *text)
{
	if (target_place_suffix(text))
		return parse_place(targets, text, target_place_suffix(text));
	if (!target_is_file(text) && !target_is_watch(text))
		return target_parse(targets, text);
	if (strlen(text) <= strlen(TARGET_FILE_PREFIX) || strlen(text) > KTRAIL_MAX_TARGET_LEN)
		return msg_error(
			"'%.100s' is not a target: write f:PATH or w:EXPR, in 600 bytes at most",
			text);
	array_push(targets, xstrdup(text));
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
