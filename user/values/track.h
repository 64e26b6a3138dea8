/* SPDX-License-Identifier: GPL-2.0 */
/* What --track knows of types: which argument is the object, and where objects begin and end. */
#ifndef VALUES_TRACK_H
#define VALUES_TRACK_H

#include "values/field.h"
#include "values/operand.h"

/* What a function does to objects of one type. */
struct track_role {
	const char *type;
	const char *function;
	enum ktrail_effect effect;
	bool filters; /* a packet's headers are in place there, so a filter can be applied */
};

/* NULL for a function that only uses the object. */
const struct track_role *track_role(const char *type, const char *function);

/* Whether @pointer points to a struct or union of that name. */
bool track_is_pointer_to(struct type pointer, const char *type);

/* Expressions that every call of such an object shows. The list ends with NULL; @type may be that. */
const char *const *track_shown(const char *type);

/*
 * Gives the program its key and its first values, and has the type's name stand for the object in
 * @scope. False if the function takes no such object.
 */
bool track_compile(struct scope *scope, struct value_layout *layout, const char *type,
		   const char *function);

#endif
