/* SPDX-License-Identifier: GPL-2.0 */
/* The wording that a lesson's text output and its web page share. */
#ifndef LEARN_RENDER_H
#define LEARN_RENDER_H

#include "learn/printer.h"
#include "learn/walkthrough.h"

#define WORDS_UNAIDED "See it for yourself"
#define WORDS_UNAIDED_HOW                                                                    \
	"As root, in an empty folder, this prints the same calls, among any others that it " \
	"makes to these functions."
#define WORDS_EXERCISES "Go further"
#define WORDS_SLEEP "asleep"
#define WORDS_WORKSHEET \
	"Fill in each numbered blank: what does that call do here, and why is it needed?"
#define WORDS_ANSWERS "Answers: "

/* What one output holds. */
struct edition {
	bool scenes; /* the lesson itself */
	bool blanks; /* in place of the calls' sentences */
	bool answers; /* those sentences, by number */
};

void render_text(const struct walkthrough *walkthrough, struct edition edition,
		 struct output *output);
void render_page(const struct walkthrough *walkthrough, struct edition edition,
		 struct output *output);

/* The part of render_text() for the calls of one scene. */
void render_timeline_text(struct printer *printer, const struct catalog *catalog,
			  const struct timeline *timeline, bool blanks);

static inline const char *row_name(const struct walkthrough_row *row)
{
	return row->call_node->func ? row->call_node->func->name : WORDS_SLEEP;
}

/* The stack for the caption above this line, or NULL. */
const struct stack *line_callers(const struct timeline_line *line);

/* The rest append text that is not yet safe for a terminal. */

/* For that caption: "In dd [7]", and ", 5 us after f handed it off (timer)" if one did. */
void render_add_place(const struct timeline_line *line, struct buffer *text);
void render_add_cause(const struct timeline_line *line, struct buffer *text);

/* "Traced on Linux 6.12 (x86_64). ..." */
void render_add_origin(const struct walkthrough *walkthrough, struct buffer *text);

/* The workload after a prompt, then the start of what it printed; or the whole unaided script. */
void render_add_workload(const struct walkthrough *walkthrough, struct buffer *text);
void render_add_script(const struct walkthrough *walkthrough, size_t width, struct buffer *text);

#endif
