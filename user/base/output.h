/* SPDX-License-Identifier: GPL-2.0 */
/* Writes a command's result to a file or stdout, with buffering and every write checked. */
#ifndef BASE_OUTPUT_H
#define BASE_OUTPUT_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/stat.h>

#include "base/buffer.h"

/* The reader has gone, or was stuck after output_hurry(). Equal to SINK_CLOSED. */
#define OUTPUT_CLOSED 1

struct output {
	struct buffer text; /* append here, and call output_drain() now and then */
	const char *name; /* for messages */
	bool terminal;
	bool color;
	bool shared; /* a command writes to it too */
	int status; /* 0, -1 (reported) or OUTPUT_CLOSED; after the first failure nothing is written */

	int fd;
	bool owned;
	bool created;
	bool started;
	bool paged; /* set by pager_use() */
};

/*
 * NULL and "-" are stdout. An existing file keeps its content until the first write. A new one
 * belongs, under sudo, to the invoking user. The path must outlive the output. Returns 0 or -1.
 */
int output_open(struct output *output, const char *path);

/* These return the status. output_drain() writes only once a good amount is waiting. */
int output_drain(struct output *output);
int output_flush(struct output *output);
int output_close(struct output *output);

/* In place of output_close() after a failure: if nothing was written, all is as it was before. */
void output_abandon(struct output *output);

/*
 * For the handler of Ctrl-C, which must be installed without SA_RESTART: from now on a write to a
 * pipe or terminal that blocks is given up within a moment. Safe in a signal handler.
 */
void output_hurry(void);

/* Unbuffered. Returns 0, OUTPUT_CLOSED, or -1 with errno set and nothing reported. */
int write_fully(int fd, const void *data, size_t length);

/* Whether this is the file that stdout is open on. */
bool is_stdout(const struct stat *file);

#endif
