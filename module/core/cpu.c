// SPDX-License-Identifier: GPL-2.0
/* Loads and unloads what a CPU knows about its task: once per time slice, not once per call. */
#include <linux/cpu.h>
#include <linux/smp.h>

#include "core/call_data.h"
#include "core/chain.h"
#include "core/clock.h"
#include "core/cpu.h"
#include "core/interest.h"
#include "core/ring.h"
#include "core/rule.h"
#include "core/session.h"
#include "core/shadow.h"

DEFINE_PER_CPU_ALIGNED(struct kt_cpu, kt_cpus);
u32 kt_cpu_sessions;
bool kt_fast_path_allowed = true;

/* The task that is doing ktrail's own work, though it is no reader. */
static struct task_struct *working_for_us;

/* Has each ring name the task before its next record. */
void kt_cpu_change_task(struct kt_cpu *cpu)
{
	struct kt_ring *ring;
	u32 left;

	for_each_ring(cpu, ring, left)
		kt_ring_change_task(ring);
}

void kt_cpu_name_task(struct kt_cpu *cpu)
{
	/* An exec can change a thread's id, but a return must have the key that its entry had. */
	if (!kt_shadow_in_use(cpu->shadow))
		WRITE_ONCE(cpu->shadow->key, kt_task_key(current));
	if (!current->pid)
		cpu->idle = current;
	cpu->tid = cpu->shadow->key == current->pid || !current->pid ? current->pid : -1;
	memcpy(cpu->comm, kt_current_comm(), sizeof(cpu->comm));
	kt_cpu_change_task(cpu);
}

static bool plan_fast_path(struct kt_cpu *cpu)
{
	const union kt_wants *wants = &cpu->wants[KTRAIL_CONTEXT_TASK];
	const u32 bit = wants->targets | wants->callees;
	const bool callees = wants->callees;
	struct kt_fast *fast = &cpu->fast;
	struct kt_shadow *shadow = cpu->shadow;
	struct kt_rule *rule;

	if (!is_power_of_2(bit) ||
	    bit & (cpu->choice.slow | cpu->choice.recheck | atomic_read(&shadow->root_dropped)) ||
	    shadow->irq_boundaries || shadow->pins || atomic_read(&shadow->backlogs) ||
	    !READ_ONCE(kt_fast_path_allowed))
		return false;
	rule = fast->rule = kt_rules[__ffs(bit)];
	fast->mode = callees ? rule->fast_callees : rule->fast_targets;
	if (fast->mode == KT_FAST_NEVER)
		return false;
	fast->match_bit = callees ? KT_MATCH_CALLEE(bit) : KT_MATCH_TARGET(bit);
	fast->info =
		(struct kt_frame){ .sessions = fast->mode == KT_FAST_SUM ? 0 : rule->session_bit,
				   .data_count = fast->mode != KT_FAST_RECORD }
			.info;
	fast->ring = cpu->rings[rule->session];
	fast->chain_pool = fast->ring->session->chain_pool;
	fast->pending = &shadow->pending[rule->session];
	fast->open = &shadow->open[rule->session][KTRAIL_CONTEXT_TASK];
	fast->depths = rule->depths;
	if (unlikely(atomic_read(&shadow->working[KTRAIL_CONTEXT_TASK]) & bit))
		fast->depths += shadow->above_work[rule->session];
	fast->depths = min_t(u32, fast->depths, KTRAIL_MAX_DEPTH);
	fast->stack_depths = rule->stack_depths;
	fast->data_session = rule->session;
	fast->data_flags = KT_CALL_RECORDED | (callees ? 0 : KT_CALL_TARGET | KT_CALL_ROOT);
	fast->decides = !callees || rule->errors;

	fast->plain_entry = fast->plain_return = kt_clock_is_cheapest() ? fast->mode :
									  KT_FAST_NEVER;
	if (kt_rule_checks_entries(rule, callees))
		fast->plain_entry = KT_FAST_NEVER;
	if (fast->decides && rule->filters_results)
		fast->plain_return = KT_FAST_NEVER;
	return fast->ring->page;
}

/* A rule wants the work that it follows in any task and context. Returns those that have some. */
static u32 add_work(struct kt_cpu *cpu, u32 graphs)
{
	u32 context, all = 0;

	for (context = 0; context < KTRAIL_CONTEXTS; context++) {
		const u32 rules = atomic_read(&cpu->shadow->working[context]) & cpu->choice.live;
		u32 allowed;

		if (!rules)
			continue;
		allowed = rules & ~atomic_read(&cpu->shadow->excluded[context]);
		cpu->wants[context].targets |= allowed;
		cpu->wants[context].callees |= allowed & graphs;
		all |= rules;
	}
	return all;
}

/* After the task has got a shadow stack, or entered or left a graph, an exclusion or an irq boundary. */
void kt_cpu_refresh(struct kt_cpu *cpu)
{
	const struct kt_choice *choice = &cpu->choice;
	const struct kt_shadow *shadow = cpu->shadow;
	u32 context, graphs = 0, inside = 0, wanted = choice->tasks | choice->interrupts;

	if (shadow) {
		graphs = atomic_read(&shadow->inside) & choice->live;
		inside = graphs & ~atomic_read(&shadow->excluded[KTRAIL_CONTEXT_TASK]);
	}
	for (context = 0; context < KTRAIL_CONTEXTS; context++) {
		const u32 allowed = shadow ? ~atomic_read(&shadow->excluded[context]) : U32_MAX;

		cpu->wants[context].targets = (context ? choice->interrupts : choice->tasks) &
					      allowed;
		cpu->wants[context].callees = inside & allowed &
					      (context ? choice->interrupt_callees : U32_MAX);
	}
	if (shadow && unlikely(choice->observers))
		wanted |= add_work(cpu, graphs);
	if (unlikely(READ_ONCE(working_for_us) == current))
		cpu->wants[KTRAIL_CONTEXT_TASK].any = 0;
	cpu->fast.task = shadow && plan_fast_path(cpu) ? current : NULL;
	if (!(wanted | graphs))
		kt_interest_choose(cpu, KT_INTEREST_NONE);
	else
		kt_interest_choose(cpu, READ_ONCE(kt_rules_graph) && !inside ? KT_INTEREST_TARGETS :
									       KT_INTEREST_ALL);
}

void kt_cpu_load_task(struct kt_cpu *cpu)
{
	struct kt_shadow *shadow;

	smp_mb(); /* as in kt_cpu_enter(); from here on, kt_cpu_sync() interrupts this CPU */
	kt_clock_poll();
	shadow = kt_shadow_find(current);
	cpu->task = current;
	cpu->shadow = shadow;
	if (shadow)
		kt_cpu_name_task(cpu);
	kt_rule_choose(&cpu->choice);
	kt_cpu_refresh(cpu);
}

/* A CPU whose task is ignored keeps nothing that kt_cpu_sync() must interrupt it for. */
bool kt_cpu_load_task_if_wanted(struct kt_cpu *cpu)
{
	kt_cpu_load_task(cpu);
	if (READ_ONCE(cpu->ignored) != current || cpu->shadow)
		return true;
	cpu->task = NULL;
	return false;
}

/* The task has recorded its last on this CPU for now. */
void kt_cpu_end_time_slice(struct kt_cpu *cpu, struct kt_shadow *shadow, bool dead)
{
	struct kt_ring *ring;
	u32 left;

	for_each_ring(cpu, ring, left) {
		unsigned int session = __ffs(left);

		/* An empty tree keeps a page only for as long as its task runs. */
		if (!shadow->pending[session].open && shadow->pending[session].chain.first)
			kt_chain_clear(ring->session->chain_pool, &shadow->pending[session].chain);
		kt_shadow_pass_time(shadow, ring->time);
		if (shadow->missed[session] && (dead || !kt_shadow_in_use(shadow))) {
			atomic_add(shadow->missed[session], &ring->missed);
			shadow->missed[session] = 0;
		}
	}
}

/* Returns whether the task keeps its shadow stack. */
bool kt_cpu_unload_shadow(struct kt_cpu *cpu, struct kt_shadow *shadow)
{
	kt_interest_set(cpu, KT_INTEREST_ALL);
	cpu->fast.task = NULL;
	cpu->task = NULL;
	if (!shadow)
		return false;
	kt_cpu_end_time_slice(cpu, shadow, false);
	if (kt_shadow_in_use(shadow))
		return true;
	kt_shadow_release(shadow);
	return false;
}

void kt_cpu_unload_task(struct kt_cpu *cpu)
{
	kt_cpu_unload_shadow(cpu, cpu->task == current ? cpu->shadow : NULL);
}

void kt_cpu_release_dying(struct kt_cpu *cpu)
{
	if (!cpu->dying)
		return;
	kt_shadow_release(cpu->dying);
	cpu->dying = NULL;
}

static void sync_this_cpu(void *unused)
{
	unsigned long flags;
	struct kt_cpu *cpu = kt_cpu_enter(&flags);

	kt_cpu_release_dying(cpu);
	kt_cpu_unload_task(cpu);
	kt_cpu_exit(cpu, flags);
}

static bool must_interrupt(int id, void *unused)
{
	struct kt_cpu *cpu = per_cpu_ptr(&kt_cpus, id);

	/* Pairs with the release in kt_cpu_exit(). */
	if (smp_load_acquire(&cpu->busy) || READ_ONCE(cpu->task) || READ_ONCE(cpu->dying))
		return true;
	WRITE_ONCE(cpu->ignored, NULL);
	WRITE_ONCE(per_cpu(kt_interest, id), KT_INTEREST_ALL);
	return false;
}

/*
 * Waits for every critical section under way, since none can take the interrupt, and has each CPU
 * look at the rules again. One that is in no section and has loaded no task, as is usual outside
 * -C, is not disturbed. The hotplug lock covers CPUs on their way down, which get no interrupts.
 */
void kt_cpu_sync(void)
{
	cpus_read_lock();
	smp_mb(); /* the caller's changes, before we look at any CPU */
	on_each_cpu_cond(must_interrupt, sync_this_cpu, NULL, true);
	cpus_read_unlock();
}

void kt_cpu_own_work(bool begin)
{
	WRITE_ONCE(working_for_us, begin ? current : NULL);
	kt_cpu_sync();
}

void kt_cpu_reset(unsigned int id)
{
	struct kt_cpu *cpu = per_cpu_ptr(&kt_cpus, id);

	kt_cpu_release_dying(cpu);
	cpu->ignored = NULL;
	cpu->outside_graph = NULL;
	per_cpu(kt_interest, id) = KT_INTEREST_ALL;
	cpu->fast.task = NULL;
	cpu->task = NULL;
	cpu->leaving = cpu->arriving = NULL;
}

/* The context of anything but a plain task on its own stack. */
noinline enum ktrail_context kt_interrupt_context(void)
{
	if (in_nmi())
		return KTRAIL_CONTEXT_NMI;
	return in_serving_softirq() && !in_hardirq() ? KTRAIL_CONTEXT_SOFTIRQ :
						       KTRAIL_CONTEXT_HARDIRQ;
}
