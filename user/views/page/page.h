/* SPDX-License-Identifier: GPL-2.0 */
/* A merged tree and its calls as one web page that needs no network. */
#ifndef VIEWS_PAGE_PAGE_H
#define VIEWS_PAGE_PAGE_H

#include "model/call_log.h"
#include "views/flame/flame.h"

#define PAGE_CALLS 2000000

/* Makes a log for a merged tree to fill. */
void page_log_init(struct call_log *log, uint64_t limit);

/* The merged tree must be finished, not reversed, and have a log. */
void page_print(const struct merged_tree *tree, const struct flame_options *options,
		struct output *output);

#endif
