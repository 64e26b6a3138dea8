/* SPDX-License-Identifier: GPL-2.0 */
/* Asks the module which functions some targets match. */
#ifndef CONTROL_RESOLVE_H
#define CONTROL_RESOLVE_H

#include "control/control.h"
#include "model/target.h"

/* Appends every match, ordered by target, module and name. Returns 0, or -1 after reporting. */
int targets_resolve(struct control *control, char *const *targets, size_t count,
		    match_array *matches);

/* Whether any tracepoint matches. @system may be NULL. */
bool tracepoint_exists(struct control *control, const char *system, const char *pattern);

#endif
