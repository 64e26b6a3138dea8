/* SPDX-License-Identifier: GPL-2.0 */
/* The release of the running kernel, and the state of its modules. */
#ifndef OS_KERNEL_H
#define OS_KERNEL_H

#include <stdbool.h>

#define KTRAIL_MODULE "ktrail"

const char *kernel_release(void);

/* The tag of its upstream source, or NULL. The string is never freed. */
char *upstream_running(void);

bool module_loaded(const char *name);
bool module_starting(const char *name); /* its init function has not returned */
bool module_installed(const char *name); /* modprobe would find it */

#endif
