// SPDX-License-Identifier: GPL-2.0
/* Matches functions against the patterns of a view's options. */
#include "views/pattern.h"

#include <fnmatch.h>

/* As for hooks, a name also stands for the compiler's copies, such as NAME.isra.0. */
static bool matches(const char *pattern, const char *name)
{
	size_t length = strlen(pattern);

	return !fnmatch(pattern, name, 0) ||
	       (!strncmp(pattern, name, length) && (!name[length] || name[length] == '.'));
}

static bool matches_syscall(const char *pattern, const char *name)
{
	const char *bare = strncmp(name, "__", 2) ? NULL : strstr(name, "_sys_");

	return bare && !strncmp(pattern, "sys:", 4) && !fnmatch(pattern + 4, bare + 5, 0);
}

/* The label of one of the kernel's own functions names no module. */
static bool matches_vmlinux(const char *pattern, const char *label)
{
	return !strncmp(pattern, "vmlinux:", 8) && !strchr(label, ':') &&
	       matches(pattern + 8, label);
}

bool patterns_match(const pattern_array *patterns, const struct catalog *catalog, uint32_t func)
{
	const char *name = catalog_func(catalog, func)->name, *label = catalog_label(catalog, func);
	bool differ = strcmp(name, label);

	for (size_t i = 0; i < patterns->count; i++)
		if (matches(patterns->items[i], name) ||
		    (differ && matches(patterns->items[i], label)) ||
		    matches_syscall(patterns->items[i], name) ||
		    matches_vmlinux(patterns->items[i], label))
			return true;
	return false;
}
