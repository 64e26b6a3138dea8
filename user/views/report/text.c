// SPDX-License-Identifier: GPL-2.0
/* Prints the lines of a report. */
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

static const char *heading_of(const struct report_printer *printer, enum report_column column)
{
	static const char *const headings[REPORT_COLUMNS] = {
		"Children", "Self", "Calls", "Total", "Own", "Command", "Shared Object",
	};

	return column == COLUMN_COUNT && printer->tree->sampled ? "Samples" : headings[column];
}

static struct formatted count_of(const struct report_printer *printer, const struct function *row)
{
	return printer->counted ? amount_number(&printer->measure, row->self) :
				  format_number(row->calls);
}

static const char *command_of(const struct report_printer *printer, const struct function *row)
{
	return row->group ? merged_tree_label(printer->tree, row->group) : "-";
}

static void widen(struct report_printer *printer, enum report_column column, const char *text)
{
	printer->widths[column] = MAX(printer->widths[column], MIN(text_length(text), WIDEST_NAME));
}

void report_printer_init(struct report_printer *printer, const struct merged_tree *tree,
			 const struct functions *functions, struct output *output)
{
	*printer = (struct report_printer){ tree, output, measure_of(tree, NULL) };
	printer->measure.bare = true;
	printer->counted = tree->merging.weight == WEIGHT_CALLS ||
			   !strcmp(printer->measure.unit, "samples");
	printer->widths[COLUMN_CHILDREN] = printer->widths[COLUMN_SELF] = SHARE_WIDTH;
	printer->widths[COLUMN_TOTAL] = AMOUNT_WIDTH;
	for (int column = 0; column < REPORT_COLUMNS; column++)
		widen(printer, column, heading_of(printer, column));
	for (size_t i = 1; i < functions->list.count; i++) {
		const struct function *row = &functions->list.items[i];
		char *object = function_object(merged_tree_func(tree, row->node));

		widen(printer, COLUMN_COUNT, count_of(printer, row).text);
		widen(printer, COLUMN_TOTAL, amount_brief(&printer->measure, row->total).text);
		widen(printer, COLUMN_COMMAND, command_of(printer, row));
		widen(printer, COLUMN_OBJECT, object);
		free(object);
	}
	if (printer->counted)
		printer->widths[COLUMN_TOTAL] = 0;
	else if (!tree->calls && !tree->samples)
		printer->widths[COLUMN_COUNT] = 0;
	printer->widths[COLUMN_OWN] = printer->widths[COLUMN_TOTAL];
}

void report_text_notes(const struct merged_tree *tree, const char *countname, struct output *output)
{
	struct measure measure = measure_of(tree, countname);
	struct caption caption;

	caption_init(&caption, tree, &measure, "Weight");
	for (size_t i = 0; i < caption.notes.count; i++) {
		bool red = output->color && caption.notes.items[i].warning;

		buffer_printf(&output->text, "# %s%s%s\n", red ? COLOR_RED : "",
			      caption.notes.items[i].text, red ? COLOR_RESET : "");
	}
	caption_free(&caption);
}

void report_text_heading(const struct report_printer *printer)
{
	struct buffer *line = &printer->output->text;

	buffer_puts(line, "#\n# ");
	for (int column = 0; column < REPORT_COLUMNS; column++)
		report_text_cell(line, heading_of(printer, column), printer->widths[column],
				 column < COLUMN_COMMAND);
	buffer_puts(line, "Symbol\n# ");
	for (int column = 0; column < REPORT_COLUMNS; column++) {
		buffer_fill(line, '.', printer->widths[column]);
		buffer_fill(line, ' ', printer->widths[column] ? GUTTER : 0);
	}
	buffer_puts(line, "......\n");
}

static void add_share(const struct report_printer *printer, uint64_t weight)
{
	uint64_t whole = printer->tree->nodes.items[0].total;
	bool lit = printer->output->color && weight && 100.0 * weight >= GREEN_SHARE * whole;
	struct buffer *line = &printer->output->text;

	if (lit)
		buffer_puts(line,
			    100.0 * weight >= RED_SHARE * (double)whole ? COLOR_RED : COLOR_GREEN);
	report_text_cell(line, amount_share(weight, whole).text, SHARE_WIDTH, true);
	if (lit)
		buffer_puts(line, COLOR_RESET);
}

void report_text_cells(const struct report_printer *printer, const struct function *row,
		       bool caller)
{
	char *object = function_object(merged_tree_func(printer->tree, row->node));
	struct buffer *line = &printer->output->text;
	const size_t *widths = printer->widths;

	buffer_fill(line, ' ', GUTTER);
	if (caller)
		report_text_cell(line, "-", SHARE_WIDTH, true);
	else
		add_share(printer, row->total);
	add_share(printer, row->self);
	report_text_cell(line, count_of(printer, row).text, widths[COLUMN_COUNT], true);
	report_text_cell(line, caller ? "-" : amount_brief(&printer->measure, row->total).text,
			 widths[COLUMN_TOTAL], true);
	report_text_cell(line, amount_brief(&printer->measure, row->self).text, widths[COLUMN_OWN],
			 true);
	report_text_cell(line, command_of(printer, row), widths[COLUMN_COMMAND], false);
	report_text_cell(line, *object ? object : "-", widths[COLUMN_OBJECT], false);
	free(object);
}

void report_text_symbol(const struct report_printer *printer, uint32_t id, bool tagged)
{
	const struct merged_node *node = &printer->tree->nodes.items[id];
	const struct func *func = merged_tree_func(printer->tree, id);
	const char *color = node->kind >= FRAME_GROUP  ? COLOR_CYAN :
			    node->kind == FRAME_HOOKED ? COLOR_BOLD :
							 NULL;
	struct buffer *line = &printer->output->text;

	if (tagged)
		buffer_puts(line, func->space == SPACE_KERNEL ? "[k] " : "[.] ");
	if (color && printer->output->color)
		buffer_puts(line, color);
	buffer_puts(line, merged_tree_label(printer->tree, id));
	if (color && printer->output->color)
		buffer_puts(line, COLOR_RESET);
	buffer_puts(line, node->inlined && !tagged ? " (inlined)\n" : "\n");
}
