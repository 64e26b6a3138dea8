/* SPDX-License-Identifier: GPL-2.0 */
/* Has a rule's reader make new programs when another build of a module is loaded. */
#ifndef KT_CONTROL_RELOAD_H
#define KT_CONTROL_RELOAD_H

#include <linux/module.h>
#include <linux/skbuff.h>

#include "core/program.h"

/* From the module notifier, once a module that is coming has been linked. It takes kt_lock. */
void kt_reload_notify(const struct module *module, enum module_state state);

/* The rest are under kt_lock. */

/* Adds a load that the programs have not caught up with, if there is one, to a STATUS reply. */
int kt_reload_describe(const struct kt_programs *programs, struct sk_buff *reply);

/* Whether that module is waiting for these programs, and so can run none of its functions. */
bool kt_reload_is_waiting(const struct kt_programs *programs, const char *module);

/* Lets that module go on; with NULL, all of them. */
void kt_reload_resume(const struct kt_programs *programs, const char *module);

#endif
