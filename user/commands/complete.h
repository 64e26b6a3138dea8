/* SPDX-License-Identifier: GPL-2.0 */
/* Completes a command line for the shells, from the tables of commands and options. */
#ifndef COMMANDS_COMPLETE_H
#define COMMANDS_COMPLETE_H

#include "commands/options/option.h"

/*
 * `ktrail __complete WORD...`, where the last word is the unfinished one. Prints "files", "dirs" or
 * "command" if the shell knows best; otherwise "words", and then a line for each: the word, and
 * perhaps a tab and what it means.
 */
int complete(const struct command *const *commands, int count, char **words);

#endif
