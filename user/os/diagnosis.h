/* SPDX-License-Identifier: GPL-2.0 */
/* The result of a check of the machine, with its remedy, for ktrail doctor and for errors. */
#ifndef OS_DIAGNOSIS_H
#define OS_DIAGNOSIS_H

#include <stdbool.h>

#include "base/buffer.h"

enum grade {
	GRADE_OK,
	GRADE_WARNING, /* something is missing, but hooks can work */
	GRADE_ERROR,
};

struct diagnosis {
	enum grade grade;
	struct buffer lines; /* the finding and then its remedy, safe for a terminal */
};

/* Calls diagnose() once, and then prescribe() for each line of the remedy. */
typedef void machine_check(struct diagnosis *diagnosis);

void diagnose(struct diagnosis *diagnosis, enum grade grade, const char *format, ...)
	PRINTF_LIKE(3, 4);
void prescribe(struct diagnosis *diagnosis, const char *format, ...) PRINTF_LIKE(2, 3);

/* Prints a warning or an error with its remedy, and frees it. Returns -1 for an error, else 0. */
int diagnosis_report(struct diagnosis *diagnosis);

/* Runs a check and reports what it finds. */
int check_require(machine_check *check);

/* Prints what a check objects to under the previous message. False if there is nothing. */
bool check_hint(machine_check *check);

#endif
