// SPDX-License-Identifier: GPL-2.0
/* A live table of rates, percentiles and errors, from the kernel's latency sums. */
#include "views/tui/top.h"

#include <math.h>

#include "base/alloc.h"
#include "base/text.h"
#include "base/units.h"
#include "model/losses.h"
#include "views/tui/list.h"
#include "views/tui/sheet.h"
#include "views/tui/top_sums.h"

#define BODY_ROW 3
#define WIDE_SCREEN 110 /* has room for every column */

enum column {
	COLUMN_CALLS,
	COLUMN_RATE,
	COLUMN_ERRORS,
	COLUMN_TIME,
	COLUMN_P50,
	COLUMN_P90,
	COLUMN_P99,
	COLUMN_MAX,
	COLUMNS
};

static const struct {
	const char *title;
	int width;
	bool needs_room;
} columns[COLUMNS] = {
	{ "CALLS", 11 }, { "CALLS/S", 10 },   { "ERRORS", 7 }, { "TIME", 10, true },
	{ "P50", 10 },	 { "P90", 10, true }, { "P99", 10 },   { "MAX", 10 },
};

struct top {
	struct sink sink;
	struct output *output;
	const struct run *run;
	const struct catalog *catalog;
	bool has_stacks;
	struct top_sums sums;
	uint64_t lengths[PERIODS];

	bool on_screen;
	bool wide;
	bool changed;
	enum top_period period;
	enum column order;
	u32_array chain; /* whose callers are shown */
	top_row_array rows;
	struct list list;
	struct sheet sheet;
};

static struct top *top_of(struct sink *sink)
{
	return container_of(sink, struct top, sink);
}

static uint64_t figure(const struct top_sum *sum, enum column column)
{
	static const unsigned int thousandths[COLUMNS] = {
		[COLUMN_P50] = 500, [COLUMN_P90] = 900, [COLUMN_P99] = 990, [COLUMN_MAX] = 1000
	};

	if (thousandths[column])
		return histogram_percentile(&sum->histogram, thousandths[column]);
	if (column == COLUMN_TIME)
		return sum->histogram.total;
	return column == COLUMN_ERRORS ? sum->errors : sum->histogram.count;
}

static struct formatted cell(const struct top *top, const struct top_sum *sum, enum column column)
{
	uint64_t value = figure(sum, column);
	double rate = (double)value * NS_PER_S / (top->lengths[top->period] ?: 1);

	if (column == COLUMN_RATE)
		return rate < 100 ? format_fixed(llround(10 * rate), 1) :
				    format_count(llround(rate));
	if (column == COLUMN_CALLS || (column == COLUMN_ERRORS && sum->can_fail))
		return format_count(value);
	return column != COLUMN_ERRORS && sum->histogram.max ? format_time(value) :
							       (struct formatted){ "-" };
}

/* A narrow screen has either the rate or, among totals, the count. */
static bool is_shown(const struct top *top, enum column column)
{
	if (top->wide)
		return true;
	if (column <= COLUMN_RATE)
		return (column == COLUMN_CALLS) == (top->period == PERIOD_WHOLE);
	return !columns[column].needs_room;
}

/* Without a sum, the titles. */
static const char *format_cells(const struct top *top, const struct top_sum *sum,
				struct buffer *line)
{
	line->length = 0;
	for (enum column column = 0; column < COLUMNS; column++)
		if (is_shown(top, column))
			buffer_printf(line, "%*s%c", columns[column].width,
				      sum ? cell(top, sum, column).text : columns[column].title,
				      !sum && top->on_screen && column == top->order ? '*' : ' ');
	buffer_putc(line, ' ');
	return buffer_string(line);
}

static const char *name_of(const struct top *top, uint32_t func)
{
	if (func)
		return catalog_label(top->catalog, func);
	return top->chain.count ? "[no caller known]" : "[overflow: give a larger -b]";
}

static int compare_rows(const void *left, const void *right, void *context)
{
	const struct top_row *a = left, *b = right;
	const struct top *top = context;
	uint64_t first = figure(&a->sum, top->order), second = figure(&b->sum, top->order);

	if (first != second)
		return first > second ? -1 : 1;
	return strcmp(name_of(top, a->func), name_of(top, b->func));
}

static uint32_t selected_func(const struct top *top)
{
	return top->list.cursor ? top->rows.items[top->list.cursor - 1].func : 0;
}

/* The cursor goes to the row of `func`, if there is one. */
static void fill_rows(struct top *top, uint32_t func)
{
	top_rows_fill(&top->rows, &top->sums, top->catalog, &top->chain, top->period);
	if (top->rows.count)
		qsort_r(top->rows.items, top->rows.count, sizeof(struct top_row), compare_rows,
			top);
	top->list.count = top->rows.count;
	top->list.cursor = !!top->rows.count;
	for (size_t i = 0; func && i < top->rows.count; i++)
		if (top->rows.items[i].func == func)
			top->list.cursor = i + 1;
	top->changed = true;
}

static int body_height(void)
{
	return MAX(1, screen_rows() - BODY_ROW - 1);
}

static void draw_titles(const struct top *top, struct buffer *line)
{
	buffer_printf(line, " %s function%s (", format_count(top->run->functions).text,
		      plural(top->run->functions));
	text_add_safe(line, top->run->filters);
	buffer_putc(line, ')');
	if (top->lengths[top->period])
		buffer_printf(line, " in %s %s", top->period == PERIOD_WHOLE ? "all" : "the last",
			      format_time(top->lengths[top->period]).text);
	if (losses_total(top->run))
		buffer_printf(line, "; %s lost so far", format_count(losses_total(top->run)).text);
	screen_fill(0, 0, screen_columns(), STYLE_REVERSE);
	screen_put(0, 0, screen_columns(), STYLE_REVERSE, buffer_string(line));
	line->length = 0;
	for (size_t i = top->chain.count; i--;)
		buffer_printf(line, "%s %s", i + 1 == top->chain.count ? " Callers of" : " >",
			      name_of(top, top->chain.items[i]));
	screen_put(1, 0, screen_columns(), STYLE_LINK, buffer_string(line));
	screen_printf(2, 0, STYLE_BOLD, "%s%s", format_cells(top, NULL, line),
		      top->chain.count ? "CALLER" : "FUNCTION");
}

static void draw_table(struct top *top)
{
	uint32_t id = list_top(&top->list, body_height());
	struct buffer line = { 0 };

	draw_titles(top, &line);
	if (!id)
		screen_printf(BODY_ROW, 1, STYLE_PLAIN, "No call has returned yet.");
	for (int y = BODY_ROW; id && y < BODY_ROW + body_height(); y++) {
		const struct top_row *row = &top->rows.items[id - 1];
		uint32_t style = (id == top->list.cursor ? STYLE_REVERSE : 0) |
				 (row->sum.errors ? STYLE_ERROR : STYLE_PLAIN);

		screen_fill(y, 0, screen_columns(), style);
		screen_put_label(y,
				 screen_put(y, 0, screen_columns(), style,
					    format_cells(top, &row->sum, &line)),
				 screen_columns(), style, name_of(top, row->func));
		id = list_step(&top->list, id, false);
	}
	screen_printf(screen_rows() - 1, 0, STYLE_DIM, " ?: keys  q: quit  %so: order  t: totals",
		      top->has_stacks ? "Enter: callers  Esc: back  " : "");
	buffer_free(&line);
}

static void take_key(struct top *top, int key)
{
	uint32_t func = selected_func(top);

	if (top->sheet.text.length) {
		sheet_key(&top->sheet, key);
	} else if (key == '?') {
		buffer_puts(
			&top->sheet.text,
			"Keys\n" SCREEN_KEYS_HELP
			"  Enter, Esc    who calls this function, and then who calls that; back\n"
			"  o             order by the next column\n"
			"  t             the totals since the start, or the last interval\n"
			"  q             quit, and print the totals\n");
	} else if ((key == INPUT_ENTER || key == INPUT_RIGHT) && func && top->has_stacks) {
		array_push(&top->chain, func);
		fill_rows(top, 0);
	} else if ((key == INPUT_BACK || key == INPUT_LEFT) && top->chain.count) {
		fill_rows(top, top->chain.items[--top->chain.count]);
	} else if (key == 'o') {
		do
			top->order = (top->order + 1) % COLUMNS;
		while (!is_shown(top, top->order));
		fill_rows(top, 0);
	} else if (key == 't') {
		top->period = top->period == PERIOD_WHOLE ? PERIOD_LATEST : PERIOD_WHOLE;
		fill_rows(top, func);
	} else {
		list_key(&top->list, key, body_height());
	}
	top->changed = true;
}

static void end_interval(struct top *top, uint64_t time)
{
	uint64_t whole = time - MIN(time, top->run->start);

	top->lengths[PERIOD_LATEST] = whole - MIN(whole, top->lengths[PERIOD_WHOLE]);
	top->lengths[PERIOD_WHOLE] = whole;
	top_sums_end_interval(&top->sums);
	/* On the first row the cursor stays put, so that the top of the table is in sight. */
	fill_rows(top, top->list.cursor > 1 ? selected_func(top) : 0);
}

static int print_totals(struct top *top)
{
	struct buffer line = { 0 }, *text = &top->output->text;

	screen_close();
	top->on_screen = false;
	top->chain.count = 0;
	top->period = PERIOD_WHOLE;
	fill_rows(top, 0);
	if (top->rows.count)
		buffer_printf(text, "%sFUNCTION\n", format_cells(top, NULL, &line));
	for (size_t i = 0; i < top->rows.count; i++)
		buffer_printf(text, "%s%s\n", format_cells(top, &top->rows.items[i].sum, &line),
			      name_of(top, top->rows.items[i].func));
	buffer_free(&line);
	return output_flush(top->output);
}

static int top_begin(struct sink *sink, const struct run *run, const struct catalog *catalog)
{
	top_of(sink)->run = run;
	top_of(sink)->catalog = catalog;
	return 0;
}

static int top_events(struct sink *sink, const struct event *events, size_t count)
{
	for (const struct event *event = events; event < events + count; event++)
		if (event->kind == EVENT_INTERVAL)
			end_interval(top_of(sink), event->time);
		else if (event->kind == EVENT_LATENCY_SUM)
			top_sums_add(&top_of(sink)->sums, event);
	return 0;
}

static int top_idle(struct sink *sink)
{
	struct top *top = top_of(sink);

	if (!top->on_screen && screen_open(top->output->color))
		return -1;
	top->on_screen = true;
	for (;;) {
		int key;

		if (top->changed) {
			top->wide = screen_columns() >= WIDE_SCREEN;
			if (!is_shown(top, top->order) && top->order <= COLUMN_RATE)
				top->order = top->order == COLUMN_RATE ? COLUMN_CALLS : COLUMN_RATE;
			screen_erase();
			if (top->sheet.text.length)
				sheet_draw(&top->sheet);
			else
				draw_table(top);
			top->changed = false;
		}
		key = screen_key(false);
		if (key == INPUT_NONE)
			return 0;
		if (key == 'q' && !top->sheet.text.length)
			return print_totals(top) ?: SINK_CLOSED;
		take_key(top, key);
	}
}

static int top_end(struct sink *sink)
{
	end_interval(top_of(sink), top_of(sink)->run->now);
	return print_totals(top_of(sink));
}

static void top_destroy(struct sink *sink)
{
	struct top *top = top_of(sink);

	screen_close();
	top_sums_free(&top->sums);
	top_rows_free(&top->rows);
	array_free(&top->chain);
	buffer_free(&top->sheet.text);
	free(top);
}

struct sink *top_sink_new(struct output *output, bool has_stacks)
{
	struct top *top = xmalloc(sizeof(*top));

	*top = (struct top){
		.sink = { top_begin, top_events, top_idle, top_end, top_destroy },
		.output = output,
		.has_stacks = has_stacks,
		.changed = true,
		.period = PERIOD_LATEST,
		.order = COLUMN_RATE,
	};
	return &top->sink;
}
