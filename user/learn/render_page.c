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
#define SCRIPT_WIDTH 100

struct handout {
	struct buffer *html;
	const struct walkthrough *walkthrough;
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

static void put_callers(struct handout *handout, const struct call_node *call_node)
{
	const struct catalog *catalog = handout->walkthrough->forest->catalog;
	struct buffer *html = handout->html;

	buffer_puts(html, "<div class=\"callers\">");
	put_element(html, "b", "", call_node->task->comm);
	buffer_printf(html, " [%u]", call_node->task->tid);
	for (uint32_t i = call_node->stack ? call_node->stack->count : 0; i--;) {
		if (call_node->stack->frames[i].inlined)
			continue;
		buffer_puts(html, " › ");
		put_function(handout, catalog_func(catalog, call_node->stack->frames[i].func));
	}
	buffer_puts(html, "</div>\n");
}

static void put_call(struct handout *handout, const struct scene_result *result, size_t index)
{
	const struct walkthrough_row *row = &result->rows.items[index];
	struct buffer *html = handout->html;
	char *remark = row_remark(row);

	buffer_puts(html, "<div class=\"call\">");
	for (unsigned int level = 1; level <= row->depth; level++)
		buffer_printf(html, "<i class=\"%s%s\"></i>", level == row->depth ? "twig " : "",
			      scene_goes_on(result, index, level) ? "through" : "");
	buffer_printf(html, "<div%s>",
		      scene_goes_on(result, index, row->depth + 1) ? " class=\"stem\"" : "");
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
	buffer_puts(html, "</div></div>");
	free(remark);
}

/* The bar shows where in the scene's first call this one lies. */
static void put_time(struct buffer *html, const struct walkthrough_row *row,
		     const struct walkthrough_row *first)
{
	double whole = first->duration ?: 1;
	double start =
		MIN((row->call_node->start - MIN(row->call_node->start, first->call_node->start)) /
			    whole,
		    1);

	buffer_printf(
		html,
		"<div class=\"time\">%s<span><i style=\"left:%.1f%%;width:%.1f%%\"></i></span>"
		"</div>",
		row->duration ? format_time(row->duration).text : "", 100 * start,
		100 * MIN(row->duration / whole, 1 - start));
}

static void put_scene(struct handout *handout, const struct scene_result *result)
{
	struct buffer *html = handout->html;

	buffer_puts(html, "<section class=\"scene\">\n");
	put_prose(html, "h2", result->scene->title);
	if (result->scene->sentence)
		put_prose(html, "p", result->scene->sentence);
	if (result->rows.count) {
		buffer_puts(html, "<div class=\"tree\">\n");
		put_callers(handout, result->rows.items[0].call_node);
	}
	for (size_t i = 0; i < result->rows.count; i++) {
		const struct walkthrough_row *row = &result->rows.items[i];

		buffer_printf(html, "<div class=\"row%s%s\">",
			      row->call_node->func ? "" : " asleep",
			      row->call_node->context == CONTEXT_TASK ? "" : " interrupt");
		put_time(html, row, result->rows.items);
		put_call(handout, result, i);
		put_prose(html, "p", row->sentence ?: "");
		buffer_puts(html, i + 1 < result->rows.count ? "</div>\n" : "</div>\n</div>\n");
	}
	for (size_t i = 0; i < result->mismatches.count; i++)
		put_element(html, "p", "surprise", result->mismatches.items[i]);
	buffer_puts(html, "</section>\n");
}

static void put_opening(struct buffer *html, const struct walkthrough *walkthrough)
{
	const struct lesson *lesson = walkthrough->lesson;
	struct buffer workload = { 0 }, origin = { 0 };

	buffer_puts(html, "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
			  "<meta name=\"viewport\" content=\"width=device-width\">\n"
			  "<meta http-equiv=\"Content-Security-Policy\" content=\"" POLICY "\">\n"
			  "<link rel=\"icon\" href=\"data:,\">\n");
	put_element(html, "title", "", lesson->title);
	buffer_printf(html, "\n<style>\n%s</style>\n</head>\n<body>\n<header>\n", handout_style);
	put_prose(html, "h1", lesson->title);
	buffer_puts(html, "<div>\n");
	for (size_t i = 0; i < lesson->paragraphs.count; i++)
		put_prose(html, "p", lesson->paragraphs.items[i]);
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
	buffer_puts(html, "</body>\n</html>\n");
}

void render_page(const struct walkthrough *walkthrough, struct output *output)
{
	struct handout handout = { &output->text, walkthrough };

	upstream_add_site(&handout.site, &walkthrough->forest->run);
	put_opening(handout.html, walkthrough);
	for (size_t i = 0; i < walkthrough->scene_results.count; i++)
		put_scene(&handout, &walkthrough->scene_results.items[i]);
	put_closing(handout.html, walkthrough);
	buffer_free(&handout.site);
}
