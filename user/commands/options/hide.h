/* SPDX-License-Identifier: GPL-2.0 */
/* The options that hide calls and frames. */
#ifndef COMMANDS_OPTIONS_HIDE_H
#define COMMANDS_OPTIONS_HIDE_H

#include "commands/options/option.h"

/* Both go into a struct hide_options. `trace` has a --no-inline of its own. */
extern const struct option_spec hide_option_specs[];
extern const struct option_spec inline_option_specs[];

/* `filter` is the member of `settings` that is a struct filter_options. */
/* clang-format off */
#define HIDE_OPTION_GROUP(settings, filter)					\
	{ "What to hide", hide_option_specs, offsetof(settings, filter.hide) },	\
	{ "What to hide", inline_option_specs, offsetof(settings, filter.hide) }
/* clang-format on */

#endif
