/* SPDX-License-Identifier: GPL-2.0 */
/* Decides which function gets which program, and tells the user what falls short. */
#ifndef VALUES_PLAN_H
#define VALUES_PLAN_H

#include "base/map.h"
#include "model/target.h"
#include "values/compile.h"

/* Functions that the plan is made for, each list sorted as targets_resolve() sorts. */
struct roster {
	const string_array *targets;
	const match_array *matches; /* of the targets */
	match_array callees; /* that may get a program beneath them */
	match_array awaited; /* of modules that are not loaded */
	bool strangers; /* a target is for functions whose names cannot be known yet */
};

struct assignment {
	struct buffer image;
	bool beneath;
	bool fallback; /* for all functions that have no other */
	ARRAY(const struct match *) functions;
};

/* A zeroed one is empty. */
struct plan {
	ARRAY(struct assignment) assignments;
	struct map by_image;
};

/* roster.c: fills in `awaited` and `strangers`. */
void roster_gather(struct roster *roster, struct library *library, const struct order *order);
void roster_release(struct roster *roster);

/* plan.c. Returns 0, or -1 after reporting the error. */
int plan_make(struct plan *plan, struct compiler *compiler, struct order *order,
	      const struct roster *roster);
void plan_release(struct plan *plan);

#endif
