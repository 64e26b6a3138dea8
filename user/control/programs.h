/* SPDX-License-Identifier: GPL-2.0 */
/* Compiles a rule's expressions, and sends the module the programs that fetch their values. */
#ifndef CONTROL_PROGRAMS_H
#define CONTROL_PROGRAMS_H

#include "control/rule.h"

/* Adds KTRAIL_A_VALUE_SPEC to a PREPARE request, so that later readers can interpret the values. */
int value_spec_add(struct nl_msg *request, const struct value_spec *value_spec);

/*
 * Gives the rule that is being prepared its programs. Returns 0, or -1 after reporting an expression
 * that is wrong or applies nowhere.
 */
int programs_send(struct control *control, const struct rule *rule);

#endif
