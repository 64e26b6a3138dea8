// SPDX-License-Identifier: GPL-2.0
/* Computes the position and width of each box of a flame graph. */
#include "views/flame/layout.h"

#include "base/alloc.h"

/* Of the full weight: the space before the second root. */
#define PARTING 0.01

/* The children of one box, as far as they are placed. */
struct row_state {
	double x; /* where the last box ends */
	uint64_t gap; /* what has been passed over since */
	uint64_t lead;
	struct box narrow;
};

struct placer {
	struct flame_layout *layout;
	const struct merged_tree *tree;
	const uint64_t *gone; /* by node; NULL for the merged tree itself */
	double narrowest;
	ARRAY(struct row_state) row_states; /* by depth */
};

static void place(struct placer *placer, struct box box)
{
	struct row_state *row_state = &placer->row_states.items[box.depth];

	box.gap = row_state->gap;
	box.x = row_state->x + box.gap;
	row_state->x = box.x + box.weight;
	row_state->gap = 0;
	array_push(&placer->layout->boxes, box);
	placer->layout->rows = MAX(placer->layout->rows, box.depth + 1);
}

/* Left blank, a crowd of narrow frames would pass for their caller's own weight. */
static void place_narrow(struct placer *placer, struct row_state *row_state)
{
	if (row_state->narrow.weight && row_state->narrow.weight >= placer->narrowest)
		place(placer, row_state->narrow);
	else
		row_state->gap += row_state->narrow.weight;
	row_state->narrow = (struct box){ 0 };
}

static void close_rows(struct placer *placer, uint32_t depth)
{
	for (; placer->row_states.count > depth; placer->row_states.count--)
		place_narrow(placer, array_last(&placer->row_states));
}

/* In order, the caller's own weight lies between its callees. */
static void skip_lead(struct placer *placer, struct row_state *row_state,
		      const struct merged_node *node)
{
	uint64_t lead = MIN(node->lead, placer->tree->nodes.items[node->parent].self);
	uint64_t gap = lead - MIN(lead, row_state->lead);

	row_state->lead += gap;
	if (gap >= placer->narrowest || !row_state->narrow.weight) {
		if (gap)
			place_narrow(placer, row_state);
		row_state->gap += gap;
	} else {
		row_state->narrow.weight += gap;
	}
}

static enum box_kind kind_of(const struct placer *placer, uint32_t id)
{
	if (!placer->gone)
		return BOX_FRAME;
	return id && !placer->tree->nodes.items[id].total ? BOX_GONE : BOX_TO_GONE;
}

/* Returns whether the node got a box. */
static bool visit(struct placer *placer, uint32_t id, uint32_t depth)
{
	const struct merged_node *node = &placer->tree->nodes.items[id];
	uint64_t weight = placer->gone ? placer->gone[id] : node->total;
	struct row_state *row_state = &placer->row_states.items[depth];
	double x;

	if (!weight)
		return false;
	close_rows(placer, depth + 1);
	if (placer->tree->merging.in_order)
		skip_lead(placer, row_state, node);
	if (id && weight < placer->narrowest) {
		placer->layout->pruned = true;
		row_state->narrow = (struct box){ .weight = row_state->narrow.weight + weight,
						  .node = node->parent,
						  .depth = depth,
						  .merged = row_state->narrow.merged + 1,
						  .kind = BOX_NARROW };
		return false;
	}
	place_narrow(placer, row_state);
	place(placer,
	      (struct box){
		      .weight = weight, .node = id, .depth = depth, .kind = kind_of(placer, id) });
	x = array_last(&placer->layout->boxes)->x;
	array_push(&placer->row_states, (struct row_state){ .x = x });
	return true;
}

static void place_tree(struct placer *placer)
{
	uint32_t node = 0, depth = 0;
	bool placed;

	do {
		placed = visit(placer, node, depth);
	} while ((node = merged_tree_next(placer->tree, node, placed, &depth)));
	close_rows(placer, 1);
}

static uint64_t *sum_gone(const struct merged_tree *tree)
{
	uint64_t *gone = xcalloc(tree->nodes.count, sizeof(*gone));

	for (size_t i = tree->nodes.count - 1; i; i--) {
		const struct merged_node *node = &tree->nodes.items[i];

		if (!node->total)
			gone[i] = node->baseline.total;
		gone[node->parent] += gone[i];
	}
	return gone;
}

void flame_layout_init(struct flame_layout *layout, const struct merged_tree *tree,
		       double narrowest)
{
	uint64_t *gone = tree->differential ? sum_gone(tree) : NULL;
	uint64_t total = tree->nodes.items[0].total, lost = gone ? gone[0] : 0;
	uint64_t parting = total && lost ? PARTING * ((double)total + lost) : 0;
	struct placer placer = { layout, tree };

	*layout = (struct flame_layout){ .full_weight = (double)total + parting + lost };
	placer.narrowest = narrowest * layout->full_weight;
	array_push(&placer.row_states, (struct row_state){ 0 });
	place_tree(&placer);
	if (lost) {
		placer.gone = gone;
		placer.row_states.items[0].gap = parting;
		place_tree(&placer);
	}
	array_free(&placer.row_states);
	free(gone);
}

void flame_layout_free(struct flame_layout *layout)
{
	array_free(&layout->boxes);
}
