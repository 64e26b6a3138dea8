/* SPDX-License-Identifier: GPL-2.0 */
/* The options that record values, and those that choose calls by them. */
#ifndef COMMANDS_OPTIONS_VALUE_H
#define COMMANDS_OPTIONS_VALUE_H

#include "commands/options/option.h"
#include "values/spec.h"

/* The settings of both are a struct value_spec. */
extern const struct option_spec value_options[]; /* --args, -A and -R */
extern const struct option_spec condition_options[]; /* --if, --errors and --types */

/* Setters that add to a string_array: expressions for `keys` and `span_keys`, and a file. */
int option_key(void *keys, const char *option, const char *value);
int option_span_key(void *keys, const char *option, const char *value);
int option_type_file(void *field, const char *option, const char *value);

#define EXPRESSION_HELP                                                                    \
	"An EXPR or COND is C over the arguments, retval, current and global variables,\n" \
	"as in file->f_inode->i_ino or 'count > 4096'. entry(EXPR) is its value at the\n"  \
	"entry. TARGET@EXPR narrows it to one target, LABEL=EXPR names it, and a suffix\n" \
	"such as :x, :str or :hex(LENGTH) picks a format.\n"

/* Whether it names retval or entry(), and so is judged at the return. */
bool condition_uses_result(const char *condition);

#endif
