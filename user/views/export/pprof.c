// SPDX-License-Identifier: GPL-2.0
/*
 * Exports pprof's format.
 *
 * Protocol buffers that follow one another read as one, so each sample and function is packed as a
 * Profile message of its own, and nothing has to be buffered.
 */
#include "views/export/pprof.h"

#define ZLIB_CONST
#include <zlib.h>

#include "base/alloc.h"
#include "base/message.h"
#include "base/text.h"
#include "pprof.pb-c.h"
#include "views/caption.h"

#define GZIP_WINDOW (16 + MAX_WBITS)
#define GZIP_MEMORY 8
#define GZIP_STEP (64 << 10)

struct pprof {
	const struct merged_tree *tree;
	struct output *output;
	struct catalog *texts;
	ARRAY(bool) mapped; /* by the mapping's id, which follows from its file's text */
	struct buffer packed;
	z_stream gzip;
	bool counted; /* a column with the number of calls or samples comes before the weights */
};

static void compress_packed(struct pprof *pprof, int flush)
{
	struct buffer *text = &pprof->output->text;

	pprof->gzip.next_in = (const Bytef *)pprof->packed.data;
	pprof->gzip.avail_in = pprof->packed.length;
	do {
		pprof->gzip.next_out = (Bytef *)buffer_room(text, GZIP_STEP);
		pprof->gzip.avail_out = GZIP_STEP;
		deflate(&pprof->gzip, flush);
		text->length += GZIP_STEP - pprof->gzip.avail_out;
	} while (!pprof->gzip.avail_out);
	pprof->packed.length = 0;
	output_drain(pprof->output);
}

static void emit(struct pprof *pprof, const Pprof__Profile *part)
{
	char *room = buffer_room(&pprof->packed, pprof__profile__get_packed_size(part));

	pprof->packed.length += pprof__profile__pack(part, (uint8_t *)room);
	if (pprof->packed.length >= GZIP_STEP)
		compress_packed(pprof, Z_NO_FLUSH);
}

static int64_t text_index(struct pprof *pprof, const char *text)
{
	uint32_t known = catalog_string_count(pprof->texts);
	uint32_t id = catalog_add_string(pprof->texts, text);
	Pprof__Profile part = PPROF__PROFILE__INIT;

	if (id > known) {
		char *safe = text_safe(text);

		part.n_texts = 1;
		part.texts = &safe;
		emit(pprof, &part);
		free(safe);
	}
	return id - 1;
}

static void emit_column(struct pprof *pprof, const char *name, const char *unit)
{
	Pprof__Profile part = PPROF__PROFILE__INIT;
	Pprof__Column column = PPROF__COLUMN__INIT;

	column.name_text = text_index(pprof, name);
	column.unit_text = text_index(pprof, unit);
	part.n_columns = 1;
	part.columns = &(Pprof__Column *){ &column };
	emit(pprof, &part);
}

static const char *time_name(const struct merged_tree *tree)
{
	static const char *const names[WEIGHTS] = {
		[WEIGHT_WALL] = "wall",
		[WEIGHT_ONCPU] = "cpu",
		[WEIGHT_OFFCPU] = "offcpu",
	};

	return tree->sampled ? tree->run.profile_kind ?: "time" : names[tree->merging.weight];
}

static void emit_columns(struct pprof *pprof)
{
	const struct merged_tree *tree = pprof->tree;
	const char *unit = merged_tree_unit(tree), *things = tree->sampled ? "samples" : "calls";

	pprof->counted = (tree->calls || tree->samples) && strcmp(unit, things);
	if (pprof->counted)
		emit_column(pprof, things, "count");
	if (tree->decimals) {
		char *name = xasprintf("%s_times_1e%u", unit, tree->decimals);

		msg_status("pprof has only whole numbers, so the weights are written as %s", name);
		emit_column(pprof, name, "count");
		free(name);
	} else if (!strcmp(unit, "ns")) {
		emit_column(pprof, time_name(tree), "nanoseconds");
	} else if (!strcmp(unit, "bytes")) {
		emit_column(pprof, tree->run.profile_kind ?: "space", "bytes");
	} else {
		emit_column(pprof, unit, "count");
	}
}

static void emit_facts(struct pprof *pprof)
{
	const struct run *run = &pprof->tree->run;
	struct measure measure = measure_of(pprof->tree, NULL);
	Pprof__Profile part = PPROF__PROFILE__INIT;
	ARRAY(int64_t) comments = { 0 };
	struct caption caption;

	caption_init(&caption, pprof->tree, &measure, "Weight");
	for (size_t i = 0; i < caption.notes.count; i++)
		array_push(&comments, text_index(pprof, caption.notes.items[i].text));
	part.n_comments_text = comments.count;
	part.comments_text = comments.items;
	part.start_ns = run->wall_offset ? (int64_t)(run->start + run->wall_offset) : 0;
	if (pprof->tree->inputs == 1)
		part.duration_ns = (int64_t)(run->now - MIN(run->now, run->start));
	emit(pprof, &part);
	caption_free(&caption);
	array_free(&comments);
}

static uint64_t mapping_of(struct pprof *pprof, const struct func *func)
{
	bool in_kernel = func->space == SPACE_KERNEL && !*func->module;
	Pprof__Profile part = PPROF__PROFILE__INIT;
	Pprof__Mapping mapping = PPROF__MAPPING__INIT;

	mapping.file_text = text_index(pprof, in_kernel ? "[kernel.kallsyms]" : func->module);
	mapping.id = mapping.file_text + 1;
	mapping.named = true;
	if (!*array_slot(&pprof->mapped, mapping.id)) {
		pprof->mapped.items[mapping.id] = true;
		part.n_mappings = 1;
		part.mappings = &(Pprof__Mapping *){ &mapping };
		emit(pprof, &part);
	}
	return mapping.id;
}

/* A name's id in the merged tree is that of its function and of its one location. */
static void emit_function(struct pprof *pprof, uint32_t name)
{
	const struct catalog *names = pprof->tree->catalog;
	Pprof__Profile part = PPROF__PROFILE__INIT;
	Pprof__Function function = PPROF__FUNCTION__INIT;
	Pprof__Location location = PPROF__LOCATION__INIT;
	Pprof__Line line = PPROF__LINE__INIT;

	function.id = location.id = line.function = name;
	function.name_text = text_index(pprof, catalog_label(names, name));
	location.mapping = mapping_of(pprof, catalog_func(names, name));
	location.n_lines = part.n_functions = part.n_locations = 1;
	location.lines = &(Pprof__Line *){ &line };
	part.functions = &(Pprof__Function *){ &function };
	part.locations = &(Pprof__Location *){ &location };
	emit(pprof, &part);
}

/* The first column of a differential is written as `pprof -diff_base` would write it. */
static void emit_sample(struct pprof *pprof, Pprof__Sample sample, const struct merged_node *node,
			bool baseline)
{
	int64_t values[] = { baseline ? 0 : (int64_t)node->calls,
			     baseline ? -(int64_t)node->baseline.self : (int64_t)node->self };
	Pprof__Profile part = PPROF__PROFILE__INIT;
	Pprof__Label label = PPROF__LABEL__INIT, *labels = &label;

	if (!values[1] && !(pprof->counted && values[0]))
		return;
	if (baseline) {
		label.key_text = text_index(pprof, "pprof::base");
		label.value_text = text_index(pprof, "true");
		sample.n_labels = 1;
		sample.labels = &labels;
	}
	sample.n_values = 1 + pprof->counted;
	sample.values = values + !pprof->counted;
	part.n_samples = 1;
	part.samples = &(Pprof__Sample *){ &sample };
	emit(pprof, &part);
}

static void emit_samples(struct pprof *pprof)
{
	const struct merged_tree *tree = pprof->tree;
	const struct merged_node *nodes = tree->nodes.items;
	Pprof__Sample sample = PPROF__SAMPLE__INIT;
	ARRAY(uint64_t) path = { 0 };

	for (uint32_t node = 1; node < tree->nodes.count && !pprof->output->status; node++) {
		if (!nodes[node].self && !nodes[node].calls && !nodes[node].baseline.self)
			continue;
		path.count = 0;
		for (uint32_t at = node; at; at = nodes[at].parent)
			array_push(&path, nodes[at].name);
		sample.n_locations = path.count;
		sample.locations = path.items;
		emit_sample(pprof, sample, &nodes[node], false);
		if (tree->differential)
			emit_sample(pprof, sample, &nodes[node], true);
	}
	array_free(&path);
}

int pprof_print(const struct merged_tree *tree, struct output *output)
{
	const struct merged_node *root = tree->nodes.items;
	struct pprof pprof = { tree, output };

	if (root->total > INT64_MAX || (tree->differential && root->baseline.total > INT64_MAX))
		return msg_error("the weights add up to more than pprof's 63 bits hold");
	if (deflateInit2(&pprof.gzip, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW, GZIP_MEMORY,
			 Z_DEFAULT_STRATEGY) != Z_OK)
		die("out of memory");
	pprof.texts = catalog_new();
	text_index(&pprof, "");
	emit_columns(&pprof);
	emit_facts(&pprof);
	/* Readers take the first mapping for the program's, and the root's names none. */
	for (uint32_t name = 1; name <= catalog_func_count(tree->catalog); name++)
		emit_function(&pprof, name);
	emit_samples(&pprof);
	compress_packed(&pprof, Z_FINISH);
	deflateEnd(&pprof.gzip);
	catalog_free(pprof.texts);
	array_free(&pprof.mapped);
	buffer_free(&pprof.packed);
	return 0;
}
