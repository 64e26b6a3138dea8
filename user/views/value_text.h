/* SPDX-License-Identifier: GPL-2.0 */
/* Values as text and as JSON. */
#ifndef VIEWS_VALUE_TEXT_H
#define VIEWS_VALUE_TEXT_H

#include "model/call.h"

/* Without its name, and safe for a terminal: -3, NULL, "text"..., <fault>, 7? for a guess. */
void value_add_text(struct buffer *text, const struct value *value);

/* The same after its name and "=". */
void value_add_named(struct buffer *text, const struct value *value);

/* What follows a function's name: (fd=3, count=5) = 5 {buf="hello"} */
void call_add_values_text(struct buffer *text, const struct call *call);

/* A number, a string, or null for a fault. */
void value_add_json(struct buffer *text, const struct value *value);

/* One object. The names must differ, as those from call_values() do. */
void values_add_json(struct buffer *text, struct values values);

#endif
