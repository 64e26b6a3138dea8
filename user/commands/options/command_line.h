/* SPDX-License-Identifier: GPL-2.0 */
/* Keeps ktrail's own command line, for recordings and captions. */
#ifndef COMMANDS_OPTIONS_COMMAND_LINE_H
#define COMMANDS_OPTIONS_COMMAND_LINE_H

void command_line_set(int argc, char **argv);

/* ktrail's whole command line as it was typed, quoted for a shell. */
const char *command_line(void);

#endif
