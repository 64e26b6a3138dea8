/* SPDX-License-Identifier: GPL-2.0 */
/* The files that a rule's targets are looked up in: modules not loaded yet, and debug data. */
#ifndef CONTROL_DEBUG_DATA_H
#define CONTROL_DEBUG_DATA_H

#include "control/rule.h"
#include "symbols/kernel/debug_unit.h"
#include "types/library.h"

/* Start with the rule alone. Nothing is opened until it is needed. */
struct debug_data {
	const struct rule *rule;
	bool opened;
	struct library library;
	string_array named; /* the modules whose files the command line gives */
	ARRAY(struct debug_unit *) units;
};

void debug_data_release(struct debug_data *data);

/* A module's file, or NULL; and whether the user has named it. */
struct objfile *debug_data_file(struct debug_data *data, const char *module);
bool debug_data_is_named(struct debug_data *data, const char *module);

/* NULL if it has no DWARF. @module is "" for the kernel. */
struct debug_unit *debug_data_unit(struct debug_data *data, const char *module, bool may_fetch);

/* Appends where a name may be: the named modules, the kernel, then the other loaded modules. */
void debug_data_modules(struct debug_data *data, string_array *modules);

/* Says that @what needs that module's debug data, and where to get it. Returns -1. */
int debug_data_missing(struct debug_data *data, const char *what, const char *module);

#endif
