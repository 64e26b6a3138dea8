// SPDX-License-Identifier: GPL-2.0
/* An error in an expression, kept until it is known whether it must be reported. */
#include "values/problem.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "base/message.h"
#include "base/text.h"

#define TEXT_LIMIT 1024
#define HINT_WIDTH 96

int problem_set(struct problem *problem, size_t at, const char *format, ...)
{
	va_list arguments;

	problem->at = at;
	problem->text.length = problem->hint.length = 0;
	va_start(arguments, format);
	vsnprintf(buffer_room(&problem->text, TEXT_LIMIT), TEXT_LIMIT, format, arguments);
	va_end(arguments);
	problem->text.length = strlen(problem->text.data);
	return -1;
}

void problem_release(struct problem *problem)
{
	buffer_free(&problem->text);
	buffer_free(&problem->hint);
}

static void print_wrapped(const char *text)
{
	while (*text) {
		size_t length = strlen(text);
		const char *space = length > HINT_WIDTH ? memrchr(text, ' ', HINT_WIDTH) : NULL;

		if (space)
			length = space - text;
		msg_hint("%.*s", (int)length, text);
		text += length + !!space;
	}
}

int problem_report(struct problem *problem, const char *option, const char *function,
		   const char *expression)
{
	char *before = xstrndup(expression, problem->at), *shown = text_safe(before);

	if (function)
		msg_error("%s: in %s, %s", option, function, buffer_string(&problem->text));
	else
		msg_error("%s: %s", option, buffer_string(&problem->text));
	msg_hint("%s", expression);
	msg_hint("%*s^", (int)text_length(shown), "");
	print_wrapped(buffer_string(&problem->hint));
	free(before);
	free(shown);
	return -1;
}
