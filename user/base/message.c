// SPDX-License-Identifier: GPL-2.0
/* One-line messages on stderr, made safe for a terminal. */
#include "base/message.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/color.h"
#include "base/output.h"
#include "base/progress.h"
#include "base/text.h"

#define MESSAGE_LIMIT 4096

struct style {
	const char *prefix;
	const char *label;
	const char *color;
};

static const struct style error_style = { "ktrail: ", "error: ", COLOR_RED };
static const struct style warning_style = { "ktrail: ", "warning: ", COLOR_YELLOW };
static const struct style status_style = { "ktrail: ", NULL, NULL };
static const struct style hint_style = { "  ", NULL, NULL };

static int failure = 1;

static void emit(const struct style *style, bool with_errno, const char *format, va_list arguments)
{
	struct buffer line = { 0 };
	char text[MESSAGE_LIMIT];
	int error = errno;

	if (vsnprintf(text, sizeof(text), format, arguments) >= (int)sizeof(text))
		memcpy(text + sizeof(text) - sizeof("..."), "...", sizeof("..."));
	buffer_puts(&line, style->prefix);
	if (style->label && color_wanted(STDERR_FILENO))
		buffer_printf(&line, "%s%s" COLOR_RESET, style->color, style->label);
	else if (style->label)
		buffer_puts(&line, style->label);
	text_add_safe(&line, text);
	if (with_errno)
		buffer_printf(&line, ": %s", strerror(error));
	buffer_putc(&line, '\n');
	progress_clear();
	write_fully(STDERR_FILENO, line.data, line.length);
	buffer_free(&line);
	errno = error;
}

#define EMIT(style, with_errno, format)                     \
	do {                                                \
		va_list arguments;                          \
		va_start(arguments, format);                \
		emit(style, with_errno, format, arguments); \
		va_end(arguments);                          \
	} while (0)

int msg_error(const char *format, ...)
{
	EMIT(&error_style, false, format);
	return -1;
}

int msg_errno(const char *format, ...)
{
	EMIT(&error_style, true, format);
	return -1;
}

void msg_warning(const char *format, ...)
{
	EMIT(&warning_style, false, format);
}

void msg_status(const char *format, ...)
{
	EMIT(&status_style, false, format);
}

void msg_hint(const char *format, ...)
{
	EMIT(&hint_style, false, format);
}

void die(const char *format, ...)
{
	EMIT(&error_style, false, format);
	exit(failure);
}

int failure_status(void)
{
	return failure;
}

void set_failure_status(int status)
{
	failure = status;
}
