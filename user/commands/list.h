/* SPDX-License-Identifier: GPL-2.0 */
/* Prints the functions that targets match, for ktrail list and --dry-run. */
#ifndef COMMANDS_LIST_H
#define COMMANDS_LIST_H

#include "control/rule.h"

/* Prints what would be hooked. Returns 0 or -1. */
int rule_dry_run(struct rule *rule);

#endif
