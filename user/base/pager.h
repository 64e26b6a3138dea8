/* SPDX-License-Identifier: GPL-2.0 */
/* Sends long text on a terminal through $PAGER, or less. */
#ifndef BASE_PAGER_H
#define BASE_PAGER_H

#include "base/output.h"

/*
 * If the output is a terminal on stdout, its first write will start the pager, and closing it will
 * wait until the reader quits. Meanwhile messages go through the pager too.
 */
void pager_use(struct output *output);

/* For output.c. Without a pager that starts, the output stays as it is. */
void pager_start(struct output *output);
void pager_finish(struct output *output);

#endif
