// SPDX-License-Identifier: GPL-2.0
/* A profile as a flame graph, in one self-contained SVG. */
#include "views/flame.h"

#include "base/embed.h"
#include "base/text.h"
#include "base/units.h"
#include "views/losses.h"
#include "views/palette.h"

EMBED_TEXT(flame_script, "user/views/flame.js");
EMBED_TEXT(flame_style, "user/views/flame.css");

/* In pixels. The widths of characters go with the fonts in flame.css. */
#define WIDTH 1200
#define MARGIN 20
#define PLOT_WIDTH (WIDTH - 2 * MARGIN)
#define ROW 20
#define TITLE_BASELINE 36
#define NOTE_ROW 18
#define FOOTER 58
#define LABEL_INSET 4
#define LABEL_CHARACTER 7.25
#define NOTE_CHARACTER 6.6

#define TITLE_CHARACTERS 70
#define NOTE_CHARACTERS 165

/* A large graph leaves out frames too narrow to see; a small one keeps them for search. */
#define SMALL_GRAPH 2000
#define NARROWEST 0.1

/* `start` is the weight to its left. */
struct box {
	uint64_t start;
	uint32_t node;
	uint32_t depth;
};

struct flame {
	const struct profile *profile;
	const struct run *run;
	struct buffer *svg;
	uint64_t total;
	ARRAY(struct box) boxes;
	uint32_t rows;
	bool pruned;
	bool shades[SHADES];
	uint64_t y; /* of what was drawn last */
};

static double pixels(const struct flame *flame, uint64_t weight)
{
	return (double)weight / flame->total * PLOT_WIDTH;
}

static void lay_out(struct flame *flame)
{
	const struct profile *profile = flame->profile;
	ARRAY(uint64_t) edges = { 0 }; /* by depth: where the next box starts */
	uint32_t node = 0, depth = 0;
	bool drawn;

	do {
		uint64_t weight = profile->nodes.items[node].total;
		uint64_t start = *array_slot(&edges, depth);

		drawn = weight &&
			(profile->nodes.count <= SMALL_GRAPH || pixels(flame, weight) >= NARROWEST);
		flame->pruned |= weight && !drawn;
		if (drawn) {
			array_push(&flame->boxes, (struct box){ start, node, depth });
			flame->rows = MAX(flame->rows, depth + 1);
		}
		edges.items[depth] += weight;
		*array_slot(&edges, depth + 1) = start;
	} while ((node = profile_next(profile, node, drawn, &depth)));
	array_free(&edges);
}

static void add_shortened(struct buffer *svg, const char *text, size_t characters)
{
	char *safe = text_safe(text);
	bool shortened = text_length(safe) > characters;

	if (shortened)
		safe[text_prefix(safe, characters - 1)] = '\0';
	text_add_xml(svg, safe);
	if (shortened)
		buffer_puts(svg, "…");
	free(safe);
}

static void add_weight(struct buffer *text, const struct flame *flame, uint64_t weight)
{
	const char *unit = profile_unit(flame->profile);

	if (!strcmp(unit, "ns"))
		buffer_puts(text, format_time(weight).text);
	else
		buffer_printf(text, "%s %s", format_count(weight).text, unit);
}

static enum shade shade_of(const struct profile *profile, const struct node *node)
{
	switch (node->kind) {
	case FRAME_HOOKED:
	case FRAME_SAMPLED:
		return *catalog_func(profile->names, node->name)->module ? SHADE_MODULE :
									   SHADE_KERNEL;
	case FRAME_CALLER:
		return SHADE_CALLER;
	case FRAME_INTERRUPT:
		return SHADE_INTERRUPT;
	default:
		return SHADE_GROUP;
	}
}

static void add_tooltip(struct flame *flame, const struct node *node, const char *label)
{
	struct buffer *svg = flame->svg;

	buffer_puts(svg, "<title>");
	text_add_xml(svg, label);
	buffer_puts(svg, " (");
	add_weight(svg, flame, node->total);
	buffer_printf(svg, ", %.2f%%", 100.0 * node->total / flame->total);
	if (node->kind == FRAME_HOOKED && flame->profile->merging.weight == WEIGHT_WALL)
		buffer_printf(svg, "; self %s", format_time(node->self).text);
	if (node->kind == FRAME_HOOKED)
		buffer_printf(svg, "; called %s time%s", format_count(node->calls).text,
			      plural(node->calls));
	else if (node->kind == FRAME_CALLER)
		buffer_puts(svg, "; seen on the stack only");
	buffer_puts(svg, ")</title>");
}

static void add_box(struct flame *flame, const struct box *box)
{
	const struct node *node = &flame->profile->nodes.items[box->node];
	const char *label = profile_label(flame->profile, box->node);
	double x = MARGIN + pixels(flame, box->start), width = pixels(flame, node->total);
	unsigned long long y = flame->y - (uint64_t)(box->depth + 1) * ROW;
	int characters = (width - 2 * LABEL_INSET) / LABEL_CHARACTER;
	enum shade shade = shade_of(flame->profile, node);
	struct buffer *svg = flame->svg;

	flame->shades[shade] = true;
	buffer_printf(svg, "<g class=\"%s\" data-name=\"",
		      node->kind == FRAME_HOOKED ? "hooked" :
		      node->kind == FRAME_CALLER ? "caller" :
						   "group");
	text_add_xml(svg, label);
	buffer_printf(svg, "\" data-depth=\"%u\" data-start=\"%s\" data-weight=\"%s\">", box->depth,
		      format_number(box->start).text, format_number(node->total).text);
	add_tooltip(flame, node, label);
	buffer_printf(
		svg,
		"<rect x=\"%.2f\" y=\"%llu\" width=\"%.2f\" height=\"%d\" rx=\"2\" fill=\"#%06x\"/>"
		"<text x=\"%.2f\" y=\"%llu\">",
		x, y, width > 2 ? width - 1 : width, ROW - 1, palette_color(shade, label),
		x + LABEL_INSET, y + ROW - 6);
	if (characters >= 3)
		add_shortened(svg, label, characters);
	buffer_puts(svg, "</text></g>\n");
}

/* Prints the note, over as many lines as it needs, and empties it. */
static void add_note(struct flame *flame, const char *class, struct buffer *note)
{
	char *rest = buffer_string(note);

	while (*rest) {
		char *end = rest + text_prefix(rest, NOTE_CHARACTERS);
		char *space = *end ? memrchr(rest, ' ', end - rest) : NULL;
		char saved = *(end = space ? space + 1 : end);

		flame->y += NOTE_ROW;
		buffer_printf(flame->svg, "<text class=\"%s\" x=\"%d\" y=\"%s\">", class, MARGIN,
			      format_number(flame->y).text);
		*end = '\0';
		text_add_xml(flame->svg, rest);
		*end = saved;
		buffer_puts(flame->svg, "</text>\n");
		rest = end;
	}
	note->length = 0;
}

static void add_fact(struct buffer *note, const char *name, const char *value)
{
	char *safe = text_safe(value ?: "");
	size_t length = text_prefix(safe, NOTE_CHARACTERS);

	if (length)
		buffer_printf(note, "%s%s: %.*s%s", note->length ? " · " : "", name, (int)length,
			      safe, safe[length] ? "…" : "");
	free(safe);
}

static void add_notes(struct flame *flame)
{
	const struct profile *profile = flame->profile;
	const struct run *run = flame->run;
	bool lossy = losses_total(run) || run->lost[LOSS_STACK] || run->incomplete;
	struct buffer note = { 0 };

	add_fact(&note, "Hooks", run->targets);
	add_fact(&note, "Traced", run->filters);
	add_fact(&note, "Kernel", run->kernel);
	add_note(flame, "note", &note);

	buffer_printf(&note, "Width: %s, ",
		      profile->merging.weight == WEIGHT_WALL ? "wall time inside hooked calls" :
							       "number of hooked calls");
	add_weight(&note, flame, flame->total);
	buffer_puts(&note, " in all");
	if (profile->unreturned && profile->merging.weight == WEIGHT_WALL)
		buffer_printf(&note, ", with %s call%s that never returned",
			      format_count(profile->unreturned).text, plural(profile->unreturned));
	if (flame->pruned)
		buffer_printf(&note, " · Frames under %g pixels are left out", NARROWEST);
	if (lossy)
		add_note(flame, "note", &note);
	buffer_puts(&note, lossy ? "Lost: " : " · Lost: ");
	losses_describe(run, &note);
	add_note(flame, lossy ? "note loss" : "note", &note);
	buffer_free(&note);
}

static void add_legend(struct flame *flame)
{
	static const char *const meanings[SHADES] = {
		[SHADE_KERNEL] = "hooked call",
		[SHADE_MODULE] = "hooked call in a module",
		[SHADE_CALLER] = "caller, from the stack",
		[SHADE_GROUP] = "command",
		[SHADE_INTERRUPT] = "interrupt",
	};
	unsigned long long y = flame->y + FOOTER - 14;
	int x = MARGIN;

	for (int shade = 0; shade < SHADES; shade++) {
		if (!flame->shades[shade])
			continue;
		buffer_printf(
			flame->svg,
			"<rect x=\"%d\" y=\"%llu\" width=\"12\" height=\"12\" rx=\"2\" fill=\"#%06x\"/>"
			"<text class=\"note\" x=\"%d\" y=\"%llu\">%s</text>\n",
			x, y - 10, palette_sample(shade), x + 17, y, meanings[shade]);
		x += 36 + strlen(meanings[shade]) * NOTE_CHARACTER;
	}
}

/* The height goes before the notes that decide it, so they are drawn aside first. */
static void add_head(struct flame *flame, const char *title)
{
	struct buffer *svg = flame->svg, notes = { 0 };
	struct formatted height;

	flame->svg = &notes;
	flame->y = TITLE_BASELINE + 6;
	add_notes(flame);
	flame->svg = svg;
	flame->y += NOTE_ROW + (uint64_t)flame->rows * ROW;
	height = format_number(flame->y + FOOTER);

	buffer_printf(svg,
		      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		      "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%s\""
		      " viewBox=\"0 0 %d %s\">\n<title>",
		      WIDTH, height.text, WIDTH, height.text);
	text_add_xml(svg, title);
	buffer_printf(svg,
		      "</title>\n<style><![CDATA[\n%s]]></style>\n"
		      "<rect id=\"page\" width=\"%d\" height=\"%s\" fill=\"#fffdfa\"/>\n"
		      "<text id=\"title\" x=\"%d\" y=\"%d\">",
		      flame_style, WIDTH, height.text, MARGIN, TITLE_BASELINE);
	add_shortened(svg, title, TITLE_CHARACTERS);
	buffer_puts(svg, "</text>\n");
	buffer_add(svg, notes.data, notes.length);
	buffer_free(&notes);
}

void flame_print(const struct profile *profile, const struct run *run,
		 const struct flame_options *options, struct output *output)
{
	static const char *const titles[WEIGHTS] = {
		[WEIGHT_WALL] = "Time in kernel calls",
		[WEIGHT_CALLS] = "Kernel calls",
	};
	struct flame flame = {
		.profile = profile,
		.run = run,
		.svg = &output->text,
		.total = profile->nodes.items[0].total,
	};

	lay_out(&flame);
	add_head(&flame, options->title ?: titles[profile->merging.weight]);
	buffer_printf(flame.svg,
		      "<g id=\"frames\" data-left=\"%d\" data-width=\"%d\" data-inset=\"%d\""
		      " data-character=\"%g\">\n",
		      MARGIN, PLOT_WIDTH, LABEL_INSET, LABEL_CHARACTER);
	for (size_t i = 0; i < flame.boxes.count && !output_drain(output); i++)
		add_box(&flame, &flame.boxes.items[i]);
	buffer_printf(flame.svg, "</g>\n<text id=\"details\" x=\"%d\" y=\"%s\"/>\n", MARGIN,
		      format_number(flame.y + NOTE_ROW).text);
	add_legend(&flame);
	buffer_printf(flame.svg, "<script><![CDATA[\n%s]]></script>\n</svg>\n", flame_script);
	array_free(&flame.boxes);
}
