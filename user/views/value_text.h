/* SPDX-License-Identifier: GPL-2.0 */
/* Values as text and as JSON. */
#ifndef VIEWS_VALUE_TEXT_H
#define VIEWS_VALUE_TEXT_H

#include "model/call.h"

/* Without its name, and safe for a terminal: -3, NULL, "text"..., <fault>, 7? for a guess. */
void value_add_text(struct buffer *text, const struct value *value);

/* The same after its name and "=". */
void value_add_named(struct buffer *text, const struct value *value);

/* A number, a string, or null for a fault. */
void value_add_json(struct buffer *text, const struct value *value);

static inline struct values values_in(const struct buffer *packed)
{
	return (struct values){ (const uint8_t *)packed->data, packed->length };
}

/* Packs a value unless one of its name is there; packs afresh the first of each name. */
void values_add_once(struct buffer *packed, const struct value *value);
struct values values_unique(struct values values, struct buffer *packed);

/* The first value of that name. */
bool values_find(struct values values, const char *name, struct value *value);

/* What the function returned, if that was recorded. */
bool call_result(const struct call *call, struct value *value);

/* For one of the return's values: whether it is a late reading of one that faulted at the entry. */
bool call_value_is_late(const struct call *call, const struct value *value);

/* Replaces one of the entry's values with its late reading, if it has one. */
bool call_read_late(const struct call *call, struct value *value);

/*
 * Packs all of a call's values with no name twice: the entry's, with late readings in place of
 * faults, then the return's, named NAME@return where the entry has a NAME too.
 */
struct values call_values(const struct call *call, struct buffer *packed);

/* One object. The names must differ, as those from call_values() do. */
void values_add_json(struct buffer *text, struct values values);

#endif
