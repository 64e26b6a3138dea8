/* SPDX-License-Identifier: GPL-2.0 */
/* Finds a program or a library by the name that a user would give it. */
#ifndef SYMBOLS_LOCATE_H
#define SYMBOLS_LOCATE_H

#include <stdint.h>

/* As probe_find() describes. Returns a path for the caller to free, or NULL after reporting. */
char *locate_binary(const char *name, uint32_t pid);

/* Its two halves, which report nothing. */
char *locate_mapped(const char *name, uint32_t pid);
char *locate_installed(const char *name);

#endif
