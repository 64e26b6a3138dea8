/* SPDX-License-Identifier: GPL-2.0 */
/* Turns the targets that name places in the source into probes, and sends those to the module. */
#ifndef CONTROL_PROBES_H
#define CONTROL_PROBES_H

#include "control/debug_data.h"

/* Unless a comment says otherwise, these return 0, or -1 after reporting the error. */

/* Replaces each f:PATH by its functions, and moves the places and watchpoints to `probe_targets`. */
int probes_take_targets(struct control *control, struct rule *rule, struct debug_data *data);

/* For a target that is no function: whether it is inlined somewhere, and so now has probes. */
bool probes_add_inlined(struct rule *rule, struct debug_data *data, const char *target);

/* For --lines, once the rule has its matches. */
int probes_add_lines(struct rule *rule, struct debug_data *data);

int probes_send(struct control *control, const struct rule *rule);
void probes_release(struct rule *rule);

#endif
