// SPDX-License-Identifier: GPL-2.0
/* The result of a check of the machine, with its remedy, for ktrail doctor and for errors. */
#include "os/diagnosis.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/message.h"
#include "base/text.h"

static void add_line(struct buffer *lines, const char *format, va_list arguments)
{
	char text[2048];

	vsnprintf(text, sizeof(text), format, arguments);
	if (lines->length)
		buffer_putc(lines, '\n');
	text_add_safe(lines, text);
}

void diagnose(struct diagnosis *diagnosis, enum grade grade, const char *format, ...)
{
	va_list arguments;

	diagnosis->grade = grade;
	va_start(arguments, format);
	add_line(&diagnosis->lines, format, arguments);
	va_end(arguments);
}

void prescribe(struct diagnosis *diagnosis, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	add_line(&diagnosis->lines, format, arguments);
	va_end(arguments);
}

static void print(struct diagnosis *diagnosis, bool as_hint)
{
	char *rest = diagnosis->grade == GRADE_OK ? NULL : buffer_string(&diagnosis->lines), *line;

	while ((line = strsep(&rest, "\n"))) {
		if (as_hint)
			msg_hint("%s", line);
		else if (diagnosis->grade == GRADE_ERROR)
			msg_error("%s", line);
		else
			msg_warning("%s", line);
		as_hint = true;
	}
	buffer_free(&diagnosis->lines);
}

int diagnosis_report(struct diagnosis *diagnosis)
{
	print(diagnosis, false);
	return diagnosis->grade == GRADE_ERROR ? -1 : 0;
}

int check_require(machine_check *check)
{
	struct diagnosis diagnosis = { 0 };

	check(&diagnosis);
	return diagnosis_report(&diagnosis);
}

bool check_hint(machine_check *check)
{
	struct diagnosis diagnosis = { 0 };

	check(&diagnosis);
	print(&diagnosis, true);
	return diagnosis.grade != GRADE_OK;
}
