/* SPDX-License-Identifier: GPL-2.0 */
/* Decides which function gets which program, and warns of values that cannot be fetched. */
#ifndef VALUES_PLAN_H
#define VALUES_PLAN_H

#include "base/map.h"
#include "model/target.h"
#include "values/compile.h"

/* Functions that the plan is made for, each list sorted as targets_resolve() sorts. */
struct bind_candidates {
	const string_array *targets;
	const match_array *matches; /* of the targets */
	const string_array *only; /* if it has any, no other function is hooked beneath them */
	match_array callees; /* that may get a program beneath them */
	match_array unloaded; /* of modules that are not loaded */
	bool has_unnamed; /* a target is for functions whose names cannot be known yet */
	const char *reloaded; /* if not NULL, only programs that concern this module are made */
};

struct binding {
	struct buffer image;
	unsigned int variant;
};

struct bound_function {
	const struct match *match;
	uint32_t binding;
};

/* A zeroed one is empty. */
struct plan {
	ARRAY(struct binding) bindings;
	ARRAY(struct bound_function) functions;
	struct map by_image;
};

/* bind_candidates.c: fills in `unloaded` and `has_unnamed`. */
void bind_candidates_add_unloaded(struct bind_candidates *candidates, struct library *library,
				  const struct parsed_spec *spec);
void bind_candidates_release(struct bind_candidates *candidates);

/* plan.c. Returns 0, or -1 after reporting the error. */
int plan_make(struct plan *plan, struct compiler *compiler, struct parsed_spec *spec,
	      const struct bind_candidates *candidates);
void plan_release(struct plan *plan);

#endif
