/* SPDX-License-Identifier: GPL-2.0 */
/* What the commands that read a file share: its choice, -o, and the reports on it. */
#ifndef COMMANDS_INPUT_H
#define COMMANDS_INPUT_H

#include "base/output.h"
#include "commands/command.h"
#include "model/profile.h"
#include "recording/reader.h"

#define FILE_HELP                                                                              \
	"\nFILE is a recording; '-' is standard input. With no FILE, standard input is read\n" \
	"if it is a pipe or file that holds data, and ktrail.data otherwise.\n"

/* The settings of the first are a const char *, of the second an enum weight. */
extern const struct option_spec output_options[];
extern const struct option_spec weight_options[];

struct viewing {
	struct stream stream;
	struct recording recording;
	struct output output;
};

/* Opens the input that the operands name or imply, and the output. Returns 0 or -1. */
int viewing_open(struct viewing *viewing, const struct command *command,
		 const struct arguments *arguments, const char *output_path);

/* Replays the input into the sink, and destroys the sink. Returns as the sink does. */
int viewing_replay(struct viewing *viewing, struct sink *sink);

/* The same into a profile, which it finishes. */
int viewing_merge(struct viewing *viewing, struct profile *profile);

/* Says on stderr what was lost, and why there is nothing to see if there is not. */
void viewing_remark(const struct viewing *viewing);

/* Turns the status so far into the command's: 0 or -1. */
int viewing_close(struct viewing *viewing, int status);

#endif
