/* SPDX-License-Identifier: GPL-2.0 */
/* Decides which calls and frames a view hides while their callees stay, and counts them. */
#ifndef VIEWS_HIDE_H
#define VIEWS_HIDE_H

#include "base/buffer.h"
#include "model/call.h"
#include "views/brief_list.h"

/* A zeroed one hides nothing. */
struct hide_options {
	pattern_array patterns;
	unsigned int spaces; /* a bit for each enum space to show; 0 for all */
	bool no_inline;
	bool collapse_recursion;
	struct brief_list brief;
	struct buffer
		*summary; /* takes the words on what was hidden, in place of stderr; or NULL */
};

/* Why a call is hidden. The groups of the brief list follow the last. */
enum hide_reason {
	HIDE_NOT,
	HIDE_PATTERN,
	HIDE_SPACE,
	HIDE_RECURSION,
	HIDE_BRIEF,
};

struct hide_func {
	uint32_t brief; /* HIDE_BRIEF plus its group, or 0 */
	uint8_t reason; /* HIDE_PATTERN, HIDE_SPACE or HIDE_NOT */
	bool judged;
	bool heavy; /* it has a large share of the samples */
};

struct hider {
	const struct hide_options *options;
	struct catalog *catalog;
	ARRAY(struct hide_func) funcs;
	u32_array stacks; /* by id: 1 + the id of what is left */
	ARRAY(struct frame) frames;
	bool sampled; /* the stacks are those of samples */

	uint64_t calls;
	ARRAY(uint64_t) hidden; /* calls, by reason */
	uint64_t shortened; /* stacks */
};

bool hide_options_given(const struct hide_options *options);
void hide_options_free(struct hide_options *options);

/* Valid until the next function is looked up. */
struct hide_func *hider_func(struct hider *hider, uint32_t func);

/* Puts those of the frames that stay in `hider->frames`, and returns their number. */
uint32_t hider_shorten(struct hider *hider, const struct frame *frames, uint32_t count);

/* What is left of a stack, or 0. `callee` is the function that it led to, or 0. */
uint32_t hider_stack(struct hider *hider, uint32_t stack, uint32_t callee);

/*
 * Judges and counts a call. `caller` is the function of the nearest call above it that is shown,
 * and `brief` is what views/brief.h says of it.
 */
bool hider_hides(struct hider *hider, const struct call *call, uint32_t caller, uint32_t brief);

/* Says what was hidden, if anything was. */
void hider_report(const struct hider *hider);
void hider_free(struct hider *hider);

#endif
