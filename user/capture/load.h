/* SPDX-License-Identifier: GPL-2.0 */
/* Loads ktrail.ko on demand, and tells the state of other modules. */
#ifndef CAPTURE_LOAD_H
#define CAPTURE_LOAD_H

#include <stdbool.h>

#define KTRAIL_MODULE "ktrail"

/* Both return 0, or -1 after reporting the cause and the remedy. */
int require_root(void);
int module_load(void);

bool module_loaded(const char *name);
bool module_starting(const char *name); /* its init function has not returned */
bool module_built_in(const char *name);
bool module_installed(const char *name); /* modprobe would find it */

#endif
