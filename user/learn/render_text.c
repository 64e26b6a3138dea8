// SPDX-License-Identifier: GPL-2.0
/* Prints a lesson's walkthrough for a terminal, with its sentences beside or below their calls. */
#include <sys/ioctl.h>

#include "base/alloc.h"
#include "base/color.h"
#include "base/text.h"
#include "base/units.h"
#include "learn/render.h"

#define DEFAULT_WIDTH 100
#define NARROWEST 60
#define WIDEST_PROSE 100
#define TIME_WIDTH 10
#define MARGIN (TIME_WIDTH + 2)
#define NARROWEST_SENTENCE 30
#define WIDE_FROM 130 /* columns, from which sentences stand beside their calls */

struct printer {
	struct buffer *text;
	bool color;
	size_t width;
	const struct catalog *catalog;
	struct buffer guides; /* what continues the tree's lines below the current one */
};

static void put(struct printer *printer, const char *color, const char *text)
{
	bool painted = printer->color && *color && *text;

	buffer_puts(printer->text, painted ? color : "");
	text_add_safe(printer->text, text);
	buffer_puts(printer->text, painted ? COLOR_RESET : "");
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

/* Prints the words that fit, and at least one. Returns the rest. */
static const char *put_words(struct printer *printer, const char *color, const char *text,
			     size_t width)
{
	size_t end = line_length(text, width);
	char *line = xstrndup(text, end);

	put(printer, color, line);
	buffer_putc(printer->text, '\n');
	free(line);
	return text + end + strspn(text + end, " ");
}

static void put_prose(struct printer *printer, const char *color, const char *lead,
		      const char *text)
{
	size_t indent = text_length(lead);
	char *safe = text_safe(text);

	for (const char *rest = safe; *rest;) {
		if (rest == safe)
			put(printer, color, lead);
		else
			buffer_fill(printer->text, ' ', indent);
		rest = put_words(printer, color, rest, MIN(printer->width, WIDEST_PROSE) - indent);
	}
	free(safe);
}

static void put_heading(struct printer *printer, const char *lead, const char *text)
{
	buffer_putc(printer->text, '\n');
	put_prose(printer, COLOR_BOLD COLOR_CYAN, lead, text);
}

/* Frees the lines. */
static void put_block(struct printer *printer, struct buffer *lines)
{
	char *rest = buffer_string(lines), *line;

	buffer_putc(printer->text, '\n');
	while ((line = strsep(&rest, "\n")) && rest) {
		buffer_puts(printer->text, "    ");
		put(printer, "", line);
		buffer_putc(printer->text, '\n');
	}
	buffer_free(lines);
}

static void put_callers(struct printer *printer, const struct call_node *call_node)
{
	struct buffer text = { 0 };
	const char *before = ": ";

	buffer_printf(&text, "In %s [%u]", call_node->task->comm, call_node->task->tid);
	for (uint32_t i = call_node->stack ? call_node->stack->count : 0; i--;) {
		if (call_node->stack->frames[i].inlined)
			continue;
		buffer_printf(
			&text, "%s%s", before,
			catalog_func(printer->catalog, call_node->stack->frames[i].func)->name);
		before = " > ";
	}
	put_prose(printer, COLOR_DIM, "            ", buffer_string(&text));
	buffer_free(&text);
}

/* Prints the lines that lead to a call, and prepares those that pass it by. */
static size_t put_guides(struct printer *printer, const struct scene_result *result, size_t index)
{
	unsigned int depth = result->rows.items[index].depth;
	struct buffer own = { 0 };

	printer->guides.length = 0;
	for (unsigned int level = 1; level <= depth + 1; level++) {
		bool more = scene_goes_on(result, index, level);

		if (level <= depth)
			buffer_puts(&own, level < depth ? more ? "│ " : "  " : more ? "├ " : "└ ");
		buffer_puts(&printer->guides, more ? "│ " : "  ");
	}
	put(printer, COLOR_DIM, buffer_string(&own));
	buffer_free(&own);
	return 2 * depth;
}

/* Returns the column that it has reached. */
static size_t put_call(struct printer *printer, const struct scene_result *result, size_t index)
{
	const struct walkthrough_row *row = &result->rows.items[index];
	char *name =
		text_safe(row->call_node->func ? row->call_node->func->name : "(" WORDS_SLEEP ")");
	char *values = row->call_node->func ? xasprintf("(%s)%s", row->arguments, row->results) :
					      xstrdup("");
	char *time = xasprintf("%*s  ", TIME_WIDTH,
			       row->duration ? format_time(row->duration).text : "");
	char *remark = row_remark(row);
	size_t column = MARGIN + text_length(name) + text_length(values);

	put(printer, COLOR_DIM, time);
	column += put_guides(printer, result, index);
	put(printer, row->call_node->func ? COLOR_BOLD : COLOR_YELLOW, name);
	put(printer, "", values);
	if (*remark) {
		put(printer, "", "  ");
		put(printer, COLOR_MAGENTA, remark);
		column += 2 + text_length(remark);
	}
	free(name);
	free(values);
	free(time);
	free(remark);
	return column;
}

static void put_row(struct printer *printer, const struct scene_result *result, size_t index)
{
	const struct walkthrough_row *row = &result->rows.items[index];
	size_t column = put_call(printer, result, index), below = MARGIN + 2 * (row->depth + 1);
	size_t start = MAX(printer->width >= WIDE_FROM ? printer->width / 2 : 0, below);
	size_t room = MAX(printer->width, start + 2 + NARROWEST_SENTENCE) - start - 2;
	char *safe = text_safe(row->sentence ?: "");
	bool beside = *safe && column + 2 <= start;

	if (!beside)
		buffer_putc(printer->text, '\n');
	for (const char *rest = safe; *rest; beside = false) {
		if (!beside) {
			buffer_fill(printer->text, ' ', MARGIN);
			put(printer, COLOR_DIM, buffer_string(&printer->guides));
		}
		buffer_fill(printer->text, ' ', start - (beside ? column : below));
		put(printer, COLOR_GREEN, "# ");
		rest = put_words(printer, COLOR_GREEN, rest, room);
	}
	free(safe);
}

static void put_scene(struct printer *printer, const struct scene_result *result, size_t number)
{
	char *lead = xasprintf("%zu. ", number);

	put_heading(printer, lead, result->scene->title);
	free(lead);
	if (result->scene->sentence)
		put_prose(printer, "", "", result->scene->sentence);
	if (result->rows.count) {
		buffer_putc(printer->text, '\n');
		put_callers(printer, result->rows.items[0].call_node);
	}
	for (size_t i = 0; i < result->rows.count; i++)
		put_row(printer, result, i);
	for (size_t i = 0; i < result->mismatches.count; i++)
		put_prose(printer, COLOR_RED, "Note: ", result->mismatches.items[i]);
}

static void put_opening(struct printer *printer, const struct walkthrough *walkthrough)
{
	const struct lesson *lesson = walkthrough->lesson;
	struct buffer text = { 0 };

	put_prose(printer, COLOR_BOLD COLOR_CYAN, "", lesson->title);
	for (size_t i = 0; i < lesson->paragraphs.count; i++) {
		buffer_putc(printer->text, '\n');
		put_prose(printer, "", "", lesson->paragraphs.items[i]);
	}
	render_add_workload(walkthrough, &text);
	put_block(printer, &text);
	buffer_putc(printer->text, '\n');
	text = (struct buffer){ 0 };
	render_add_origin(walkthrough, &text);
	put_prose(printer, COLOR_DIM, "", buffer_string(&text));
	buffer_free(&text);
}

static void put_closing(struct printer *printer, const struct walkthrough *walkthrough)
{
	const string_array *exercises = &walkthrough->lesson->exercises;
	struct buffer script = { 0 };

	render_add_script(walkthrough, MIN(printer->width, WIDEST_PROSE) - 4, &script);
	if (script.length) {
		put_heading(printer, "", WORDS_UNAIDED);
		put_prose(printer, "", "", WORDS_UNAIDED_HOW);
		put_block(printer, &script);
	}
	if (exercises->count)
		put_heading(printer, "", WORDS_EXERCISES);
	for (size_t i = 0; i < exercises->count; i++)
		put_prose(printer, "", "- ", exercises->items[i]);
}

static size_t width_of(const struct output *output)
{
	size_t columns = strtoul(getenv("COLUMNS") ?: "", NULL, 10);
	struct winsize size;

	if (!columns && !ioctl(output->fd, TIOCGWINSZ, &size))
		columns = size.ws_col;
	return columns ? MIN(MAX(columns, NARROWEST), 2 * WIDEST_PROSE) : DEFAULT_WIDTH;
}

void render_text(const struct walkthrough *walkthrough, struct output *output)
{
	struct printer printer = { &output->text, output->color, width_of(output),
				   walkthrough->forest->catalog };

	put_opening(&printer, walkthrough);
	for (size_t i = 0; i < walkthrough->scene_results.count; i++)
		put_scene(&printer, &walkthrough->scene_results.items[i], i + 1);
	put_closing(&printer, walkthrough);
	buffer_free(&printer.guides);
}
