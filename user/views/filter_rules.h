/* SPDX-License-Identifier: GPL-2.0 */
/* Applies the view filter's options to one function, task or sample. */
#ifndef VIEWS_FILTER_RULES_H
#define VIEWS_FILTER_RULES_H

#include "views/filter.h"

struct filter_rules {
	const struct filter_options *options;
	/* Sinks only read the source's catalog; this one also adds the stacks that it rewrites. */
	struct catalog *catalog;
	uint64_t since; /* on the events' clock */
	uint64_t until;
	ARRAY(uint8_t) verdicts; /* by function */
	bool hides;
	struct hider hider;
};

void filter_rules_init(struct filter_rules *rules, const struct filter_options *options,
		       const struct run *run, const struct catalog *catalog);
void filter_rules_free(struct filter_rules *rules);

/* Named by --function; named by --exclude. */
bool filter_rules_want(struct filter_rules *rules, uint32_t func);
bool filter_rules_exclude(struct filter_rules *rules, uint32_t func);

bool filter_rules_admit(const struct filter_rules *rules, uint32_t task, uint32_t cpu,
			enum context context);

/* May shorten the sample's stack. */
bool filter_rules_keep_sample(struct filter_rules *rules, struct event *sample);

#endif
