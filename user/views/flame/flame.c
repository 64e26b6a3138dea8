// SPDX-License-Identifier: GPL-2.0
/* A merged tree as a flame graph, in one self-contained SVG: all that surrounds the boxes. */
#include "views/flame/flame.h"

#include "base/alloc.h"
#include "base/embed.h"
#include "base/text.h"
#include "views/caption.h"
#include "views/flame/boxes.h"
#include "views/label.h"

EMBED_TEXT(flame_search, "user/views/flame/search.js");
EMBED_TEXT(flame_address, "user/views/flame/address.js");
EMBED_TEXT(flame_script, "user/views/flame/flame.js");
EMBED_TEXT(flame_style, "user/views/flame/flame.css");

/* In pixels. */
#define WIDTH 1200
#define MARGIN 16
#define FONT_SIZE 12
#define ROW_PADDING 6
#define SPACING 12
#define CONTROLS_WIDTH 400 /* what flame.js puts beside the title, or in a narrow picture below */
#define CONTROLS_HEIGHT 34
#define LEGEND_CHARACTER 6.2
#define ROOMY 800

/* By default a large graph leaves out frames too narrow to see; a small one keeps them for zoom. */
#define SMALL_GRAPH 5000
#define NARROWEST 0.1

#define SEPARATOR " · "

/* The sizes go with the fonts in flame.css. */
static const struct style {
	const char *class;
	uint32_t line;
	double character;
} title_style = { "title", 26, 12.5 }, subtitle_style = { "subtitle", 21, 7.7 },
  note_style = { "note", 18, 6.6 }, warning_style = { "note warning", 18, 6.6 };

/* What is written down the page, before the page's height is known. */
struct sheet {
	struct buffer svg;
	uint64_t y;
	uint32_t width;
};

/* Between facts if that leaves the line half full, else between words. */
static char *line_end(char *text, size_t columns)
{
	char *end = text + label_fit(text, columns), *space = memrchr(text, ' ', end - text);

	if (!*end || !space)
		return end;
	for (char *at = space; at > text + columns / 2; at--)
		if (!strncmp(at, SEPARATOR, strlen(SEPARATOR)) && at + strlen(SEPARATOR) <= end)
			return at + strlen(SEPARATOR);
	return space + 1;
}

static void add_paragraph(struct sheet *sheet, const struct style *style, const char *text,
			  uint32_t width)
{
	size_t columns = MAX(width / style->character, 2);
	char *safe = text_safe(text), *rest = safe;

	while (*rest) {
		char *end = line_end(rest, columns);
		char saved = *end;

		sheet->y += style->line;
		buffer_printf(&sheet->svg, "<text class=\"%s\" x=\"%d\" y=\"%s\">", style->class,
			      MARGIN, format_number(sheet->y).text);
		*end = '\0';
		text_add_xml(&sheet->svg, rest);
		*end = saved;
		buffer_puts(&sheet->svg, "</text>\n");
		rest = end;
	}
	free(safe);
}

static void add_heading(struct sheet *sheet, const char *title, const char *subtitle)
{
	bool roomy = sheet->width >= ROOMY;

	sheet->y = SPACING / 2;
	add_paragraph(sheet, &title_style, title, sheet->width - (roomy ? CONTROLS_WIDTH : 0));
	sheet->y += 4;
	if (subtitle)
		add_paragraph(sheet, &subtitle_style, subtitle, sheet->width);
	buffer_printf(&sheet->svg, "<g id=\"toolbar\" data-top=\"%s\" data-height=\"%d\"/>\n",
		      format_number(roomy ? SPACING - 2 : sheet->y + 6).text, CONTROLS_HEIGHT);
	sheet->y += roomy ? 0 : CONTROLS_HEIGHT;
}

static void add_form(struct sheet *sheet, const struct merged_tree *tree,
		     const struct flame_layout *layout, double narrowest)
{
	struct buffer text = { 0 };

	if (tree->merging.in_order)
		buffer_puts(&text,
			    SEPARATOR "Each thread's stacks run in order of time, left to right");
	if (tree->reversed)
		buffer_puts(&text, SEPARATOR "Reversed: stacks start from their innermost frame");
	if (layout->pruned)
		buffer_printf(&text, SEPARATOR "Frames narrower than %g px are left out",
			      narrowest);
	if (text.length)
		add_paragraph(sheet, &note_style, buffer_string(&text) + strlen(SEPARATOR),
			      sheet->width);
	buffer_free(&text);
}

static void add_legend(struct sheet *sheet, const struct painter *painter)
{
	struct swatch legend[SHADES];
	size_t count = painter_legend(painter, legend);
	uint32_t x = 0;

	for (size_t i = 0; i < count; i++) {
		uint32_t width = 3 * SPACING + strlen(legend[i].meaning) * LEGEND_CHARACTER;

		if (!i || x + width > sheet->width) {
			sheet->y += note_style.line + 4;
			x = 0;
		}
		buffer_printf(&sheet->svg,
			      "<circle cx=\"%u\" cy=\"%s\" r=\"6\" fill=\"#%06x\"/>"
			      "<text class=\"note legend\" x=\"%u\" y=\"%s\">%s</text>\n",
			      MARGIN + x + 6, format_number(sheet->y - 4).text, legend[i].color,
			      MARGIN + x + 17, format_number(sheet->y).text, legend[i].meaning);
		x += width;
	}
}

static void add_start(struct buffer *svg, const char *title, uint32_t width, uint64_t height)
{
	struct formatted high = format_number(height);

	buffer_printf(svg,
		      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		      "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%u\" height=\"%s\""
		      " viewBox=\"0 0 %u %s\" aria-label=\"",
		      width, high.text, width, high.text);
	text_add_xml(svg, title);
	buffer_printf(svg,
		      "\">\n<style><![CDATA[\n%s]]></style>\n"
		      "<rect id=\"paper\" width=\"100%%\" height=\"100%%\" fill=\"#fffefc\"/>\n",
		      flame_style);
}

static struct plot plot_for(const struct flame_options *options)
{
	uint32_t font_size = options->font_size ?: FONT_SIZE;

	return (struct plot){
		.left = MARGIN,
		.width = (options->width ?: WIDTH) - 2 * MARGIN,
		.row = options->row ?: font_size + ROW_PADDING,
		.font_size = font_size,
		.font = options->font,
		.inverted = options->inverted,
		.fluid = !options->width,
	};
}

/* In pixels. */
static double narrowest_box(const struct merged_tree *tree, const struct minwidth *minwidth,
			    uint32_t width)
{
	if (!minwidth->given)
		return tree->nodes.count > SMALL_GRAPH ? NARROWEST : 0;
	return minwidth->percent ? minwidth->value * width / 100 : minwidth->value;
}

/* The legend decides the height, which comes first, so the colours are tried out beforehand. */
static void try_colors(struct painter *painter, const struct flame_layout *layout)
{
	for (size_t i = 0; i < layout->boxes.count; i++)
		painter_color(painter, layout->boxes.items[i].node);
}

void flame_print(const struct merged_tree *tree, const struct flame_options *options,
		 struct output *output)
{
	struct measure measure = measure_of(tree, options->countname);
	struct plot plot = plot_for(options);
	double narrowest = narrowest_box(tree, &options->minwidth, plot.width);
	struct sheet sheet = { .width = plot.width };
	struct painter painter;
	struct caption caption;
	struct flame_layout layout;

	flame_layout_init(&layout, tree, narrowest / plot.width);
	caption_init(&caption, tree, &measure, "Width");
	painter_init(&painter, tree, options->palette, options->negate);
	try_colors(&painter, &layout);

	add_heading(&sheet, options->title ?: caption.title, options->subtitle);
	for (struct note *note = caption.notes.items; note <= array_last(&caption.notes); note++)
		add_paragraph(&sheet, note->warning ? &warning_style : &note_style, note->text,
			      sheet.width);
	add_form(&sheet, tree, &layout, narrowest);
	plot.top = sheet.y + SPACING + 4;
	sheet.y = plot.top + (uint64_t)layout.rows * plot.row;
	add_legend(&sheet, &painter);

	add_start(&output->text, options->title ?: caption.title, plot.width + 2 * MARGIN,
		  sheet.y + MARGIN);
	buffer_add(&output->text, sheet.svg.data, sheet.svg.length);
	flame_print_boxes(&layout, &plot, &painter, &measure, output);
	buffer_printf(&output->text, "<script><![CDATA[\n%s%s%s]]></script>\n</svg>\n",
		      flame_search, flame_address, flame_script);

	buffer_free(&sheet.svg);
	painter_free(&painter);
	caption_free(&caption);
	flame_layout_free(&layout);
}
