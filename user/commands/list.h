/* SPDX-License-Identifier: GPL-2.0 */
/* What `list` shares with --dry-run. */
#ifndef COMMANDS_LIST_H
#define COMMANDS_LIST_H

#include "capture/lookup.h"

/* Prints the hookable functions that the targets match, to @path or stdout. Returns 0 or -1. */
int list_functions(string_array *targets, enum lookup_purpose purpose, const char *path);

#endif
