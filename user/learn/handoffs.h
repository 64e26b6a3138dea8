/* SPDX-License-Identifier: GPL-2.0 */
/* Builds a forest in which handed-off work stands under the call that handed it off. */
#ifndef LEARN_HANDOFFS_H
#define LEARN_HANDOFFS_H

#include "model/forest.h"

/* An instant with no function. Its one callee is the work, if that ran. */
struct handoff_node {
	struct call_node call_node;
	const struct func *caller;
	uint8_t via;
};

/* In place of forest_sink_new(). */
struct sink *handoff_forest_sink_new(struct forest *forest);

/* NULL for a call or a sleep. */
static inline const struct handoff_node *as_handoff(const struct call_node *call_node)
{
	return !call_node->func && call_node->outcome == CALL_INSTANT ? (const void *)call_node :
									NULL;
}

#endif
