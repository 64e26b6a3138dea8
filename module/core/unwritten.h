/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A task's events that are not in a ring yet, for one session. trace/pending.h and trace/backlog.h
 * have what is done with them.
 */
#ifndef KT_CORE_UNWRITTEN_H
#define KT_CORE_UNWRITTEN_H

#include "core/chain.h"

struct kt_backlog {
	struct kt_chain chain;

	u8 unwanted
		[KTRAIL_CONTEXTS]; /* open calls that are left out, though their callees are not */

	/* A call whose entry found no room, and so is left out with all beneath it. */
	bool skipping;
	u8 skip_context;
	u8 skip_depth;
};

struct kt_pending {
	u64 due; /* from then on it is kept, whatever the returns will be */
	u64 wanted; /* when the latest wanted call returned, or 0 */
	struct kt_chain chain;
	struct kt_backlog backlog;
	u16 open;
	bool gap; /* the latest event is a gap */
	u8 linked; /* 0, or 1 + the lowest context in which the tree has handed work off */
};

#endif
