// SPDX-License-Identifier: GPL-2.0
/* A merged tree and its calls as one web page. page/data.js reads what this writes. */
#include "views/page/page.h"

#include "base/embed.h"
#include "base/text.h"
#include "codec/wire.h"
#include "model/functions.h"
#include "model/upstream.h"
#include "views/caption.h"
#include "views/page/pack.h"
#include "views/value_text.h"

EMBED_TEXT(page_body, "user/views/page/body.html");
EMBED_TEXT(page_style, "user/views/page/page.css");
EMBED_TEXT(page_whole, "user/views/page/whole.js");
EMBED_TEXT(page_basics, "user/views/page/basics.js");
EMBED_TEXT(page_search, "user/views/flame/search.js");
EMBED_TEXT(page_address, "user/views/flame/address.js");
EMBED_TEXT(page_data, "user/views/page/data.js");
EMBED_TEXT(page_weights, "user/views/page/weights.js");
EMBED_TEXT(page_matches, "user/views/page/matches.js");
EMBED_TEXT(page_traced, "user/views/page/traced.js");
EMBED_TEXT(page_focus, "user/views/page/focus.js");
EMBED_TEXT(page_surface, "user/views/page/surface.js");
EMBED_TEXT(page_graph, "user/views/page/graph.js");
EMBED_TEXT(page_strip, "user/views/page/strip.js");
EMBED_TEXT(page_arrows, "user/views/page/arrows.js");
EMBED_TEXT(page_period, "user/views/page/period.js");
EMBED_TEXT(page_timeline, "user/views/page/timeline.js");
EMBED_TEXT(page_list, "user/views/page/list.js");
EMBED_TEXT(page_table, "user/views/page/table.js");
EMBED_TEXT(page_trees, "user/views/page/trees.js");
EMBED_TEXT(page_calls, "user/views/page/calls.js");
EMBED_TEXT(page_detail, "user/views/page/detail.js");
EMBED_TEXT(page_panels, "user/views/page/panels.js");
EMBED_TEXT(page_parts, "user/views/page/parts.js");
EMBED_TEXT(page_main, "user/views/page/main.js");

#define POLICY \
	"default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:"

struct page {
	const struct merged_tree *tree;
	const struct flame_options *options;
	struct measure measure;
	struct caption caption;
	struct painter painter;
	struct functions functions;
	size_t lanes;
};

void page_log_init(struct call_log *log, uint64_t limit)
{
	*log = (struct call_log){ .limit = limit, .add_values = call_add_values_text };
}

static void add_text(struct buffer *json, const char *before, const char *text)
{
	char *safe = text_safe(text ?: "");

	buffer_puts(json, before);
	text_add_json(json, safe);
	free(safe);
}

static void add_flag(struct buffer *json, const char *name, bool flag)
{
	buffer_printf(json, ",\"%s\":%s", name, flag ? "true" : "false");
}

static void add_settings(struct buffer *json, const struct page *page)
{
	static const char *const quantities[] = { "count", "time", "size" };
	static const char *const weights[WEIGHTS] = {
		[WEIGHT_WALL] = "wall",
		[WEIGHT_CALLS] = "calls",
		[WEIGHT_ONCPU] = "oncpu",
		[WEIGHT_OFFCPU] = "offcpu",
	};
	const struct merged_tree *tree = page->tree;

	add_text(json, "{\"title\":", page->options->title ?: page->caption.title);
	add_text(json, ",\"subtitle\":", page->options->subtitle);
	add_text(json, ",\"unit\":", page->measure.unit);
	add_text(json, ",\"quantity\":", quantities[page->measure.quantity]);
	add_text(json, ",\"weight\":", weights[tree->merging.weight]);
	add_text(json, ",\"filters\":", tree->run.filters);
	buffer_printf(json, ",\"decimals\":%u,\"nodes\":%zu,\"dropped\":%s", tree->decimals,
		      tree->nodes.count, format_number(tree->log->dropped).text);
	buffer_printf(json, ",\"sampleWeights\":[%g,%g]", merged_tree_sample_weight(tree, true),
		      merged_tree_sample_weight(tree, false));
	add_flag(json, "cut", tree->log->any_cut);
	add_flag(json, "sampled", tree->sampled);
	add_flag(json, "differential", tree->differential);
	add_flag(json, "inOrder", tree->merging.in_order);
	add_flag(json, "inverted", page->options->inverted);
	add_flag(json, "reverse", page->options->reverse);
	add_flag(json, "negate", page->options->negate);
}

static void add_notes(struct buffer *json, const struct page *page)
{
	struct swatch legend[SHADES];
	size_t swatches = painter_legend(&page->painter, legend);

	buffer_puts(json, ",\n\"notes\":[");
	for (size_t i = 0; i < page->caption.notes.count; i++) {
		add_text(json, i ? ",{\"text\":" : "{\"text\":", page->caption.notes.items[i].text);
		add_flag(json, "warning", page->caption.notes.items[i].warning);
		buffer_putc(json, '}');
	}
	buffer_puts(json, "],\n\"legend\":[");
	for (size_t i = 0; i < swatches; i++)
		buffer_printf(json, "%s{\"color\":%u,\"meaning\":\"%s\"}", i ? "," : "",
			      legend[i].color, legend[i].meaning);
	buffer_putc(json, ']');
}

static void add_functions(struct buffer *json, const struct page *page)
{
	buffer_puts(json, ",\n\"site\":\"");
	upstream_add_site(json, &page->tree->run);
	buffer_puts(json, "\",\n\"functions\":[");
	for (size_t i = 0; i < page->functions.list.count; i++) {
		const struct function *function = &page->functions.list.items[i];
		const struct func *func = merged_tree_func(page->tree, function->node);
		char *object = function_object(func), *source = upstream_page(func);
		uint64_t sums[] = {
			function->self,
			function->total,
			function->self_before,
			function->total_before,
			function->calls,
			painter_change_color(&page->painter, function->total_before, function->total)
		};

		add_text(json, i ? ",\n[" : "[", merged_tree_label(page->tree, function->node));
		add_text(json, ",", object);
		add_text(json, ",", source);
		buffer_puts(json, page->tree->nodes.items[function->node].kind >= FRAME_GROUP ?
					  ",true" :
					  ",false");
		/* As text, since JSON's numbers would be rounded past 2^53. */
		for (size_t sum = 0; sum < ARRAY_SIZE(sums); sum++)
			add_text(json, ",", format_number(sums[sum]).text);
		buffer_putc(json, ']');
		free(object);
		free(source);
	}
	buffer_putc(json, ']');
}

static size_t link_count(const struct page *page)
{
	return page->lanes ? page->tree->log->links.count : 0;
}

static void add_vias(struct buffer *json, const struct page *page)
{
	buffer_printf(json, ",\n\"links\":%zu,\"vias\":[", link_count(page));
	for (int via = 0; via < VIAS; via++)
		add_text(json, via ? "," : "", via_name(via));
	buffer_putc(json, ']');
}

static void add_lanes(struct buffer *json, const struct page *page)
{
	buffer_puts(json, ",\n\"lanes\":[");
	for (size_t i = 0; i < page->lanes; i++) {
		const struct log_lane *lane = &page->tree->log->lanes.items[i];

		add_text(json, i ? ",\n{\"comm\":" : "{\"comm\":", lane->comm);
		add_text(json, ",\"context\":", context_name(lane->context));
		buffer_printf(json, ",\"tid\":%u,\"key\":%u,\"input\":%u,\"rows\":[", lane->tid,
			      lane->key, lane->input);
		for (size_t level = 0; level < lane->rows.count; level++) {
			const struct log_row *row = &lane->rows.items[level];

			buffer_printf(json, "%s[%u,%s]", level ? "," : "", row->count,
				      format_number(row->first_start - lane->origin).text);
		}
		buffer_puts(json, "]}");
	}
	buffer_puts(json, "]}");
}

/* With no '<', nothing in it can end the element or start a comment. */
static void print_facts(const struct page *page, struct buffer *html)
{
	struct buffer json = { 0 };

	add_settings(&json, page);
	add_notes(&json, page);
	add_functions(&json, page);
	add_vias(&json, page);
	add_lanes(&json, page);
	buffer_puts(html, "<script id=\"facts\" type=\"application/json\">");
	for (char *rest = buffer_string(&json); rest;) {
		buffer_puts(html, strsep(&rest, "<"));
		buffer_puts(html, rest ? "\\u003c" : "</script>\n");
	}
	buffer_free(&json);
}

static void add_node(struct buffer *bulk, struct page *page, uint32_t id)
{
	const struct merged_node *node = &page->tree->nodes.items[id];

	add_varint(bulk, node->parent);
	add_varint(bulk, page->functions.uses[id].function);
	add_varint(bulk, painter_color(&page->painter, id));
	add_varint(bulk, node->calls);
	add_varint(bulk, node->self);
	add_varint(bulk, node->baseline.self); /* or the lead */
}

static void add_place(struct buffer *bulk, struct log_place place)
{
	add_varint(bulk, place.lane);
	add_varint(bulk, place.level);
	add_varint(bulk, place.index);
}

static void pack_links(struct packer *packer, const struct page *page)
{
	const struct call_log *log = page->tree->log;
	struct buffer bulk = { 0 };

	for (size_t i = 0; i < link_count(page); i++) {
		const struct log_link *link = &log->links.items[i];
		uint64_t origin = log->lanes.items[link->cause.lane].origin;

		add_place(&bulk, link->cause);
		add_place(&bulk, link->work);
		add_varint(&bulk, link->time - MIN(link->time, origin));
		add_varint(&bulk, link->via);
	}
	if (bulk.length)
		packer_add(packer, &bulk);
	buffer_free(&bulk);
}

static void print_bulk(struct page *page, struct output *output)
{
	struct buffer nodes = { 0 };
	struct packer packer;

	buffer_puts(&output->text, "<script id=\"bulk\" type=\"text/plain\">");
	packer_init(&packer, output);
	for (size_t id = 0; id < page->tree->nodes.count; id++)
		add_node(&nodes, page, id);
	packer_add(&packer, &nodes);
	for (size_t i = 0; i < page->lanes; i++) {
		const struct log_lane *lane = &page->tree->log->lanes.items[i];

		for (size_t level = 0; level < lane->rows.count; level++)
			packer_add(&packer, &lane->rows.items[level].calls);
	}
	pack_links(&packer, page);
	packer_finish(&packer);
	buffer_puts(&output->text, "</script>\n");
	buffer_free(&nodes);
}

static void print_head(const struct page *page, struct buffer *html)
{
	buffer_puts(html, "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
			  "<meta name=\"viewport\" content=\"width=device-width\">\n"
			  "<meta http-equiv=\"Content-Security-Policy\" content=\"" POLICY "\">\n"
			  "<link rel=\"icon\" href=\"data:,\">\n");
	buffer_printf(html, "<script>\n%s</script>\n<title>", page_whole);
	text_add_xml(html, page->options->title ?: page->caption.title);
	buffer_printf(html, "</title>\n<style>\n%s</style>\n</head>\n<body>\n%s", page_style,
		      page_body);
}

static void print_scripts(struct buffer *html)
{
	const char *const scripts[] = { page_basics,  page_search,   page_address, page_data,
					page_weights, page_matches,  page_traced,  page_focus,
					page_surface, page_graph,    page_strip,   page_arrows,
					page_period,  page_timeline, page_list,	   page_table,
					page_trees,   page_calls,    page_detail,  page_panels,
					page_parts,   page_main };

	buffer_puts(html, "<script type=\"module\">\n");
	for (size_t i = 0; i < ARRAY_SIZE(scripts); i++)
		buffer_puts(html, scripts[i]);
	buffer_puts(html, "</script>\n<span id=\"end\" hidden></span>\n</body>\n</html>\n");
}

void page_print(const struct merged_tree *tree, const struct flame_options *options,
		struct output *output)
{
	struct page page = { tree, options, measure_of(tree, options->countname) };

	page.lanes = tree->log->summed ? 0 : tree->log->lanes.count;
	caption_init(&page.caption, tree, &page.measure, "Width");
	painter_init(&page.painter, tree, options->palette, options->negate);
	functions_init(&page.functions, tree, false);
	print_head(&page, &output->text);
	print_bulk(&page, output);
	print_facts(&page, &output->text);
	print_scripts(&output->text);
	functions_free(&page.functions);
	painter_free(&page.painter);
	caption_free(&page.caption);
}
