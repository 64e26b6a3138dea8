// SPDX-License-Identifier: GPL-2.0
/* Prints a scene's timeline for a terminal, in as many columns as there is room for. */
#include "base/alloc.h"
#include "base/color.h"
#include "base/text.h"
#include "base/units.h"
#include "learn/render.h"

#define TIME_WIDTH 10
#define MARGIN (TIME_WIDTH + 2)
#define NARROWEST_COLUMN 44
#define NARROWEST_SENTENCE 20
#define WIDE_FROM 130 /* characters, from which sentences stand beside the calls of one column */
#define DIVIDER "┊"

struct table {
	struct printer *printer;
	const struct catalog *catalog;
	const struct timeline *timeline;
	unsigned int columns;
	/* Of the line that is being printed. */
	size_t index;
	const struct timeline_line *line;
	unsigned int column;
};

static size_t left_edge(const struct table *table, unsigned int column)
{
	return MARGIN + column * ((table->printer->width - MARGIN) / table->columns);
}

/* What is left of the line's column. */
static size_t room(const struct table *table, size_t least)
{
	size_t edge = table->column + 1 < table->columns ? left_edge(table, table->column + 1) - 3 :
							   table->printer->width;

	return MAX(edge, table->printer->at + least) - table->printer->at;
}

/* The lines of the tree that lead to this call, or else those that go on below it. */
static void put_guides(struct table *table, unsigned int column, const struct timeline_line *line,
		       bool leading)
{
	unsigned int depth = line->row->depth;

	for (unsigned int level = 1; level <= depth + !leading; level++) {
		bool more = line_goes_on(line, level), connector = leading && level == depth;

		if (!more && !connector)
			continue;
		print_padding(table->printer, left_edge(table, column) + 2 * (level - 1));
		print_text(table->printer, COLOR_DIM, !connector ? "│" : more ? "├" : "└");
	}
}

/* The guides of other trees, and the divider before each column. A long call may cover them. */
static void put_neighbours(struct table *table, unsigned int from, unsigned int to)
{
	for (unsigned int column = from; column < to; column++) {
		const struct timeline_line *above =
			timeline_above(table->timeline, table->index, column, table->columns);

		if (column && table->printer->at > left_edge(table, column) - 2)
			continue;
		if (column) {
			print_padding(table->printer, left_edge(table, column) - 2);
			print_text(table->printer, COLOR_DIM, DIVIDER);
		}
		if (above && column != table->column)
			put_guides(table, column, above, false);
	}
}

static void begin_line(struct table *table)
{
	put_neighbours(table, 0, table->column + 1);
	print_padding(table->printer, left_edge(table, table->column));
}

static void end_line(struct table *table)
{
	put_neighbours(table, table->column + 1, table->columns);
	print_newline(table->printer);
}

/* Begins a further line of the same call. */
static void go_on(struct table *table, size_t indent)
{
	end_line(table);
	begin_line(table);
	put_guides(table, table->column, table->line, false);
	print_padding(table->printer, indent);
}

static void put_caption(struct table *table)
{
	const struct stack *stack = line_callers(table->line);
	struct buffer text = { 0 };
	const char *before = ": ";
	char *safe;

	render_add_place(table->line, &text);
	render_add_cause(table->line, &text);
	for (uint32_t i = stack ? stack->count : 0; i--;) {
		if (stack->frames[i].inlined)
			continue;
		buffer_printf(&text, "%s%s", before,
			      catalog_func(table->catalog, stack->frames[i].func)->name);
		before = " > ";
	}
	safe = text_safe(buffer_string(&text));
	for (const char *rest = safe; *rest; end_line(table)) {
		begin_line(table);
		rest = print_words(table->printer, COLOR_DIM, rest,
				   MIN(room(table, NARROWEST_SENTENCE), WIDEST_PROSE - MARGIN));
	}
	free(safe);
	buffer_free(&text);
}

/* Only beside another column are a call's values wrapped. */
static void put_piece(struct table *table, const char *color, const char *text, size_t indent)
{
	if (table->columns == 1) {
		print_text(table->printer, color, text);
		return;
	}
	while (*text) {
		size_t blanks = strspn(text, " ");

		if (blanks + strcspn(text + blanks, " ") > room(table, 0) &&
		    table->printer->at > indent) {
			go_on(table, indent);
			text += blanks;
		}
		text = print_words(table->printer, color, text, room(table, 0));
		if (*text)
			go_on(table, indent);
	}
}

static void put_call(struct table *table, size_t indent)
{
	const struct walkthrough_row *row = table->line->row;
	char *time =
		xasprintf("%*s", TIME_WIDTH, row->duration ? format_time(row->duration).text : "");
	char *values = xasprintf("(%s)%s", row->arguments, row->results);
	char *remark = row_remark(row), *spaced = xasprintf("  %s", remark);

	print_text(table->printer, COLOR_DIM, time);
	begin_line(table);
	put_guides(table, table->column, table->line, true);
	print_padding(table->printer, indent - 2);
	if (row->call_node->func) {
		print_text(table->printer, COLOR_BOLD, row->call_node->func->name);
		put_piece(table, "", values, indent + 2);
	} else {
		print_text(table->printer, COLOR_YELLOW, "(" WORDS_SLEEP ")");
	}
	if (*remark)
		put_piece(table, COLOR_MAGENTA, spaced, indent + 2);
	free(time);
	free(values);
	free(remark);
	free(spaced);
}

static void put_sentence(struct table *table, size_t indent, bool blank)
{
	const struct walkthrough_row *row = table->line->row;
	struct printer *printer = table->printer;
	char *safe = blank ? xasprintf("(%u)", row->number) : text_safe(row->sentence);

	if (table->columns == 1 && printer->width >= WIDE_FROM)
		indent = MAX(printer->width / 2, indent);
	for (const char *rest = safe; *rest;) {
		if (printer->at + 2 > indent)
			go_on(table, indent);
		print_padding(printer, indent);
		print_text(printer, COLOR_GREEN, "# ");
		rest = print_words(printer, COLOR_GREEN, rest, room(table, NARROWEST_SENTENCE));
	}
	if (blank)
		print_text(printer, "", " ");
	while (blank && room(table, 0))
		print_text(printer, "", "_");
	free(safe);
}

void render_timeline_text(struct printer *printer, const struct catalog *catalog,
			  const struct timeline *timeline, bool blanks)
{
	struct table table = { printer, catalog, timeline,
			       MIN(timeline->columns,
				   (printer->width - MARGIN) / NARROWEST_COLUMN) };

	for (; table.index < timeline->lines.count; table.index++) {
		const struct timeline_line *above;
		size_t indent;

		table.line = &timeline->lines.items[table.index];
		table.column = tree_column(table.line->tree, table.columns);
		above = timeline_above(timeline, table.index, table.column, table.columns);
		indent = left_edge(&table, table.column) + 2 * (table.line->row->depth + 1);
		if (!above || above->tree != table.line->tree)
			put_caption(&table);
		put_call(&table, indent);
		if (table.line->row->sentence)
			put_sentence(&table, indent, blanks);
		end_line(&table);
	}
}
