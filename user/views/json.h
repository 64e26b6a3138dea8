/* SPDX-License-Identifier: GPL-2.0 */
/* Members of a JSON object. Each adds its own comma, unless the text ends with the opening brace. */
#ifndef VIEWS_JSON_H
#define VIEWS_JSON_H

#include "model/wait.h"

/* Of what --json prints. Adding members does not change it. */
#define JSON_VERSION 1

/* `word` is JSON already, or its beginning. */
void json_add_word(struct buffer *text, const char *key, const char *word);
void json_add_text(struct buffer *text, const char *key, const char *value);
void json_add_number(struct buffer *text, const char *key, uint64_t value);

/* The number, or null. */
void json_add_known(struct buffer *text, const char *key, bool known, uint64_t value);

/* "func" and "module". */
void json_add_func(struct buffer *text, const struct func *func);

/* "stack", which is empty for 0; "sources" if any frame has one; and "stack_cut" if so. */
void json_add_stack(struct buffer *text, const struct catalog *catalog, uint32_t id);

/* "comm" and "tid", which are null for task 0. */
void json_add_task(struct buffer *text, const struct catalog *catalog, uint32_t id);

/* "parts": a critical path. */
void json_add_wait_parts(struct buffer *text, const struct catalog *catalog,
			 const wait_part_array *parts);

/* "values", and "values_cut" and "values_guessed" if any are. Their names must differ. */
void json_add_values(struct buffer *text, struct values values);

/* Appends the members "lost" and "lost_by_cause". */
void losses_add_json(const struct run *run, struct buffer *text);

#endif
