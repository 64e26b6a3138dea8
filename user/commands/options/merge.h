/* SPDX-License-Identifier: GPL-2.0 */
/* The options of the commands that merge their input into one tree. */
#ifndef COMMANDS_OPTIONS_MERGE_H
#define COMMANDS_OPTIONS_MERGE_H

#include "commands/options/option.h"

/* The settings are a struct merging. */
extern const struct option_spec merge_options[];

#endif
