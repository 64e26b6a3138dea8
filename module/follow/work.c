// SPDX-License-Identifier: GPL-2.0
/* The kind of rule that records calls, the work that they hand off, and what ends their waits. */
#include <linux/delay.h>
#include <linux/slab.h>

#include "core/error.h"
#include "core/interest.h"
#include "core/session.h"
#include "follow/follow.h"
#include "follow/work.h"

/* How long a session that is ending waits for its work. That covers a grace period of RCU's. */
#define PATIENCE_MS 200
#define STEP_MS 5

static bool on_entry(struct kt_entry *entry, struct kt_rule *rule)
{
	return entry->taken & rule->bit ? kt_link_start(entry, rule) : kt_slow_record(entry, rule);
}

static void on_observed(struct kt_entry *entry, struct kt_rule *rule)
{
	struct kt_handoff handoff;

	if (!kt_handoff_read(rule, entry, &handoff))
		return;
	if (handoff.action >= KT_WAKES)
		kt_waits_observe(entry, rule,
				 handoff.action == KT_WAKES ? (void *)handoff.object : NULL);
	else
		kt_link_observe(entry, rule, &handoff);
}

int kt_work_draft(struct kt_rule *rule)
{
	rule->own = kzalloc(sizeof(struct kt_work_state), GFP_KERNEL);
	return rule->own ? 0 : -ENOMEM;
}

static int start(struct kt_rule *rule, struct kt_session *session, struct netlink_ext_ack *ack)
{
	return kt_links_alloc(rule, session->ring_size / 2) ? kt_fail_for_tables(ack) : 0;
}

static void poll(struct kt_rule *rule)
{
	if (kt_interest_is_held(rule))
		kt_links_sweep(rule, false);
	kt_interest_relax(rule);
}

/* A command often ends before the work that it has caused. No new call is taken meanwhile. */
static void await_work(struct kt_rule *rule)
{
	const unsigned long end = jiffies + msecs_to_jiffies(PATIENCE_MS);

	atomic64_set(&rule->budget, 0);
	WRITE_ONCE(rule->limited, true);
	kt_cpu_sync();
	while (kt_interest_is_held(rule) && time_before(jiffies, end))
		msleep(STEP_MS);
}

static void end_links(struct kt_rule *rule)
{
	kt_links_sweep(rule, true);
}

const struct kt_rule_kind kt_work_kind = {
	.on_entry = on_entry,
	.on_return = kt_link_finish,
	.on_switch = kt_waits_switch,
	.takes = kt_link_is_due,
	.on_observed = on_observed,
	.fast_path = kt_calls_fast_path,
	.select = kt_handoffs_select,
	.mark_hooks = kt_links_mark_hooks,
	.start = start,
	.poll = poll,
	.before_halt = await_work,
	.after_halt = end_links,
};
