/* SPDX-License-Identifier: GPL-2.0 */
/* Links programs to the modules that are loaded: to their variables, and to their builds. */
#ifndef KT_CONTROL_LINK_H
#define KT_CONTROL_LINK_H

#include <linux/module.h>

#include "core/program.h"

/* Under kt_lock. These link the programs from @first on, and those of every rule. */
void kt_programs_link(struct kt_programs *programs, u32 first);
void kt_link_rules(void);

/* Under kt_lock. Whether the latest program for that module was made for another build of it. */
bool kt_programs_outdated(const struct kt_programs *programs, const struct ktrail_build *build);

#endif
