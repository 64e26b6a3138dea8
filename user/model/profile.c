// SPDX-License-Identifier: GPL-2.0
/* The merged call tree. */
#include "model/profile.h"

#include <string.h>

#include "base/alloc.h"

void profile_init(struct profile *profile, enum weight weight)
{
	struct node root = { .kind = FRAME_GROUP };

	*profile = (struct profile){ .merging.weight = weight, .names = catalog_new() };
	root.name = profile_name(profile, &(struct func){ "all", "", SPACE_MARK });
	array_push(&profile->nodes, root);
}

void profile_free(struct profile *profile)
{
	struct run *run = &profile->run;
	char *texts[] = { run->kernel,	run->arch,	    run->host,	  run->command,
			  run->targets, run->filters,	    run->profile, run->unit,
			  run->remarks, profile->selection, run->upstream };

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		free(texts[i]);
	catalog_free(profile->names);
	array_free(&profile->nodes);
	array_free(&profile->labels);
	map_free(&profile->children);
}

const char *profile_unit(const struct profile *profile)
{
	if (profile->merging.weight == WEIGHT_CALLS)
		return profile->sampled ? "samples" : "calls";
	return profile->run.unit ?: profile->sampled ? "samples" : "ns";
}

uint32_t profile_name(struct profile *profile, const struct func *func)
{
	uint32_t name = catalog_add_func(profile->names, func);
	uint32_t *label = array_slot(&profile->labels, name);

	if (!*label)
		*label = catalog_add_string(profile->names, catalog_label(profile->names, name));
	return name;
}

static uint32_t identity(const struct profile *profile, const struct node *node)
{
	return profile_identity(profile, node) << 1 | node->inlined;
}

uint32_t profile_new_child(struct profile *profile, uint32_t parent, const struct node *like)
{
	uint32_t node = profile->nodes.count;

	array_push(&profile->nodes, (struct node){ .name = like->name,
						   .parent = parent,
						   .kind = like->kind,
						   .inlined = like->inlined });
	if (profile->merging.in_order) {
		profile->nodes.items[node].lead = profile->nodes.items[parent].self;
		profile->nodes.items[parent].first_child = node;
	}
	return node;
}

/* In order, a frame goes on only if nothing came between. Threads each keep a place of their own. */
static uint32_t child_in_order(struct profile *profile, uint32_t parent, const struct node *like)
{
	const struct node *nodes = profile->nodes.items;
	uint32_t latest = nodes[parent].first_child;

	if (latest && nodes[latest].lead == nodes[parent].self &&
	    nodes[latest].kind == like->kind &&
	    identity(profile, &nodes[latest]) == identity(profile, like))
		return latest;
	return profile_new_child(profile, parent, like);
}

/* Most nodes have one child, so the first stays out of the map, where each look-up misses the cache. */
static uint32_t find_or_add(struct profile *profile, uint32_t parent, const struct node *like)
{
	uint32_t wanted = identity(profile, like), node;
	uint64_t key = (uint64_t)parent << 32 | wanted;

	if (parent) {
		node = profile->nodes.items[parent].first_child;
		if (!node) {
			node = profile_new_child(profile, parent, like);
			profile->nodes.items[parent].first_child = node;
		}
		if (identity(profile, &profile->nodes.items[node]) == wanted)
			return node;
	}
	node = map_get(&profile->children, key);
	if (!node) {
		node = profile_new_child(profile, parent, like);
		map_set(&profile->children, key, node);
	}
	return node;
}

uint32_t profile_child(struct profile *profile, uint32_t parent, const struct node *like)
{
	uint32_t node;

	if (profile->merging.in_order && (parent || like->kind < FRAME_GROUP))
		return child_in_order(profile, parent, like);
	node = find_or_add(profile, parent, like);
	if (like->kind == FRAME_HOOKED)
		profile->nodes.items[node].kind = FRAME_HOOKED;
	return node;
}

static void multiply(struct profile *profile, uint64_t factor)
{
	for (size_t side = 0; side < ARRAY_SIZE(profile->sums); side++)
		profile->overflowed |=
			__builtin_mul_overflow(profile->sums[side], factor, &profile->sums[side]);
	for (size_t i = 0; i < profile->nodes.count; i++) {
		profile->nodes.items[i].self *= factor;
		profile->nodes.items[i].baseline.self *= factor; /* or the lead */
	}
}

static void add_decimal(struct profile *profile)
{
	multiply(profile, 10);
	profile->decimals++;
}

uint64_t profile_match_scale(struct profile *profile, const struct run *run)
{
	uint64_t scale = profile->merging.weight == WEIGHT_CALLS ? 0 : run_time_scale(run);

	if (!profile->inputs || !scale)
		profile->time_scale = scale;
	if (!profile->time_scale || profile->time_scale == scale)
		return 1;
	multiply(profile, profile->time_scale);
	profile->time_scale = 1;
	free(profile->run.unit);
	profile->run.unit = xstrdup("ns");
	return scale;
}

double profile_sample_weight(const struct profile *profile, bool baseline)
{
	/* A normalized baseline has the other side's total. */
	uint64_t sum = profile->sums[baseline && !profile->normalized];

	return profile->drawn[baseline] ? sum / profile->drawn[baseline] : 0;
}

/* A count of samples is Poisson's, so a weight's variance is that weight times a sample's. */
bool profile_within_noise(const struct profile *profile, uint64_t before, uint64_t after)
{
	double change = (double)after - before;
	double variance = before * profile_sample_weight(profile, true) +
			  after * profile_sample_weight(profile, false);

	return change && change * change <= 4 * variance;
}

void profile_weigh(struct profile *profile, uint32_t node, uint64_t weight, unsigned int decimals,
		   bool baseline)
{
	uint64_t *sum;

	baseline |= profile->to_baseline;
	decimals = MIN(decimals, MOST_DECIMALS);
	sum = &profile->sums[baseline];
	while (unlikely(profile->decimals < decimals))
		add_decimal(profile);
	for (; unlikely(decimals < profile->decimals); decimals++)
		profile->overflowed |= __builtin_mul_overflow(weight, 10, &weight);
	profile->overflowed |= __builtin_add_overflow(*sum, weight, sum);
	profile->differential |= baseline;
	if (baseline)
		profile->nodes.items[node].baseline.self += weight;
	else
		profile->nodes.items[node].self += weight;
}

void profile_normalize(struct profile *profile)
{
	uint64_t passed = 0, given = 0;

	if (!profile->sums[0] || !profile->sums[1])
		return;
	/* Rounding to whole samples would invent changes in a small profile. */
	while (profile->decimals < 2 && MAX(profile->sums[0], profile->sums[1]) < UINT32_MAX)
		add_decimal(profile);
	/* It is the running sum that is rounded, so that the totals end up equal. */
	for (size_t i = 0; i < profile->nodes.count; i++) {
		uint64_t *self = &profile->nodes.items[i].baseline.self;

		passed += *self;
		*self = (unsigned __int128)passed * profile->sums[0] / profile->sums[1] - given;
		given += *self;
	}
	profile->normalized = true;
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

void profile_add_facts(struct profile *profile, const struct run *run)
{
	struct run *all = &profile->run;

	if (!profile->inputs++) {
		all->start = run->start;
		all->now = run->now;
		all->wall_offset = run->wall_offset;
		all->log_offset = run->log_offset;
	}
	join(&all->kernel, run->kernel, ", ");
	/* Of a comparison, the links are to the kernel after. */
	if (!profile->to_baseline)
		join(&all->upstream, run->upstream, ", ");
	join(&all->arch, run->arch, ", ");
	join(&all->host, run->host, ", ");
	join(&all->command, run->command, "; ");
	join(&all->targets, run->targets, "; ");
	join(&all->filters, run->filters, "; ");
	join(&all->profile, run->profile, ", ");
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
static void sort_nodes(const struct profile *profile, uint32_t *order)
{
	uint32_t count = catalog_func_count(profile->names), place = 1;
	uint32_t *names = xcalloc(count, sizeof(*names));
	uint32_t *places = xcalloc(count + 1, sizeof(*places));

	for (uint32_t i = 0; i < count; i++)
		names[i] = i + 1;
	qsort_r(names, count, sizeof(*names), compare_labels, profile->names);
	for (size_t i = 1; i < profile->nodes.count; i++)
		places[profile->nodes.items[i].name]++;
	for (uint32_t i = 0; i < count; i++) {
		uint32_t uses = places[names[i]];

		places[names[i]] = place;
		place += uses;
	}
	for (size_t i = 1; i < profile->nodes.count; i++)
		order[places[profile->nodes.items[i].name]++] = i;
	free(names);
	free(places);
}

void profile_finish(struct profile *profile)
{
	struct node *nodes = profile->nodes.items;
	uint32_t count = profile->nodes.count;
	uint32_t *order = xcalloc(count, sizeof(*order));

	for (uint32_t i = count; i--;) {
		struct node *node = &nodes[i];

		node->total += node->self;
		if (profile->differential)
			node->baseline.total += node->baseline.self;
		if (i) {
			nodes[node->parent].total += node->total;
			nodes[node->parent].baseline.total += node->baseline.total;
		}
		node->first_child = 0;
		order[i] = i;
	}
	if (!profile->merging.in_order)
		sort_nodes(profile, order);
	for (uint32_t i = count - 1; i; i--) {
		struct node *node = &nodes[order[i]];

		node->next_sibling = nodes[node->parent].first_child;
		nodes[node->parent].first_child = order[i];
	}
	map_free(&profile->children);
	free(order);
}

void profile_reverse(struct profile *profile)
{
	struct node *old = profile->nodes.items;
	size_t count = profile->nodes.count;

	memset(&profile->nodes, 0, sizeof(profile->nodes));
	array_push(&profile->nodes, (struct node){ .name = old->name,
						   .kind = old->kind,
						   .self = old->self,
						   .baseline.self = old->baseline.self });
	for (size_t leaf = 1; leaf < count; leaf++) {
		uint32_t node = 0;

		if (!old[leaf].self && !old[leaf].baseline.self)
			continue;
		for (uint32_t i = leaf; i; i = old[i].parent) {
			node = profile_child(profile, node, &old[i]);
			/* Each frame counts the calls that came by way of it. */
			if (!profile->sampled || !old[i].parent)
				profile->nodes.items[node].calls += old[leaf].calls;
		}
		profile->nodes.items[node].self += old[leaf].self;
		profile->nodes.items[node].baseline.self += old[leaf].baseline.self;
	}
	free(old);
	profile->reversed = true;
	profile_finish(profile);
}

uint32_t profile_next(const struct profile *profile, uint32_t node, bool descend, uint32_t *depth)
{
	const struct node *nodes = profile->nodes.items;

	if (descend && nodes[node].first_child) {
		++*depth;
		return nodes[node].first_child;
	}
	for (; node && !nodes[node].next_sibling; node = nodes[node].parent)
		--*depth;
	return nodes[node].next_sibling;
}
