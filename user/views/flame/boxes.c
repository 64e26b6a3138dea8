// SPDX-License-Identifier: GPL-2.0
/* A flame graph's boxes as SVG elements. There can be very many, so printf() is avoided. */
#include "views/flame/boxes.h"

#include "base/alloc.h"
#include "base/text.h"
#include "model/functions.h"
#include "views/label.h"

#define LABEL_INSET 4
#define FEWEST_COLUMNS 3
#define CHARACTER_WIDTH 0.605 /* of the font's size */
#define FONT "'DejaVu Sans Mono', Menlo, Consolas, monospace"

struct printer {
	const struct merged_tree *tree;
	const struct flame_layout *layout;
	const struct plot *plot;
	struct painter *painter;
	const struct measure *measure;
	struct buffer *svg;
	struct buffer scratch;
	char **escaped; /* labels, by name */
	uint64_t *samples; /* by node, with those of its callees; NULL if they add nothing */
};

/* Inlined, so that a literal's length is a constant. */
static inline __attribute__((always_inline)) void add(struct buffer *text, const char *before,
						      const char *value)
{
	buffer_puts(text, before);
	buffer_puts(text, value);
}

static void flush_scratch(struct printer *printer)
{
	text_add_xml(printer->svg, buffer_string(&printer->scratch));
	printer->scratch.length = 0;
}

static const char *label_of(const struct printer *printer, const struct box *box)
{
	if (box->kind == BOX_NARROW)
		return "";
	return !box->node && box->kind == BOX_TO_GONE ? "only before" :
							merged_tree_label(printer->tree, box->node);
}

static const char *escaped_label(struct printer *printer, const struct box *box)
{
	char **escaped = &printer->escaped[printer->tree->nodes.items[box->node].name];
	struct buffer xml = { 0 };

	if (box->kind == BOX_NARROW || !box->node)
		return label_of(printer, box);
	if (!*escaped) {
		text_add_xml(&xml, label_of(printer, box));
		*escaped = buffer_string(&xml);
	}
	return *escaped;
}

static void start_fact(struct buffer *text, const char *words)
{
	add(text, text->length ? " · " : "", words);
}

static void add_change(struct printer *printer, const char *what, uint64_t before, uint64_t after)
{
	start_fact(&printer->scratch, what);
	amount_add_change(&printer->scratch, printer->measure, before, after);
	add(&printer->scratch, " (", amount_growth(before, after).text);
	buffer_puts(&printer->scratch, merged_tree_within_noise(printer->tree, before, after) ?
					       ", within noise)" :
					       ")");
}

static void add_count(struct buffer *text, uint64_t count, const char *thing)
{
	start_fact(text, format_count(count).text);
	add(text, thing, plural(count));
}

static void describe_weight(struct printer *printer, uint32_t id)
{
	const struct merged_node *node = &printer->tree->nodes.items[id];
	struct buffer *text = &printer->scratch;

	if (printer->tree->differential) {
		start_fact(text, "before ");
		amount_add(text, printer->measure, node->baseline.total);
		add_change(printer, "change ", node->baseline.total, node->total);
		if (node->self != node->baseline.self && node->first_child)
			add_change(printer, "self ", node->baseline.self, node->self);
		return;
	}
	if (printer->measure->quantity == QUANTITY_SIZE)
		start_fact(text, amount_brief(printer->measure, node->total).text);
	if (node->self && !printer->tree->reversed) {
		start_fact(text, "self ");
		amount_add(text, printer->measure, node->self);
	}
	if (printer->samples)
		add_count(text, printer->samples[id], " sample");
	else if (!printer->tree->sampled && node->calls)
		add_count(text, node->calls, " call");
}

static void describe_code(struct printer *printer, uint32_t id)
{
	const struct merged_node *node = &printer->tree->nodes.items[id];
	const struct func *func = merged_tree_func(printer->tree, id);
	struct buffer *text = &printer->scratch;

	if (node->kind == FRAME_CALLER)
		start_fact(text, "not hooked, seen on the stack");
	if (node->inlined)
		start_fact(text, "inlined");
	if (func->space == SPACE_KERNEL && !function_in_module(func))
		start_fact(text, "kernel");
	else if (*func->module || func->space == SPACE_JIT)
		start_fact(text, *func->module ? func->module : "JIT");
}

static const char *class_of(const struct printer *printer, const struct box *box)
{
	static const char *const boxes[] = {
		[BOX_NARROW] = "narrow",
		[BOX_GONE] = "gone",
		[BOX_TO_GONE] = "to-gone",
	};
	static const char *const frames[] = {
		[FRAME_CALLER] = "caller", [FRAME_HOOKED] = "hooked", [FRAME_SAMPLED] = "sampled",
		[FRAME_MARK] = "group",	   [FRAME_GROUP] = "group",   [FRAME_INTERRUPT] = "group",
		[FRAME_HANDOFF] = "group",
	};

	return boxes[box->kind] ?: frames[printer->tree->nodes.items[box->node].kind];
}

static void add_data(struct printer *printer, const struct box *box)
{
	add(printer->svg, "<g class=\"", class_of(printer, box));
	add(printer->svg, "\" data-name=\"", escaped_label(printer, box));
	add(printer->svg, "\" data-depth=\"", format_number(box->depth).text);
	add(printer->svg, "\" data-weight=\"", format_number(box->weight).text);
	if (box->gap)
		add(printer->svg, "\" data-gap=\"", format_number(box->gap).text);
	if (box->kind == BOX_FRAME || box->kind == BOX_GONE) {
		describe_weight(printer, box->node);
		describe_code(printer, box->node);
	}
	if (printer->scratch.length) {
		buffer_puts(printer->svg, "\" data-more=\"");
		flush_scratch(printer);
	}
	buffer_puts(printer->svg, "\">");
}

/* "name (12 samples, 3.40%)", which tools that read flamegraph.pl's pictures expect. */
static void add_title(struct printer *printer, const struct box *box)
{
	const struct merged_node *root = printer->tree->nodes.items;
	const struct merged_node *node = root + box->node;
	bool before = box->kind == BOX_GONE || box->kind == BOX_TO_GONE;

	add(printer->svg, "<title>", escaped_label(printer, box));
	if (box->kind == BOX_NARROW)
		add_count(&printer->scratch, box->merged, " narrow frame");
	buffer_puts(&printer->scratch, " (");
	amount_add(&printer->scratch, printer->measure, box->weight);
	if (before)
		add(&printer->scratch, " gone, ",
		    amount_share(box->weight, root->baseline.total).text);
	else if (box->kind == BOX_FRAME || !printer->tree->differential)
		add(&printer->scratch, ", ", amount_share(box->weight, root->total).text);
	if (box->kind == BOX_FRAME && printer->tree->differential)
		add(&printer->scratch, "; ", amount_growth(node->baseline.total, node->total).text);
	flush_scratch(printer);
	buffer_puts(printer->svg, ")</title>");
}

static void add_fill(struct printer *printer, const struct box *box)
{
	bool plain = box->kind == BOX_NARROW || box->kind == BOX_TO_GONE;
	uint32_t color = plain ? NEUTRAL_COLOR : painter_color(printer->painter, box->node);

	buffer_puts(printer->svg, "\" fill=\"#");
	for (int shift = 20; shift >= 0; shift -= 4)
		buffer_putc(printer->svg, "0123456789abcdef"[color >> shift & 15]);
}

static uint32_t baseline(const struct plot *plot)
{
	return (plot->row + plot->font_size * 2 / 3) / 2;
}

static void add_label(struct printer *printer, const struct box *box, double x, double width,
		      uint64_t y)
{
	const struct plot *plot = printer->plot;
	double columns = (width - 2 * LABEL_INSET) / (CHARACTER_WIDTH * plot->font_size);
	const char *label = label_of(printer, box);

	if (columns < FEWEST_COLUMNS || !*label)
		return;
	add(printer->svg, "<text x=\"", format_hundredths(x + LABEL_INSET).text);
	add(printer->svg, "\" y=\"", format_number(y + baseline(plot)).text);
	buffer_puts(printer->svg, "\">");
	if (label[label_fit(label, columns)]) {
		label_add_cut(&printer->scratch, label, columns, "…");
		flush_scratch(printer);
	} else {
		buffer_puts(printer->svg, escaped_label(printer, box));
	}
	buffer_puts(printer->svg, "</text>");
}

static void add_box(struct printer *printer, const struct box *box)
{
	const struct plot *plot = printer->plot;
	double scale = plot->width / printer->layout->full_weight;
	double x = plot->left + box->x * scale, width = box->weight * scale;
	uint64_t row = plot->inverted ? box->depth : printer->layout->rows - 1 - box->depth;
	uint64_t y = plot->top + row * plot->row;

	add_data(printer, box);
	add_title(printer, box);
	add(printer->svg, "<rect x=\"", format_hundredths(x).text);
	add(printer->svg, "\" y=\"", format_number(y).text);
	add(printer->svg, "\" width=\"", format_hundredths(width).text);
	add(printer->svg, "\" height=\"", format_number(plot->row - 1).text);
	add_fill(printer, box);
	/* An outline in the paper's colour parts neighbours, but would wipe out a thin box. */
	buffer_puts(printer->svg, width > 3 ? "\" class=\"wide\" rx=\"2\"/>" : "\"/>");
	add_label(printer, box, x, width, y);
	buffer_puts(printer->svg, "</g>\n");
}

static uint64_t *sum_samples(const struct merged_tree *tree)
{
	uint64_t *samples;

	if (!tree->samples || !strcmp(merged_tree_unit(tree), "samples"))
		return NULL;
	samples = xcalloc(tree->nodes.count, sizeof(*samples));
	for (size_t i = tree->nodes.count - 1; i; i--) {
		samples[i] += tree->nodes.items[i].calls;
		samples[tree->nodes.items[i].parent] += samples[i];
	}
	return samples;
}

void flame_print_boxes(const struct flame_layout *layout, const struct plot *plot,
		       struct painter *painter, const struct measure *measure,
		       struct output *output)
{
	const struct merged_tree *tree = painter->tree;
	struct printer printer = { tree, layout, plot, painter, measure, &output->text };
	size_t names = catalog_func_count(tree->catalog) + 1;

	printer.escaped = xcalloc(names, sizeof(*printer.escaped));
	printer.samples = sum_samples(tree);
	buffer_printf(printer.svg,
		      "<g id=\"frames\" data-left=\"%u\" data-width=\"%u\" data-inset=\"%d\""
		      " data-character=\"%g\" data-fluid=\"%d\" data-pruned=\"%d\" font-size=\"%u\""
		      " data-baseline=\"%u\" font-family=\"",
		      plot->left, plot->width, LABEL_INSET, CHARACTER_WIDTH * plot->font_size,
		      plot->fluid, layout->pruned, plot->font_size, baseline(plot));
	text_add_xml(printer.svg, plot->font ?: FONT);
	buffer_puts(printer.svg, "\">\n");
	for (size_t i = 0; i < layout->boxes.count && !output_drain(output); i++)
		add_box(&printer, &layout->boxes.items[i]);
	buffer_puts(printer.svg, "</g>\n");
	while (names--)
		free(printer.escaped[names]);
	free(printer.escaped);
	free(printer.samples);
	buffer_free(&printer.scratch);
}
