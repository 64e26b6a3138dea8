/* SPDX-License-Identifier: GPL-2.0 */
/* Compiles a rule's w: targets, and sends the module their programs. */
#ifndef CONTROL_WATCHPOINTS_H
#define CONTROL_WATCHPOINTS_H

#include "control/rule.h"

/* Each becomes one of the rule's probes. Returns 0, or -1 after reporting the error. */
int watchpoints_prepare(struct control *control, struct rule *rule);

#endif
