/* SPDX-License-Identifier: GPL-2.0 */
/* Chooses, among a lesson's alternatives, the functions and values that the running kernel has. */
#ifndef LEARN_RESOLVE_H
#define LEARN_RESOLVE_H

#include "control/control.h"
#include "learn/lesson.h"

/*
 * Appends the arguments for `ktrail record`, the workload last, and marks the expected calls that
 * are absent. Returns 0, or -1 after reporting the error.
 */
int lesson_resolve(struct control *control, struct lesson *lesson, string_array *arguments);

#endif
