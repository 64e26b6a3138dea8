// SPDX-License-Identifier: GPL-2.0
/* Strips what a mail or a log puts before each line. prefix.h shows the forms. */
#include "import/text/prefix.h"

#define LONGEST_FIELD 64

/* In a shape, '9' stands for any digit. */
static bool starts_as(struct span text, const char *shape)
{
	for (; *shape; shape++, text.start++)
		if (span_empty(text) ||
		    (*shape == '9' ? !is_digit(*text.start) : *text.start != *shape))
			return false;
	return true;
}

static bool has_clock(struct span text)
{
	while (!span_empty(text) && !starts_as(text, "99:99"))
		text.start++;
	return !span_empty(text);
}

/* These may take part of the text even if they return false. */
static bool take_bracket(struct span *text, struct prefix *prefix)
{
	struct span field = { text->start + 1,
			      text->start + MIN(span_length(*text), LONGEST_FIELD) };
	uint64_t number;
	bool relative;

	field.end = span_first(field, ']');
	if (!field.end)
		return false;
	text->start = field.end + 1;
	if (!span_empty(*text) && !is_blank(*text->start) && *text->start != '[')
		return false;
	field = span_trim(field);
	if (starts_as(field, "T9") || starts_as(field, "C9")) {
		bool is_task = *field.start++ == 'T';

		if (!span_number(field, &number))
			return false;
		prefix->caller = 2 * number + 1 + is_task;
		return true;
	}
	if (has_clock(field))
		return true;
	relative = take_prefix(&field, "+") || take_prefix(&field, "<");
	skip_blanks(&field);
	if (!span_first(field, '.') || !take_fixed(&field, 9, &number) ||
	    !(span_empty(field) || span_ends(field, ">")))
		return false;
	prefix->time = relative ? prefix->time : number;
	return true;
}

static bool take_level(struct span *text)
{
	uint64_t level;

	if (take_prefix(text, "<"))
		return take_number(text, &level) && take_prefix(text, ">");
	if (!span_is(take_word(text), "kern") || !take_prefix(text, ":"))
		return false;
	return span_length(take_until(text, ':')) <= strlen("notice");
}

static bool take_record_header(struct span *text, struct prefix *prefix)
{
	uint64_t number;

	for (int field = 0; field < 3; field++)
		if (!take_number(text, &number) || !take_prefix(text, ","))
			return false;
	if (!span_first(*text, ';') || span_length(take_until(text, ';')) > LONGEST_FIELD)
		return false;
	prefix->time = number * 1000;
	return true;
}

/* Unlike take_word(), it leaves the blanks after the word. */
static struct span take_field(struct span *text)
{
	struct span word;

	skip_blanks(text);
	word = take_word(text);
	text->start = word.end;
	return word;
}

static bool take_date(struct span *text)
{
	if (starts_as(*text, "9999-99-99T99:99"))
		return !span_empty(take_field(text));
	return span_length(*text) > 3 && text->start[3] == ' ' &&
	       span_length(take_field(text)) == 3 &&
	       span_number(take_field(text), &(uint64_t){ 0 }) &&
	       starts_as(take_field(text), "99:99:99");
}

/* "kernel:", after the host's name or without it. It leaves the text as it was if it is not there. */
static bool take_tag(struct span *text)
{
	struct span rest = *text;

	for (int word = 0; word < 2; word++) {
		if (span_is(take_field(&rest), "kernel:")) {
			*text = rest;
			return true;
		}
	}
	return false;
}

static bool take_log_field(struct span *text, struct prefix *prefix)
{
	if (prefix->logged && take_tag(text))
		return true;
	if (*text->start == '[')
		return take_bracket(text, prefix);
	if (*text->start == '<' || span_starts(*text, "kern "))
		return take_level(text);
	if (starts_as(*text, "9,") || starts_as(*text, "99,"))
		return take_record_header(text, prefix);
	return take_date(text);
}

static bool is_quote(struct span text)
{
	return take_prefix(&text, ">") && (span_empty(text) || is_blank(*text.start) ||
					   *text.start == '>' || *text.start == '[');
}

struct prefix take_line_prefix(struct span *line)
{
	struct prefix prefix = { 0 };

	for (;;) {
		struct span rest = *line;

		skip_blanks(&rest);
		if (is_quote(rest))
			rest.start++;
		else if (!span_empty(rest) && take_log_field(&rest, &prefix))
			prefix.logged = true;
		else
			return prefix;
		take_prefix(&rest, " ");
		*line = rest;
	}
}
