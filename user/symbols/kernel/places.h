/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the instructions that source lines and inlined calls start at, in one unit's DWARF. */
#ifndef SYMBOLS_KERNEL_PLACES_H
#define SYMBOLS_KERNEL_PLACES_H

#include "base/array.h"
#include "symbols/kernel/debug_unit.h"

/* Its strings are the unit's. */
struct place {
	uint64_t address; /* as the unit's symbols have it */
	const char *function; /* as the source has it */
	const char *file;
	const char *folder; /* that it was compiled in, or NULL */
	uint32_t line; /* 0 for an inlined call */
	const char *caller; /* of an inlined call: the function that has the code */
};

typedef ARRAY(struct place) place_array;

/* Where each statement starts in the functions whose symbols have this name, as far as their files go. */
void places_of_lines(struct debug_unit *unit, const char *name, place_array *places);

/* What is known of a function in which a line was sought. All is 0 if there is no such function. */
struct line_search {
	const char *file;
	uint32_t before, after; /* its nearest lines that have code, or 0 */
};

/* Where that line starts, in each copy of the function. */
struct line_search places_of_line(struct debug_unit *unit, const char *function, uint32_t line,
				  place_array *places);

void places_of_inlined(struct debug_unit *unit, const char *function, place_array *places);

/* Appends the names of the functions with code of their own in the files whose paths end so. */
void functions_of_file(struct debug_unit *unit, const char *glob, string_array *names);

#endif
