// SPDX-License-Identifier: GPL-2.0
/* The lines of a report. */
#include "views/report/text.h"

#include "base/color.h"
#include "base/text.h"
#include "views/caption.h"

#define GUTTER 2
#define SHARE_WIDTH 8
#define AMOUNT_WIDTH 10
#define WIDEST_NAME 28 /* a longer command or object pushes its own line out */

/* perf's steps, in percent. */
#define RED_SHARE 5
#define GREEN_SHARE 0.5

void report_text_cell(struct buffer *line, const char *text, size_t width, bool right)
{
	size_t padding = width - MIN(width, text_length(text));

	if (!width)
		return;
	buffer_fill(line, ' ', right ? padding : 0);
	buffer_puts(line, text);
	buffer_fill(line, ' ', GUTTER + (right ? 0 : padding));
}

static const char *heading_of(const struct report_pen *pen, enum report_column column)
{
	static const char *const headings[REPORT_COLUMNS] = {
		"Children", "Self", "Calls", "Total", "Own", "Command", "Shared Object",
	};

	return column == COLUMN_COUNT && pen->profile->sampled ? "Samples" : headings[column];
}

static struct formatted count_of(const struct report_pen *pen, const struct function *row)
{
	return pen->counted ? amount_number(&pen->measure, row->self) : format_number(row->calls);
}

static const char *command_of(const struct report_pen *pen, const struct function *row)
{
	return row->group ? profile_label(pen->profile, row->group) : "-";
}

static void widen(struct report_pen *pen, enum report_column column, const char *text)
{
	pen->widths[column] = MAX(pen->widths[column], MIN(text_length(text), WIDEST_NAME));
}

void report_pen_init(struct report_pen *pen, const struct profile *profile,
		     const struct functions *functions, struct output *output)
{
	*pen = (struct report_pen){ profile, output, measure_of(profile, NULL) };
	pen->measure.bare = true;
	pen->counted = profile->merging.weight == WEIGHT_CALLS ||
		       !strcmp(pen->measure.unit, "samples");
	pen->widths[COLUMN_CHILDREN] = pen->widths[COLUMN_SELF] = SHARE_WIDTH;
	pen->widths[COLUMN_TOTAL] = AMOUNT_WIDTH;
	for (int column = 0; column < REPORT_COLUMNS; column++)
		widen(pen, column, heading_of(pen, column));
	for (size_t i = 1; i < functions->list.count; i++) {
		const struct function *row = &functions->list.items[i];
		char *object = function_object(profile_func(profile, row->node));

		widen(pen, COLUMN_COUNT, count_of(pen, row).text);
		widen(pen, COLUMN_TOTAL, amount_brief(&pen->measure, row->total).text);
		widen(pen, COLUMN_COMMAND, command_of(pen, row));
		widen(pen, COLUMN_OBJECT, object);
		free(object);
	}
	if (pen->counted)
		pen->widths[COLUMN_TOTAL] = 0;
	else if (!profile->calls && !profile->samples)
		pen->widths[COLUMN_COUNT] = 0;
	pen->widths[COLUMN_OWN] = pen->widths[COLUMN_TOTAL];
}

void report_text_notes(const struct profile *profile, const char *countname, struct output *output)
{
	struct measure measure = measure_of(profile, countname);
	struct caption caption;

	caption_init(&caption, profile, &measure, "Weight");
	for (size_t i = 0; i < caption.notes.count; i++) {
		bool red = output->color && caption.notes.items[i].warning;

		buffer_printf(&output->text, "# %s%s%s\n", red ? COLOR_RED : "",
			      caption.notes.items[i].text, red ? COLOR_RESET : "");
	}
	caption_free(&caption);
}

void report_text_heading(const struct report_pen *pen)
{
	struct buffer *line = &pen->output->text;

	buffer_puts(line, "#\n# ");
	for (int column = 0; column < REPORT_COLUMNS; column++)
		report_text_cell(line, heading_of(pen, column), pen->widths[column],
				 column < COLUMN_COMMAND);
	buffer_puts(line, "Symbol\n# ");
	for (int column = 0; column < REPORT_COLUMNS; column++) {
		buffer_fill(line, '.', pen->widths[column]);
		buffer_fill(line, ' ', pen->widths[column] ? GUTTER : 0);
	}
	buffer_puts(line, "......\n");
}

static void add_share(const struct report_pen *pen, uint64_t weight)
{
	uint64_t whole = pen->profile->nodes.items[0].total;
	bool lit = pen->output->color && weight && 100.0 * weight >= GREEN_SHARE * whole;
	struct buffer *line = &pen->output->text;

	if (lit)
		buffer_puts(line,
			    100.0 * weight >= RED_SHARE * (double)whole ? COLOR_RED : COLOR_GREEN);
	report_text_cell(line, amount_share(weight, whole).text, SHARE_WIDTH, true);
	if (lit)
		buffer_puts(line, COLOR_RESET);
}

void report_text_cells(const struct report_pen *pen, const struct function *row, bool caller)
{
	char *object = function_object(profile_func(pen->profile, row->node));
	struct buffer *line = &pen->output->text;
	const size_t *widths = pen->widths;

	buffer_fill(line, ' ', GUTTER);
	if (caller)
		report_text_cell(line, "-", SHARE_WIDTH, true);
	else
		add_share(pen, row->total);
	add_share(pen, row->self);
	report_text_cell(line, count_of(pen, row).text, widths[COLUMN_COUNT], true);
	report_text_cell(line, caller ? "-" : amount_brief(&pen->measure, row->total).text,
			 widths[COLUMN_TOTAL], true);
	report_text_cell(line, amount_brief(&pen->measure, row->self).text, widths[COLUMN_OWN],
			 true);
	report_text_cell(line, command_of(pen, row), widths[COLUMN_COMMAND], false);
	report_text_cell(line, *object ? object : "-", widths[COLUMN_OBJECT], false);
	free(object);
}

void report_text_symbol(const struct report_pen *pen, uint32_t id, bool tagged)
{
	const struct node *node = &pen->profile->nodes.items[id];
	const struct func *func = profile_func(pen->profile, id);
	const char *color = node->kind >= FRAME_GROUP  ? COLOR_CYAN :
			    node->kind == FRAME_HOOKED ? COLOR_BOLD :
							 NULL;
	struct buffer *line = &pen->output->text;

	if (tagged)
		buffer_puts(line, func->space == SPACE_KERNEL ? "[k] " : "[.] ");
	if (color && pen->output->color)
		buffer_puts(line, color);
	buffer_puts(line, profile_label(pen->profile, id));
	if (color && pen->output->color)
		buffer_puts(line, COLOR_RESET);
	buffer_puts(line, node->inlined && !tagged ? " (inlined)\n" : "\n");
}
