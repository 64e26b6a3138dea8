/* SPDX-License-Identifier: GPL-2.0 */
/* Wraps and colours a lesson's text for a terminal. It makes all text safe. */
#ifndef LEARN_PRINTER_H
#define LEARN_PRINTER_H

#include "base/output.h"

#define WIDEST_PROSE 100

struct printer {
	struct buffer *text;
	bool color;
	size_t width;
	size_t at; /* how many characters the current line has */
};

struct printer printer_for(struct output *output);

void print_text(struct printer *printer, const char *color, const char *text);
void print_newline(struct printer *printer);

/* Adds blanks until the line has that many characters. */
void print_padding(struct printer *printer, size_t length);

/* Prints the words of a safe text that fit, and at least one. Returns the rest. */
const char *print_words(struct printer *printer, const char *color, const char *text, size_t width);

/* These print whole lines. Those after the first are indented by the lead's length. */
void print_prose(struct printer *printer, const char *color, const char *lead, const char *text);
void print_heading(struct printer *printer, const char *lead, const char *text);

/* Indents the lines, and frees them. */
void print_block(struct printer *printer, struct buffer *lines);

#endif
