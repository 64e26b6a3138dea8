/* SPDX-License-Identifier: GPL-2.0 */
/* The lines of the call tree: DURATION, TID and FUNCTION. */
#ifndef VIEWS_TREE_TEXT_H
#define VIEWS_TREE_TEXT_H

#include "base/buffer.h"
#include "model/call.h"

/* Each function appends whole lines to `text`. */
struct tree_pen {
	const struct catalog *catalog;
	bool color;
	struct buffer *text;
};

void tree_text_columns(struct tree_pen pen);
void tree_text_heading(struct tree_pen pen, uint32_t task, enum context context, bool continued);

/* The nearest `count` frames of the call's stack, outermost first. */
void tree_text_stack(struct tree_pen pen, const struct call *call, uint32_t count, bool outermost);
void tree_text_same_stack(struct tree_pen pen, const struct call *call);

void tree_text_open(struct tree_pen pen, const struct call *call);
void tree_text_close(struct tree_pen pen, const struct call *call);
void tree_text_leaf(struct tree_pen pen, const struct call *call);

/* A remark that something is missing. `task` may be 0. */
void tree_text_note(struct tree_pen pen, uint32_t task, uint32_t depth, const char *format, ...)
	PRINTF_LIKE(4, 5);

/* A row of the closing list of calls that never returned. */
void tree_text_unreturned(struct tree_pen pen, const struct call *call);

#endif
