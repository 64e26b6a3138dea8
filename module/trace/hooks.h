/* SPDX-License-Identifier: GPL-2.0 */
/* The hooked addresses: one ftrace_ops for all rules, and the table that its callback consults. */
#ifndef KT_TRACE_HOOKS_H
#define KT_TRACE_HOOKS_H

#include <linux/ftrace.h>
#include <linux/hash.h>
#include <linux/module.h>
#include <linux/netlink.h>

/* Functions that the hot path must treat specially. */
enum kt_role {
	KT_ROLE_NONE,
	KT_ROLE_INTERRUPT, /* part of an interrupt, though preempt_count() says otherwise */
	KT_ROLE_PREEMPT_COUNT, /* raises preempt_count(), which is how the simplest interrupts begin */
	KT_ROLE_SOFTIRQ, /* runs softirqs, perhaps on the stack of hard ones */
	KT_ROLE_UNLOAD, /* may be on the stack of rmmod */
	KT_ROLE_MESSAGE, /* a tracepoint whose text may explain an error */
	KT_ROLE_LINE, /* a probe that matters only in a call that is being recorded */
	KT_ROLE_EXCLUDED, /* by some rule, and it has no other role */
};

struct kt_hook {
	unsigned long site; /* 0: a free entry */
	u64 match_key; /* the KT_MATCH_*() bits of the calls that the fast path may take */

	/* Sets of rules. */
	u32 rules; /* that have it as a target */
	u32 callees; /* whose graphs record it, or have it as a target or an exclusion */
	u32 excluded;
	u32 observers; /* that see it in every task */

	u32 role : 7;
	u32 tracepoint : 1;
	u32 label : 24;
};

/* Open addressing, at most half full. Changes replace it whole. */
struct kt_hook_table {
	u32 mask;
	u32 count;
	struct kt_hook hooks[];
};

extern struct kt_hook_table *kt_hook_table;

/* The entry for @site, or the free one where it belongs. */
static __always_inline struct kt_hook *kt_hooks_probe(struct kt_hook_table *table,
						      unsigned long site)
{
	u32 i = __hash_32(site) >> 12;
	struct kt_hook *hook = table->hooks + (i & table->mask);

	while (unlikely(hook->site != site) && READ_ONCE(hook->site))
		hook = table->hooks + (++i & table->mask);
	return hook;
}

/* Inside kt_cpu_enter(). A site that is not hooked has no rules. */
static __always_inline const struct kt_hook *kt_hooks_find(unsigned long site)
{
	return kt_hooks_probe(READ_ONCE(kt_hook_table), site);
}

/*
 * While a graph has hooked everything, this tells most of the functions that matter only beneath a
 * target from the rest. It is never freed, so it can be read with interrupts on.
 */
#define KT_PREFILTER_SIZE (1U << 16)
extern u8 kt_prefilter[KT_PREFILTER_SIZE];

/* Two bytes of the address that a hook site's call pushes, which take one instruction to load. */
static __always_inline unsigned int kt_prefilter_index(unsigned long site)
{
	return (site + MCOUNT_INSN_SIZE) / 256 % KT_PREFILTER_SIZE;
}

static __always_inline bool kt_prefilter_passes(unsigned long site)
{
	return READ_ONCE(kt_prefilter[kt_prefilter_index(site)]);
}

/* Inside kt_cpu_enter() or under kt_lock. It lasts until the table is replaced. */
void kt_hook_observe(struct kt_hook *hook, u32 rules);

struct kt_symbol;

/* Under kt_lock. */
bool kt_hooks_is_message(const char *name);
bool kt_hooks_want(const struct kt_symbol *symbol);
int kt_hooks_update(struct netlink_ext_ack *ack);
void kt_hooks_drop(const struct module *module, bool init_only);

#endif
