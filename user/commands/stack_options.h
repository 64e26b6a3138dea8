/* SPDX-License-Identifier: GPL-2.0 */
/* The options for how user stacks are taken and named. */
#ifndef COMMANDS_STACK_OPTIONS_H
#define COMMANDS_STACK_OPTIONS_H

#include "commands/command.h"
#include "profile/plan.h"

/* The settings are a struct stack_options, whose size starts as DEFAULT_STACK_SIZE. */
extern const struct option_spec user_stack_options[];

#endif
