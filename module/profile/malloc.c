// SPDX-License-Identifier: GPL-2.0
/* A program's allocations. A thread has memory from the pool while it is inside the allocator. */
#include <linux/overflow.h>

#include "arch.h"
#include "core/cpu.h"
#include "core/nofault.h"
#include "core/pool.h"
#include "core/ring.h"
#include "core/rule.h"
#include "core/session.h"
#include "profile/profile.h"
#include "trace/source.h"
#include "trace/user_stack.h"
#include "uprobes/uprobe.h"

struct request {
	unsigned long sp;
	unsigned long size;
	unsigned long first; /* argument */
	u32 ret;
	u8 role;
	bool wanted;
	bool jumping; /* to another of the family, which is part of this request */
};

static u32 task_size(const struct kt_rule *rule)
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
			       ULONG_MAX :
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

static void count(struct kt_cpu *cpu, struct kt_rule *rule, unsigned long size,
		  unsigned long address)
{
	struct kt_sample *sample = kt_sample_start(cpu->scratch, 0, 0);

	kt_sample_add_task(sample, cpu, rule, KTRAIL_KEY_TASK,
			   &(struct kt_origin){ .moment = KT_USER_ENTERING });
	kt_sample_finish(sample, cpu, rule, size, address);
}

static bool is_inside(const struct request *outer, const struct kt_hit *hit)
{
	if (hit->sp == outer->sp)
		return outer->jumping;
	return !kt_user_call_is_over(outer->sp, outer->ret, hit->sp);
}

/* Returns the thread's request, if it has one now. */
static struct request *enter(struct kt_cpu *cpu, const struct kt_hit *hit, struct request *outer)
{
	const enum ktrail_role role = hit->probe->role;
	struct kt_rule *rule = hit->probe->rule;
	const struct request asked = {
		.sp = hit->sp,
		.size = size_asked(role, hit->regs),
		.first = kt_arch_user_argument(hit->regs, 0),
		.ret = hit->ret,
		.role = role,
		.wanted = role != KTRAIL_ROLE_FREE &&
			  kt_rule_wants_current(rule, KTRAIL_CONTEXT_TASK),
	};
	const bool frees = rule->frees && asked.first &&
			   (role == KTRAIL_ROLE_FREE || role == KTRAIL_ROLE_REALLOC);
	struct request *request;

	if (outer && is_inside(outer, hit))
		return outer;
	/* It ended unseen: by an exception, say. */
	if (outer) {
		if (outer->wanted)
			kt_ring_count(cpu->rings[rule->session], KTRAIL_LOSS_SAMPLE);
		kt_pool_release(&rule->pool, outer);
	}
	/* By any thread, since it may free what a wanted one allocated; and before it is reused. */
	if (frees)
		kt_sample_free(cpu, rule, asked.first, 0);
	if (role == KTRAIL_ROLE_FREE || !(asked.wanted || frees))
		return NULL;
	if (hit->probe->site & KTRAIL_SITE_ENTRY_ONLY) {
		if (!rule->frees)
			count(cpu, rule, asked.size, 0);
		return NULL;
	}
	request = kt_pool_claim(&rule->pool, current->pid);
	if (request)
		*request = asked;
	else
		kt_ring_count(cpu->rings[rule->session], KTRAIL_LOSS_POOL);
	return request;
}

static void leave(struct kt_cpu *cpu, const struct kt_hit *hit, const struct request *request)
{
	unsigned long address = hit->probe->site & KTRAIL_SITE_FILL ?
					kt_arch_user_argument(hit->regs, 0) :
					regs_return_value(hit->regs);
	struct kt_rule *rule = hit->probe->rule;
	bool failed = !address && request->size;

	if (request->role == KTRAIL_ROLE_POSIX_MEMALIGN) {
		failed = (int)address;
		if (failed || !kt_read_nofault(&address, request->first, sizeof(address), true))
			address = 0;
	}
	if (failed && request->role == KTRAIL_ROLE_REALLOC && rule->frees && request->first)
		kt_sample_free(cpu, rule, request->first, KTRAIL_KEY_KEPT);
	if (!request->wanted)
		return;
	if (failed)
		atomic64_inc((atomic64_t *)&rule->uprobes->session->page->user.failed);
	else if (address || !rule->frees)
		count(cpu, rule, request->size, rule->frees ? address : 0);
}

static void on_uprobe(struct kt_cpu *cpu, const struct kt_hit *hit)
{
	const struct kt_uprobe *probe = hit->probe;
	struct request *request = kt_pool_find(&probe->rule->pool, current->pid);

	if (probe->module)
		request = enter(cpu, hit, request);
	if (!request)
		return;
	request->jumping = probe->site & (KTRAIL_SITE_LOOP | KTRAIL_SITE_TAIL);
	if (probe->site & KTRAIL_SITE_RETURN && request->sp == hit->sp &&
	    request->ret == hit->ret) {
		leave(cpu, hit, request);
		kt_pool_release(&probe->rule->pool, request);
	}
}

static void on_switch(struct kt_cpu *cpu, struct kt_rule *rule, unsigned int state,
		      const struct task_struct *next, const struct kt_origin *origin)
{
	struct request *request = state == TASK_DEAD ? kt_pool_find(&rule->pool, current->pid) :
						       NULL;

	if (request)
		kt_pool_release(&rule->pool, request);
}

const struct kt_rule_kind kt_malloc_kind = {
	.has_tables = true,
	.on_uprobe = on_uprobe,
	.on_switch = on_switch,
	.task_size = task_size,
	.start = kt_uprobes_start,
	.stop = kt_uprobes_stop,
};
