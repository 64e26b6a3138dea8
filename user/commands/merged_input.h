/* SPDX-License-Identifier: GPL-2.0 */
/* Reads a command's input files into one merged tree, for flame, report, diff and export. */
#ifndef COMMANDS_MERGED_INPUT_H
#define COMMANDS_MERGED_INPUT_H

#include "commands/input.h"
#include "commands/options/merge.h"
#include "commands/options/view.h"

struct merged_input_settings {
	const char *output;
	struct input_settings input;
	struct merging merging;
	bool compare; /* the first of two inputs is the baseline */
	bool normalize;
};

/* For a command whose settings start with a struct merged_input_settings. */
#define MERGED_INPUT_GROUP(title, options, member)                             \
	{                                                                      \
		title, options, offsetof(struct merged_input_settings, member) \
	}
#define MERGED_INPUT_GROUPS                                                            \
	MERGED_INPUT_GROUP("What to count", merge_options, merging),                   \
		MERGED_INPUT_GROUP("What to count", cost_option_specs, input.filter),  \
		MERGED_INPUT_GROUP("What to show", filter_option_specs, input.filter), \
		HIDE_OPTION_GROUP(struct merged_input_settings, input.filter),         \
		MERGED_INPUT_GROUP("Input", input_options, input)

struct merged_input {
	struct merged_input_settings *settings;
	struct input_set input_set;
	struct merged_tree tree;
	bool shows_weightless; /* calls that weigh nothing are no error */
};

/*
 * Returns 0, or -1 after reporting; call merged_input_close() only after 0. It frees the filter's
 * lists.
 */
int merged_input_open(struct merged_input *merged_input, struct merged_input_settings *settings,
		      const struct arguments *arguments);

/* Reads all inputs and finishes the merged tree. One that has no weight is an error. */
int merged_input_read(struct merged_input *merged_input);

/* Turns the status so far into the command's: 0 or -1. */
int merged_input_close(struct merged_input *merged_input, int status);

/* An option's setter, for a struct percent_limit. */
int option_percent_limit(void *field, const char *option, const char *value);

/* Digits with at most one point, followed by `suffix`. */
bool parse_decimal(const char *text, const char *suffix, double *number);

#endif
