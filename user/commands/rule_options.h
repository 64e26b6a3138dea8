/* SPDX-License-Identifier: GPL-2.0 */
/* The options that trace, record and hook share. */
#ifndef COMMANDS_RULE_OPTIONS_H
#define COMMANDS_RULE_OPTIONS_H

#include "capture/capture.h"
#include "commands/command.h"

struct rule_settings {
	struct capture_plan plan;
	const char *output;
	bool dry_run;
};

/* The settings of the first two are a struct rule, those of the third a struct rule_settings. */
extern const struct option_spec whom_options[];
extern const struct option_spec limit_options[];
extern const struct option_spec hook_options[];

/* clang-format off */
#define RULE_OPTION_GROUPS								\
	{ "Whom to trace", whom_options, offsetof(struct rule_settings, plan.rule) },	\
	{ "When to stop", limit_options, offsetof(struct rule_settings, plan.rule) },	\
	{ "Options", hook_options, 0 }
/* clang-format on */

#define TARGET_HELP                                                              \
	"A TARGET is a function's NAME, a 'GLOB*', sys:NAME for a syscall, or\n" \
	"MODULE:NAME, where the module need not be loaded yet. 'ktrail list' finds them.\n"

/* Appends the operands as targets. Exits as command_misuse() does if one is malformed. */
void parse_targets(char **operands, int count, string_array *targets);

/* Takes in the targets and the command, and exits if the options contradict each other. */
void rule_settings_finish(const struct command *command, struct rule_settings *settings,
			  const struct arguments *arguments);

#endif
