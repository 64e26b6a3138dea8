/* SPDX-License-Identifier: GPL-2.0 */
/* Finds ktrail.ko, and loads it on demand. */
#ifndef CONTROL_LOAD_H
#define CONTROL_LOAD_H

#include <stdbool.h>

#include "elf/modfile.h"

/* Returns 0, or -1 after reporting the cause and the remedy. */
int module_load(void);

/*
 * The file that module_load() would take: the installed one, or else one beside the program.
 * Returns why a file was passed over, or NULL. The caller frees that, and releases @file.
 */
char *module_find(struct modfile *file);

#endif
