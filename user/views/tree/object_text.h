/* SPDX-License-Identifier: GPL-2.0 */
/* Prints the calls on a tracked object's path, with its heading and what changes along it. */
#ifndef VIEWS_TREE_OBJECT_TEXT_H
#define VIEWS_TREE_OBJECT_TEXT_H

#include "views/tree/columns.h"

/* The values that tell where a packet is: its addresses, its device and its namespace. */
#define WHEREABOUTS 3

/* Start with zeroes and the first two. */
struct object {
	uint64_t id; /* 0 for the calls that have none */
	uint64_t first; /* the time of its first call */
	bool shown; /* it has had a heading */
	char *whereabouts[WHEREABOUTS]; /* as last shown */
};

/* Start with the first two. */
struct object_printer {
	struct output *output;
	struct columns columns;
	bool started;
	const struct object *current; /* whose heading is the latest; clear it when that is freed */
	struct buffer drops; /* the lines that will end its block */
	struct buffer packed;
};

void object_print_call(struct object_printer *printer, struct object *object,
		       const struct call *call, unsigned int level);

/* After the last of the calls that are printed together. */
void object_print_drops(struct object_printer *printer);

void object_print_note(struct object_printer *printer, const char *note);
void object_release(struct object *object);
void object_printer_free(struct object_printer *printer);

#endif
