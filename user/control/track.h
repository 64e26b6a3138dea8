/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the functions and tracepoints that take a pointer to the struct that a rule tracks. */
#ifndef CONTROL_TRACK_H
#define CONTROL_TRACK_H

#include "control/rule.h"

/*
 * They become the rule's targets and matches. Any targets and exclusions that it had narrow them.
 * Returns 0, or -1 after reporting the error.
 */
int track_find_targets(struct control *control, struct rule *rule);

#endif
