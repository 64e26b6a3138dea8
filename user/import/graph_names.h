/* SPDX-License-Identifier: GPL-2.0 */
/* Turns the function names and values in function_graph's lines into catalog ids and values. */
#ifndef IMPORT_GRAPH_NAMES_H
#define IMPORT_GRAPH_NAMES_H

#include "import/graph_threads.h"
#include "import/text/parse_cache.h"

struct graph_func {
	uint32_t id; /* in the catalog */
	enum role role;
};

struct graph_func graph_func(struct reading *reading, struct parse_cache *cache, struct span name);

/* "file=0xffff8880, count=5" and "-2", from kernels that print them. */
void graph_pack_arguments(struct buffer *packed, struct span arguments);
void graph_pack_result(struct buffer *packed, struct span result);

#endif
