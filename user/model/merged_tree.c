// SPDX-License-Identifier: GPL-2.0
/* The merged call tree. */
#include "model/merged_tree.h"

#include <string.h>

#include "base/alloc.h"

void merged_tree_init(struct merged_tree *tree, enum weight weight)
{
	struct merged_node root = { .kind = FRAME_GROUP };

	*tree = (struct merged_tree){ .merging.weight = weight, .catalog = catalog_new() };
	root.name = merged_tree_name(tree, &(struct func){ "all", "", SPACE_MARK });
	array_push(&tree->nodes, root);
}

void merged_tree_free(struct merged_tree *tree)
{
	struct run *run = &tree->run;
	char *texts[] = { run->kernel,	run->arch,	 run->host,	    run->command,
			  run->targets, run->filters,	 run->profile_kind, run->unit,
			  run->remarks, tree->selection, run->upstream };

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		free(texts[i]);
	catalog_free(tree->catalog);
	array_free(&tree->nodes);
	array_free(&tree->labels);
	map_free(&tree->children);
}

const char *merged_tree_unit(const struct merged_tree *tree)
{
	if (tree->merging.weight == WEIGHT_CALLS)
		return tree->sampled ? "samples" : "calls";
	return tree->run.unit ?: tree->sampled ? "samples" : "ns";
}

uint32_t merged_tree_name(struct merged_tree *tree, const struct func *func)
{
	uint32_t name = catalog_add_func(tree->catalog, func);
	uint32_t *label = array_slot(&tree->labels, name);

	if (!*label)
		*label = catalog_add_string(tree->catalog, catalog_label(tree->catalog, name));
	return name;
}

static uint32_t identity(const struct merged_tree *tree, const struct merged_node *node)
{
	return merged_tree_identity(tree, node) << 1 | node->inlined;
}

uint32_t merged_tree_new_child(struct merged_tree *tree, uint32_t parent,
			       const struct merged_node *like)
{
	uint32_t node = tree->nodes.count;

	array_push(&tree->nodes, (struct merged_node){ .name = like->name,
						       .parent = parent,
						       .kind = like->kind,
						       .inlined = like->inlined });
	if (tree->merging.in_order) {
		tree->nodes.items[node].lead = tree->nodes.items[parent].self;
		tree->nodes.items[parent].first_child = node;
	}
	return node;
}

/* In order, a frame goes on only if nothing came between. Threads each keep a place of their own. */
static uint32_t child_in_order(struct merged_tree *tree, uint32_t parent,
			       const struct merged_node *like)
{
	const struct merged_node *nodes = tree->nodes.items;
	uint32_t latest = nodes[parent].first_child;

	if (latest && nodes[latest].lead == nodes[parent].self &&
	    nodes[latest].kind == like->kind &&
	    identity(tree, &nodes[latest]) == identity(tree, like))
		return latest;
	return merged_tree_new_child(tree, parent, like);
}

/* Most nodes have one child, so the first stays out of the map, where each look-up misses the cache. */
static uint32_t find_or_add(struct merged_tree *tree, uint32_t parent,
			    const struct merged_node *like)
{
	uint32_t wanted = identity(tree, like), node;
	uint64_t key = (uint64_t)parent << 32 | wanted;

	if (parent) {
		node = tree->nodes.items[parent].first_child;
		if (!node) {
			node = merged_tree_new_child(tree, parent, like);
			tree->nodes.items[parent].first_child = node;
		}
		if (identity(tree, &tree->nodes.items[node]) == wanted)
			return node;
	}
	node = map_get(&tree->children, key);
	if (!node) {
		node = merged_tree_new_child(tree, parent, like);
		map_set(&tree->children, key, node);
	}
	return node;
}

uint32_t merged_tree_child(struct merged_tree *tree, uint32_t parent,
			   const struct merged_node *like)
{
	uint32_t node;

	if (tree->merging.in_order && (parent || like->kind < FRAME_GROUP))
		return child_in_order(tree, parent, like);
	node = find_or_add(tree, parent, like);
	if (like->kind == FRAME_HOOKED)
		tree->nodes.items[node].kind = FRAME_HOOKED;
	return node;
}

static void multiply(struct merged_tree *tree, uint64_t factor)
{
	for (size_t side = 0; side < ARRAY_SIZE(tree->sums); side++)
		tree->overflowed |=
			__builtin_mul_overflow(tree->sums[side], factor, &tree->sums[side]);
	for (size_t i = 0; i < tree->nodes.count; i++) {
		tree->nodes.items[i].self *= factor;
		tree->nodes.items[i].baseline.self *= factor; /* or the lead */
	}
}

static void add_decimal(struct merged_tree *tree)
{
	multiply(tree, 10);
	tree->decimals++;
}

uint64_t merged_tree_match_scale(struct merged_tree *tree, const struct run *run)
{
	uint64_t scale = tree->merging.weight == WEIGHT_CALLS ? 0 : run_time_scale(run);

	if (!tree->inputs || !scale)
		tree->time_scale = scale;
	if (!tree->time_scale || tree->time_scale == scale)
		return 1;
	multiply(tree, tree->time_scale);
	tree->time_scale = 1;
	free(tree->run.unit);
	tree->run.unit = xstrdup("ns");
	return scale;
}

double merged_tree_sample_weight(const struct merged_tree *tree, bool baseline)
{
	/* A normalized baseline has the other side's total. */
	uint64_t sum = tree->sums[baseline && !tree->normalized];

	return tree->drawn[baseline] ? sum / tree->drawn[baseline] : 0;
}

/* A count of samples is Poisson's, so a weight's variance is that weight times a sample's. */
bool merged_tree_within_noise(const struct merged_tree *tree, uint64_t before, uint64_t after)
{
	double change = (double)after - before;
	double variance = before * merged_tree_sample_weight(tree, true) +
			  after * merged_tree_sample_weight(tree, false);

	return change && change * change <= 4 * variance;
}

void merged_tree_weigh(struct merged_tree *tree, uint32_t node, uint64_t weight,
		       unsigned int decimals, bool baseline)
{
	uint64_t *sum;

	baseline |= tree->to_baseline;
	decimals = MIN(decimals, MOST_DECIMALS);
	sum = &tree->sums[baseline];
	while (unlikely(tree->decimals < decimals))
		add_decimal(tree);
	for (; unlikely(decimals < tree->decimals); decimals++)
		tree->overflowed |= __builtin_mul_overflow(weight, 10, &weight);
	tree->overflowed |= __builtin_add_overflow(*sum, weight, sum);
	tree->differential |= baseline;
	if (baseline)
		tree->nodes.items[node].baseline.self += weight;
	else
		tree->nodes.items[node].self += weight;
}

void merged_tree_normalize(struct merged_tree *tree)
{
	uint64_t passed = 0, given = 0;

	if (!tree->sums[0] || !tree->sums[1])
		return;
	/* Rounding to whole samples would invent changes in a small merged tree. */
	while (tree->decimals < 2 && MAX(tree->sums[0], tree->sums[1]) < UINT32_MAX)
		add_decimal(tree);
	/* It is the running sum that is rounded, so that the totals end up equal. */
	for (size_t i = 0; i < tree->nodes.count; i++) {
		uint64_t *self = &tree->nodes.items[i].baseline.self;

		passed += *self;
		*self = (unsigned __int128)passed * tree->sums[0] / tree->sums[1] - given;
		given += *self;
	}
	tree->normalized = true;
}

static bool has_part(const char *list, const char *part, const char *separator)
{
	size_t length = strlen(part), gap = strlen(separator);

	for (const char *at = list; (at = strstr(at, part)); at++)
		if ((at == list ||
		     ((size_t)(at - list) >= gap && !memcmp(at - gap, separator, gap))) &&
		    (!at[length] || !strncmp(at + length, separator, gap)))
			return true;
	return false;
}

static void join(char **list, const char *part, const char *separator)
{
	char *old = *list;

	if (!part || !*part || (old && has_part(old, part, separator)))
		return;
	*list = old ? xasprintf("%s%s%s", old, separator, part) : xstrdup(part);
	free(old);
}

static void join_lines(char **list, const char *lines)
{
	char *copy = xstrdup(lines ?: "");

	for (char *rest = copy; rest;)
		join(list, strsep(&rest, "\n"), "\n");
	free(copy);
}

void merged_tree_add_facts(struct merged_tree *tree, const struct run *run)
{
	struct run *all = &tree->run;

	if (!tree->inputs++) {
		all->start = run->start;
		all->now = run->now;
		all->wall_offset = run->wall_offset;
		all->log_offset = run->log_offset;
	}
	join(&all->kernel, run->kernel, ", ");
	/* Of a comparison, the links are to the kernel after. */
	if (!tree->to_baseline)
		join(&all->upstream, run->upstream, ", ");
	join(&all->arch, run->arch, ", ");
	join(&all->host, run->host, ", ");
	join(&all->command, run->command, "; ");
	join(&all->targets, run->targets, "; ");
	join(&all->filters, run->filters, "; ");
	join(&all->profile_kind, run->profile_kind, ", ");
	join_lines(&all->remarks, run->remarks);
	if (!all->unit && run->unit)
		all->unit = xstrdup(run->unit);
	for (int loss = 0; loss < LOSSES; loss++)
		all->lost[loss] += run->lost[loss];
	all->incomplete |= run->incomplete;
}

static int compare_labels(const void *a, const void *b, void *names)
{
	return strcmp(catalog_label(names, *(const uint32_t *)a),
		      catalog_label(names, *(const uint32_t *)b));
}

/* Lists the nodes but the root by label. There are far fewer names to compare than nodes. */
static void sort_nodes(const struct merged_tree *tree, uint32_t *order)
{
	uint32_t count = catalog_func_count(tree->catalog), place = 1;
	uint32_t *names = xcalloc(count, sizeof(*names));
	uint32_t *places = xcalloc(count + 1, sizeof(*places));

	for (uint32_t i = 0; i < count; i++)
		names[i] = i + 1;
	qsort_r(names, count, sizeof(*names), compare_labels, tree->catalog);
	for (size_t i = 1; i < tree->nodes.count; i++)
		places[tree->nodes.items[i].name]++;
	for (uint32_t i = 0; i < count; i++) {
		uint32_t uses = places[names[i]];

		places[names[i]] = place;
		place += uses;
	}
	for (size_t i = 1; i < tree->nodes.count; i++)
		order[places[tree->nodes.items[i].name]++] = i;
	free(names);
	free(places);
}

void merged_tree_finish(struct merged_tree *tree)
{
	struct merged_node *nodes = tree->nodes.items;
	uint32_t count = tree->nodes.count;
	uint32_t *order = xcalloc(count, sizeof(*order));

	for (uint32_t i = count; i--;) {
		struct merged_node *node = &nodes[i];

		node->total += node->self;
		if (tree->differential)
			node->baseline.total += node->baseline.self;
		if (i) {
			nodes[node->parent].total += node->total;
			nodes[node->parent].baseline.total += node->baseline.total;
		}
		node->first_child = 0;
		order[i] = i;
	}
	if (!tree->merging.in_order)
		sort_nodes(tree, order);
	for (uint32_t i = count - 1; i; i--) {
		struct merged_node *node = &nodes[order[i]];

		node->next_sibling = nodes[node->parent].first_child;
		nodes[node->parent].first_child = order[i];
	}
	map_free(&tree->children);
	free(order);
}

void merged_tree_reverse(struct merged_tree *tree)
{
	struct merged_node *old = tree->nodes.items;
	size_t count = tree->nodes.count;

	memset(&tree->nodes, 0, sizeof(tree->nodes));
	array_push(&tree->nodes, (struct merged_node){ .name = old->name,
						       .kind = old->kind,
						       .self = old->self,
						       .baseline.self = old->baseline.self });
	for (size_t leaf = 1; leaf < count; leaf++) {
		uint32_t node = 0;

		if (!old[leaf].self && !old[leaf].baseline.self)
			continue;
		for (uint32_t i = leaf; i; i = old[i].parent) {
			node = merged_tree_child(tree, node, &old[i]);
			/* Each frame counts the calls that came by way of it. */
			if (!tree->sampled || !old[i].parent)
				tree->nodes.items[node].calls += old[leaf].calls;
		}
		tree->nodes.items[node].self += old[leaf].self;
		tree->nodes.items[node].baseline.self += old[leaf].baseline.self;
	}
	free(old);
	tree->reversed = true;
	merged_tree_finish(tree);
}

uint32_t merged_tree_next(const struct merged_tree *tree, uint32_t node, bool descend,
			  uint32_t *depth)
{
	const struct merged_node *nodes = tree->nodes.items;

	if (descend && nodes[node].first_child) {
		++*depth;
		return nodes[node].first_child;
	}
	for (; node && !nodes[node].next_sibling; node = nodes[node].parent)
		--*depth;
	return nodes[node].next_sibling;
}
