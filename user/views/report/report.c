// SPDX-License-Identifier: GPL-2.0
/* Prints a merged tree as text: the whole tree, or a table of functions with a graph under each. */
#include "views/report/report.h"

#include "base/alloc.h"
#include "model/branch.h"
#include "views/report/text.h"

/* Unless a limit is given, the graphs of a merged tree with more nodes than this have perf's. */
#define SMALL_PROFILE 500
#define USUAL_LIMIT 0.5

#define DEEPEST_INDENT 400

/*
 * perf's form repeats a function's callees under each of its callers, which grows as the square of a
 * stack's depth. So below this depth, what has been shown is shown again only for a few levels.
 */
#define USUAL_DEPTH 256
#define LEVELS_REPEATED 8

#define GRAPH_MARGIN "            "

enum joint {
	JOINT_NONE, /* it is the only one, and goes straight under its parent */
	JOINT_MIDDLE,
	JOINT_LAST,
};

struct pending {
	struct branch branch;
	size_t indent;
	enum joint joint;
	uint32_t level; /* beneath the function whose graph it is in */
};

struct report {
	const struct merged_tree *tree;
	const struct report_options *options;
	struct report_printer printer;
	struct functions functions;
	double limit; /* percent, for the lines of trees and graphs */
	bool pruned;
	bool to_callers;
	struct buffer prefix;
	uint32_t *depths; /* by node, in top-down graphs */
	bool *shown; /* likewise */
	ARRAY(struct pending) pending; /* the next is last */
};

static bool is_shown(struct report *report, uint64_t weight, double limit)
{
	bool shown = 100.0 * weight >= limit * report->tree->nodes.items[0].total;

	report->pruned |= !shown;
	return shown;
}

/* Frees the branch. */
static void queue_forks(struct report *report, struct branch *branch, uint32_t level)
{
	branch_array forks = { 0 };
	size_t shown = 0;
	bool straight;

	branch_fork(branch, report->tree, report->to_callers, &forks);
	while (shown < forks.count && is_shown(report, forks.items[shown].weight, report->limit))
		shown++;
	/* perf's graph has no other place for a share than a joint. */
	straight = shown == 1 &&
		   (!report->options->call_graph || forks.items[0].weight == branch->weight);
	for (size_t i = forks.count; i--;) {
		enum joint joint = i + 1 == shown ? JOINT_LAST : JOINT_MIDDLE;

		if (i >= shown)
			array_free(&forks.items[i].parts);
		else
			array_push(&report->pending,
				   (struct pending){ forks.items[i], report->prefix.length,
						     straight ? JOINT_NONE : joint, level });
	}
	array_free(&forks);
	array_free(&branch->parts);
}

static void add_prefix(struct report *report, const char *more)
{
	buffer_add(&report->printer.output->text, report->prefix.data,
		   MIN(report->prefix.length, DEEPEST_INDENT));
	buffer_puts(&report->printer.output->text, more);
}

static void print_tree_line(struct report *report, const struct pending *item)
{
	static const char *const joints[] = { "", "|-- ", "`-- " };
	static const char *const beneath[] = { "", "|   ", "    " };
	const struct branch *branch = &item->branch;
	const struct functions *functions = &report->functions;
	uint32_t node = branch_node(branch);
	struct function row = {
		.total = branch->weight,
		.self = report->to_callers ? branch->weight : branch->self,
		.calls = branch->calls,
		.node = node,
		.group = functions->list.items[functions->uses[node].function].group,
	};

	report_text_cells(&report->printer, &row, report->to_callers);
	add_prefix(report, joints[item->joint]);
	report_text_symbol(&report->printer, node, false);
	buffer_puts(&report->prefix, beneath[item->joint]);
}

static void print_graph_line(struct report *report, const struct pending *item)
{
	struct formatted share =
		amount_share(item->branch.weight, report->tree->nodes.items[0].total);
	const char *bar = item->joint == JOINT_MIDDLE ? "|" : " ";

	if (item->joint == JOINT_NONE) {
		add_prefix(report, "");
	} else {
		add_prefix(report, "|\n");
		add_prefix(report, bar);
		buffer_printf(&report->printer.output->text, "--%s--", share.text);
		buffer_puts(&report->prefix, bar);
		buffer_fill(&report->prefix, ' ', strlen(share.text) + strlen("----"));
	}
	report_text_symbol(&report->printer, branch_node(&item->branch), false);
}

static bool is_deep_repeat(struct report *report, const struct pending *item)
{
	uint32_t node = branch_node(&item->branch);
	bool repeat;

	if (!report->depths)
		return false;
	repeat = report->shown[node];
	report->shown[node] = true;
	return repeat && report->depths[node] > USUAL_DEPTH && item->level >= LEVELS_REPEATED &&
	       report->tree->nodes.items[node].first_child;
}

/* No recursion: a stack may be tens of thousands deep. */
static void print_pending(struct report *report)
{
	while (report->pending.count) {
		struct pending item = report->pending.items[--report->pending.count];

		if (output_drain(report->printer.output)) {
			array_free(&item.branch.parts);
			continue;
		}
		report->prefix.length = item.indent;
		(report->options->call_graph ? print_graph_line : print_tree_line)(report, &item);
		if (is_deep_repeat(report, &item)) {
			add_prefix(report, "... as above\n");
			array_free(&item.branch.parts);
		} else {
			queue_forks(report, &item.branch, item.level + 1);
		}
	}
	report->prefix.length = 0;
}

static void print_tree(struct report *report)
{
	struct branch root = { 0 };
	branch_array tops = { 0 };

	branch_add(&root, report->tree, (struct branch_part){ 0 });
	branch_fork(&root, report->tree, false, &tops);
	for (size_t i = 0; i < tops.count; i++) {
		if (!is_shown(report, tops.items[i].weight, report->limit)) {
			array_free(&tops.items[i].parts);
			continue;
		}
		buffer_puts(&report->printer.output->text, i ? "\n" : "");
		array_push(&report->pending, (struct pending){ tops.items[i] });
		print_pending(report);
	}
	array_free(&tops);
	array_free(&root.parts);
}

static struct branch branch_of(const struct report *report, const struct function *function)
{
	const struct node_use *uses = report->functions.uses;
	struct branch branch = { 0 };

	for (uint32_t id = function->node; id; id = uses[id].next) {
		const struct merged_node *node = &report->tree->nodes.items[id];

		if (report->to_callers ? node->self : uses[id].outermost)
			branch_add(&branch, report->tree,
				   (struct branch_part){ report->to_callers ? node->self :
									      node->total,
							 node->calls, id });
	}
	return branch;
}

static void print_function(struct report *report, const struct function *function)
{
	struct buffer *text = &report->printer.output->text;
	bool graph = report->options->call_graph, flat = report->options->order == REPORT_FLAT;
	struct branch branch;

	report_text_cells(&report->printer, function, false);
	report_text_symbol(&report->printer, function->node, graph || flat);
	if (flat)
		return;
	branch = branch_of(report, function);
	buffer_puts(&report->prefix, graph ? GRAPH_MARGIN "   " : "  ");
	queue_forks(report, &branch, 1);
	if (graph && report->pending.count) {
		buffer_puts(text, GRAPH_MARGIN "|\n" GRAPH_MARGIN "---");
		report_text_symbol(&report->printer, function->node, false);
	}
	print_pending(report);
	buffer_putc(text, '\n');
}

static uint64_t rank_of(const struct report *report, const struct function *function)
{
	switch (report->options->sort) {
	case SORT_USUAL:
		return report->to_callers ? function->self : function->total;
	case SORT_COUNT:
		return report->printer.counted ? function->self : function->calls;
	default:
		return report->options->sort == SORT_SELF ? function->self : function->total;
	}
}

static int compare_functions(const void *left, const void *right, void *context)
{
	const struct function *a = left, *b = right;
	const struct report *report = context;

	if (rank_of(report, a) != rank_of(report, b))
		return rank_of(report, a) > rank_of(report, b) ? -1 : 1;
	if (a->total != b->total)
		return a->total > b->total ? -1 : 1;
	/* Callers were made before their callees. */
	return a->node < b->node ? -1 : 1;
}

static void print_functions(struct report *report)
{
	const struct report_options *options = report->options;
	size_t count = report->functions.list.count;
	struct function *rows = xmemdup(report->functions.list.items, count * sizeof(*rows));
	bool by_self = options->sort == SORT_SELF || (report->to_callers && !options->sort);
	bool callers_tree = report->to_callers && !options->call_graph;

	/* A command is listed only for samples that have no stack. */
	for (size_t i = 0; i < count; i++)
		if (rows[i].node == rows[i].group)
			rows[i].total = rows[i].self;
	qsort_r(rows, count, sizeof(*rows), compare_functions, report);
	for (struct function *row = rows; row < rows + count; row++) {
		if (!row->self && (report->to_callers || row->node == row->group))
			continue;
		if (is_shown(report, by_self ? row->self : row->total,
			     callers_tree ? report->limit : options->limit.percent))
			print_function(report, row);
		if (output_drain(report->printer.output))
			break;
	}
	free(rows);
}

static void print_guide(const struct report *report)
{
	if (report->options->call_graph || report->options->order == REPORT_FLAT)
		return;
	buffer_printf(&report->printer.output->text,
		      "# A line %s the line above it, or the line that its |-- hangs from.\n",
		      report->to_callers ? "calls" : "is called by");
}

static void find_depths(struct report *report)
{
	const struct merged_node *nodes = report->tree->nodes.items;
	size_t count = report->tree->nodes.count;

	report->depths = xcalloc(count, sizeof(*report->depths));
	report->shown = xcalloc(count, sizeof(*report->shown));
	for (size_t id = 1; id < count; id++)
		report->depths[id] = report->depths[nodes[id].parent] + 1;
}

void report_print(const struct merged_tree *tree, const struct report_options *options,
		  struct output *output)
{
	struct report report = { tree, options, .limit = options->limit.percent,
				 .to_callers = options->order == REPORT_BOTTOM_UP };

	if (!options->limit.given && tree->nodes.count > SMALL_PROFILE)
		report.limit = USUAL_LIMIT;
	if (options->call_graph && !report.to_callers)
		find_depths(&report);
	functions_init(&report.functions, tree, true);
	report_printer_init(&report.printer, tree, &report.functions, output);
	report_text_notes(tree, NULL, output);
	print_guide(&report);
	report_text_heading(&report.printer);
	if (options->order == REPORT_TOP_DOWN && !options->call_graph)
		print_tree(&report);
	else
		print_functions(&report);
	if (report.pruned)
		buffer_printf(&output->text,
			      "# Lines under %g%% are left out; --percent-limit 0 shows them.\n",
			      report.limit);
	functions_free(&report.functions);
	array_free(&report.pending);
	buffer_free(&report.prefix);
	free(report.depths);
	free(report.shown);
}
