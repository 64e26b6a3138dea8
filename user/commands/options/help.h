/* SPDX-License-Identifier: GPL-2.0 */
/* Prints --help from the tables of commands and options. */
#ifndef COMMANDS_OPTIONS_HELP_H
#define COMMANDS_OPTIONS_HELP_H

#include "commands/options/option.h"

/* Both return the exit status. `commands` ends with NULL. */
int help_overview(const struct command *const *commands);
int help_command(const struct command *command);

#endif
