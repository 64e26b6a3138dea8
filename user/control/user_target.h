/* SPDX-License-Identifier: GPL-2.0 */
/* Parses targets of the form u:BINARY:SYMBOL, and sends their uprobes to the module. */
#ifndef CONTROL_USER_TARGET_H
#define CONTROL_USER_TARGET_H

#include "control/rule.h"

bool target_is_user(const char *text);

/* These return 0, or -1 after reporting the error. */
int user_target_parse(string_array *targets, const char *text);

/* Turns the rule's user targets into its probes. */
int user_targets_resolve(struct rule *rule);

/* Sends the probes of the rule that is being prepared. */
int user_probes_send(struct control *control, const struct rule *rule);

#endif
