/* SPDX-License-Identifier: GPL-2.0 */
/* The wording that a lesson's text output and its web page share. */
#ifndef LEARN_RENDER_H
#define LEARN_RENDER_H

#include "base/output.h"
#include "learn/walkthrough.h"

#define WORDS_UNAIDED "See it for yourself"
#define WORDS_UNAIDED_HOW                                                                    \
	"As root, in an empty folder, this prints the same calls, among any others that it " \
	"makes to these functions."
#define WORDS_EXERCISES "Go further"
#define WORDS_SLEEP "asleep"

void render_text(const struct walkthrough *walkthrough, struct output *output);
void render_page(const struct walkthrough *walkthrough, struct output *output);

/* The rest append text that is not yet safe for a terminal. */

/* "Traced on Linux 6.12 (x86_64). ..." */
void render_add_origin(const struct walkthrough *walkthrough, struct buffer *text);

/* The workload after a prompt, then the start of what it printed; or the whole unaided script. */
void render_add_workload(const struct walkthrough *walkthrough, struct buffer *text);
void render_add_script(const struct walkthrough *walkthrough, size_t width, struct buffer *text);

#endif
