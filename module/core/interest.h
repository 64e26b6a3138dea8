/* SPDX-License-Identifier: GPL-2.0 */
/* Which of the current task's calls the entry trampoline passes on. For C and assembly. */
#ifndef KT_CORE_INTEREST_H
#define KT_CORE_INTEREST_H

#define KT_INTEREST_ALL 0
#define KT_INTEREST_TARGETS 1 /* those that pass the prefilter */
#define KT_INTEREST_NONE 2

#ifndef __ASSEMBLY__
#include "core/cpu.h"

/* What kt_cpu.ignored and .outside_graph say of the running task, whichever that is. */
DECLARE_PER_CPU(u8, kt_interest);

/* Once the scheduler has announced a switch, nothing tells of the moment when it happens. */
static inline void kt_interest_set(struct kt_cpu *cpu, u8 interest)
{
	WRITE_ONCE(cpu->ignored, interest == KT_INTEREST_NONE ? current : NULL);
	WRITE_ONCE(cpu->outside_graph, interest == KT_INTEREST_TARGETS ? current : NULL);
	if (cpu->leaving == current)
		interest = KT_INTEREST_ALL;
	raw_cpu_write(kt_interest, interest);
}

void kt_interest_add_observers(struct kt_cpu *cpu, u8 interest);

/* @interest is what the task's own rules need. */
static inline void kt_interest_choose(struct kt_cpu *cpu, u8 interest)
{
	kt_interest_set(cpu, interest);
	if (unlikely(cpu->choice.observers))
		kt_interest_add_observers(cpu, interest);
}

/* The rule has one thing more, or one less, that it may meet in any task. */
void kt_interest_get(struct kt_rule *rule);
void kt_interest_put(struct kt_rule *rule);

/* kt_rule.following counts in steps of the second, and has the first once no CPU can have missed that. */
#define KT_ANNOUNCED 1
#define KT_ONE_FOLLOWED 2

static inline bool kt_interest_is_held(const struct kt_rule *rule)
{
	return atomic_read(&rule->following) >= KT_ONE_FOLLOWED;
}

/* Under kt_lock. If it has none, other tasks are dismissed again. */
void kt_interest_relax(struct kt_rule *rule);
#endif

#endif
