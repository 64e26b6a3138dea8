/* SPDX-License-Identifier: GPL-2.0 */
/* Defines commands and their options as tables, which drive both parsing and --help. */
#ifndef COMMANDS_OPTIONS_OPTION_H
#define COMMANDS_OPTIONS_OPTION_H

#include <stdbool.h>
#include <stddef.h>

/* Tables end with a zeroed row. */
struct option_spec {
	const char *name; /* "pid" for --pid */
	char letter; /* or 0 */
	const char *value; /* what --help calls the argument; NULL if there is none */
	const char *help; /* NULL hides the option */
	/*
	 * `field` is `offset` bytes into the group's settings, `option` is "--pid", and `value` is
	 * part of argv. Returns 0, or -1 after reporting the error.
	 */
	int (*set)(void *field, const char *option, const char *value);
	size_t offset;
};

int option_flag(void *field, const char *option, const char *value); /* bool */
int option_string(void *field, const char *option, const char *value); /* const char * */
int option_size(void *field, const char *option, const char *value); /* uint64_t bytes */
int option_positive_size(void *field, const char *option, const char *value); /* the same, from 1 */
int option_count(void *field, const char *option, const char *value); /* uint64_t, from 1 */
int option_time(void *field, const char *option, const char *value); /* uint64_t ns; needs a unit */
int option_seconds(void *field, const char *option, const char *value); /* uint64_t ns, from 1 */

/* For setters: the index of `value` in `choices`, which ends with NULL, or -1 after reporting. */
int option_choose(const char *option, const char *value, const char *const *choices);

/* If set, option_choose() passes it the choices: that is how the shells learn of them. */
extern void (*option_choices_listener)(const char *const *choices);

/* A table that commands can share. Its settings lie `offset` bytes into the command's. */
struct option_group {
	const char *title; /* "Whom to trace" */
	const struct option_spec *options;
	size_t offset;
};

struct example {
	const char *line; /* "ktrail tree old.data" */
	const char *purpose;
};

struct command {
	const char *name;
	const char *summary; /* one line, for `ktrail --help` */
	const char *usage; /* what follows the name: "[OPTION...] [FILE]"; one form a line */
	const char *description; /* lines of up to 80 columns */
	const struct option_group *groups;
	const struct example *examples;
	bool takes_cmd; /* what follows "--" is a command to run, not more operands */
	bool takes_user_targets; /* u:BINARY:SYMBOL */
	/* argv[0] is the command's name. Returns the exit status, or -1 for failure_status(). */
	int (*run)(int argc, char **argv);
};

/* These point into argv. */
struct arguments {
	char **operands;
	int count;
	char **cmd; /* ends with NULL; NULL without `-- CMD` */
};

/*
 * Applies the options to `settings`. Exits after --help, and after a mistake, with status 2. With
 * `-- CMD`, that status and failure_status() become 125.
 */
struct arguments command_parse(const struct command *command, int argc, char **argv,
			       void *settings);

/* Reports a mistake on the command line, points to --help, and exits as command_parse() does. */
_Noreturn void command_misuse(const struct command *command, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

#define MISUSE_STATUS 2

#endif
