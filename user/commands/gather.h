/* SPDX-License-Identifier: GPL-2.0 */
/* What flame, report and diff share: from the command line to a finished profile. */
#ifndef COMMANDS_GATHER_H
#define COMMANDS_GATHER_H

#include "commands/input.h"
#include "commands/options/merge.h"
#include "commands/options/view.h"

struct gather_settings {
	const char *output;
	struct input_settings input;
	struct merging merging;
	bool compare; /* the first of two inputs is the baseline */
	bool normalize;
};

/* For a command whose settings start with a struct gather_settings. */
#define GATHER_GROUP(title, options, member)                             \
	{                                                                \
		title, options, offsetof(struct gather_settings, member) \
	}
#define GATHER_GROUPS                                                            \
	GATHER_GROUP("What to count", merge_options, merging),                   \
		GATHER_GROUP("What to count", cost_option_specs, input.filter),  \
		GATHER_GROUP("What to show", filter_option_specs, input.filter), \
		GATHER_GROUP("Input", input_options, input)

struct gather {
	struct gather_settings *settings;
	struct viewing viewing;
	struct profile profile;
};

/* Returns 0, or -1 after reporting; call gather_close() only after 0. It frees the filter's lists. */
int gather_open(struct gather *gather, struct gather_settings *settings,
		const struct arguments *arguments);

/* Reads all inputs and finishes the profile. One that has no weight is an error. */
int gather_read(struct gather *gather);

/* Turns the status so far into the command's: 0 or -1. */
int gather_close(struct gather *gather, int status);

/* An option's setter, for a struct percent_limit. */
int option_percent_limit(void *field, const char *option, const char *value);

/* Digits with at most one point, followed by `suffix`. */
bool parse_decimal(const char *text, const char *suffix, double *number);

#endif
