/* SPDX-License-Identifier: GPL-2.0 */
/* Finds a program or a library by the name that a user would give it. */
#ifndef ELF_LOCATE_H
#define ELF_LOCATE_H

#include <stdint.h>

#include "base/array.h"

/* As probe_find() describes. Returns a path for the caller to free, or NULL after reporting. */
char *locate_binary(const char *name, uint32_t pid);

/* Its two halves, which report nothing. */
char *locate_mapped(const char *name, uint32_t pid);
char *locate_installed(const char *name);

/*
 * The programs that a command, which may be NULL, names in any of its words: the one that matters
 * can follow env or nice, or be in a shell's line.
 */
string_array locate_programs(char *const *command);

#endif
