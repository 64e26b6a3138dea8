// SPDX-License-Identifier: GPL-2.0
/* The merged call tree. */
#include "model/profile.h"

#include <string.h>

#include "base/alloc.h"

void profile_init(struct profile *profile, enum weight weight)
{
	struct node root = { .kind = FRAME_GROUP };

	*profile = (struct profile){ .weight = weight, .names = catalog_new() };
	root.name = catalog_add_func(profile->names, &(struct func){ "all", "" });
	array_push(&profile->nodes, root);
}

void profile_free(struct profile *profile)
{
	catalog_free(profile->names);
	array_free(&profile->nodes);
	map_free(&profile->children);
}

uint32_t profile_child(struct profile *profile, uint32_t parent, uint32_t name,
		       enum frame_kind kind)
{
	uint64_t key = (uint64_t)parent << 32 | name;
	uint32_t node = map_get(&profile->children, key);

	if (!node) {
		node = profile->nodes.count;
		array_push(&profile->nodes,
			   (struct node){ .name = name, .parent = parent, .kind = kind });
		map_set(&profile->children, key, node);
	} else if (kind == FRAME_HOOKED) {
		profile->nodes.items[node].kind = kind;
	}
	return node;
}

static int compare_labels(const void *a, const void *b, void *profile)
{
	return strcmp(profile_label(profile, *(const uint32_t *)a),
		      profile_label(profile, *(const uint32_t *)b));
}

void profile_finish(struct profile *profile)
{
	struct node *nodes = profile->nodes.items;
	uint32_t count = profile->nodes.count;
	uint32_t *order = xcalloc(count, sizeof(*order));

	for (uint32_t i = count - 1; i; i--) {
		nodes[i].total += nodes[i].self;
		nodes[nodes[i].parent].total += nodes[i].total;
		order[i] = i;
	}
	qsort_r(order + 1, count - 1, sizeof(*order), compare_labels, profile);
	for (uint32_t i = count - 1; i; i--) {
		struct node *node = &nodes[order[i]];

		node->next_sibling = nodes[node->parent].first_child;
		nodes[node->parent].first_child = order[i];
	}
	free(order);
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
