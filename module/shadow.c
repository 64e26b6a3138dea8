// SPDX-License-Identifier: GPL-2.0
/* The pool of shadow stacks, and putting return addresses back. */
#include <linux/cpu.h>
#include <linux/hash.h>
#include <linux/module.h>
#include <linux/stop_machine.h>
#include <linux/vmalloc.h>

#include "arch.h"
#include "cpu.h"
#include "engine.h"
#include "note.h"
#include "shadow.h"

static unsigned int capacity = 2048;
KT_BOUNDED_PARAM(tasks, capacity, 1, 1 << 18);
MODULE_PARM_DESC(tasks, "Tasks that can be inside hooked calls at once, 4 KiB each (2048)");

/*
 * A task may own any of WINDOW consecutive shadows, starting from a hash of its address. Taking
 * one is then a single cmpxchg, which is safe even in an NMI, and finding it is a short scan.
 */
#define WINDOW 64U

/* In place of an owner that has died. */
#define DISOWNED ((struct task_struct *)1UL)

struct pool {
	struct kt_shadow *shadows;
	struct kt_desk *desks;
	void __percpu *scratch;
	atomic_t *tenants; /* owners whose window starts here: most tasks need no scan */
	struct task_struct *owners[];
};

static struct pool *pool;
static u64 clocks[1024];

#define for_each_candidate(task, i, left)                        \
	for (i = home(task), left = min(capacity, WINDOW); left; \
	     left--, i = i + 1 < capacity ? i + 1 : 0)

static unsigned int home(const struct task_struct *task)
{
	return reciprocal_scale(hash_ptr(task, 32), capacity);
}

struct kt_shadow *kt_shadow_find(const struct task_struct *task)
{
	struct pool *p = READ_ONCE(pool);
	unsigned int i, left;

	if (!p || !atomic_read(&p->tenants[home(task)]))
		return NULL;
	for_each_candidate(task, i, left) {
		if (READ_ONCE(p->owners[i]) == task)
			return &p->shadows[i];
	}
	return NULL;
}

struct kt_shadow *kt_shadow_claim(void)
{
	unsigned int i, left;

	for_each_candidate(current, i, left) {
		if (READ_ONCE(pool->owners[i]) || cmpxchg(&pool->owners[i], NULL, current))
			continue;
		pool->shadows[i].task = current;
		pool->shadows[i].home = home(current);
		atomic_inc(&pool->tenants[home(current)]);
		return &pool->shadows[i];
	}
	return NULL;
}

/* The shadow stays out of the pool, but no task can find it. */
void kt_shadow_disown(struct kt_shadow *shadow)
{
	WRITE_ONCE(pool->owners[shadow - pool->shadows], DISOWNED);
}

static void set_pin(struct kt_shadow *shadow, bool pin)
{
	if (pin == shadow->pins)
		return;
	if (!pin)
		module_put(THIS_MODULE);
	WRITE_ONCE(shadow->pins, pin && try_module_get(THIS_MODULE));
}

static void drop_frames(struct kt_shadow *shadow)
{
	shadow->depth = shadow->edges = 0;
	atomic_set(&shadow->inside, 0);
	atomic_set(&shadow->rootless, 0);
	atomic_set(&shadow->user_calls, 0);
	memset(shadow->muted, 0, sizeof(shadow->muted));
	memset(shadow->open, 0, sizeof(shadow->open));
	if (shadow->desk)
		memset(shadow->desk, 0, offsetof(struct kt_desk, notes));
}

void kt_shadow_release(struct kt_shadow *shadow)
{
	if (kt_shadow_in_use(shadow))
		drop_frames(shadow);
	atomic_set(&shadow->state, KT_SHADOW_RUNNING);
	set_pin(shadow, false);
	WRITE_ONCE(shadow->key, 0);
	atomic_dec(&pool->tenants[shadow->home]);
	/* Pairs with the cmpxchg in kt_shadow_claim(): the next owner finds it clean. */
	smp_store_release(&pool->owners[shadow - pool->shadows], NULL);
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

/* What @slot held before ktrail first changed it, or 0. */
unsigned long kt_shadow_real_return(const struct kt_shadow *shadow, const unsigned long *slot)
{
	unsigned int i;

	for (i = shadow->depth; i--;) {
		if (shadow->frames[i].slot == slot && shadow->frames[i].ret != KT_TRAMPOLINE)
			return shadow->frames[i].ret;
	}
	return 0;
}

/* False if the architecture, or a tracer that swapped after us, keeps our address out of reach. */
static bool restorable(const struct kt_shadow *shadow)
{
	const struct kt_frame *frame, *above = NULL;

	if (!KT_ARCH_PUSHED)
		return !shadow->depth;
	for (frame = shadow->frames + shadow->depth; frame-- > shadow->frames; above = frame) {
		bool shared = above && above->slot == frame->slot;

		if ((shared ? above->ret : READ_ONCE_NOCHECK(*frame->slot)) != KT_TRAMPOLINE)
			return false;
	}
	return true;
}

/* A task that may sleep for ever on frames that cannot be restored must make rmmod fail. */
void kt_shadow_update_pin(struct kt_shadow *shadow)
{
	set_pin(shadow, !restorable(shadow));
}

static bool any_owned(void)
{
	return memchr_inv(pool->owners, 0, array_size(capacity, sizeof(*pool->owners)));
}

static int restore_stopped(void *unused)
{
	unsigned int i, depth;

	for (i = 0; i < capacity; i++) {
		struct kt_shadow *shadow = &pool->shadows[i];

		if (!pool->owners[i] || pool->owners[i] == DISOWNED || !restorable(shadow))
			continue;
		for (depth = shadow->depth; depth--;)
			*shadow->frames[depth].slot = shadow->frames[depth].ret;
		kt_shadow_release(shadow);
	}
	return 0;
}

/*
 * With nothing hooked any more, gives tasks their return addresses back. Returns whether all of
 * them have.
 *
 * A task may be preempted after it has returned into the trampoline but before its frame is
 * popped. If the interrupt overwrote its slot, it is skipped this time. If not, it finds no frame
 * when it goes on, and takes its return address from the slot, which the trampoline leaves intact.
 */
bool kt_shadow_restore_all(void)
{
	lockdep_assert_held(&kt_lock);
	if (!pool)
		return true;
	kt_cpu_sync();
	if (!any_owned())
		return true;
	stop_machine(restore_stopped, NULL, NULL);
	kt_cpu_sync();
	return !any_owned();
}

static void free_pool(struct pool *p)
{
	vfree(p->shadows);
	vfree(p->desks);
	free_percpu(p->scratch);
	vfree(p->tenants);
	vfree(p);
}

unsigned int kt_shadow_capacity(void)
{
	return capacity;
}

int kt_shadow_start(void)
{
	struct pool *p;

	if (pool)
		return 0;
	p = vzalloc(struct_size(p, owners, capacity));
	if (!p)
		return -ENOMEM;
	p->shadows = kt_vzalloc(capacity, sizeof(*p->shadows));
	p->tenants = vzalloc(array_size(capacity, sizeof(*p->tenants)));
	if (!p->shadows || !p->tenants) {
		free_pool(p);
		return -ENOMEM;
	}
	/* Pairs with the address dependency in kt_shadow_find(). */
	smp_store_release(&pool, p);
	return 0;
}

/* Before a rule that makes notes goes live. */
int kt_shadow_start_desks(void)
{
	unsigned int i;

	lockdep_assert_held(&kt_lock);
	if (pool->desks)
		return 0;
	pool->scratch = pool->scratch ?: __alloc_percpu(KT_EVENT_MAX_SIZE, sizeof(u64));
	pool->desks = pool->scratch ? kt_vzalloc(capacity, sizeof(*pool->desks)) : NULL;
	if (!pool->desks)
		return -ENOMEM;
	for_each_possible_cpu(i)
		per_cpu(kt_cpus, i).scratch = per_cpu_ptr(pool->scratch, i);
	/* Pairs with the address dependencies of the shadows' owners. */
	for (i = 0; i < capacity; i++)
		smp_store_release(&pool->shadows[i].desk, &pool->desks[i]);
	return 0;
}

void kt_shadow_stop(void)
{
	struct pool *p = pool;

	if (!p)
		return;
	WRITE_ONCE(pool, NULL);
	kt_cpu_sync();
	free_pool(p);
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

/* The session records nothing any more; make its id fit for the next one. */
void kt_shadow_forget_session(unsigned int session)
{
	struct kt_shadow *shadow;

	lockdep_assert_held(&kt_lock);
	for (shadow = pool->shadows; shadow < pool->shadows + capacity; shadow++) {
		kt_shadow_forget_calls(shadow, session);
		WRITE_ONCE(shadow->missed[session], 0);
		if (shadow->desk)
			shadow->desk->holds[session] = (struct kt_hold){};
	}
}

/* Likewise for rules. A shadow that went back to the pool since they stopped has their bits too. */
void kt_shadow_forget_rules(u32 rules)
{
	struct kt_shadow *shadow;
	unsigned int context;

	lockdep_assert_held(&kt_lock);
	for (shadow = pool->shadows; shadow < pool->shadows + capacity; shadow++) {
		atomic_andnot(rules, &shadow->inside);
		atomic_andnot(rules, &shadow->rootless);
		atomic_andnot(rules, &shadow->user_calls);
		for (context = 0; context < KTRAIL_CONTEXTS; context++)
			atomic_andnot(rules, &shadow->muted[context]);
	}
}

/* Steps through the shadows that are in use. Their owners go on changing them. */
struct kt_shadow *kt_shadow_next(unsigned int *cursor)
{
	lockdep_assert_held(&kt_lock);
	while (pool && *cursor < capacity) {
		if (READ_ONCE(pool->owners[(*cursor)++]))
			return &pool->shadows[*cursor - 1];
	}
	return NULL;
}

/* A CPU that comes back starts its idle task's stack afresh, abandoning the calls on it. */
void kt_shadow_reset_idle(unsigned int cpu)
{
	struct pool *p = READ_ONCE(pool);
	unsigned int i;

	for (i = 0; p && i < capacity; i++) {
		if (READ_ONCE(p->shadows[i].key) == (KT_KEY_IDLE | cpu))
			kt_shadow_release(&p->shadows[i]);
	}
}
