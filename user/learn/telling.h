/* SPDX-License-Identifier: GPL-2.0 */
/* A story as text or as a web page, and the wording that both share. */
#ifndef LEARN_TELLING_H
#define LEARN_TELLING_H

#include "base/output.h"
#include "learn/story.h"

#define TELLING_UNAIDED "See it for yourself"
#define TELLING_UNAIDED_HOW                                                                  \
	"As root, in an empty folder, this prints the same calls, among any others that it " \
	"makes to these functions."
#define TELLING_EXERCISES "Go further"
#define TELLING_SLEEP "asleep"

void telling_print_text(const struct story *story, struct output *output);
void telling_print_page(const struct story *story, struct output *output);

/* The rest append text that is not yet safe for a terminal. */

/* "Traced on Linux 6.12 (x86_64). ..." */
void telling_add_origin(const struct story *story, struct buffer *text);

/* The workload after a prompt, then the start of what it printed; or the whole unaided script. */
void telling_add_workload(const struct story *story, struct buffer *text);
void telling_add_script(const struct story *story, size_t width, struct buffer *text);

#endif
