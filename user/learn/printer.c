// SPDX-License-Identifier: GPL-2.0
/* Wraps and colours a lesson's text for a terminal. */
#include "learn/printer.h"

#include <stdlib.h>
#include <sys/ioctl.h>

#include "base/alloc.h"
#include "base/color.h"
#include "base/text.h"

#define DEFAULT_WIDTH 100
#define NARROWEST 60

static size_t width_of(const struct output *output)
{
	size_t columns = strtoul(getenv("COLUMNS") ?: "", NULL, 10);
	struct winsize size;

	if (!columns && !ioctl(output->fd, TIOCGWINSZ, &size))
		columns = size.ws_col;
	return columns ? MIN(MAX(columns, NARROWEST), 2 * WIDEST_PROSE) : DEFAULT_WIDTH;
}

struct printer printer_for(struct output *output)
{
	return (struct printer){ &output->text, output->color, width_of(output) };
}

void print_text(struct printer *printer, const char *color, const char *text)
{
	bool painted = printer->color && *color && *text;
	char *safe = text_safe(text);

	buffer_printf(printer->text, "%s%s%s", painted ? color : "", safe,
		      painted ? COLOR_RESET : "");
	printer->at += text_length(safe);
	free(safe);
}

void print_newline(struct printer *printer)
{
	buffer_putc(printer->text, '\n');
	printer->at = 0;
}

void print_padding(struct printer *printer, size_t length)
{
	for (; printer->at < length; printer->at++)
		buffer_putc(printer->text, ' ');
}

/* Code in backticks is kept whole where it can be, so that it can be copied. */
static size_t line_length(const char *text, size_t width)
{
	size_t limit = text_prefix(text, width), last = 0;

	if (!text[limit])
		return limit;
	for (size_t i = 0; i <= limit; i++) {
		const char *close = text[i] == '`' && (!i || strchr(" (", text[i - 1])) ?
					    strchr(text + i + 1, '`') :
					    NULL;

		if (close && (size_t)(close - text) - i < width)
			i = close - text;
		else if (text[i] == ' ')
			last = i;
	}
	return last ?: limit + strcspn(text + limit, " ");
}

const char *print_words(struct printer *printer, const char *color, const char *text, size_t width)
{
	size_t end = line_length(text, width);
	char *line = xstrndup(text, end);

	print_text(printer, color, line);
	free(line);
	return text + end + strspn(text + end, " ");
}

void print_prose(struct printer *printer, const char *color, const char *lead, const char *text)
{
	size_t indent = text_length(lead);
	char *safe = text_safe(text);

	print_text(printer, color, lead);
	for (const char *rest = safe; *rest; print_newline(printer)) {
		print_padding(printer, indent);
		rest = print_words(printer, color, rest,
				   MIN(printer->width, WIDEST_PROSE) - indent);
	}
	free(safe);
}

void print_heading(struct printer *printer, const char *lead, const char *text)
{
	print_newline(printer);
	print_prose(printer, COLOR_BOLD COLOR_CYAN, lead, text);
}

void print_block(struct printer *printer, struct buffer *lines)
{
	char *rest = buffer_string(lines), *line;

	print_newline(printer);
	while ((line = strsep(&rest, "\n")) && rest) {
		print_padding(printer, 4);
		print_text(printer, "", line);
		print_newline(printer);
	}
	buffer_free(lines);
}
