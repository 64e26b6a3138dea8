// SPDX-License-Identifier: GPL-2.0
/* A flame graph's boxes as SVG elements. There can be very many, so printf() is avoided. */
#include "views/flame/boxes.h"

#include "base/alloc.h"
#include "base/text.h"
#include "model/functions.h"

#define LABEL_INSET 4
#define FEWEST_COLUMNS 3
#define CHARACTER_WIDTH 0.605 /* of the font's size */
#define FONT "'DejaVu Sans Mono', Menlo, Consolas, monospace"
#define FIRST_WIDE_LEAD 0xe3 /* in UTF-8, that of U+3000 */

struct pen {
	const struct profile *profile;
	const struct layout *layout;
	const struct plot *plot;
	struct painter *painter;
	const struct measure *measure;
	struct buffer *svg;
	struct buffer scratch;
	char **escaped; /* labels, by name */
	uint64_t *samples; /* by node, with those of its callees; NULL if they add nothing */
};

size_t flame_fit(const char *text, size_t columns)
{
	size_t length;

	for (length = 0; text[length]; length++) {
		unsigned char byte = text[length];
		size_t taken = (byte & 0xc0) == 0x80 ? 0 : byte >= FIRST_WIDE_LEAD ? 2 : 1;

		if (taken > columns)
			break;
		columns -= taken;
	}
	return length;
}

/* Inlined, so that a literal's length is a constant. */
static inline __attribute__((always_inline)) void add(struct buffer *text, const char *before,
						      const char *value)
{
	buffer_puts(text, before);
	buffer_puts(text, value);
}

static void flush_scratch(struct pen *pen)
{
	text_add_xml(pen->svg, buffer_string(&pen->scratch));
	pen->scratch.length = 0;
}

static const char *label_of(const struct pen *pen, const struct box *box)
{
	if (box->kind == BOX_NARROW)
		return "";
	return !box->node && box->kind == BOX_TO_GONE ? "only before" :
							profile_label(pen->profile, box->node);
}

static const char *escaped_label(struct pen *pen, const struct box *box)
{
	char **escaped = &pen->escaped[pen->profile->nodes.items[box->node].name];
	struct buffer xml = { 0 };

	if (box->kind == BOX_NARROW || !box->node)
		return label_of(pen, box);
	if (!*escaped) {
		text_add_xml(&xml, label_of(pen, box));
		*escaped = buffer_string(&xml);
	}
	return *escaped;
}

static void start_fact(struct buffer *text, const char *words)
{
	add(text, text->length ? " · " : "", words);
}

static void add_change(struct pen *pen, const char *what, uint64_t before, uint64_t after)
{
	start_fact(&pen->scratch, what);
	amount_add_change(&pen->scratch, pen->measure, before, after);
	add(&pen->scratch, " (", amount_growth(before, after).text);
	buffer_puts(&pen->scratch,
		    profile_within_noise(pen->profile, before, after) ? ", within noise)" : ")");
}

static void add_count(struct buffer *text, uint64_t count, const char *thing)
{
	start_fact(text, format_count(count).text);
	add(text, thing, plural(count));
}

static void describe_weight(struct pen *pen, uint32_t id)
{
	const struct node *node = &pen->profile->nodes.items[id];
	struct buffer *text = &pen->scratch;

	if (pen->profile->differential) {
		start_fact(text, "before ");
		amount_add(text, pen->measure, node->baseline.total);
		add_change(pen, "change ", node->baseline.total, node->total);
		if (node->self != node->baseline.self && node->first_child)
			add_change(pen, "self ", node->baseline.self, node->self);
		return;
	}
	if (pen->measure->quantity == QUANTITY_SIZE)
		start_fact(text, amount_brief(pen->measure, node->total).text);
	if (node->self && !pen->profile->reversed) {
		start_fact(text, "self ");
		amount_add(text, pen->measure, node->self);
	}
	if (pen->samples)
		add_count(text, pen->samples[id], " sample");
	else if (!pen->profile->sampled && node->calls)
		add_count(text, node->calls, " call");
}

static void describe_code(struct pen *pen, uint32_t id)
{
	const struct node *node = &pen->profile->nodes.items[id];
	const struct func *func = profile_func(pen->profile, id);
	struct buffer *text = &pen->scratch;

	if (node->kind == FRAME_CALLER)
		start_fact(text, "not hooked, seen on the stack");
	if (node->inlined)
		start_fact(text, "inlined");
	if (func->space == SPACE_KERNEL && !function_in_module(func))
		start_fact(text, "kernel");
	else if (*func->module || func->space == SPACE_JIT)
		start_fact(text, *func->module ? func->module : "JIT");
}

static const char *class_of(const struct pen *pen, const struct box *box)
{
	static const char *const boxes[] = {
		[BOX_NARROW] = "narrow",
		[BOX_GONE] = "gone",
		[BOX_TO_GONE] = "to-gone",
	};
	static const char *const frames[] = {
		[FRAME_CALLER] = "caller", [FRAME_HOOKED] = "hooked", [FRAME_SAMPLED] = "sampled",
		[FRAME_MARK] = "group",	   [FRAME_GROUP] = "group",   [FRAME_INTERRUPT] = "group",
	};

	return boxes[box->kind] ?: frames[pen->profile->nodes.items[box->node].kind];
}

static void add_data(struct pen *pen, const struct box *box)
{
	add(pen->svg, "<g class=\"", class_of(pen, box));
	add(pen->svg, "\" data-name=\"", escaped_label(pen, box));
	add(pen->svg, "\" data-depth=\"", format_number(box->depth).text);
	add(pen->svg, "\" data-weight=\"", format_number(box->weight).text);
	if (box->gap)
		add(pen->svg, "\" data-gap=\"", format_number(box->gap).text);
	if (box->kind == BOX_FRAME || box->kind == BOX_GONE) {
		describe_weight(pen, box->node);
		describe_code(pen, box->node);
	}
	if (pen->scratch.length) {
		buffer_puts(pen->svg, "\" data-more=\"");
		flush_scratch(pen);
	}
	buffer_puts(pen->svg, "\">");
}

/* "name (12 samples, 3.40%)", which tools that read flamegraph.pl's pictures expect. */
static void add_title(struct pen *pen, const struct box *box)
{
	const struct node *root = pen->profile->nodes.items;
	const struct node *node = root + box->node;
	bool before = box->kind == BOX_GONE || box->kind == BOX_TO_GONE;

	add(pen->svg, "<title>", escaped_label(pen, box));
	if (box->kind == BOX_NARROW)
		add_count(&pen->scratch, box->merged, " narrow frame");
	buffer_puts(&pen->scratch, " (");
	amount_add(&pen->scratch, pen->measure, box->weight);
	if (before)
		add(&pen->scratch, " gone, ", amount_share(box->weight, root->baseline.total).text);
	else if (box->kind == BOX_FRAME || !pen->profile->differential)
		add(&pen->scratch, ", ", amount_share(box->weight, root->total).text);
	if (box->kind == BOX_FRAME && pen->profile->differential)
		add(&pen->scratch, "; ", amount_growth(node->baseline.total, node->total).text);
	flush_scratch(pen);
	buffer_puts(pen->svg, ")</title>");
}

static void add_fill(struct pen *pen, const struct box *box)
{
	bool plain = box->kind == BOX_NARROW || box->kind == BOX_TO_GONE;
	uint32_t color = plain ? NEUTRAL_COLOR : painter_color(pen->painter, box->node);

	buffer_puts(pen->svg, "\" fill=\"#");
	for (int shift = 20; shift >= 0; shift -= 4)
		buffer_putc(pen->svg, "0123456789abcdef"[color >> shift & 15]);
}

static uint32_t baseline(const struct plot *plot)
{
	return (plot->row + plot->font_size * 2 / 3) / 2;
}

static void add_label(struct pen *pen, const struct box *box, double x, double width, uint64_t y)
{
	const struct plot *plot = pen->plot;
	double columns = (width - 2 * LABEL_INSET) / (CHARACTER_WIDTH * plot->font_size);
	const char *label = label_of(pen, box);

	if (columns < FEWEST_COLUMNS || !*label)
		return;
	add(pen->svg, "<text x=\"", format_hundredths(x + LABEL_INSET).text);
	add(pen->svg, "\" y=\"", format_number(y + baseline(plot)).text);
	buffer_puts(pen->svg, "\">");
	if (label[flame_fit(label, columns)]) {
		buffer_add(&pen->scratch, label, flame_fit(label, columns - 1));
		buffer_puts(&pen->scratch, "…");
		flush_scratch(pen);
	} else {
		buffer_puts(pen->svg, escaped_label(pen, box));
	}
	buffer_puts(pen->svg, "</text>");
}

static void add_box(struct pen *pen, const struct box *box)
{
	const struct plot *plot = pen->plot;
	double scale = plot->width / pen->layout->span;
	double x = plot->left + box->x * scale, width = box->weight * scale;
	uint64_t row = plot->inverted ? box->depth : pen->layout->rows - 1 - box->depth;
	uint64_t y = plot->top + row * plot->row;

	add_data(pen, box);
	add_title(pen, box);
	add(pen->svg, "<rect x=\"", format_hundredths(x).text);
	add(pen->svg, "\" y=\"", format_number(y).text);
	add(pen->svg, "\" width=\"", format_hundredths(width).text);
	add(pen->svg, "\" height=\"", format_number(plot->row - 1).text);
	add_fill(pen, box);
	/* An outline in the paper's colour parts neighbours, but would wipe out a thin box. */
	buffer_puts(pen->svg, width > 3 ? "\" class=\"wide\" rx=\"2\"/>" : "\"/>");
	add_label(pen, box, x, width, y);
	buffer_puts(pen->svg, "</g>\n");
}

static uint64_t *sum_samples(const struct profile *profile)
{
	uint64_t *samples;

	if (!profile->samples || !strcmp(profile_unit(profile), "samples"))
		return NULL;
	samples = xcalloc(profile->nodes.count, sizeof(*samples));
	for (size_t i = profile->nodes.count - 1; i; i--) {
		samples[i] += profile->nodes.items[i].calls;
		samples[profile->nodes.items[i].parent] += samples[i];
	}
	return samples;
}

void flame_print_boxes(const struct layout *layout, const struct plot *plot,
		       struct painter *painter, const struct measure *measure,
		       struct output *output)
{
	const struct profile *profile = painter->profile;
	struct pen pen = { profile, layout, plot, painter, measure, &output->text };
	size_t names = catalog_func_count(profile->names) + 1;

	pen.escaped = xcalloc(names, sizeof(*pen.escaped));
	pen.samples = sum_samples(profile);
	buffer_printf(pen.svg,
		      "<g id=\"frames\" data-left=\"%u\" data-width=\"%u\" data-inset=\"%d\""
		      " data-character=\"%g\" data-fluid=\"%d\" data-pruned=\"%d\" font-size=\"%u\""
		      " data-baseline=\"%u\" font-family=\"",
		      plot->left, plot->width, LABEL_INSET, CHARACTER_WIDTH * plot->font_size,
		      plot->fluid, layout->pruned, plot->font_size, baseline(plot));
	text_add_xml(pen.svg, plot->font ?: FONT);
	buffer_puts(pen.svg, "\">\n");
	for (size_t i = 0; i < layout->boxes.count && !output_drain(output); i++)
		add_box(&pen, &layout->boxes.items[i]);
	buffer_puts(pen.svg, "</g>\n");
	while (names--)
		free(pen.escaped[names]);
	free(pen.escaped);
	free(pen.samples);
	buffer_free(&pen.scratch);
}
