// SPDX-License-Identifier: GPL-2.0
/* Compares two call trees, to show where their paths diverge. */
#include "views/diff/paths.h"

#include "base/map.h"
#include "views/diff/align.h"

#define LONE_LEVELS 3 /* shown of a call that only one side makes */
#define WRAPPER_LEVELS 3

struct item {
	const struct path_node *path_node;
	uint32_t depth;
	bool opened; /* its callees follow it as items */
};

typedef ARRAY(struct item) item_array;

/* Part of each side's items. */
struct stretch {
	const struct item *items[2];
	size_t counts[2];
};

struct comparer {
	const struct path_tree *path_trees;
	overlay_array *lines;
	bool full;
};

static void add_lone(struct comparer *comparer, int side, struct item item, unsigned int levels)
{
	struct overlay line = { .depth = item.depth, .opened = item.opened || levels > 1 };

	line.path_nodes[side] = item.path_node;
	array_push(comparer->lines, line);
	if (item.opened || !line.opened)
		return;
	for (const struct path_node *path_node = item.path_node->first; path_node;
	     path_node = path_node->next)
		add_lone(comparer, side, (struct item){ path_node, item.depth + 1 }, levels - 1);
}

static uint32_t worth_of_items(const void *context, size_t first, size_t second)
{
	const struct stretch *stretch = context;
	const struct item *a = &stretch->items[0][first], *b = &stretch->items[1][second];

	if (a->path_node->name != b->path_node->name || a->opened || b->opened)
		return 0;
	return 2 + 2 * (a->path_node->shape == b->path_node->shape) +
	       4 * (a->path_node->strings && a->path_node->strings == b->path_node->strings) +
	       MIN(MIN(a->path_node->size, b->path_node->size), 64);
}

struct chain {
	ARRAY(struct link {
		const struct func *func;
		uint64_t name;
	})
	links;
};

static uint32_t worth_of_links(const void *context, size_t first, size_t second)
{
	const struct chain *chains = context;

	return chains[0].links.items[first].name == chains[1].links.items[second].name;
}

/* Inlined frames are left out, since only one side may have had debug data. */
static void make_chain(struct chain *chain, const struct path_tree *path_tree,
		       const struct stack *stack)
{
	for (uint32_t i = stack->count; i--;) {
		const struct func *func =
			catalog_func(path_tree->forest->catalog, stack->frames[i].func);

		if (!stack->frames[i].inlined)
			array_push(&chain->links, (struct link){ func, path_tree_name(func) });
	}
}

static void compare_stacks(struct comparer *comparer, const struct overlay *call)
{
	struct chain chains[2] = { 0 };
	size_t next[2] = { 0 }, counts[2];
	pair_array pairs = { 0 };

	for (int side = 0; side < 2; side++) {
		make_chain(&chains[side], &comparer->path_trees[side],
			   call->path_nodes[side]->call_node->stack);
		counts[side] = chains[side].links.count;
	}
	align(counts, worth_of_links, chains, &pairs);
	for (size_t i = 0; i <= pairs.count && (pairs.count < counts[0] || pairs.count < counts[1]);
	     i++) {
		struct overlay both = { .depth = call->depth };

		for (int side = 0; side < 2; side++) {
			size_t end = i < pairs.count ? pairs.items[i].index[side] : counts[side];

			for (; next[side] < end; next[side]++) {
				struct overlay lone = { .depth = call->depth };

				lone.callers[side] = chains[side].links.items[next[side]].func;
				array_push(comparer->lines, lone);
			}
			if (i < pairs.count)
				both.callers[side] = chains[side].links.items[next[side]++].func;
		}
		if (i < pairs.count)
			array_push(comparer->lines, both);
	}
	array_free(&pairs);
	array_free(&chains[0].links);
	array_free(&chains[1].links);
}

static void compare_path_nodes(struct comparer *comparer, const struct path_node *first,
			       const struct path_node *second, uint32_t depth);

static void add_pair(struct comparer *comparer, const struct item *a, const struct item *b)
{
	struct overlay line = { { a->path_node, b->path_node },
				.depth = MAX(a->depth, b->depth),
				.opened = comparer->full ||
					  a->path_node->shape != b->path_node->shape };

	if (!line.depth && a->path_node->call_node->stack && b->path_node->call_node->stack)
		compare_stacks(comparer, &line);
	array_push(comparer->lines, line);
	if (line.opened)
		compare_path_nodes(comparer, a->path_node->first, b->path_node->first,
				   line.depth + 1);
}

static void collect_names(const struct path_node *path_node, unsigned int levels, struct map *names)
{
	map_set(names, path_node->name, 1);
	for (path_node = path_node->first; path_node && levels; path_node = path_node->next)
		collect_names(path_node, levels - 1, names);
}

static void unwrap(struct item item, const struct map *others, unsigned int levels,
		   item_array *items)
{
	bool opens = !item.opened && levels && item.path_node->first &&
		     !map_get(others, item.path_node->name);

	array_push(items, (struct item){ item.path_node, item.depth, item.opened || opens });
	for (const struct path_node *path_node = item.path_node->first; opens && path_node;
	     path_node = path_node->next)
		unwrap((struct item){ path_node, item.depth + 1 }, others, levels - 1, items);
}

static void add_aligned(struct comparer *comparer, const struct stretch *stretch,
			const pair_array *pairs);

/*
 * One kernel inlines or renames a function that the other calls. If opening such calls shows that a
 * good part of what is in them corresponds, that is how they are compared.
 */
static bool add_unwrapped(struct comparer *comparer, const struct stretch *gap)
{
	uint64_t sizes[2] = { 0 }, paired = 0;
	item_array items[2] = { 0 };
	pair_array pairs = { 0 };
	struct stretch wider;
	bool corresponds;

	for (int side = 0; side < 2; side++) {
		struct map others = { 0 };

		for (size_t i = 0; i < gap->counts[!side]; i++)
			if (!gap->items[!side][i].opened)
				collect_names(gap->items[!side][i].path_node, WRAPPER_LEVELS,
					      &others);
		for (size_t i = 0; i < gap->counts[side]; i++) {
			const struct item *item = &gap->items[side][i];

			sizes[side] += item->opened ? 1 : item->path_node->size;
			unwrap(*item, &others, WRAPPER_LEVELS, &items[side]);
		}
		wider.items[side] = items[side].items;
		wider.counts[side] = items[side].count;
		map_free(&others);
	}
	align(wider.counts, worth_of_items, &wider, &pairs);
	for (size_t i = 0; i < pairs.count; i++)
		paired += MIN(wider.items[0][pairs.items[i].index[0]].path_node->size,
			      wider.items[1][pairs.items[i].index[1]].path_node->size);
	corresponds = 3 * paired >= MAX(sizes[0], sizes[1]);
	if (corresponds)
		add_aligned(comparer, &wider, &pairs);
	array_free(&pairs);
	array_free(&items[0]);
	array_free(&items[1]);
	return corresponds;
}

static void add_gap(struct comparer *comparer, const struct stretch *gap)
{
	if (gap->counts[0] && gap->counts[1] && add_unwrapped(comparer, gap))
		return;
	for (int side = 0; side < 2; side++)
		for (size_t i = 0; i < gap->counts[side]; i++)
			add_lone(comparer, side, gap->items[side][i],
				 comparer->full ? UINT32_MAX : LONE_LEVELS);
}

static void add_aligned(struct comparer *comparer, const struct stretch *stretch,
			const pair_array *pairs)
{
	size_t next[2] = { 0 };

	for (size_t i = 0; i <= pairs->count; i++) {
		const size_t *end = i < pairs->count ? pairs->items[i].index : stretch->counts;
		struct stretch gap;

		for (int side = 0; side < 2; side++) {
			gap.counts[side] = end[side] - next[side];
			gap.items[side] = gap.counts[side] ? &stretch->items[side][next[side]] :
							     NULL;
			next[side] = end[side] + 1;
		}
		add_gap(comparer, &gap);
		if (i < pairs->count)
			add_pair(comparer, &stretch->items[0][end[0]], &stretch->items[1][end[1]]);
	}
}

static void compare_path_nodes(struct comparer *comparer, const struct path_node *first,
			       const struct path_node *second, uint32_t depth)
{
	item_array items[2] = { 0 };
	pair_array pairs = { 0 };
	struct stretch all;

	for (int side = 0; side < 2; side++) {
		for (const struct path_node *path_node = side ? second : first; path_node;
		     path_node = path_node->next)
			array_push(&items[side], (struct item){ path_node, depth });
		all.items[side] = items[side].items;
		all.counts[side] = items[side].count;
	}
	align(all.counts, worth_of_items, &all, &pairs);
	add_aligned(comparer, &all, &pairs);
	array_free(&pairs);
	array_free(&items[0]);
	array_free(&items[1]);
}

void paths_compare(const struct path_tree path_trees[2], bool full, overlay_array *lines)
{
	compare_path_nodes(&(struct comparer){ path_trees, lines, full }, path_trees[0].first,
			   path_trees[1].first, 0);
}
