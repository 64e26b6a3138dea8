/* SPDX-License-Identifier: GPL-2.0 */
/* Prints the lines of a report. */
#ifndef VIEWS_REPORT_TEXT_H
#define VIEWS_REPORT_TEXT_H

#include "base/output.h"
#include "model/functions.h"
#include "views/amount.h"

enum report_column {
	COLUMN_CHILDREN,
	COLUMN_SELF,
	COLUMN_COUNT,
	COLUMN_TOTAL,
	COLUMN_OWN,
	COLUMN_COMMAND,
	COLUMN_OBJECT,
	REPORT_COLUMNS
};

struct report_printer {
	const struct merged_tree *tree;
	struct output *output;
	struct measure measure;
	bool counted; /* the weight is the count */
	size_t widths[REPORT_COLUMNS]; /* 0 leaves one out */
};

void report_printer_init(struct report_printer *printer, const struct merged_tree *tree,
			 const struct functions *functions, struct output *output);

/* The lines that start with '#'. */
void report_text_notes(const struct merged_tree *tree, const char *countname,
		       struct output *output);
void report_text_heading(const struct report_printer *printer);

/* All of a line up to its symbol. A `caller` has only the self weight that came through it. */
void report_text_cells(const struct report_printer *printer, const struct function *row,
		       bool caller);

/* Ends the line. `tagged` puts "[k]" or "[.]" first, as perf does. */
void report_text_symbol(const struct report_printer *printer, uint32_t node, bool tagged);

/* Pads to `width` characters, and adds the space between columns. */
void report_text_cell(struct buffer *line, const char *text, size_t width, bool right);

#endif
