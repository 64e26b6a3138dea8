// SPDX-License-Identifier: GPL-2.0
/* Sessions and their rings, as CPUs come online. */
#include <linux/cpu.h>
#include <linux/cpuhotplug.h>
#include <linux/mm.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "control/reclaim.h"
#include "control/session.h"
#include "control/sweep.h"
#include "control/tracing.h"
#include "core/chain.h"
#include "core/cpu.h"
#include "core/error.h"
#include "core/lock.h"
#include "core/memory.h"
#include "core/ring.h"
#include "core/session.h"
#include "core/shadow.h"
#include "core/stack.h"

/* Those that record. Changed under both kt_lock and the hotplug lock; either will do to read. */
static struct kt_session *sessions[KTRAIL_MAX_SESSIONS];
static enum cpuhp_state hotplug_state;
static unsigned int count;

static void wake(struct irq_work *work)
{
	wake_up_interruptible(&container_of(work, struct kt_session, wake)->readers);
}

bool kt_session_filling(const struct kt_session *session)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		if (!session->standing && kt_ring_filling(per_cpu_ptr(session->rings, cpu)))
			return true;
	}
	return false;
}

/* With the hotplug lock held, as for plug(). */
static int add_ring(struct kt_session *session, unsigned int cpu)
{
	struct kt_ring *ring = per_cpu_ptr(session->rings, cpu);

	if (ring->page)
		return 0;
	if (kt_ring_alloc(ring))
		return -ENOMEM;
	/* Pairs with the reader's acquire: it can map the ring by now. */
	smp_store_release(&session->page->rings, ++session->ring_count);
	return 0;
}

/* Runs before the CPU does. Without memory it comes up all the same, and its calls are counted. */
static int prepare_cpu(unsigned int cpu)
{
	unsigned int id;

	kt_cpu_reset(cpu);
	for (id = 0; id < KTRAIL_MAX_SESSIONS; id++) {
		if (sessions[id])
			add_ring(sessions[id], cpu);
	}
	return 0;
}

static int on_cpu_dead(unsigned int cpu)
{
	kt_reclaim_cpu(cpu);
	return 0;
}

static void plug(struct kt_session *session, bool in)
{
	unsigned int cpu;

	sessions[session->id] = in ? session : NULL;
	session->recording = in;
	/* Pairs with the address dependency in whichever CPU takes the ring. */
	for_each_possible_cpu(cpu)
		smp_store_release(&per_cpu(kt_cpus, cpu).rings[session->id],
				  in ? per_cpu_ptr(session->rings, cpu) : NULL);
	WRITE_ONCE(kt_cpu_sessions, kt_cpu_sessions ^ BIT(session->id));
}

static int open_rings(struct kt_session *session)
{
	unsigned int cpu;
	int err = 0;

	for_each_possible_cpu(cpu)
		per_cpu_ptr(session->rings, cpu)->session = session;
	cpus_read_lock();
	for_each_online_cpu(cpu)
		err = err ?: add_ring(session, cpu);
	if (!err)
		plug(session, true);
	cpus_read_unlock();
	return err;
}

static int check_sizes(struct kt_sizes sizes, struct netlink_ext_ack *ack)
{
	const u32 size = sizes.ring;

	if (!is_power_of_2(size) || size < KTRAIL_MIN_RING_SIZE || size > KTRAIL_MAX_RING_SIZE)
		return kt_fail(ack, -EINVAL,
			       "a ring's size is a power of two from 16 KiB to 1 GiB");
	if (sizes.table && (!PAGE_ALIGNED(sizes.table) || sizes.table < KTRAIL_MIN_TABLE_SIZE ||
			    sizes.table > KTRAIL_MAX_TABLE_SIZE))
		return kt_fail(ack, -EINVAL,
			       "a table's size is whole pages, from 256 KiB to 1 GiB");
	if (!kt_can_spare(((u64)size + sizes.table) * num_online_cpus()))
		return kt_fail(ack, -ENOMEM,
			       "the rings would take over half of the available memory; lower -b");
	return 0;
}

static int free_id(struct netlink_ext_ack *ack)
{
	unsigned int id;

	for (id = KT_STANDING_SESSION + 1; id < KTRAIL_MAX_SESSIONS; id++) {
		if (!sessions[id])
			return id;
	}
	BUILD_BUG_ON(KTRAIL_MAX_SESSIONS - 1 != 15);
	return kt_fail(ack, -ENOSPC, "15 traces are running, which is the limit; end one");
}

struct kt_session *kt_session_new(bool standing, struct kt_sizes sizes, struct netlink_ext_ack *ack)
{
	const int id = standing ? KT_STANDING_SESSION : free_id(ack);
	struct kt_session *session;
	int err;

	lockdep_assert_held(&kt_lock);
	err = id < 0 ? id : check_sizes(sizes, ack);
	if (err)
		return ERR_PTR(err);
	if (kt_tracing_get())
		return ERR_PTR(kt_fail_for_tables(ack));
	session = kzalloc(sizeof(*session), GFP_KERNEL);
	if (!session) {
		kt_tracing_put();
		return ERR_PTR(-ENOMEM);
	}
	count++;
	session->id = id;
	session->users = 1;
	session->standing = standing;
	session->ring_size = sizes.ring;
	session->table_size = sizes.table;
	session->user_bytes = sizes.user_bytes;
	session->pid_ns = get_pid_ns(task_active_pid_ns(current));
	/* Not a hard irq_work: on PREEMPT_RT, waking takes a lock that sleeps. */
	init_irq_work(&session->wake, wake);
	init_waitqueue_head(&session->readers);
	session->rings = alloc_percpu(struct kt_ring);
	session->page = vmalloc_user(PAGE_SIZE);
	session->stacks = kt_stacks_new();
	if (!session->rings || !session->page || !session->stacks || open_rings(session)) {
		kt_session_put(session);
		return ERR_PTR(-ENOMEM);
	}
	return session;
}

/* The rings stay readable. Calls in flight return without a record. */
void kt_session_stop(struct kt_session *session)
{
	lockdep_assert_held(&kt_lock);
	if (!session->recording)
		return;
	cpus_read_lock();
	plug(session, false);
	cpus_read_unlock();
	kt_cpu_sync();
	kt_shadow_forget_session(session->id);
	/* A return may have read its frame's sessions just before that. */
	kt_cpu_sync();
}

void kt_session_put(struct kt_session *session)
{
	unsigned int cpu;

	lockdep_assert_held(&kt_lock);
	if (--session->users)
		return;
	kt_session_stop(session);
	irq_work_sync(&session->wake);
	for_each_possible_cpu(cpu) {
		if (session->rings)
			kt_ring_free(per_cpu_ptr(session->rings, cpu));
	}
	free_percpu(session->rings);
	kt_chain_pool_free(session->chain_pool);
	kt_stacks_free(session->stacks);
	vfree(session->page);
	put_pid_ns(session->pid_ns);
	kfree(session);
	count--;
	kt_sweep_request();
	kt_tracing_put();
}

unsigned int kt_session_count(void)
{
	return count;
}

int __init kt_session_init(void)
{
	int state = cpuhp_setup_state_nocalls(CPUHP_BP_PREPARE_DYN, "ktrail:prepare", prepare_cpu,
					      on_cpu_dead);

	if (state < 0)
		return state;
	hotplug_state = state;
	return 0;
}

void kt_session_exit(void)
{
	cpuhp_remove_state_nocalls(hotplug_state);
}
