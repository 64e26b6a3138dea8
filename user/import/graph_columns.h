/* SPDX-License-Identifier: GPL-2.0 */
/* Parses the time, CPU and task columns that begin a line of ftrace's text. */
#ifndef IMPORT_GRAPH_COLUMNS_H
#define IMPORT_GRAPH_COLUMNS_H

#include "import/graph_line.h"

bool graph_parse_cpu(struct span word, struct graph_line *line);
bool graph_parse_task(struct span text, struct graph_task *task); /* "cat-812" */
bool graph_take_cpu(struct span *text, struct graph_line *line); /* " 1)" */

/* All that precedes the last bar on a line of function_graph's. */
bool graph_parse_columns(struct span text, struct graph_line *line);

/* Takes "COMM-PID [CPU] FLAGS TIME:", and leaves the event's name and what follows it. */
bool graph_take_context(struct span *text, struct graph_line *line);

#endif
