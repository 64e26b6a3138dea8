/* SPDX-License-Identifier: GPL-2.0 */
/* The merged call tree: every distinct path of frames once, with its weight. */
#ifndef MODEL_PROFILE_H
#define MODEL_PROFILE_H

#include "base/array.h"
#include "base/map.h"
#include "model/event.h"

enum weight {
	WEIGHT_WALL,
	WEIGHT_CALLS,
	WEIGHTS
};

enum frame_kind {
	FRAME_CALLER, /* known only from stacks */
	FRAME_HOOKED,
	FRAME_GROUP, /* no function: everything, a command, or "[cut]" */
	FRAME_INTERRUPT, /* "[hardirq]" and the like */
};

/* Nodes are numbered from the root, 0, which in links means none. Parents come before children. */
struct node {
	uint64_t self;
	uint64_t total; /* set by profile_finish(), as are the links downwards */
	uint64_t calls;
	uint32_t name; /* a function of the profile's own catalog */
	uint32_t parent;
	uint32_t first_child;
	uint32_t next_sibling;
	uint8_t kind;
};

struct profile {
	enum weight weight;
	struct catalog *names;
	ARRAY(struct node) nodes;
	struct map children;
	uint64_t unreturned; /* calls whose time counts up to their task's exit or the end */
};

void profile_init(struct profile *profile, enum weight weight);
void profile_free(struct profile *profile);

/* Finds or adds a node. */
uint32_t profile_child(struct profile *profile, uint32_t parent, uint32_t name,
		       enum frame_kind kind);

/* Sums the totals and puts siblings in order of name. Call it once, when all is added. */
void profile_finish(struct profile *profile);

/*
 * Walks depth first from the root, keeping `depth` up to date: the next node, or 0 after the last.
 * Without `descend`, the node's children are passed over.
 */
uint32_t profile_next(const struct profile *profile, uint32_t node, bool descend, uint32_t *depth);

static inline const char *profile_label(const struct profile *profile, uint32_t node)
{
	return catalog_label(profile->names, profile->nodes.items[node].name);
}

/* A sink that adds calls to the profile. */
struct sink *profile_sink_new(struct profile *profile);

#endif
