/* SPDX-License-Identifier: GPL-2.0 */
/* The rows of the browser's call tree: every call, wait and hand-off, or a profile's frames. */
#ifndef VIEWS_TUI_ROWS_H
#define VIEWS_TUI_ROWS_H

#include "model/merged_tree.h"
#include "views/tui/store.h"

#define ROWS_PER_CHUNK 4096

enum row_kind {
	ROW_CALL,
	ROW_FRAME, /* a node of the merged tree, whose weights stand for its times */
	ROW_WAIT,
	ROW_HANDOFF,
	ROW_GAP,
};

/* Rows are numbered from the root, 0, which in links means none. */
struct row {
	uint64_t start;
	uint64_t duration;
	uint64_t self;
	const char *text; /* what follows a call's name, or all of another row; or NULL */
	uint64_t pairs; /* text_pairs() of that */
	uint32_t parent;
	uint32_t first;
	uint32_t next;
	uint32_t previous; /* of a first child: the last */
	uint32_t link; /* from work to its hand-off, and back */
	uint32_t func; /* or 0 */
	uint32_t stack;
	uint32_t task;
	uint32_t level; /* 1 is outermost */
	uint32_t toggled; /* for the view */
	uint32_t cpu;
	uint8_t kind;
	uint8_t context;
	uint8_t outcome;
	bool failed;
};

/* Start with a zeroed one. It refers to its source's catalog and run. */
struct rows {
	const struct catalog *catalog;
	const struct run *run;
	ARRAY(struct row *) chunks;
	uint32_t count; /* with the root */
	u32_array slowest; /* by function */
	struct store store;
};

static inline struct row *rows_at(const struct rows *rows, uint32_t id)
{
	return &rows->chunks.items[id / ROWS_PER_CHUNK][id % ROWS_PER_CHUNK];
}

/*
 * A bit for each pair of neighbouring bytes, whatever their case. A text can contain another only if
 * it has all its bits, which spares a search from reading most of them.
 */
static inline uint64_t text_pairs(const char *text)
{
	uint64_t pairs = 0;

	for (; text[0] && text[1]; text++)
		pairs |= 1ULL << ((text[0] | 0x20) * 13U + (text[1] | 0x20)) % 64;
	return pairs;
}

struct sink *rows_sink_new(struct rows *rows);

/* For a profile, in place of what the sink has added. Callees are in order of weight. */
void rows_from_merged_tree(struct rows *rows, const struct merged_tree *tree);
void rows_free(struct rows *rows);

#endif
