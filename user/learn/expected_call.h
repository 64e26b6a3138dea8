/* SPDX-License-Identifier: GPL-2.0 */
/* Parses the fields of a lesson that describe one expected call. */
#ifndef LEARN_EXPECTED_CALL_H
#define LEARN_EXPECTED_CALL_H

#include "learn/fields.h"
#include "learn/lesson.h"

/* These return 0, or -1 after reporting the error. */
int expected_call_add_targets(struct expected_call *expected, const struct lesson_field *field);
int expected_call_add_values(struct expected_call *expected, const struct lesson_field *field);
int expected_call_add_assertions(struct expected_call *expected, const struct lesson_field *field);
int expected_call_check(const struct expected_call *expected, const char *file);

/* NULL if it has none of that label. */
const struct shown_value *expected_call_value(const struct expected_call *expected,
					      const char *label);

void expected_call_free(struct expected_call *expected);

#endif
