// SPDX-License-Identifier: GPL-2.0
/* Draws a flame graph as an SVG or a web page, for flame and diff, and defines its options. */
#include "commands/picture.h"

#include <strings.h>

#include "base/message.h"
#include "base/units.h"
#include "views/page/page.h"

static const char *suffix_of(const char *path)
{
	return strrchr(path ?: "", '.') ?: "";
}

enum picture_format picture_format_of(const char *path)
{
	const char *suffix = suffix_of(path);

	if (!strcasecmp(suffix, ".html") || !strcasecmp(suffix, ".htm"))
		return PICTURE_HTML;
	return strcasecmp(suffix, ".svg") ? PICTURE_UNKNOWN : PICTURE_SVG;
}

enum picture_format picture_format(const struct command *command, const char *path,
				   const struct picture_settings *picture)
{
	static const char *const images[] = { ".png", ".jpg", ".jpeg", ".gif", ".pdf" };
	const char *suffix = suffix_of(path);

	for (size_t i = 0; i < ARRAY_SIZE(images) && !picture->format; i++)
		if (!strcasecmp(suffix, images[i]))
			command_misuse(command,
				       "ktrail writes no %s; end the name in .svg or .html",
				       suffix);
	return picture->format ?: picture_format_of(path);
}

static int draw_svg(struct merged_input *merged_input, const struct flame_options *options)
{
	if (merged_input_read(merged_input))
		return -1;
	if (options->reverse)
		merged_tree_reverse(&merged_input->tree);
	flame_print(&merged_input->tree, options, &merged_input->input_set.output);
	return 0;
}

static int draw_page(struct merged_input *merged_input, const struct picture_settings *picture)
{
	struct call_log log;
	int status;

	page_log_init(&log, picture->max_calls ?: PAGE_CALLS);
	merged_input->tree.log = merged_input->input_set.settings.filter.log = &log;
	status = merged_input_read(merged_input);
	if (!status && log.dropped && !log.summed) {
		msg_warning("the page's timeline and lists hold only the first %s of %s %s",
			    format_count(log.kept).text, format_count(log.kept + log.dropped).text,
			    merged_input->tree.sampled ? "samples" : "calls");
		msg_hint("choose others with --since, -t or -F, or raise --max-calls");
	}
	if (!status)
		page_print(&merged_input->tree, &picture->flame, &merged_input->input_set.output);
	call_log_free(&log);
	return status;
}

int picture_draw(struct merged_input_settings *settings, const struct picture_settings *picture,
		 const struct arguments *arguments)
{
	bool page = picture->format == PICTURE_HTML;
	struct merged_input merged_input;
	int status;

	if (merged_input_open(&merged_input, settings, arguments))
		return -1;
	if (merged_input.input_set.output.terminal)
		status = msg_error("%s is of no use on a terminal; add -o flame.%s",
				   page ? "a web page" : "an SVG", page ? "html" : "svg");
	else
		status = page ? draw_page(&merged_input, picture) :
				draw_svg(&merged_input, &picture->flame);
	return merged_input_close(&merged_input, status);
}

static int set_pixels(uint32_t *field, const char *option, const char *value, uint64_t least,
		      uint64_t most)
{
	uint64_t pixels;

	if (parse_number(option, value, least, most, &pixels))
		return -1;
	*field = pixels;
	return 0;
}

static int set_width(void *field, const char *option, const char *value)
{
	return set_pixels(field, option, value, 100, 1000000);
}

static int set_height(void *field, const char *option, const char *value)
{
	return set_pixels(field, option, value, 2, 200);
}

static int set_minwidth(void *field, const char *option, const char *value)
{
	struct minwidth *minwidth = field;

	minwidth->given = true;
	minwidth->percent = parse_decimal(value, "%", &minwidth->value);
	if (minwidth->percent || parse_decimal(value, "", &minwidth->value))
		return 0;
	return msg_error("%s: '%s' is neither pixels, as in 0.5, nor a share, as in 1%%", option,
			 value);
}

static int set_colors(void *field, const char *option, const char *value)
{
	if (option_choose(option, value, palette_names()) < 0)
		return -1;
	*(const struct palette **)field = palette_named(value);
	return 0;
}

/* A script may pass an empty title. */
static int set_text(void *field, const char *option UNUSED, const char *value)
{
	*(const char **)field = value;
	return 0;
}

static int ignore(void *field UNUSED, const char *option UNUSED, const char *value UNUSED)
{
	return 0;
}

#define FLAME(member) offsetof(struct picture_settings, flame.member)

const struct option_spec picture_options[] = {
	{ "title", 0, "TEXT", "the heading", set_text, FLAME(title) },
	{ "subtitle", 0, "TEXT", "a line under it", set_text, FLAME(subtitle) },
	{ "countname", 0, "TEXT", "show weights as plain numbers of this", option_string,
	  FLAME(countname) },
	{ "colors", 0, "PALETTE",
	  "hot, io, mem, wakeup, chain, java, js, perl, or a colour such as blue "
	  "(default: by the kind of profile)",
	  set_colors, FLAME(palette) },
	{ "inverted", 0, NULL, "an icicle graph, which grows downwards", option_flag,
	  FLAME(inverted) },
	{ "reverse", 0, NULL, "merge stacks from their innermost frame", option_flag,
	  FLAME(reverse) },
	{ "negate", 0, NULL, "in a differential, growth is blue and shrinking red", option_flag,
	  FLAME(negate) },
	{ "width", 0, "PIXELS", "of an SVG (default: 1200, or a wider window's)", set_width,
	  FLAME(width) },
	{ "height", 0, "PIXELS", "of each frame of an SVG (default: 18)", set_height, FLAME(row) },
	{ "minwidth", 0, "PIXELS",
	  "leave narrower frames out of an SVG; 1% is a share (default: 0.1 in large graphs)",
	  set_minwidth, FLAME(minwidth) },
	{ "fonttype", 0, "FAMILY", "the font of an SVG's frames", option_string, FLAME(font) },
	{ "fontsize", 0, "PIXELS", "its size (default: 12)", set_height, FLAME(font_size) },
	{ "max-calls", 0, "N", "how many calls a page lists one by one (default: 2000000)",
	  option_count, offsetof(struct picture_settings, max_calls) },
	/* flamegraph.pl needs these for colours that stay the same. */
	{ "hash", 0, NULL, NULL, ignore },
	{ "cp", 0, NULL, NULL, ignore },
	{ 0 },
};
