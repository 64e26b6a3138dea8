/* SPDX-License-Identifier: GPL-2.0 */
/* A live table of rates, percentiles and errors, from the kernel's latency sums. */
#ifndef VIEWS_TUI_TOP_H
#define VIEWS_TUI_TOP_H

#include "base/output.h"
#include "model/event.h"

/*
 * It takes over the terminal at the first idle(), and reads keys at each. When it ends, or the user
 * quits, it prints the table of the whole run to the output.
 */
struct sink *top_sink_new(struct output *output, bool has_stacks);

#endif
