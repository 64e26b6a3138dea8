// SPDX-License-Identifier: GPL-2.0
/* Prints a lesson's walkthrough as one web page with no scripts, for a screen or for paper. */
#include "base/alloc.h"
#include "base/embed.h"
#include "base/text.h"
#include "base/units.h"
#include "learn/render.h"
#include "model/upstream.h"

EMBED_TEXT(handout_style, "user/learn/handout.css");

#define POLICY "default-src 'none'; style-src 'unsafe-inline'; img-src data:"
#define SCRIPT_WIDTH 88 /* what fits across a printed page */
#define MOST_COLUMNS 3

struct handout {
	struct buffer *html;
	const struct walkthrough *walkthrough;
	bool blanks;
	struct buffer site;
};

static void put_element(struct buffer *html, const char *tag, const char *class, const char *text)
{
	buffer_printf(html, *class ? "<%s class=\"%s\">" : "<%s%s>", tag, class);
	text_add_xml(html, text);
	buffer_printf(html, "</%s>", tag);
}

/* What stands between a pair of backticks is code. */
static void put_prose(struct buffer *html, const char *tag, const char *text)
{
	char *copy = xstrdup(text), *rest = copy, *open, *close;

	buffer_printf(html, "<%s>", tag);
	while ((open = strchr(rest, '`')) && (close = strchr(open + 1, '`'))) {
		*open = *close = '\0';
		text_add_xml(html, rest);
		put_element(html, "code", "", open + 1);
		rest = close + 1;
	}
	text_add_xml(html, rest);
	buffer_printf(html, "</%s>\n", tag);
	free(copy);
}

/* Frees the lines. */
static void put_block(struct buffer *html, struct buffer *lines)
{
	char *rest = buffer_string(lines), *line;

	buffer_puts(html, "<pre>");
	while ((line = strsep(&rest, "\n")) && rest) {
		text_add_xml(html, line);
		buffer_putc(html, '\n');
	}
	buffer_puts(html, "</pre>\n");
	buffer_free(lines);
}

static void put_function(struct handout *handout, const struct func *func)
{
	char *page = upstream_page(func);

	if (page)
		buffer_printf(handout->html, "<a href=\"%s%s\" rel=\"noreferrer\">",
			      buffer_string(&handout->site), page);
	text_add_xml(handout->html, func->name);
	buffer_puts(handout->html, page ? "</a>" : "");
	free(page);
}

static void put_caption(struct handout *handout, const struct timeline_line *line)
{
	const struct catalog *catalog = handout->walkthrough->forest->catalog;
	const struct stack *stack = line_callers(line);
	struct buffer *html = handout->html, text = { 0 };

	buffer_puts(html, "<div class=\"callers\">");
	render_add_place(line, &text);
	put_element(html, "b", "", buffer_string(&text));
	text.length = 0;
	render_add_cause(line, &text);
	text_add_xml(html, buffer_string(&text));
	for (uint32_t i = stack ? stack->count : 0; i--;) {
		if (stack->frames[i].inlined)
			continue;
		buffer_puts(html, " › ");
		put_function(handout, catalog_func(catalog, stack->frames[i].func));
	}
	buffer_puts(html, "</div>\n");
	buffer_free(&text);
}

/* The lines of the tree that lead to this call, or else those that go on below it. */
static void put_guides(struct buffer *html, const struct timeline_line *line, bool leading)
{
	for (unsigned int level = 1; level <= line->row->depth + !leading; level++)
		buffer_printf(html, "<i class=\"%s%s\"></i>",
			      leading && level == line->row->depth ? "connector " : "",
			      line_goes_on(line, level) ? "through" : "");
}

static void put_sentence(struct handout *handout, const struct walkthrough_row *row)
{
	if (handout->blanks && row->sentence)
		buffer_printf(handout->html, "<p class=\"blank\">(%u)</p>\n", row->number);
	else
		put_prose(handout->html, "p", row->sentence ?: "");
}

/* Beside other columns, the sentence stands under the call. */
static void put_call(struct handout *handout, const struct timeline_line *line, bool alone)
{
	const struct walkthrough_row *row = line->row;
	struct buffer *html = handout->html;
	char *remark = row_remark(row);

	buffer_printf(html, "<div class=\"call open%s%s\">", row->call_node->func ? "" : " asleep",
		      row->call_node->context == CONTEXT_TASK ? "" : " interrupt");
	put_guides(html, line, true);
	buffer_printf(html, "<div%s>", line_goes_on(line, row->depth + 1) ? " class=\"stem\"" : "");
	if (row->call_node->func) {
		put_function(handout, row->call_node->func);
		buffer_puts(html, "<wbr>(");
		put_element(html, "span", "values", row->arguments);
		buffer_putc(html, ')');
		put_element(html, "span", "results", row->results);
	} else {
		put_element(html, "span", "sleep", WORDS_SLEEP);
	}
	if (*remark) {
		buffer_putc(html, ' ');
		put_element(html, "span", "remark", remark);
	}
	if (!alone)
		put_sentence(handout, row);
	buffer_puts(html, "</div></div>");
	if (alone)
		put_sentence(handout, row);
	free(remark);
}

/* The bar shows where in the scene the call lies. */
static void put_time(struct buffer *html, const struct timeline *timeline,
		     const struct walkthrough_row *row)
{
	double whole = timeline->end - timeline->start;
	double start = MIN((row->call_node->start - timeline->start) / whole, 1);

	buffer_printf(
		html,
		"<div class=\"time\">%s<span><i style=\"left:%.1f%%;width:%.1f%%\"></i></span>"
		"</div>",
		row->duration ? format_time(row->duration).text : "", 100 * start,
		100 * MIN(row->duration / whole, 1 - start));
}

/* The cells of columns in which this line has nothing. Their trees may go on below it. */
static void put_neighbours(struct buffer *html, const struct timeline *timeline, size_t index,
			   unsigned int from, unsigned int to)
{
	uint64_t now = timeline->lines.items[index].row->call_node->start;

	for (unsigned int column = from; column < to; column++) {
		const struct timeline_line *above = timeline_above(
			timeline, index, column, MIN(timeline->columns, MOST_COLUMNS));
		const struct call_node *last = above ? above->row->call_node : NULL;
		bool open = above && above->tree->end > now;
		bool asleep = open && !last->func && last->start + last->duration > now;

		buffer_printf(html, "<div class=\"call idle%s%s\">", open ? " open" : "",
			      asleep ? " asleep" : "");
		if (open)
			put_guides(html, above, false);
		buffer_puts(html, "</div>");
	}
}

static void put_line(struct handout *handout, const struct timeline *timeline, size_t index)
{
	const struct timeline_line *line = &timeline->lines.items[index];
	unsigned int columns = MIN(timeline->columns, MOST_COLUMNS);
	unsigned int column = tree_column(line->tree, columns);
	const struct timeline_line *above = timeline_above(timeline, index, column, columns);
	struct buffer *html = handout->html;

	buffer_printf(html, "<div class=\"row\" style=\"--column:%u\">", column);
	if (!above || above->tree != line->tree) {
		buffer_puts(html, "<div></div>");
		put_neighbours(html, timeline, index, 0, column);
		put_caption(handout, line);
		put_neighbours(html, timeline, index, column + 1, columns);
	}
	put_time(html, timeline, line->row);
	put_neighbours(html, timeline, index, 0, column);
	put_call(handout, line, columns == 1);
	put_neighbours(html, timeline, index, column + 1, columns);
	buffer_puts(html, "</div>\n");
}

static void put_scene(struct handout *handout, const struct scene_result *result)
{
	const struct timeline *timeline = &result->timeline;
	struct buffer *html = handout->html;

	buffer_puts(html, "<section class=\"scene\">\n");
	put_prose(html, "h2", result->scene->title);
	if (result->scene->sentence)
		put_prose(html, "p", result->scene->sentence);
	if (timeline->lines.count) {
		buffer_printf(html, "<div class=\"tree %s\" style=\"--columns:%u\">\n",
			      timeline->columns > 1 ? "several" : "single",
			      MIN(timeline->columns, MOST_COLUMNS));
		for (size_t i = 0; i < timeline->lines.count; i++)
			put_line(handout, timeline, i);
		buffer_puts(html, "</div>\n");
	}
	for (size_t i = 0; i < result->mismatches.count; i++)
		put_element(html, "p", "surprise", result->mismatches.items[i]);
	buffer_puts(html, "</section>\n");
}

static void put_head(struct buffer *html, const struct lesson *lesson)
{
	buffer_puts(html, "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
			  "<meta name=\"viewport\" content=\"width=device-width\">\n"
			  "<meta http-equiv=\"Content-Security-Policy\" content=\"" POLICY "\">\n"
			  "<link rel=\"icon\" href=\"data:,\">\n");
	put_element(html, "title", "", lesson->title);
	buffer_printf(html, "\n<style>\n%s</style>\n</head>\n<body>\n", handout_style);
}

static void put_opening(struct buffer *html, const struct walkthrough *walkthrough, bool blanks)
{
	const struct lesson *lesson = walkthrough->lesson;
	struct buffer workload = { 0 }, origin = { 0 };

	buffer_puts(html, "<header>\n");
	put_prose(html, "h1", lesson->title);
	buffer_puts(html, "<div>\n");
	for (size_t i = 0; i < lesson->paragraphs.count; i++)
		put_prose(html, "p", lesson->paragraphs.items[i]);
	if (blanks)
		put_element(html, "p", "task", WORDS_WORKSHEET);
	buffer_puts(html, "</div>\n<div>\n");
	render_add_workload(walkthrough, &workload);
	put_block(html, &workload);
	render_add_origin(walkthrough, &origin);
	buffer_puts(&origin, " A function's name leads to its source.");
	put_element(html, "p", "origin", buffer_string(&origin));
	buffer_puts(html, "\n</div>\n</header>\n");
	buffer_free(&origin);
}

static void put_closing(struct buffer *html, const struct walkthrough *walkthrough)
{
	const string_array *exercises = &walkthrough->lesson->exercises;
	struct buffer script = { 0 };

	render_add_script(walkthrough, SCRIPT_WIDTH, &script);
	if (script.length) {
		buffer_puts(html, "<section>\n<h2>" WORDS_UNAIDED "</h2>\n");
		put_prose(html, "p", WORDS_UNAIDED_HOW);
		put_block(html, &script);
		buffer_puts(html, "</section>\n");
	}
	if (exercises->count)
		buffer_puts(html, "<section>\n<h2>" WORDS_EXERCISES "</h2>\n<ul>\n");
	for (size_t i = 0; i < exercises->count; i++)
		put_prose(html, "li", exercises->items[i]);
	buffer_puts(html, exercises->count ? "</ul>\n</section>\n" : "");
}

static void put_answers(struct buffer *html, const struct walkthrough *walkthrough)
{
	char *title = xasprintf(WORDS_ANSWERS "%s", walkthrough->lesson->title);

	buffer_puts(html, "<section class=\"answers\">\n");
	put_prose(html, "h1", title);
	for (size_t scene = 0; scene < walkthrough->scene_results.count; scene++) {
		const struct scene_result *result = &walkthrough->scene_results.items[scene];

		put_prose(html, "h2", result->scene->title);
		buffer_puts(html, "<dl>\n");
		for (size_t i = 0; i < result->timeline.lines.count; i++) {
			const struct walkthrough_row *row = result->timeline.lines.items[i].row;

			if (!row->sentence)
				continue;
			buffer_printf(html, "<div><dt>(%u) ", row->number);
			put_element(html, "b", "", row_name(row));
			buffer_puts(html, "</dt>");
			put_prose(html, "dd", row->sentence);
			buffer_puts(html, "</div>\n");
		}
		buffer_puts(html, "</dl>\n");
	}
	buffer_puts(html, "</section>\n");
	free(title);
}

void render_page(const struct walkthrough *walkthrough, struct edition edition,
		 struct output *output)
{
	struct handout handout = { &output->text, walkthrough, edition.blanks };

	upstream_add_site(&handout.site, &walkthrough->forest->run);
	put_head(handout.html, walkthrough->lesson);
	if (edition.scenes) {
		put_opening(handout.html, walkthrough, edition.blanks);
		for (size_t i = 0; i < walkthrough->scene_results.count; i++)
			put_scene(&handout, &walkthrough->scene_results.items[i]);
		put_closing(handout.html, walkthrough);
	}
	if (edition.answers)
		put_answers(handout.html, walkthrough);
	buffer_puts(handout.html, "</body>\n</html>\n");
	buffer_free(&handout.site);
}
