// SPDX-License-Identifier: GPL-2.0
/* Where a flame graph's boxes go. */
#include "views/flame/layout.h"

#include "base/alloc.h"

/* Of the span: the space before the second root. */
#define PARTING 0.01

/* The children of one box, as far as they are placed. */
struct shelf {
	double x; /* where the last box ends */
	uint64_t gap; /* what has been passed over since */
	uint64_t lead;
	struct box narrow;
};

struct placer {
	struct layout *layout;
	const struct profile *profile;
	const uint64_t *gone; /* by node; NULL for the profile itself */
	double narrowest;
	ARRAY(struct shelf) shelves; /* by depth */
};

static void place(struct placer *placer, struct box box)
{
	struct shelf *shelf = &placer->shelves.items[box.depth];

	box.gap = shelf->gap;
	box.x = shelf->x + box.gap;
	shelf->x = box.x + box.weight;
	shelf->gap = 0;
	array_push(&placer->layout->boxes, box);
	placer->layout->rows = MAX(placer->layout->rows, box.depth + 1);
}

/* Left blank, a crowd of narrow frames would pass for their caller's own weight. */
static void place_narrow(struct placer *placer, struct shelf *shelf)
{
	if (shelf->narrow.weight && shelf->narrow.weight >= placer->narrowest)
		place(placer, shelf->narrow);
	else
		shelf->gap += shelf->narrow.weight;
	shelf->narrow = (struct box){ 0 };
}

static void close_shelves(struct placer *placer, uint32_t depth)
{
	for (; placer->shelves.count > depth; placer->shelves.count--)
		place_narrow(placer, array_last(&placer->shelves));
}

/* In order, the caller's own weight lies between its callees. */
static void skip_lead(struct placer *placer, struct shelf *shelf, const struct node *node)
{
	uint64_t lead = MIN(node->lead, placer->profile->nodes.items[node->parent].self);
	uint64_t gap = lead - MIN(lead, shelf->lead);

	shelf->lead += gap;
	if (gap >= placer->narrowest || !shelf->narrow.weight) {
		if (gap)
			place_narrow(placer, shelf);
		shelf->gap += gap;
	} else {
		shelf->narrow.weight += gap;
	}
}

static enum box_kind kind_of(const struct placer *placer, uint32_t id)
{
	if (!placer->gone)
		return BOX_FRAME;
	return id && !placer->profile->nodes.items[id].total ? BOX_GONE : BOX_TO_GONE;
}

/* Returns whether the node got a box. */
static bool visit(struct placer *placer, uint32_t id, uint32_t depth)
{
	const struct node *node = &placer->profile->nodes.items[id];
	uint64_t weight = placer->gone ? placer->gone[id] : node->total;
	struct shelf *shelf = &placer->shelves.items[depth];
	double x;

	if (!weight)
		return false;
	close_shelves(placer, depth + 1);
	if (placer->profile->merging.in_order)
		skip_lead(placer, shelf, node);
	if (id && weight < placer->narrowest) {
		placer->layout->pruned = true;
		shelf->narrow = (struct box){ .weight = shelf->narrow.weight + weight,
					      .node = node->parent,
					      .depth = depth,
					      .merged = shelf->narrow.merged + 1,
					      .kind = BOX_NARROW };
		return false;
	}
	place_narrow(placer, shelf);
	place(placer,
	      (struct box){
		      .weight = weight, .node = id, .depth = depth, .kind = kind_of(placer, id) });
	x = array_last(&placer->layout->boxes)->x;
	array_push(&placer->shelves, (struct shelf){ .x = x });
	return true;
}

static void place_tree(struct placer *placer)
{
	uint32_t node = 0, depth = 0;
	bool placed;

	do {
		placed = visit(placer, node, depth);
	} while ((node = profile_next(placer->profile, node, placed, &depth)));
	close_shelves(placer, 1);
}

static uint64_t *sum_gone(const struct profile *profile)
{
	uint64_t *gone = xcalloc(profile->nodes.count, sizeof(*gone));

	for (size_t i = profile->nodes.count - 1; i; i--) {
		const struct node *node = &profile->nodes.items[i];

		if (!node->total)
			gone[i] = node->baseline.total;
		gone[node->parent] += gone[i];
	}
	return gone;
}

void layout_init(struct layout *layout, const struct profile *profile, double narrowest)
{
	uint64_t *gone = profile->differential ? sum_gone(profile) : NULL;
	uint64_t total = profile->nodes.items[0].total, lost = gone ? gone[0] : 0;
	uint64_t parting = total && lost ? PARTING * ((double)total + lost) : 0;
	struct placer placer = { layout, profile };

	*layout = (struct layout){ .span = (double)total + parting + lost };
	placer.narrowest = narrowest * layout->span;
	array_push(&placer.shelves, (struct shelf){ 0 });
	place_tree(&placer);
	if (lost) {
		placer.gone = gone;
		placer.shelves.items[0].gap = parting;
		place_tree(&placer);
	}
	array_free(&placer.shelves);
	free(gone);
}

void layout_free(struct layout *layout)
{
	array_free(&layout->boxes);
}
