/* SPDX-License-Identifier: GPL-2.0 */
/* The list of ktrail's commands. */
#ifndef COMMANDS_COMMANDS_H
#define COMMANDS_COMMANDS_H

#include "commands/options/option.h"

/* All of main(). */
int command_main(int argc, char **argv);

extern const struct command list_command;
extern const struct command trace_command;
extern const struct command record_command;
extern const struct command hook_command;
extern const struct command tree_command;
extern const struct command tui_command;
extern const struct command why_command;
extern const struct command info_command;
extern const struct command flame_command;
extern const struct command export_command;
extern const struct command latency_command;
extern const struct command top_command;
extern const struct command profile_command;
extern const struct command report_command;
extern const struct command diff_command;
extern const struct command learn_command;
extern const struct command doctor_command;

#endif
