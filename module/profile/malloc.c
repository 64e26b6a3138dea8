// SPDX-License-Identifier: GPL-2.0
/* A program's allocations. A thread has a slot while it is in a function whose return is probed. */
#include <linux/overflow.h>

#include "arch.h"
#include "fetch.h"
#include "profile/profile.h"
#include "ring.h"
#include "user/returns.h"
#include "user/uprobe.h"

struct request {
	const struct kt_uprobe *probe;
	unsigned long sp;
	unsigned long size;
	unsigned long first; /* argument */
};

u32 kt_malloc_size(void)
{
	return sizeof(struct request);
}

static unsigned long size_asked(enum ktrail_role role, struct pt_regs *regs)
{
	unsigned long size;

	switch (role) {
	case KTRAIL_ROLE_CALLOC:
		return check_mul_overflow(kt_arch_user_argument(regs, 0),
					  kt_arch_user_argument(regs, 1), &size) ?
			       0 :
			       size;
	case KTRAIL_ROLE_REALLOC:
	case KTRAIL_ROLE_MEMALIGN:
		return kt_arch_user_argument(regs, 1);
	case KTRAIL_ROLE_POSIX_MEMALIGN:
		return kt_arch_user_argument(regs, 2);
	default:
		return kt_arch_user_argument(regs, 0);
	}
}

static void count(struct kt_cpu *cpu, struct kt_rule *rule, enum kt_user_place place,
		  unsigned long size, unsigned long address)
{
	struct kt_sample *sample = kt_sample_start(cpu->scratch, 0, 0);

	kt_sample_party(sample, cpu, rule, KTRAIL_KEY_PARTY, &(struct kt_origin){ .place = place });
	kt_sample_finish(sample, cpu, rule, size, address);
}

void kt_malloc_enter(struct kt_cpu *cpu, const struct kt_uprobe *probe, struct pt_regs *regs)
{
	const struct request asked = { probe, user_stack_pointer(regs),
				       size_asked(probe->role, regs),
				       kt_arch_user_argument(regs, 0) };
	const bool frees = probe->role == KTRAIL_ROLE_FREE || probe->role == KTRAIL_ROLE_REALLOC;
	struct kt_rule *rule = probe->rule;
	struct request *outer = kt_slots_find(&rule->slots, current->pid);

	if (outer && asked.sp <= outer->sp)
		return;
	/* By any thread, since it may free what a wanted one allocated. */
	if (rule->frees && frees && asked.first)
		kt_sample_free(cpu, rule, asked.first, 0);
	if (probe->role == KTRAIL_ROLE_FREE || !kt_rule_wants_current(rule, KTRAIL_CONTEXT_TASK))
		return;
	if (!rule->frees)
		count(cpu, rule, KT_USER_ENTERING, asked.size, 0);
	if (!probe->consumer.ret_handler)
		return;
	outer = outer ?: kt_slots_claim(&rule->slots, current->pid);
	if (outer)
		*outer = asked;
	else
		kt_ring_count(cpu->rings[rule->session], KTRAIL_LOSS_POOL);
}

void kt_malloc_leave(struct kt_cpu *cpu, const struct kt_uprobe *probe, struct pt_regs *regs)
{
	struct kt_rule *rule = probe->rule;
	struct request *request = kt_slots_find(&rule->slots, current->pid);
	unsigned long address = regs_return_value(regs);

	if (!request || request->probe != probe || request->sp != kt_user_entry_sp(regs))
		return;
	if (probe->role == KTRAIL_ROLE_POSIX_MEMALIGN &&
	    ((int)address || !kt_peek(&address, request->first, sizeof(address), true)))
		address = 0;
	if (rule->frees && address)
		count(cpu, rule, KT_USER_RETURNED, request->size, address);
	kt_slots_release(&rule->slots, request);
}
