// SPDX-License-Identifier: GPL-2.0
/* The rows of the latency view, as text or JSON. */
#include "views/latency/table.h"

#include "base/text.h"
#include "base/units.h"
#include "model/losses.h"
#include "views/frame_text.h"
#include "views/json.h"
#include "views/value_text.h"

#define BAR_WIDTH 40
#define OVERFLOW_NAME "[overflow]"

static const struct percentile {
	unsigned int thousandths;
	const char *title;
	const char *key;
} percentiles[] = {
	{ 500, "P50", "p50_ns" },
	{ 900, "P90", "p90_ns" },
	{ 990, "P99", "p99_ns" },
	{ 999, "P99.9", "p999_ns" },
};

static uint64_t mean_of(const struct histogram *histogram)
{
	return histogram->total / histogram->count;
}

/* A span between two tracepoints is named after them, but takes time. */
static bool is_instant(const struct latency_table *table, const struct latency_row *row)
{
	return !row->histogram.max && row->key.func &&
	       func_is_tracepoint(catalog_func(table->catalog, row->key.func));
}

/* Stacks are too long for a table, so they are numbered there and spelt out below it. */
static void add_title(struct buffer *text, const struct latency_table *table, size_t index)
{
	const struct latency_key *key = &table->rows.items[index].key;
	const struct latency_keys *by = &table->options->by;

	if (key->func)
		buffer_puts(text, catalog_label(table->catalog, key->func));
	if (key->overflow) {
		buffer_puts(text, key->func ? " " OVERFLOW_NAME "\n" : OVERFLOW_NAME "\n");
		return;
	}
	if (by->comm) {
		buffer_puts(text, " comm=");
		text_add_safe(text, key->comm);
	}
	if (by->pid)
		buffer_printf(text, " pid=%u", key->pid);
	buffer_puts(text, key->label);
	if (by->stack && key->stack)
		buffer_printf(text, " stack=#%zu", index + 1);
	else if (by->stack)
		buffer_puts(text, " stack=none");
	buffer_putc(text, '\n');
}

static void add_cell(struct buffer *text, const char *content)
{
	buffer_printf(text, " %10s", content);
}

static void add_columns(struct buffer *text)
{
	buffer_printf(text, "#%10s", "COUNT");
	add_cell(text, "MIN");
	add_cell(text, "MEAN");
	for (size_t i = 0; i < ARRAY_SIZE(percentiles); i++)
		add_cell(text, percentiles[i].title);
	add_cell(text, "MAX");
	buffer_puts(text, "  FUNCTION\n");
}

static void add_figures(struct buffer *text, const struct histogram *histogram)
{
	buffer_printf(text, "%11s", format_count(histogram->count).text);
	add_cell(text, format_time(histogram->min).text);
	add_cell(text, format_time(mean_of(histogram)).text);
	for (size_t i = 0; i < ARRAY_SIZE(percentiles); i++) {
		uint64_t ns = histogram_percentile(histogram, percentiles[i].thousandths);

		add_cell(text, format_time(ns).text);
	}
	add_cell(text, format_time(histogram->max).text);
	buffer_puts(text, "  ");
}

static void add_count_alone(struct buffer *text, const struct histogram *histogram)
{
	buffer_printf(text, "%11s", format_count(histogram->count).text);
	for (size_t i = 0; i < ARRAY_SIZE(percentiles) + 3; i++)
		add_cell(text, "-");
	buffer_puts(text, "  ");
}

static void add_bars(struct buffer *text, const struct histogram *histogram)
{
	uint64_t counts[OCTAVES], most = 1;

	histogram_octaves(histogram, counts);
	for (unsigned int i = 0; i < OCTAVES; i++)
		most = MAX(most, counts[i]);
	for (unsigned int i = octave_of(histogram->min); i <= octave_of(histogram->max); i++) {
		size_t length = ((unsigned __int128)counts[i] * BAR_WIDTH + most - 1) / most;

		buffer_printf(text, "  %10s .. %10s %11s |", format_time(octave_start(i)).text,
			      format_time(octave_start(i + 1)).text, format_count(counts[i]).text);
		buffer_fill(text, '#', length);
		buffer_fill(text, ' ', BAR_WIDTH - length);
		buffer_puts(text, "|\n");
	}
}

static void add_stack(struct buffer *text, const struct catalog *catalog, uint32_t id)
{
	const struct stack *stack = catalog_stack(catalog, id);

	if (stack->cut)
		buffer_puts(text, "  : " STACK_IS_CUT "\n");
	for (uint32_t i = stack->count; i--;) {
		buffer_puts(text, "  : ");
		frame_add_text(text, catalog, &stack->frames[i]);
		buffer_putc(text, '\n');
	}
}

static void add_details(struct buffer *text, const struct latency_table *table, size_t index)
{
	const struct latency_row *row = &table->rows.items[index];
	bool bars = !table->options->no_histogram && !is_instant(table, row);

	if (!bars && !row->key.stack)
		return;
	buffer_putc(text, '\n');
	add_title(text, table, index);
	if (row->key.stack)
		add_stack(text, table->catalog, row->key.stack);
	if (bars)
		add_bars(text, &row->histogram);
}

static void add_interval(struct buffer *text, const struct latency_table *table)
{
	const struct run *run = table->run;

	buffer_puts(text, "# ");
	if (run->wall_offset)
		buffer_printf(text, "%.8s, ", format_clock(table->end + run->wall_offset).text);
	buffer_printf(text, "from %s s to %s s%s\n",
		      format_seconds(table->start - MIN(table->start, run->start)).text,
		      format_seconds(table->end - MIN(table->end, run->start)).text,
		      table->rows.count ? "" : ": no calls");
}

void latency_print_text(const struct latency_table *table, struct output *output)
{
	struct buffer *text = &output->text;

	if (table->options->interval)
		add_interval(text, table);
	if (table->rows.count)
		add_columns(text);
	for (size_t i = 0; i < table->rows.count && !output_drain(output); i++) {
		const struct latency_row *row = &table->rows.items[i];

		if (is_instant(table, row))
			add_count_alone(text, &row->histogram);
		else
			add_figures(text, &row->histogram);
		add_title(text, table, i);
	}
	if (table->untimed)
		buffer_printf(text, "# and %s call%s with no return, and so no duration\n",
			      format_count(table->untimed).text, plural(table->untimed));
	for (size_t i = 0; i < table->rows.count && !output_drain(output); i++)
		add_details(text, table, i);
	if (table->options->interval && table->rows.count)
		buffer_putc(text, '\n');
}

static void add_json_key(struct buffer *text, const struct latency_table *table,
			 const struct latency_key *key)
{
	const struct latency_keys *by = &table->options->by;

	buffer_putc(text, '{');
	json_add_func(text, key->func ? catalog_func(table->catalog, key->func) :
					&(struct func){ OVERFLOW_NAME, "" });
	if (key->overflow) {
		json_add_word(text, "overflow", "true");
		return;
	}
	if (by->comm)
		json_add_text(text, "comm", key->comm);
	if (by->pid)
		json_add_number(text, "pid", key->pid);
	if (by->stack)
		json_add_stack(text, table->catalog, key->stack);
	if (by->values.count)
		json_add_values(text, key->values);
}

static void add_json_bars(struct buffer *text, const struct histogram *histogram, bool timed)
{
	const char *opening = "{";
	uint64_t counts[OCTAVES];

	histogram_octaves(histogram, counts);
	json_add_word(text, "histogram", "[");
	for (unsigned int i = 0; timed && i < OCTAVES; i++) {
		if (!counts[i])
			continue;
		buffer_puts(text, opening);
		json_add_number(text, "from_ns", octave_start(i));
		json_add_number(text, "to_ns", octave_start(i + 1));
		json_add_number(text, "count", counts[i]);
		buffer_putc(text, '}');
		opening = ",{";
	}
	buffer_putc(text, ']');
}

static void add_json_figures(struct buffer *text, const struct histogram *histogram, bool timed)
{
	json_add_number(text, "count", histogram->count);
	json_add_known(text, "total_ns", timed, histogram->total);
	json_add_known(text, "min_ns", timed, histogram->min);
	json_add_known(text, "mean_ns", timed, mean_of(histogram));
	for (size_t i = 0; i < ARRAY_SIZE(percentiles); i++)
		json_add_known(text, percentiles[i].key, timed,
			       histogram_percentile(histogram, percentiles[i].thousandths));
	json_add_known(text, "max_ns", timed, histogram->max);
}

void latency_print_json(const struct latency_table *table, struct output *output)
{
	const char *gap = table->options->interval ? "" : "\n";
	struct buffer *text = &output->text;
	uint64_t calls = 0;

	for (size_t i = 0; i < table->rows.count; i++)
		calls += table->rows.items[i].histogram.count;
	buffer_putc(text, '{');
	json_add_number(text, "version", JSON_VERSION);
	json_add_number(text, "start_ns", table->start);
	json_add_number(text, "duration_ns", table->end - MIN(table->end, table->start));
	json_add_number(text, "calls", calls);
	json_add_number(text, "untimed", table->untimed);
	json_add_word(text, "complete", table->run->incomplete ? "false" : "true");
	losses_add_json(table->run, text);
	json_add_word(text, "rows", "[");
	for (size_t i = 0; i < table->rows.count && !output_drain(output); i++) {
		const struct latency_row *row = &table->rows.items[i];
		bool timed = !is_instant(table, row);

		buffer_printf(text, "%s%s", i ? "," : "", gap);
		add_json_key(text, table, &row->key);
		add_json_figures(text, &row->histogram, timed);
		if (!table->options->no_histogram)
			add_json_bars(text, &row->histogram, timed);
		buffer_putc(text, '}');
	}
	buffer_printf(text, "%s]}\n", gap);
}
