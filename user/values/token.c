// SPDX-License-Identifier: GPL-2.0
/* Splits an expression into tokens. */
#include "values/token.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

#define SINGLE_SIGNS "()[].*&+-!~<>|^:/%,"

/* In the order of their kinds, from TOKEN_ARROW on. */
static const char double_signs[][3] = { "->", "==", "!=", "<=", ">=", "&&", "||", "<<", ">>" };

static bool is_word_part(char byte)
{
	return isalnum((unsigned char)byte) || byte == '_';
}

static const char *number_type(uint64_t number, bool decimal, bool is_unsigned, bool is_long)
{
	if (!is_long && !is_unsigned && number <= INT32_MAX)
		return "int";
	if (!is_long && (is_unsigned || !decimal) && number <= UINT32_MAX)
		return "unsigned int";
	return is_unsigned || number > INT64_MAX ? "unsigned long" : "long";
}

static int read_number(struct token *token, const char *source, struct problem *problem)
{
	const char *start = source + token->at;
	bool is_unsigned = false, is_long = false;
	char *end;

	errno = 0;
	token->number = strtoull(start, &end, 0);
	if (errno)
		return problem_set(problem, token->at, "this number does not fit in 64 bits");
	for (; *end && strchr("uUlL", *end); end++)
		*(tolower(*end) == 'u' ? &is_unsigned : &is_long) = true;
	if (is_word_part(*end) || *end == '.')
		return problem_set(problem, token->at,
				   "a number is whole, as in 4096, 0x1000 or 010000");
	token->kind = TOKEN_NUMBER;
	token->type = number_type(token->number, *start != '0', is_unsigned, is_long);
	token->end = end - source;
	return 0;
}

/* The byte that the escape after a backslash stands for, or -1. */
static int read_escape(const char **cursor)
{
	static const char letters[] = "nrte0\\\"'", bytes[] = "\n\r\t\033\0\\\"'";
	const char *at = *cursor, *letter = *at ? strchr(letters, *at) : NULL;

	if (*at == 'x' && isxdigit((unsigned char)at[1]) && isxdigit((unsigned char)at[2])) {
		*cursor += 3;
		return strtol((char[]){ at[1], at[2], '\0' }, NULL, 16);
	}
	*cursor += !!letter;
	return letter ? bytes[letter - letters] : -1;
}

static int read_quoted(struct token *token, const char *source, struct problem *problem)
{
	const char *cursor = source + token->at, quote = *cursor++;

	while (*cursor != quote) {
		int byte = (unsigned char)*cursor++;

		if (!byte)
			return problem_set(problem, token->at, "this quote is never closed");
		if (byte == '\\')
			byte = read_escape(&cursor);
		if (byte < 0)
			return problem_set(
				problem, cursor - 1 - source,
				"the escapes are \\n \\r \\t \\e \\0 \\\\ \\\" and \\xHH");
		buffer_putc(&token->text, byte);
	}
	token->end = cursor + 1 - source;
	token->kind = TOKEN_STRING;
	if (quote == '\'' && token->text.length == 1) {
		token->kind = TOKEN_NUMBER;
		token->number = (unsigned char)*token->text.data;
		token->type = "int";
	}
	return 0;
}

static int read_sign(struct token *token, const char *source, struct problem *problem)
{
	const char *start = source + token->at;

	for (size_t i = 0; i < ARRAY_SIZE(double_signs); i++) {
		if (!strncmp(start, double_signs[i], 2)) {
			token->kind = TOKEN_ARROW + i;
			token->end = token->at + 2;
			return 0;
		}
	}
	if (*start == '=')
		return problem_set(problem, token->at, "nothing can be assigned; '==' compares");
	if (!strchr(SINGLE_SIGNS, *start))
		return problem_set(problem, token->at, "this character has no meaning here");
	token->kind = (unsigned char)*start;
	token->end = token->at + 1;
	return 0;
}

static void read_word(struct token *token, const char *source)
{
	while (is_word_part(source[token->end]))
		buffer_putc(&token->text, source[token->end++]);
}

int token_next(struct token *token, const char *source, struct problem *problem)
{
	char first;

	token->at = token->end += strspn(source + token->end, " \t\n");
	token->text.length = 0;
	token->kind = TOKEN_END;
	first = source[token->at];
	if (!first)
		return 0;
	if (isdigit((unsigned char)first))
		return read_number(token, source, problem);
	if (first == '"' || first == '\'')
		return read_quoted(token, source, problem);
	if (!is_word_part(first))
		return read_sign(token, source, problem);
	read_word(token, source);
	if (!strncmp(source + token->end, "::", 2) && is_word_part(source[token->end + 2])) {
		buffer_puts(&token->text, "::");
		token->end += 2;
		read_word(token, source);
	}
	token->kind = TOKEN_NAME;
	return 0;
}
