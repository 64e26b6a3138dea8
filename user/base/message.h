/* SPDX-License-Identifier: GPL-2.0 */
/* One-line messages on stderr, made safe for a terminal. Formats take no newline. */
#ifndef BASE_MESSAGE_H
#define BASE_MESSAGE_H

#include "base/macros.h"

/* "ktrail: error: ...". Both return -1; msg_errno() appends strerror(errno). All keep errno. */
int msg_error(const char *format, ...) PRINTF_LIKE(1, 2);
int msg_errno(const char *format, ...) PRINTF_LIKE(1, 2);

void msg_warning(const char *format, ...) PRINTF_LIKE(1, 2);
void msg_status(const char *format, ...) PRINTF_LIKE(1, 2);

/* An indented line under the previous message: the remedy, or a detail. */
void msg_hint(const char *format, ...) PRINTF_LIKE(1, 2);

/* Reports the error and exits with failure_status(). */
_Noreturn void die(const char *format, ...) PRINTF_LIKE(1, 2);

/* With `-- CMD`, ktrail exits with the command's status, so its own failure needs another. */
#define FAILURE_WITH_COMMAND 125

/* The exit status for ktrail's own failure: 1 until it is set. */
int failure_status(void);
void set_failure_status(int status);

#endif
