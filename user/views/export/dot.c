// SPDX-License-Identifier: GPL-2.0
/* A call graph for Graphviz. */
#include "views/export/dot.h"

#include "base/alloc.h"
#include "base/text.h"
#include "views/caption.h"
#include "views/label.h"

#define NAME_ROW 60 /* characters */
#define NAME_ROWS 4
#define CAPTION_ROW 120
#define CAPTION_ROWS 8
#define THICKEST 6.0

/* Recursion must not count twice, so a box or arrow counts only at its outermost on a path. */
struct share {
	uint64_t total;
	uint32_t on_path;
};

struct box {
	struct share weight;
	uint64_t self;
	uint64_t calls;
	uint8_t kind;
};

struct arrow {
	struct share weight;
	uint32_t from;
	uint32_t to;
};

struct dot {
	const struct merged_tree *tree;
	struct measure measure;
	uint64_t whole;
	double least;
	struct box *boxes; /* by name */
	ARRAY(struct arrow) arrows;
	struct map by_ends;
};

static struct arrow *arrow_into(struct dot *dot, const struct merged_node *node)
{
	uint32_t from = dot->tree->nodes.items[node->parent].name;
	uint64_t key = (uint64_t)from << 32 | node->name;
	uint32_t id = map_get(&dot->by_ends, key);

	if (!id) {
		array_push(&dot->arrows, (struct arrow){ .from = from, .to = node->name });
		id = dot->arrows.count;
		map_set(&dot->by_ends, key, id);
	}
	return &dot->arrows.items[id - 1];
}

static void count_once(struct share *weight, uint64_t total)
{
	if (!weight->on_path++)
		weight->total += total;
}

static void enter(struct dot *dot, const struct merged_node *node)
{
	struct box *box = &dot->boxes[node->name];

	count_once(&box->weight, node->total);
	box->self += node->self;
	box->calls += node->calls;
	if (box->kind != FRAME_HOOKED)
		box->kind = node->kind;
	if (node->parent)
		count_once(&arrow_into(dot, node)->weight, node->total);
}

static void leave(struct dot *dot, const struct merged_node *node)
{
	dot->boxes[node->name].weight.on_path--;
	if (node->parent)
		arrow_into(dot, node)->weight.on_path--;
}

static void sum_up(struct dot *dot)
{
	const struct merged_node *nodes = dot->tree->nodes.items;
	uint32_t node = 0, latest = 0, depth = 0;

	while ((node = merged_tree_next(dot->tree, node, true, &depth))) {
		for (; latest != nodes[node].parent; latest = nodes[latest].parent)
			leave(dot, &nodes[latest]);
		enter(dot, &nodes[node]);
		latest = node;
	}
}

/* Graphviz reads both backslash escapes and entities in a label. */
static void add_rows(struct buffer *text, const char *safe, size_t width, unsigned int rows)
{
	for (; *safe && rows; rows--) {
		for (const char *end = safe + text_prefix(safe, width); safe < end; safe++) {
			if (*safe == '"' || *safe == '\\')
				buffer_putc(text, '\\');
			buffer_putc(text, *safe);
			if (*safe == '&')
				buffer_puts(text, "amp;");
		}
		buffer_puts(text, *safe && rows == 1 ? "...\\n" : "\\n");
	}
}

static void add_weight(struct buffer *text, const struct dot *dot, const char *word,
		       uint64_t weight)
{
	buffer_printf(text, "%s %s (%s)\\n", word, amount_brief(&dot->measure, weight).text,
		      amount_share(weight, dot->whole).text);
}

static bool is_shown(const struct dot *dot, uint32_t name)
{
	const struct box *box = &dot->boxes[name];

	return (box->weight.total || box->calls) && (double)box->weight.total >= dot->least;
}

static double share_of(const struct dot *dot, uint64_t weight)
{
	return dot->whole ? (double)weight / (double)dot->whole : 0;
}

static void add_box(struct buffer *text, const struct dot *dot, uint32_t name)
{
	static const char *const hues[SPACES] = { "0.08", "0.01", "0.33", "0.60" };
	const struct box *box = &dot->boxes[name];
	enum space space = catalog_func(dot->tree->catalog, name)->space;
	struct buffer label = { 0 };

	buffer_printf(text, "\tf%u [label=\"", name);
	label_add_cut(&label, catalog_label(dot->tree->catalog, name), NAME_ROW * NAME_ROWS, "…");
	add_rows(text, buffer_string(&label), NAME_ROW, NAME_ROWS);
	buffer_free(&label);
	add_weight(text, dot, "total", box->weight.total);
	if (box->self)
		add_weight(text, dot, "self", box->self);
	if (box->kind == FRAME_HOOKED)
		buffer_printf(text, "%s call%s\\n", format_count(box->calls).text,
			      plural(box->calls));
	buffer_printf(text, "\", fillcolor=\"%s %.2f 1\"%s];\n", hues[space],
		      0.08 + 0.7 * share_of(dot, box->self),
		      box->kind == FRAME_CALLER ? ", style=\"filled,rounded,dashed\"" : "");
}

static void add_arrow(struct buffer *text, const struct dot *dot, const struct arrow *arrow)
{
	if (is_shown(dot, arrow->from) && is_shown(dot, arrow->to))
		buffer_printf(text, "\tf%u -> f%u [label=\" %s\", penwidth=%.2f];\n", arrow->from,
			      arrow->to, amount_brief(&dot->measure, arrow->weight.total).text,
			      1 + (THICKEST - 1) * share_of(dot, arrow->weight.total));
}

static void add_caption(struct buffer *text, const struct dot *dot, double percent_limit)
{
	uint32_t hidden = 0;
	struct caption caption;

	for (uint32_t name = 1; name <= catalog_func_count(dot->tree->catalog); name++)
		hidden += dot->boxes[name].weight.total && !is_shown(dot, name);
	caption_init(&caption, dot->tree, &dot->measure, "Weight");
	buffer_puts(text, "\tlabel=\"");
	for (size_t i = 0; i < caption.notes.count; i++)
		add_rows(text, caption.notes.items[i].text, CAPTION_ROW, CAPTION_ROWS);
	if (hidden)
		buffer_printf(text, "Left out: %s function%s below %g%%\\n",
			      format_count(hidden).text, plural(hidden), percent_limit);
	buffer_puts(text, "\";\n");
	caption_free(&caption);
}

void dot_print(const struct merged_tree *tree, double percent_limit, struct output *output)
{
	uint32_t names = catalog_func_count(tree->catalog);
	struct dot dot = { tree, measure_of(tree, NULL), tree->nodes.items[0].total };
	struct buffer *text = &output->text;

	dot.least = (double)dot.whole * percent_limit / 100;
	dot.boxes = xcalloc(names + 1, sizeof(*dot.boxes));
	sum_up(&dot);
	buffer_puts(text, "digraph ktrail {\n"
			  "\tgraph [fontname=Helvetica, labelloc=t];\n"
			  "\tnode [fontname=Helvetica, shape=box, style=\"filled,rounded\"];\n"
			  "\tedge [fontname=Helvetica, fontsize=11, color=gray40];\n");
	add_caption(text, &dot, percent_limit);
	for (uint32_t name = 1; name <= names && !output_drain(output); name++)
		if (is_shown(&dot, name))
			add_box(text, &dot, name);
	for (size_t i = 0; i < dot.arrows.count && !output_drain(output); i++)
		add_arrow(text, &dot, &dot.arrows.items[i]);
	buffer_puts(text, "}\n");
	free(dot.boxes);
	array_free(&dot.arrows);
	map_free(&dot.by_ends);
}
