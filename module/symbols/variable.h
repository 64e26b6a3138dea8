/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the global and static variables of the kernel and of its modules by name. */
#ifndef KT_SYMBOLS_VARIABLE_H
#define KT_SYMBOLS_VARIABLE_H

#include "symbols/object.h"

/* Start with a zeroed one. */
struct kt_variable {
	unsigned int count; /* of those with the name; the rest is about the first */
	const struct kt_object *object;
	unsigned long address;
	unsigned long size; /* in the kernel itself, with any padding that follows */
};

/* Under kt_lock. Adds those of one object. For the kernel itself, that takes milliseconds. */
void kt_variable_find(struct kt_variable *found, const struct kt_object *object, const char *name);

#endif
