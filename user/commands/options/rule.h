/* SPDX-License-Identifier: GPL-2.0 */
/* The options that trace, record and hook share. */
#ifndef COMMANDS_OPTIONS_RULE_H
#define COMMANDS_OPTIONS_RULE_H

#include "capture/capture.h"
#include "commands/options/option.h"
#include "commands/options/stack.h"
#include "commands/options/value.h"

struct rule_settings {
	struct capture_plan plan;
	const char *output;
	bool dry_run;
	bool user_stack;
	struct stack_options stack;
};

/* The settings of the first five are a struct rule, those of the rest a struct rule_settings. */
extern const struct option_spec task_filter_options[];
extern const struct option_spec limit_options[];
extern const struct option_spec graph_options[];
extern const struct option_spec follow_options[];
extern const struct option_spec choice_options[];
extern const struct option_spec hook_options[];
extern const struct option_spec user_options[];

int option_table_size(void *field, const char *option, const char *value); /* uint32_t */
int option_refuse_g(void *field, const char *option, const char *value);

/* clang-format off */
#define RULE_OPTION_GROUPS								\
	{ "What to record", graph_options, offsetof(struct rule_settings, plan.rule) },	\
	{ "What to record", value_options,						\
	  offsetof(struct rule_settings, plan.rule.value_spec) },				\
	{ "Which calls to keep", choice_options,					\
	  offsetof(struct rule_settings, plan.rule) },					\
	{ "Which calls to keep", condition_options,					\
	  offsetof(struct rule_settings, plan.rule.value_spec) },				\
	{ "Whom to trace", task_filter_options, offsetof(struct rule_settings, plan.rule) },	\
	{ "When to stop", limit_options, offsetof(struct rule_settings, plan.rule) },	\
	{ "Options", hook_options, 0 }

#define FOLLOW_OPTION_GROUP								\
	{ "What to follow", follow_options, offsetof(struct rule_settings, plan.rule) }

#define USER_OPTION_GROUPS								\
	{ "User code", user_options, 0 },						\
	{ "User code", user_stack_options, offsetof(struct rule_settings, stack) }
/* clang-format on */

#define USER_TARGET_HELP \
	"u:BINARY:SYMBOL is a function of a program or library, as in u:libc:fopen.\n"

#define TARGET_HELP                                                                         \
	"A TARGET is a function's NAME, a 'GLOB*', sys:NAME for a syscall, t:SYSTEM:NAME\n" \
	"for a tracepoint, or MODULE:NAME, where the module need not be loaded yet.\n"      \
	"'ktrail list' finds them. f:PATH is every function of a source file, NAME:LINE\n"  \
	"or NAME+OFFSET a place in one, and w:EXPR the writes to a variable.\n"

/* Appends the operands as targets. Exits as command_misuse() does if one is malformed. */
void parse_targets(char **operands, int count, string_array *targets);
/* The same for a rule's own targets. With no list for them, user functions are refused. */
void parse_rule_targets(char **operands, int count, string_array *targets, string_array *user);

/* Takes in the targets and the command, and exits if the options contradict each other. */
void rule_settings_finish(const struct command *command, struct rule_settings *settings,
			  const struct arguments *arguments);

#endif
