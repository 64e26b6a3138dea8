/* SPDX-License-Identifier: GPL-2.0 */
/* Splits a lesson's file into KEY: VALUE fields, whose text may go on in indented lines. */
#ifndef LEARN_FIELDS_H
#define LEARN_FIELDS_H

#include "base/buffer.h"
#include "model/target.h"

enum key {
	KEY_TITLE,
	KEY_ABOUT,
	KEY_SETUP,
	KEY_RUN,
	KEY_CLEANUP,
	KEY_OPTIONS,
	KEY_TRY,
	KEY_SCENE,
	KEY_SAY,
	KEY_CALL, /* from here to KEY_THEN, they name a function */
	KEY_MAYBE,
	KEY_NEVER,
	KEY_MEANWHILE,
	KEY_THEN,
	KEY_ENTRY,
	KEY_RETURN,
	KEY_WHERE,
	KEYS
};

struct lesson_field {
	const char *file;
	unsigned int line;
	enum key key;
	char *value; /* never empty; the handler may change it */
};

/* Calls the handler for each field until one fails. Returns 0, or -1 after reporting. */
int fields_each(const char *file, const char *text,
		int (*handler)(struct lesson_field *field, void *context), void *context);

const char *key_name(enum key key);

/* Reports "FILE:LINE: ..." and returns -1. */
int field_error(const struct lesson_field *field, const char *format, ...) PRINTF_LIKE(2, 3);

/* Appends the parts between separators that are not in quotes, without their outer blanks. */
void split_outside_quotes(const char *text, const char *separator, string_array *parts);

#endif
