/* SPDX-License-Identifier: GPL-2.0 */
/* What recording a call costs on this machine. */
#ifndef KT_CONTROL_COST_H
#define KT_CONTROL_COST_H

#include <linux/types.h>

struct kt_rule;

/* In ns, and 0 until they are measured: in the call's own duration, and in its caller's. */
struct kt_cost {
	u32 inside;
	u32 whole;
};

/* That of most of the rule's calls. Without a rule, that of the plainest call. */
struct kt_cost kt_cost_of(const struct kt_rule *rule);

/* Under kt_lock, with the shadow stacks in place and no session or hook. */
void kt_cost_measure(void);

#endif
