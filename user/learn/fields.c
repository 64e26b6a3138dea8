// SPDX-License-Identifier: GPL-2.0
/* Splits a lesson's file into KEY: VALUE fields, whose text may go on in indented lines. */
#include "learn/fields.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/alloc.h"
#include "base/message.h"
#include "base/suggest.h"

#define BLANKS " \t\r\f\v"
#define TAB_WIDTH 8

enum form {
	FORM_LIST, /* goes on only after a comma or "or" */
	FORM_PROSE,
	FORM_SCRIPT,
};

static const struct {
	const char *name;
	enum form form;
} keys[KEYS] = {
	[KEY_TITLE] = { "title", FORM_PROSE },	    [KEY_ABOUT] = { "about", FORM_PROSE },
	[KEY_SETUP] = { "setup", FORM_SCRIPT },	    [KEY_RUN] = { "run", FORM_SCRIPT },
	[KEY_CLEANUP] = { "cleanup", FORM_SCRIPT }, [KEY_OPTIONS] = { "options", FORM_PROSE },
	[KEY_TRY] = { "try", FORM_PROSE },	    [KEY_SCENE] = { "scene", FORM_PROSE },
	[KEY_SAY] = { "say", FORM_PROSE },	    [KEY_CALL] = { "call", FORM_LIST },
	[KEY_MAYBE] = { "maybe", FORM_LIST },	    [KEY_NEVER] = { "never", FORM_LIST },
	[KEY_ENTRY] = { "entry", FORM_LIST },	    [KEY_RETURN] = { "return", FORM_LIST },
	[KEY_WHERE] = { "where", FORM_LIST },	    [KEY_MEANWHILE] = { "meanwhile", FORM_LIST },
	[KEY_THEN] = { "then", FORM_LIST },
};

struct scanner {
	struct lesson_field field; /* its line is 0 until there is one */
	struct buffer value;
	size_t indent;
	int (*handler)(struct lesson_field *field, void *context);
	void *context;
};

const char *key_name(enum key key)
{
	return keys[key].name;
}

int field_error(const struct lesson_field *field, const char *format, ...)
{
	va_list arguments;
	char text[512];

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	return msg_error("%s:%u: %s", field->file, field->line, text);
}

static char *trimmed(const char *text, size_t length)
{
	size_t skip = MIN(strspn(text, BLANKS), length);

	while (length > skip && strchr(BLANKS, text[length - 1]))
		length--;
	return xstrndup(text + skip, length - skip);
}

void split_outside_quotes(const char *text, const char *separator, string_array *parts)
{
	const char *start = text;
	char quote = 0;

	for (; *text; text++) {
		if (quote && *text == '\\' && text[1]) {
			text++;
		} else if (quote) {
			quote = *text == quote ? 0 : quote;
		} else if (*text == '"' || *text == '\'') {
			quote = *text;
		} else if (!strncasecmp(text, separator, strlen(separator))) {
			array_push(parts, trimmed(start, text - start));
			start = text + strlen(separator);
			text = start - 1;
		}
	}
	array_push(parts, trimmed(start, text - start));
}

static size_t indent_of(const char *line)
{
	size_t columns = 0;

	for (; *line == ' ' || *line == '\t'; line++)
		columns += *line == ' ' ? 1 : TAB_WIDTH - columns % TAB_WIDTH;
	return columns;
}

/* If the line starts with a word and a colon, returns the word and moves past them. */
static char *take_word(const char **line)
{
	const char *word = *line, *end = word, *colon;

	while (isalpha((unsigned char)*end))
		end++;
	colon = end + strspn(end, BLANKS);
	if (end == word || *colon != ':')
		return NULL;
	*line = colon + 1 + strspn(colon + 1, BLANKS);
	return xstrndup(word, end - word);
}

static int find_key(const char *word)
{
	for (int key = 0; word && key < KEYS; key++)
		if (!strcasecmp(word, keys[key].name))
			return key;
	return -1;
}

static int flush(struct scanner *scanner)
{
	struct lesson_field *field = &scanner->field;

	if (!field->line)
		return 0;
	if (!scanner->value.length)
		return field_error(field, "nothing follows '%s:'", key_name(field->key));
	field->value = buffer_string(&scanner->value);
	scanner->value.length = 0;
	return scanner->handler(field, scanner->context);
}

static void add_line(struct scanner *scanner, const char *line)
{
	enum form form = keys[scanner->field.key].form;
	struct buffer *value = &scanner->value;

	if (value->length)
		buffer_putc(value, form == FORM_SCRIPT ? '\n' : ' ');
	for (; *line; line++)
		buffer_putc(value, *line == '\t' && form != FORM_SCRIPT ? ' ' : *line);
}

static bool may_go_on(struct scanner *scanner)
{
	const char *value = buffer_string(&scanner->value), *end = value + scanner->value.length;

	if (!scanner->field.line)
		return false;
	return keys[scanner->field.key].form != FORM_LIST || end == value || end[-1] == ',' ||
	       (end - value > 3 && !strcasecmp(end - 3, " or"));
}

static int refuse(struct scanner *scanner, unsigned int number, const char *word)
{
	struct lesson_field here = { scanner->field.file, number };
	struct suggestions near = { .typed = word };

	if (!word) {
		field_error(&here, "this line has no key, such as 'title:' or 'say:'");
		msg_hint("indent text that goes on from the line above; a comment starts with #");
		return -1;
	}
	field_error(&here, "unknown key '%s'", word);
	for (int key = 0; key < KEYS; key++)
		suggest_consider(&near, keys[key].name);
	suggest_print(&near, "");
	msg_hint("'ktrail learn --help' lists the keys");
	return -1;
}

static int scan_line(struct scanner *scanner, const char *line, size_t indent, unsigned int number)
{
	const char *rest = line;
	char *word = take_word(&rest);
	int key = find_key(word), status = 0;

	/* These two are also words with which a line of a sentence may well go on. */
	if ((key == KEY_MEANWHILE || key == KEY_THEN) && indent > scanner->indent &&
	    may_go_on(scanner))
		key = -1;
	if (key >= 0) {
		status = flush(scanner);
		scanner->field.key = key;
		scanner->field.line = number;
		scanner->indent = indent;
		add_line(scanner, rest);
	} else if (indent > scanner->indent && may_go_on(scanner)) {
		add_line(scanner, line);
	} else {
		status = refuse(scanner, number, word);
	}
	free(word);
	return status;
}

int fields_each(const char *file, const char *text,
		int (*handler)(struct lesson_field *field, void *context), void *context)
{
	struct scanner scanner = { { file }, .handler = handler, .context = context };
	int status = 0;

	for (unsigned int number = 1; *text && !status; number++) {
		size_t length = strcspn(text, "\n");
		char *line = trimmed(text, length);

		if (*line && *line != '#')
			status = scan_line(&scanner, line, indent_of(text), number);
		free(line);
		text += length + !!text[length];
	}
	if (!status)
		status = flush(&scanner);
	buffer_free(&scanner.value);
	return status;
}
