// SPDX-License-Identifier: GPL-2.0
/* Prints how two merged trees differ: a table of functions, and the paths that only one has. */
#include "views/diff/diff.h"

#include <stdio.h>

#include "base/color.h"
#include "base/text.h"
#include "views/report/text.h"

#define LEAST_WIDTH 6
#define UNIT_WIDTH 11 /* "+999.999 ms" */
#define GROWTH_WIDTH 8

struct table {
	const struct merged_tree *tree;
	struct output *output;
	struct measure measure;
	size_t width; /* of an amount */
	double least; /* change that is shown */
	bool pruned;
	bool noisy;
};

struct path {
	uint64_t weight;
	uint32_t node;
};

static bool is_shown(struct table *table, uint64_t change)
{
	table->pruned |= change < table->least;
	return change >= table->least;
}

static void add_amount(const struct table *table, const char *sign, uint64_t weight)
{
	char text[sizeof(struct formatted) + 1];

	snprintf(text, sizeof(text), "%s%s", sign, amount_brief(&table->measure, weight).text);
	report_text_cell(&table->output->text, text, table->width, true);
}

static void add_comparison(struct table *table, uint64_t before, uint64_t after)
{
	struct buffer *line = &table->output->text;
	bool noise = merged_tree_within_noise(table->tree, before, after);
	bool same = before == after, lit = table->output->color && !same && !noise;
	char growth[sizeof(struct formatted) + 1];

	add_amount(table, "", before);
	add_amount(table, "", after);
	if (lit)
		buffer_puts(line, after > before ? COLOR_RED : COLOR_CYAN);
	add_amount(table, same ? "" : after > before ? "+" : "-", distance(before, after));
	snprintf(growth, sizeof(growth), "%s%s", noise ? "~" : "",
		 same ? "=" : amount_growth(before, after).text);
	report_text_cell(line, growth, GROWTH_WIDTH, true);
	table->noisy |= noise;
	if (lit)
		buffer_puts(line, COLOR_RESET);
}

static void print_heading(const struct table *table)
{
	static const char *const sides[] = { "Self", "Children" };
	static const char *const columns[] = { "Before", "After", "Change" };
	size_t side_width = ARRAY_SIZE(columns) * (table->width + 2) + GROWTH_WIDTH;
	struct buffer *line = &table->output->text;

	buffer_puts(line, "#\n#");
	for (size_t side = 0; side < ARRAY_SIZE(sides); side++) {
		buffer_printf(line, "%s %s ", side ? " " : "", sides[side]);
		buffer_fill(line, '.', side_width - strlen(sides[side]) - 1);
	}
	buffer_puts(line, "\n# ");
	for (size_t side = 0; side < ARRAY_SIZE(sides); side++) {
		for (size_t i = 0; i < ARRAY_SIZE(columns); i++)
			report_text_cell(line, columns[i], table->width, true);
		report_text_cell(line, "%", GROWTH_WIDTH, true);
	}
	buffer_puts(line, "Symbol\n");
}

static int compare_changes(const void *left, const void *right, void *tree)
{
	const struct function *a = left, *b = right;
	uint64_t first = distance(a->self_before, a->self),
		 second = distance(b->self_before, b->self);

	if (first == second) {
		first = distance(a->total_before, a->total);
		second = distance(b->total_before, b->total);
	}
	if (first != second)
		return first > second ? -1 : 1;
	return strcmp(merged_tree_label(tree, a->node), merged_tree_label(tree, b->node));
}

static void print_functions(struct table *table)
{
	const struct merged_tree *tree = table->tree;
	struct buffer *line = &table->output->text;
	struct functions functions;

	functions_init(&functions, tree, false);
	qsort_r(functions.list.items, functions.list.count, sizeof(struct function),
		compare_changes, (void *)tree);
	for (size_t i = 0; i < functions.list.count && !output_drain(table->output); i++) {
		const struct function *row = &functions.list.items[i];

		if (!row->node || !(row->total | row->total_before) ||
		    !is_shown(table, MAX(distance(row->self_before, row->self),
					 distance(row->total_before, row->total))))
			continue;
		buffer_puts(line, "  ");
		add_comparison(table, row->self_before, row->self);
		add_comparison(table, row->total_before, row->total);
		buffer_puts(line, merged_tree_label(tree, row->node));
		buffer_puts(line, tree->nodes.items[row->node].kind == FRAME_GROUP ?
					  " (command)\n" :
					  "\n");
	}
	functions_free(&functions);
}

static int compare_paths(const void *left, const void *right)
{
	const struct path *a = left, *b = right;

	if (a->weight != b->weight)
		return a->weight > b->weight ? -1 : 1;
	return a->node < b->node ? -1 : 1;
}

/* Goes on from where the sides part for as long as there is only one way. */
static void print_path(const struct table *table, struct path path)
{
	const struct merged_node *nodes = table->tree->nodes.items;
	struct buffer *line = &table->output->text;
	ARRAY(uint32_t) frames = { 0 };
	uint32_t end = path.node;

	while (nodes[end].first_child && !nodes[nodes[end].first_child].next_sibling &&
	       !nodes[end].self && !nodes[end].baseline.self)
		end = nodes[end].first_child;
	for (uint32_t id = end; id; id = nodes[id].parent)
		array_push(&frames, id);
	buffer_puts(line, "  ");
	add_amount(table, "", path.weight);
	while (frames.count--) {
		buffer_puts(line, merged_tree_label(table->tree, frames.items[frames.count]));
		buffer_puts(line, frames.count ? ";" : nodes[end].first_child ? ";...\n" : "\n");
	}
	array_free(&frames);
}

static void print_lone_paths(struct table *table, bool before)
{
	ARRAY(struct path) paths = { 0 };
	uint32_t id = 0, depth = 0;
	uint64_t sum = 0, other = 1;

	while ((id = merged_tree_next(table->tree, id, other, &depth))) {
		const struct merged_node *node = &table->tree->nodes.items[id];
		uint64_t weight = before ? node->baseline.total : node->total;

		other = before ? node->total : node->baseline.total;
		if (other || !weight)
			continue;
		sum += weight;
		if (is_shown(table, weight))
			array_push(&paths, (struct path){ weight, id });
	}
	array_sort(&paths, compare_paths);
	buffer_printf(&table->output->text, "\n# Paths only %s: %s", before ? "before" : "after",
		      sum ? "" : "none");
	if (sum) {
		struct buffer amount = { 0 };

		amount_add(&amount, &table->measure, sum);
		text_add_safe(&table->output->text, buffer_string(&amount));
		buffer_free(&amount);
	}
	buffer_putc(&table->output->text, '\n');
	for (size_t i = 0; i < paths.count && !output_drain(table->output); i++)
		print_path(table, paths.items[i]);
	array_free(&paths);
}

void diff_print(const struct merged_tree *tree, const char *countname, double limit,
		struct output *output)
{
	uint64_t most = MAX(tree->nodes.items[0].total, tree->nodes.items[0].baseline.total);
	struct table table = { tree, output, measure_of(tree, countname), UNIT_WIDTH,
			       limit * most / 100 };

	table.measure.bare = true;
	if (table.measure.quantity == QUANTITY_COUNT)
		table.width = MAX(strlen(format_number(most).text) + strlen("+."), LEAST_WIDTH);
	report_text_notes(tree, countname, output);
	print_heading(&table);
	print_functions(&table);
	print_lone_paths(&table, true);
	print_lone_paths(&table, false);
	if (table.noisy)
		buffer_puts(&output->text, "\n# ~ marks a change that is within sampling noise.\n");
	if (table.pruned)
		buffer_printf(&output->text, "\n# Changes under %g%% of the total are left out.\n",
			      limit);
}
