/* SPDX-License-Identifier: GPL-2.0 */
/* The rows of the latency view, as text or JSON. */
#ifndef VIEWS_LATENCY_TABLE_H
#define VIEWS_LATENCY_TABLE_H

#include "model/histogram.h"
#include "views/latency/latency.h"

/* What --by did not ask for is zero. */
struct latency_key {
	uint32_t func; /* 0 where the kernel had no room */
	uint32_t stack;
	uint32_t pid;
	bool overflow; /* the row holds the calls that found no room under their own keys */
	const char *comm;
	const char *label; /* the values as text: " count=5" */
	struct values values;
};

struct latency_row {
	struct latency_key key;
	struct histogram histogram;
};

struct latency_table {
	const struct latency_options *options;
	const struct run *run;
	const struct catalog *catalog;
	ARRAY(struct latency_row) rows;
	uint64_t start; /* of the time that it covers */
	uint64_t end;
	uint64_t untimed; /* calls with no duration */
};

void latency_print_text(const struct latency_table *table, struct output *output);
void latency_print_json(const struct latency_table *table, struct output *output);

#endif
