// SPDX-License-Identifier: GPL-2.0
/* Taking, searching and giving back shadow stacks. */
#include <linux/module.h>

#include "arch.h"
#include "core/cpu.h"
#include "core/event.h"
#include "core/lock.h"
#include "core/pool.h"
#include "core/shadow.h"
#include "core/unwritten.h"

struct kt_pool kt_shadows;
static void __percpu *scratch;
static u64 clocks[1024];

struct kt_shadow *kt_shadow_claim(void)
{
	struct kt_shadow *shadow = kt_pool_claim(&kt_shadows, (unsigned long)current);

	if (!shadow)
		return NULL;
	shadow->task = current;

	WRITE_ONCE(shadow->cpu, raw_smp_processor_id());
	return shadow;
}

/* A task that may sleep for ever on frames that cannot be restored must make rmmod fail. */
void kt_shadow_pin(struct kt_shadow *shadow, bool pin)
{
	if (pin == shadow->pins)
		return;
	if (!pin)
		module_put(THIS_MODULE);
	WRITE_ONCE(shadow->pins, pin && try_module_get(THIS_MODULE));
}

/* No call will return through them. */
void kt_shadow_drop_frames(struct kt_shadow *shadow)
{
	shadow->depth = shadow->irq_boundaries = 0;
	shadow->data_stack.top = shadow->data_stack.end = 0;
	atomic_set(&shadow->inside, 0);
	atomic_set(&shadow->root_dropped, 0);
	atomic_set(&shadow->user_calls, 0);
	memset(shadow->excluded, 0, sizeof(shadow->excluded));
	memset(shadow->working, 0, sizeof(shadow->working));
	memset(shadow->open, 0, sizeof(shadow->open));
	kt_shadow_pin(shadow, false);
}

void kt_shadow_release(struct kt_shadow *shadow)
{
	if (kt_shadow_in_use(shadow)) {
		kt_shadow_drop_frames(shadow);
		atomic_set(&shadow->backlogs, 0);
		memset(shadow->pending, 0, sizeof(shadow->pending));
	}
	kt_shadow_pin(shadow, false);
	shadow->orphan = false;
	kt_pool_disown(shadow);
	/* Pairs with kt_offcpu_end(): a task that was waiting for it now finds none. */
	smp_store_release(&shadow->state, 0);
	kt_pool_release(&kt_shadows, shadow);
}

/* The time of the task's last record. Tasks that share one only see their clocks agree. */
static u64 *clock_of(const struct kt_shadow *shadow)
{
	return &clocks[hash_ptr(shadow->task, ilog2(ARRAY_SIZE(clocks)))];
}

u64 kt_shadow_time(const struct kt_shadow *shadow)
{
	return READ_ONCE(*clock_of(shadow));
}

void kt_shadow_pass_time(const struct kt_shadow *shadow, u64 time)
{
	if (time > kt_shadow_time(shadow))
		WRITE_ONCE(*clock_of(shadow), time);
}

/* What @slot held before ktrail last changed it, or 0. */
unsigned long kt_shadow_real_return(const struct kt_shadow *shadow, const unsigned long *slot)
{
	unsigned int i;

	for (i = shadow->depth; i--;) {
		if (shadow->frames[i].slot == slot && shadow->frames[i].ret != KT_TRAMPOLINE)
			return shadow->frames[i].ret;
	}
	return 0;
}

/*
 * A function keeps its return address, or a copy, in its own stack frame. So a @word of a stack
 * belongs to the nearest slot at or above it. Of the frames with that slot, this gives the first.
 */
const struct kt_frame *kt_shadow_frame_above(const struct kt_shadow *shadow, const void *word)
{
	const struct kt_frame *frame, *best = NULL;
	unsigned long nearest = THREAD_SIZE;

	for (frame = shadow->frames + READ_ONCE(shadow->depth); frame-- > shadow->frames;) {
		const unsigned long distance = (unsigned long)frame->slot - (unsigned long)word;

		if (distance <= nearest) {
			nearest = distance;
			best = frame;
		}
	}
	return best;
}

int kt_shadow_start(void)
{
	unsigned int cpu;

	BUILD_BUG_ON(sizeof(struct kt_pool_item) + sizeof(struct kt_shadow) > SZ_8K);
	memset(clocks, 0, sizeof(clocks));
	scratch = scratch ?: __alloc_percpu(KT_EVENT_MAX_SIZE, sizeof(u64));
	if (!scratch)
		return -ENOMEM;
	for_each_possible_cpu(cpu)
		per_cpu(kt_cpus, cpu).scratch = per_cpu_ptr(scratch, cpu);
	return kt_shadows.index ? 0 : kt_pool_start(&kt_shadows, sizeof(struct kt_shadow));
}

void kt_shadow_stop(void)
{
	kt_pool_free(&kt_shadows);
	free_percpu(scratch);
	scratch = NULL;
}

/* The session will record no return of the calls that are in flight. */
void kt_shadow_forget_calls(struct kt_shadow *shadow, unsigned int session)
{
	unsigned int depth;

	/* Atomic, so as not to undo a frame that the owner pushes meanwhile. */
	for (depth = READ_ONCE(shadow->depth); depth--;)
		atomic_andnot(BIT(session), (atomic_t *)&shadow->frames[depth].sessions);
	memset(shadow->open[session], 0, sizeof(shadow->open[session]));
}

/* Free ones too: one that has only just gone back to the pool still has what is to be cleared. */
#define for_each_shadow(shadow, id)                          \
	for (id = 0; id < READ_ONCE(kt_shadows.count); id++) \
		for (shadow = kt_pool_memory(&kt_shadows, id); shadow; shadow = NULL)

static bool is_exiting(const struct kt_shadow *shadow, unsigned int session)
{
	const struct task_struct *task = READ_ONCE(shadow->task);
	bool exiting;

	/* A task is found until its last switch, and is freed a grace period after that. */
	rcu_read_lock();
	exiting = kt_shadow_has_calls(shadow, session) && kt_shadow_find(task) == shadow &&
		  READ_ONCE(task->exit_state);
	rcu_read_unlock();
	return exiting;
}

/*
 * A task wakes its parent shortly before its last switch, which is where its death is recorded.
 * If the parent stopped the session in between, the task's open calls would seem to be running.
 */
void kt_shadow_await_exits(unsigned int session)
{
	const unsigned long deadline = jiffies + HZ;
	const struct kt_shadow *shadow;
	u32 id = 0;

	lockdep_assert_held(&kt_lock);
	while ((shadow = kt_shadow_next(&id))) {
		while (is_exiting(shadow, session) && time_before(jiffies, deadline))
			schedule_timeout_uninterruptible(1);
	}
}

/* The session records nothing any more; make its id fit for the next one. */
void kt_shadow_forget_session(unsigned int session)
{
	struct kt_shadow *shadow;
	u32 id;

	lockdep_assert_held(&kt_lock);
	for_each_shadow(shadow, id)
	{
		kt_shadow_forget_calls(shadow, session);
		WRITE_ONCE(shadow->missed[session], 0);
		shadow->pending[session] = (struct kt_pending){};
		atomic_andnot(BIT(session), &shadow->backlogs);
	}
}

/* Likewise for rules. */
void kt_shadow_forget_rules(u32 rules)
{
	struct kt_shadow *shadow;
	u32 id, context;

	lockdep_assert_held(&kt_lock);
	for_each_shadow(shadow, id)
	{
		atomic_andnot(rules, &shadow->inside);
		atomic_andnot(rules, &shadow->root_dropped);
		atomic_andnot(rules, &shadow->user_calls);
		atomic_andnot(rules, &shadow->waiting);
		for (context = 0; context < KTRAIL_CONTEXTS; context++) {
			atomic_andnot(rules, &shadow->excluded[context]);
			atomic_andnot(rules, &shadow->working[context]);
		}
	}
}

struct kt_shadow *kt_shadow_next(unsigned int *cursor)
{
	struct kt_shadow *shadow = NULL;

	while (!shadow && *cursor < READ_ONCE(kt_shadows.count))
		shadow = kt_pool_at(&kt_shadows, (*cursor)++);
	return shadow;
}
