/* SPDX-License-Identifier: GPL-2.0 */
/* Checks of the module's installation and signature. No check changes anything. */
#ifndef CONTROL_CHECKS_H
#define CONTROL_CHECKS_H

#include "os/checks.h"

#define ONE_RELEASE "install the module and the program from one release"

/* check_install.c: the module, and what builds it. */
machine_check check_headers;
machine_check check_dkms;
machine_check check_module;
machine_check check_device;

void diagnose_loaded_version(struct diagnosis *diagnosis, const char *version, unsigned int abi);

/* check_signature.c */
machine_check check_signature;
machine_check check_rejected_signature; /* once the kernel has refused the module */

/* What makes the kernel insist on signed modules, or NULL. */
const char *signature_enforcer(void);

#endif
