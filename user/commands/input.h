/* SPDX-License-Identifier: GPL-2.0 */
/* Opens the files that a command reads, and replays them into a view. */
#ifndef COMMANDS_INPUT_H
#define COMMANDS_INPUT_H

#include "base/output.h"
#include "commands/options/option.h"
#include "import/import.h"
#include "model/merged_tree.h"
#include "views/filter.h"

#define FILE_HELP                                                                              \
	"\nFILE is a recording, a crash dump, perf.data, trace.dat, folded stacks, a kernel\n" \
	"log, or the text of perf script, ftrace, bpftrace, bcc or DTrace, plain or\n"         \
	"compressed with gzip or zstd; '-' is standard input. With no FILE, standard input\n"  \
	"is read if it is a pipe or file that holds data, and ktrail.data otherwise.\n"

struct input_settings {
	struct import_options import;
	struct filter_options filter; /* from commands/options/view.h; input_set_close() frees it */
};

extern const struct option_spec output_options[]; /* the settings are a const char * */
extern const struct option_spec input_options[]; /* a struct input_settings */

struct input_set {
	struct input_settings settings; /* set it after opening, before the first replay */
	struct output output;
	char *const *paths; /* NULL for the default input */
	int count;
	int replayed;

	/* Of the latest input. */
	struct stream stream;
	struct recording recording;
	struct import import; /* `importer` is NULL for a recording or a crash dump */
	bool is_dump;
	struct progress progress;

	/* Of all so far. */
	ARRAY(char *) names; /* "'a.data'" or "standard input" */
	char *unit; /* of the first input */
	uint64_t period; /* of the first that has one */
	bool untimed; /* some input's weights are not known to be time */
	bool mixed; /* they agree only as time */
	unsigned int annotated; /* as in struct import */
};

/* Opens the one input that the operands name or imply, and the output. Returns 0 or -1. */
int input_set_open(struct input_set *input_set, const struct command *command,
		   const struct arguments *arguments, const char *output_path);

/* The same for any number of paths; none means the default input. They must outlive it. */
int input_set_open_all(struct input_set *input_set, char *const *paths, int count,
		       const char *output_path);

static inline bool input_set_more(const struct input_set *input_set)
{
	return input_set->replayed < input_set->count;
}

/*
 * Replays the next input into the sink, and destroys the sink. Returns as the sink does. An input
 * whose unit is not that of the first is refused.
 */
int input_set_replay(struct input_set *input_set, struct sink *sink);

/* Replays all that are left into a merged tree, which it finishes. */
int input_set_merge(struct input_set *input_set, struct merged_tree *tree);

/*
 * Says on stderr what the latest input lost, and why there is nothing to see if there is not.
 * Earlier inputs had their turn when the next was opened.
 */
void input_set_remark(const struct input_set *input_set);

/* Turns the status so far into the command's: 0 or -1. */
int input_set_close(struct input_set *input_set, int status);

#endif
