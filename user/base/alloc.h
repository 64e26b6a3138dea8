/* SPDX-License-Identifier: GPL-2.0 */
/* Allocation that exits when memory runs out. Release the results with free(). */
#ifndef BASE_ALLOC_H
#define BASE_ALLOC_H

#include <stddef.h>

#include "base/macros.h"

#define HUGE_PAGE (2 << 20)

/* Trades a few MiB for fewer page faults. For jobs that will build large tables. */
void alloc_expect_plenty(void);

void *xmalloc(size_t size);
void *xcalloc(size_t count, size_t size);
void *xreallocarray(void *memory, size_t count, size_t size);
void *xmemdup(const void *memory, size_t size);
char *xstrdup(const char *text);
char *xstrndup(const char *text, size_t limit);
char *xasprintf(const char *format, ...) PRINTF_LIKE(1, 2);

#endif
