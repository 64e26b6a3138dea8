/* SPDX-License-Identifier: GPL-2.0 */
/* The modules that are installed for the running kernel. static/modules.c is a second version. */
#ifndef OS_MODULES_H
#define OS_MODULES_H

#include <stdbool.h>

/* The file that modprobe would load, or NULL. The caller frees it. */
char *modules_path(const char *name);

bool modules_built_in(const char *name);

/* Calls @found with the name of each module that `modprobe NAME` would load. */
void modules_needed(const char *name, void (*found)(void *context, const char *module),
		    void *context);

/* What modprobe.d says to run in place of loading the module, or NULL. The caller frees it. */
char *modules_install_command(const char *name);

/* Returns 0 or a negative errno. */
int modules_insert(const char *path);

#endif
