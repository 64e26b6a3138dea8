// SPDX-License-Identifier: GPL-2.0
/*
 * Times the real hot path on a function that does nothing, with a rule, a hook and a ring made for
 * the purpose. The function calls the hot path as ftrace would, so that nothing need be patched.
 */
#include <linux/slab.h>

#include "arch.h"
#include "control/cost.h"
#include "core/clock.h"
#include "core/cpu.h"
#include "core/ring.h"
#include "core/rule.h"
#include "core/session.h"
#include "trace/hooks.h"
#include "trace/slow_path.h"

#define ROUNDS 8
#define CALLS 64
#define SITE KT_ARCH_EMPTY_SITE

static struct kt_cost plain, checked; /* by kt_rule_checks_entries() */

struct bench {
	struct kt_session session;
	struct kt_ring ring;
	struct kt_rule rule;
	struct kt_hook_table table;
	struct kt_hook hooks[2];
};

/* Adds up the deltas of the returns, which are the durations of the calls. */
static u64 time_inside(const struct kt_ring *ring, u64 from)
{
	const struct ktrail_record *record = (const void *)(ring->base + from);
	unsigned int i;
	u64 total = 0;

	for (i = 0; i < CALLS; i++)
		total += record[2 * i + 1].delta;
	return total;
}

static void run_round(struct kt_ring *ring, u64 *inside, u64 *whole)
{
	unsigned int i;
	u64 start, from;

	/* The first call starts a block, which has room for all the rest. */
	ring->head = ring->end = ring->limit = 0;
	kt_arch_empty_call(SITE);
	from = ring->head;
	start = kt_clock();
	for (i = 0; i < CALLS; i++)
		kt_arch_empty_call(SITE);
	if (ring->head - from != 2 * CALLS * sizeof(struct ktrail_record))
		return;
	*whole = min(*whole, kt_clock() - start);
	*inside = min(*inside, time_inside(ring, from));
}

/* Interrupts stay off, so the CPU keeps the state that it is given. */
static void run_alone(struct bench *bench, u64 *inside, u64 *whole)
{
	struct kt_hook_table *real = kt_hook_table;
	unsigned long flags;
	struct kt_cpu *cpu;

	local_irq_save(flags);
	cpu = raw_cpu_ptr(&kt_cpus);
	WRITE_ONCE(kt_hook_table, &bench->table);
	kt_rules[0] = &bench->rule;
	cpu->rings[0] = &bench->ring;
	kt_cpu_load_task(cpu);

	cpu->choice.tasks = BIT(0);
	kt_cpu_refresh(cpu);
	run_round(&bench->ring, inside, whole);
	cpu->rings[0] = NULL;
	kt_rules[0] = NULL;
	WRITE_ONCE(kt_hook_table, real);
	kt_cpu_unload_task(cpu);
	local_irq_restore(flags);
}

static void measure(struct bench *bench, u8 depths, struct kt_cost *cost)
{
	u64 inside = U64_MAX, whole = U64_MAX;
	unsigned int round;

	bench->rule.depths = depths;
	for (round = 0; round < ROUNDS; round++)
		run_alone(bench, &inside, &whole);
	if (whole != U64_MAX)
		*cost = (struct kt_cost){ inside / CALLS, whole / CALLS };
}

struct kt_cost kt_cost_of(const struct kt_rule *rule)
{
	return rule && kt_rule_checks_entries(rule, rule->graph) ? checked : plain;
}

void kt_cost_measure(void)
{
	struct bench *bench = plain.whole ? NULL : kzalloc(sizeof(*bench), GFP_KERNEL);

	if (!bench)
		return;
	bench->session.ring_size = KTRAIL_MIN_RING_SIZE;
	bench->session.standing = true;
	bench->session.pid_ns = &init_pid_ns;
	bench->ring.session = &bench->session;
	bench->rule = (struct kt_rule){ .kind = &kt_calls_kind,
					.bit = BIT(0),
					.session_bit = BIT(0),
					.fast_targets = KT_FAST_RECORD };
	bench->table.mask = ARRAY_SIZE(bench->hooks) - 1;
	*kt_hooks_probe(&bench->table, SITE) = (struct kt_hook){
		.site = SITE, .match_key = KT_MATCH_TARGET(BIT(0)), .rules = BIT(0)
	};
	if (!kt_ring_alloc(&bench->ring)) {
		measure(bench, U8_MAX, &plain);
		measure(bench, KTRAIL_MAX_DEPTH, &checked);
	}
	kt_ring_free(&bench->ring);
	kfree(bench);
}
