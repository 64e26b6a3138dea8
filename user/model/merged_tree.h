/* SPDX-License-Identifier: GPL-2.0 */
/* The merged call tree: every distinct path of frames once, with its weight. */
#ifndef MODEL_MERGED_TREE_H
#define MODEL_MERGED_TREE_H

#include "base/array.h"
#include "base/map.h"
#include "model/event.h"

#define MOST_DECIMALS 9

/* Samples have their own weight, unless WEIGHT_CALLS asks for their number. */
enum weight {
	WEIGHT_WALL,
	WEIGHT_CALLS,
	WEIGHT_ONCPU,
	WEIGHT_OFFCPU,
	WEIGHTS
};

/* What the stacks stand on. */
enum grouping {
	GROUP_COMM,
	GROUP_PID,
	GROUP_TID,
	GROUP_NONE,
	GROUPINGS
};

/* What a frame stands for. */
enum frame_key {
	KEY_FUNCTION,
	KEY_LINE,
	KEY_OBJECT, /* a file or module; its neighbouring frames become one */
};

/* How events become a tree. A zeroed one is the default. */
struct merging {
	enum weight weight;
	enum grouping grouping;
	enum frame_key key;
	bool divide; /* a "-" frame goes between user and kernel frames */
	bool by_object; /* namesakes in different objects stay apart under one caller */
	bool in_order; /* only neighbours in time merge, and siblings stay in that order */
};

enum frame_kind {
	FRAME_CALLER, /* of a hooked call, and known only from stacks */
	FRAME_HOOKED,
	FRAME_SAMPLED,
	FRAME_MARK, /* no function: a divider, or "[cut]" */
	FRAME_HANDOFF, /* "[via timer]" and the like, between a call and its work */
	FRAME_GROUP, /* everything, or a command */
	FRAME_INTERRUPT, /* "[hardirq]" and the like */
};

/* Nodes are numbered from the root, 0, which in links means none. Parents come before children. */
struct merged_node {
	uint64_t self;
	uint64_t total; /* set by merged_tree_finish(), as are the links downwards */
	uint64_t calls; /* or samples that end here */
	union {
		struct {
			uint64_t self;
			uint64_t total;
		} baseline;
		uint64_t lead; /* in order: how much of the parent's self came before this */
	};
	uint32_t name; /* a function of the merged tree's own catalog */
	uint32_t parent;
	uint32_t
		first_child; /* until merged_tree_finish(): the earliest or, in order, the latest */
	uint32_t next_sibling;
	uint8_t kind;
	bool inlined;
};

struct call_log;

struct merged_tree {
	struct merging merging; /* may be set before the first input */
	bool to_baseline; /* may be set between inputs: what follows is the "before" of a diff */
	struct call_log *log; /* if set, it is given each call and sample too */

	struct catalog *catalog;
	ARRAY(struct merged_node) nodes;
	/* The inputs' facts: differing texts are joined, and losses summed. Clocks are the first's. */
	struct run run;
	char *selection; /* in words, what was kept of the inputs; NULL for all. It is owned. */
	const char *compared[2]; /* the names of a diff's two inputs, or NULL */
	uint32_t inputs;
	uint32_t two_columns; /* how many of them brought a baseline */
	uint32_t decimals; /* weights count 10^-decimals of the unit */
	uint64_t calls;
	uint64_t samples;
	uint64_t unreturned; /* calls whose time counts up to their task's exit or the end */
	bool sampled; /* it has samples, even if their number is not known */
	bool has_lines; /* with KEY_LINE: some frame has one */
	bool has_offcpu; /* its calls were seen to leave the CPU */
	bool differential; /* it has a baseline */
	bool normalized;
	bool reversed;

	struct map children;
	ARRAY(uint32_t) labels; /* by name: an id that namesakes share */
	uint64_t sums[2]; /* of the weights and of the baseline's */
	bool overflowed;
	/* The ns that a unit of weight stands for in all inputs so far; 0 if it is not time in one. */
	uint64_t time_scale;
	double drawn[2]; /* how many statistical samples made each of the sums */
};

void merged_tree_init(struct merged_tree *tree, enum weight weight);
void merged_tree_free(struct merged_tree *tree);

/* A sink that adds one input's calls or samples. Use one after another for several inputs. */
struct sink *merged_tree_sink_new(struct merged_tree *tree);

/*
 * A short cut for a source whose stacks seldom repeat, so that a catalog would only be a second copy
 * of the tree. If this returns true, as it can only for such a sink, each sample's stack is what
 * `stack` holds when the sample arrives.
 */
bool merged_tree_sink_borrow(struct sink *sink, const struct stack *stack);

/* Sums the totals and puts siblings in order of name. Call it once, when all is added. */
void merged_tree_finish(struct merged_tree *tree);

/* "ns", "bytes", or a plural such as "calls", "samples" or "cycles". */
const char *merged_tree_unit(const struct merged_tree *tree);

/* The mean weight of a sample on one side of a differential; 0 if its weights are exact. */
double merged_tree_sample_weight(const struct merged_tree *tree, bool baseline);

/* Whether two weights of a differential differ by no more than two standard deviations. */
bool merged_tree_within_noise(const struct merged_tree *tree, uint64_t before, uint64_t after);

/*
 * Walks depth first from the root, keeping `depth` up to date: the next node, or 0 after the last.
 * Without `descend`, the node's children are passed over.
 */
uint32_t merged_tree_next(const struct merged_tree *tree, uint32_t node, bool descend,
			  uint32_t *depth);

static inline const char *merged_tree_label(const struct merged_tree *tree, uint32_t node)
{
	return catalog_label(tree->catalog, tree->nodes.items[node].name);
}

static inline const struct func *merged_tree_func(const struct merged_tree *tree, uint32_t node)
{
	return catalog_func(tree->catalog, tree->nodes.items[node].name);
}

/* For those who build a merged tree. */

uint32_t merged_tree_name(struct merged_tree *tree, const struct func *func);

/* Equal for nodes that stand for the same function. */
static inline uint32_t merged_tree_identity(const struct merged_tree *tree,
					    const struct merged_node *node)
{
	return tree->merging.by_object ? node->name : tree->labels.items[node->name];
}

/* Finds or adds the child that has the `name` and `inlined` of `like`, and gives it its kind. */
uint32_t merged_tree_child(struct merged_tree *tree, uint32_t parent,
			   const struct merged_node *like);

/* Adds it even if there is one. */
uint32_t merged_tree_new_child(struct merged_tree *tree, uint32_t parent,
			       const struct merged_node *like);

/* The last two are as in struct event. Sets `overflowed` past 2^64. */
void merged_tree_weigh(struct merged_tree *tree, uint32_t node, uint64_t weight,
		       unsigned int decimals, bool baseline);

/*
 * Before an input's weights are added; returns what to multiply them by. Samples stay counts while
 * all inputs have one period, and become time when one has another.
 */
uint64_t merged_tree_match_scale(struct merged_tree *tree, const struct run *run);

void merged_tree_add_facts(struct merged_tree *tree, const struct run *run);

/* Scales the baseline to the other side's total, before it is finished. `sums` stay as given. */
void merged_tree_normalize(struct merged_tree *tree);

/* Turns each stack of a finished merged tree round, so that it stands on its innermost frame. */
void merged_tree_reverse(struct merged_tree *tree);

#endif
