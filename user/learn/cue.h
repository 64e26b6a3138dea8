/* SPDX-License-Identifier: GPL-2.0 */
/* The fields of a lesson that describe one function. */
#ifndef LEARN_CUE_H
#define LEARN_CUE_H

#include "learn/fields.h"
#include "learn/lesson.h"

/* These return 0, or -1 after reporting the error. */
int cue_add_targets(struct cue *cue, const struct lesson_field *field);
int cue_add_exhibits(struct cue *cue, const struct lesson_field *field);
int cue_add_demands(struct cue *cue, const struct lesson_field *field);
int cue_check(const struct cue *cue, const char *file);

/* NULL if it has none of that label. */
const struct exhibit *cue_exhibit(const struct cue *cue, const char *label);

void cue_free(struct cue *cue);

#endif
