/* SPDX-License-Identifier: GPL-2.0 */
/* The options for how user stacks are taken and named. */
#ifndef COMMANDS_OPTIONS_STACK_H
#define COMMANDS_OPTIONS_STACK_H

#include "capture/profile/plan.h"
#include "commands/options/option.h"

/* The settings are a struct stack_options, whose size starts as DEFAULT_STACK_SIZE. */
extern const struct option_spec user_stack_options[];

#endif
