/* SPDX-License-Identifier: GPL-2.0 */
/* The syntax of targets, and lists of the functions that they match. */
#ifndef MODEL_TARGET_H
#define MODEL_TARGET_H

#include <stdbool.h>

#include "base/array.h"

struct match {
	size_t target; /* the index of the target that it matches */
	char *name;
	char *module; /* "" for the kernel itself */
	bool hookable;
};

typedef ARRAY(struct match) match_array;

/* Appends a target in the module's spelling. Returns 0, or -1 after saying what is wrong. */
int target_parse(string_array *targets, const char *text);

/* The same for a rule's own targets, which may also be source files, places and watchpoints. */
int target_parse_any(string_array *targets, const char *text);

#define TARGET_FILE_PREFIX "f:"
#define TARGET_WATCH_PREFIX "w:"

bool target_is_file(const char *target);
bool target_is_watch(const char *target);
bool target_is_probe(const char *target); /* a place or a watchpoint */

/* The ":LINE" or "+OFFSET" that a place ends with, or NULL for any other target. */
const char *target_place_suffix(const char *target);

/* What follows "MODULE:", "sys:", "t:" or "t:SYSTEM:". */
const char *target_pattern(const char *target);
bool target_is_glob(const char *target);
bool target_is_syscall(const char *target);

/* A tracepoint's match is named as a target is, "t:NAME", so this takes either. */
bool target_is_tracepoint(const char *target);

/* The loadable module that it names, or a tracepoint's system, which may be one; or NULL.
 * The caller frees it. */
char *target_module(const char *target);

void match_array_free(match_array *matches);

/* The match as a target. The caller frees it. */
char *match_target(const struct match *match);

/* Appends the hookable matches as targets, sorted, and each once. */
void matches_to_targets(const match_array *matches, string_array *targets);

#endif
