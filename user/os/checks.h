/* SPDX-License-Identifier: GPL-2.0 */
/* Checks of the running kernel, and of this process's rights in it. No check changes anything. */
#ifndef OS_CHECKS_H
#define OS_CHECKS_H

#include "os/diagnosis.h"

/* Also for messages that are not made by a check. */
#define KPTR_FINDING \
	"kernel frames have no names: kernel.kptr_restrict hides the addresses in /proc/kallsyms"
#define KPTR_REMEDY "run 'sysctl kernel.kptr_restrict=1', and profile as root"

machine_check check_kernel;
machine_check check_privileges;
machine_check check_container;
machine_check check_loading;
machine_check check_lockdown;
machine_check check_ftrace;
machine_check check_kptr_restrict;
machine_check check_tracefs;

/* "none", "integrity" or "confidentiality"; NULL if the kernel does not tell. */
const char *lockdown_mode(void);

#endif
