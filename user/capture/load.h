/* SPDX-License-Identifier: GPL-2.0 */
/* Loads ktrail.ko on demand, and tells the state of other modules. */
#ifndef CAPTURE_LOAD_H
#define CAPTURE_LOAD_H

#include <stdbool.h>

#include "capture/modfile.h"

#define KTRAIL_MODULE "ktrail"

/* Returns 0, or -1 after reporting the cause and the remedy. */
int module_load(void);

/*
 * The file that module_load() would take: the installed one, or else one beside the program.
 * Returns why a file was passed over, or NULL. The caller frees that, and releases @file.
 */
char *module_find(struct modfile *file);

bool module_loaded(const char *name);
bool module_starting(const char *name); /* its init function has not returned */
bool module_installed(const char *name); /* modprobe would find it */

const char *kernel_release(void);

#endif
