/* SPDX-License-Identifier: GPL-2.0 */
/* Turns Ctrl-C, SIGTERM and SIGHUP into a request to stop, and failed writes into errors. */
#ifndef OS_SIGNALS_H
#define OS_SIGNALS_H

#include <stdbool.h>

void signals_catch(void);

/* For a command that is about to exec: puts back what ktrail inherited. */
void signals_restore(void);

/* The first signal that asked ktrail to stop, or 0. */
int signals_caught(void);

/* Whether that was Ctrl-C, which the terminal also sends to the command. */
bool signals_from_keyboard(void);

/* How many times Ctrl-C has been pressed. */
int signals_typed(void);

#endif
