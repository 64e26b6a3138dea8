/* SPDX-License-Identifier: GPL-2.0 */
/* The reasons why ktrail may not work on a machine. No check changes anything. */
#ifndef DOCTOR_CHECKS_H
#define DOCTOR_CHECKS_H

#include "doctor/diagnosis.h"

/* Also for messages that are not made by a check. */
#define KPTR_FINDING \
	"kernel frames have no names: kernel.kptr_restrict hides the addresses in /proc/kallsyms"
#define KPTR_REMEDY "run 'sysctl kernel.kptr_restrict=1', and profile as root"
#define TYPES_REMEDY "--types FILE takes types from a module's file or its debug file"

/* system.c: the running kernel, and this process's place in it. */
machine_check check_kernel;
machine_check check_privileges;
machine_check check_container;
machine_check check_loading;
machine_check check_lockdown;
machine_check check_ftrace;
machine_check check_kptr_restrict;
machine_check check_btf;
machine_check check_tracefs;

/* "none", "integrity" or "confidentiality"; NULL if the kernel does not tell. */
const char *lockdown_mode(void);

/* install.c: the module, and what builds it. */
machine_check check_headers;
machine_check check_dkms;
machine_check check_module;
machine_check check_device;
machine_check check_version;

void diagnose_loaded_version(struct diagnosis *diagnosis, const char *version, unsigned int abi);

/* signature.c */
machine_check check_signature;
machine_check check_rejected_signature; /* once the kernel has refused the module */

/* What makes the kernel insist on signed modules, or NULL. */
const char *signature_enforcer(void);

#endif
