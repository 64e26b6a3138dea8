/* SPDX-License-Identifier: GPL-2.0 */
/* Prints the functions that targets match, for ktrail list and --dry-run. */
#ifndef COMMANDS_LIST_H
#define COMMANDS_LIST_H

#include "control/lookup.h"
#include "control/rule.h"

/* Prints the hookable functions that the targets match, to @path or stdout. Returns 0 or -1. */
int list_functions(string_array *targets, enum lookup_purpose purpose, const char *path);

/* Prints what would be hooked. Returns 0 or -1. */
int rule_dry_run(struct rule *rule);

#endif
