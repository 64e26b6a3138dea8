// SPDX-License-Identifier: GPL-2.0
/*
 * What a rule follows may turn up in a task that it does not trace. Such tasks are dismissed at the
 * least cost only while the rule follows nothing, so its first thing must reach every CPU.
 */
#include "core/interest.h"
#include "core/rule.h"

DEFINE_PER_CPU(u8, kt_interest);

void kt_interest_add_observers(struct kt_cpu *cpu, u8 interest)
{
	struct kt_rule *rule;
	u8 needed = interest;
	u32 left;

	smp_mb(); /* announce() sees the interest that we have set, or we see its rule's count */
	kt_for_each_rule(rule, cpu->choice.observers, left) {
		if (atomic_read(&rule->following))
			needed = min_t(u8, needed,
				       rule->gated ? KT_INTEREST_ALL : KT_INTEREST_TARGETS);
	}
	if (needed != interest)
		kt_interest_set(cpu, needed);
}

/* Dismissing nothing is always right, so that can be stored from another CPU. */
static noinline void announce(struct kt_rule *rule)
{
	unsigned int id;

	for_each_online_cpu(id) {
		struct kt_cpu *cpu = per_cpu_ptr(&kt_cpus, id);

		if (!READ_ONCE(cpu->ignored) && !(rule->gated && READ_ONCE(cpu->outside_graph)))
			continue;
		WRITE_ONCE(cpu->ignored, NULL);
		WRITE_ONCE(cpu->outside_graph, NULL);
		WRITE_ONCE(per_cpu(kt_interest, id), KT_INTEREST_ALL);
	}
	atomic_fetch_or(KT_ANNOUNCED, &rule->following);
}

void kt_interest_get(struct kt_rule *rule)
{
	if (!(atomic_add_return(KT_ONE_FOLLOWED, &rule->following) & KT_ANNOUNCED))
		announce(rule);
}

void kt_interest_put(struct kt_rule *rule)
{
	atomic_sub(KT_ONE_FOLLOWED, &rule->following);
}

void kt_interest_relax(struct kt_rule *rule)
{
	if (atomic_cmpxchg(&rule->following, KT_ANNOUNCED, 0) == KT_ANNOUNCED)
		kt_cpu_sync();
}
