/* SPDX-License-Identifier: GPL-2.0 */
/* Option tables that the commands with a view share. */
#ifndef COMMANDS_OPTIONS_VIEW_H
#define COMMANDS_OPTIONS_VIEW_H

#include "commands/options/hide.h"
#include "views/latency/latency.h"
#include "views/tree/tree.h"

/*
 * Into a struct filter_options. The first has -F -N -D -t -p -C, --tid, --comm, --since, --until
 * and --no-interrupts, for commands that read a file. The second has --subtract-cost.
 */
extern const struct option_spec filter_option_specs[];
extern const struct option_spec cost_option_specs[];

int option_pattern(void *field, const char *option, const char *value); /* pattern_array */

/* Into a struct tree_options: --fields, --no-fold and --subtract-cost, which suit a live tree too. */
extern const struct option_spec tree_option_specs[];

/* Into a struct latency_options: --by, -i, --json and --no-histogram. */
extern const struct option_spec latency_option_specs[];

/* Into a bool: --no-pager. Without it, call pager_use(). */
extern const struct option_spec pager_option_specs[];

#endif
