/* SPDX-License-Identifier: GPL-2.0 */
/* Joins all the sessions in a crash dump into one run. */
#ifndef DUMP_RUN_H
#define DUMP_RUN_H

#include "dump/memory.h"
#include "model/event.h"

/* Returns as the sink does, or -1 after reporting. */
int dump_run_push(struct dump *dump, struct sink *sink);

#endif
