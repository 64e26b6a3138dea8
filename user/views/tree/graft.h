/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Puts the lines of handed-off work under the line of its hand-off.
 *
 * A graft has two owners: its LINE_HANDOFF until that is printed, and the waiting link or the running
 * work until it is settled. The later of them frees it.
 */
#ifndef VIEWS_TREE_GRAFT_H
#define VIEWS_TREE_GRAFT_H

#include "model/links.h"
#include "views/tree/columns.h"

/* Work further down a chain is shown apart, so the functions here may recurse. */
#define GRAFT_GENERATIONS 32

struct graft {
	struct handoff handoff;
	struct handoff other; /* that it was merged with, or zeroes */
	struct call work; /* its first call, at the entry; or zeroes */
	struct block block; /* the work's, unless that is shown apart */
	size_t *held; /* the block's size counts here */
	uint32_t generation; /* how many grafts it stands on */
	uint8_t fate;
	bool settled;
	bool printed;
};

/* `block` is NULL, or the lines of the whole work, led by its cause. The graft takes them. */
void graft_settle(struct graft *graft, struct block *block, size_t *held);

/* Whether all grafts in the block, and in theirs, are settled. */
bool grafts_settled(struct block *block);

/* Replaces each LINE_HANDOFF with what is known of it by now. */
void grafts_expand(struct block *block, const struct columns *columns);

/* For a block that will not be printed. */
void grafts_drop(struct block *block);

#endif
