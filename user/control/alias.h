/* SPDX-License-Identifier: GPL-2.0 */
/* Finds a function's other names in /proc/kallsyms: the module knows one for each address. */
#ifndef CONTROL_ALIAS_H
#define CONTROL_ALIAS_H

#include "model/target.h"

struct alias_query {
	const char *target; /* NAME or MODULE:NAME */

	char type; /* as kallsyms has it; 0 if there is no such symbol */
	bool own; /* the symbol is in ktrail's module */
	unsigned long long address; /* 0 if the kernel hides it */
	string_array others; /* targets for the other symbols at that address */
};

/* Answers all the queries in two passes over the file, which is slow to read. */
void aliases_find(const char *kallsyms, struct alias_query *queries, size_t count);

bool alias_is_function(const struct alias_query *query);

#endif
