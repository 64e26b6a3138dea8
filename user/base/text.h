/* SPDX-License-Identifier: GPL-2.0 */
/* Escapes untrusted text, such as names and titles, for terminals, XML and JSON. */
#ifndef BASE_TEXT_H
#define BASE_TEXT_H

#include <stddef.h>

#include "base/buffer.h"

/* Control characters, direction overrides and invalid UTF-8 become visible, as in "\x1b". */
void text_add_safe(struct buffer *buffer, const char *text);
char *text_safe(const char *text); /* the caller frees it */

/* The same in quotes, as C would write it. */
void text_add_quoted(struct buffer *buffer, const char *text);

/* Safe, and escaped for XML content and attribute values. */
void text_add_xml(struct buffer *buffer, const char *text);

/* A quoted JSON string, or null for NULL. Invalid UTF-8 becomes visible. */
void text_add_json(struct buffer *buffer, const char *text);

/* Of valid UTF-8: how many characters it has, and how many bytes its first `count` take. */
size_t text_length(const char *text);
size_t text_prefix(const char *text, size_t count);

/* "" for 1, else "s". */
const char *plural(unsigned long long count);

#endif
