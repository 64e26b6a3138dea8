// SPDX-License-Identifier: GPL-2.0
/* Hands work off in each of the kernel's ways, and in ways that come to nothing. One at a time. */
#include <linux/completion.h>
#include <linux/delay.h>
#include <linux/interrupt.h>
#include <linux/kthread.h>
#include <linux/mutex.h>
#include <linux/workqueue.h>

#include "shapes.h"
#include "timer.h"

#define DELAY_MS 20

static DECLARE_COMPLETION(done);
static DECLARE_COMPLETION(gate);
static DEFINE_MUTEX(lock);
static struct workqueue_struct *queue;
static struct kthread_worker *worker;
static struct hrtimer hrtimer;
static struct rcu_head rcu;
static unsigned int hold_ms, repeats;

static __always_inline void finish(void)
{
	shape_leaf(0);
	complete(&done);
	barrier();
}

static opaque void on_work(struct work_struct *unused)
{
	finish();
}

static opaque void on_kthread_work(struct kthread_work *unused)
{
	finish();
}

static opaque void on_timer(struct timer_list *unused)
{
	finish();
}

static opaque enum hrtimer_restart on_hrtimer(struct hrtimer *unused)
{
	finish();
	return HRTIMER_NORESTART;
}

static opaque void on_tasklet(struct tasklet_struct *unused)
{
	finish();
}

static opaque void on_rcu(struct rcu_head *unused)
{
	finish();
}

static opaque void on_ipi(void *unused)
{
	finish();
}

static opaque void on_gate(struct work_struct *unused)
{
	wait_for_completion(&gate);
}

static opaque void on_other_work(struct work_struct *unused)
{
	shape_leaf(1);
}

static opaque void on_lock_work(struct work_struct *unused)
{
	mutex_lock(&lock);
	complete(&done);
	sleep_at_least(hold_ms);
	mutex_unlock(&lock);
}

static opaque void on_repeat(struct work_struct *work)
{
	if (--repeats)
		queue_work(queue, work);
	else
		finish();
}

static DECLARE_WORK(work, on_work);
static DECLARE_WORK(gate_work, on_gate);
static DECLARE_WORK(other_work, on_other_work);
static DECLARE_WORK(lock_work, on_lock_work);
static DECLARE_WORK(repeat_work, on_repeat);
static DECLARE_DELAYED_WORK(delayed, on_work);
static DEFINE_KTHREAD_WORK(kthread_work, on_kthread_work);
static DEFINE_TIMER(timer, on_timer);
static DECLARE_TASKLET(tasklet, on_tasklet);

/* tests/guest/test_async.py has the same order. */
enum way {
	BY_WORKQUEUE,
	BY_DELAYED,
	BY_KTHREAD,
	BY_TIMER,
	BY_HRTIMER,
	BY_TASKLET,
	BY_RCU,
	BY_IPI,
	BY_REPEAT,
};

static opaque void handoff_send(enum way way)
{
	repeats = 5;
	if (way == BY_WORKQUEUE || way == BY_REPEAT)
		queue_work(queue, way == BY_REPEAT ? &repeat_work : &work);
	else if (way == BY_DELAYED)
		queue_delayed_work(queue, &delayed, msecs_to_jiffies(DELAY_MS));
	else if (way == BY_KTHREAD)
		kthread_queue_work(worker, &kthread_work);
	else if (way == BY_TIMER)
		mod_timer(&timer, jiffies + msecs_to_jiffies(DELAY_MS));
	else if (way == BY_HRTIMER)
		hrtimer_start(&hrtimer, ms_to_ktime(DELAY_MS), HRTIMER_MODE_REL);
	else if (way == BY_TASKLET)
		tasklet_schedule(&tasklet);
	else if (way == BY_RCU)
		call_rcu(&rcu, on_rcu);
	else
		smp_call_function_single(!raw_smp_processor_id(), on_ipi, &hrtimer, false);
	barrier();
}

opaque u64 handoff_wait(u64 way)
{
	handoff_send(way);
	wait_for_completion(&done);
	return effectful(way);
}

/* The timer is pinned, so its interrupt strikes this call. */
opaque u64 handoff_spin(u64 unused)
{
	hrtimer_start(&hrtimer, ms_to_ktime(DELAY_MS), HRTIMER_MODE_REL_PINNED);
	while (!READ_ONCE(done.done))
		cpu_relax();
	wait_for_completion(&done);
	return effectful(0);
}

/* Hands work off, sleeps for the given ms, and fails if that is odd. The work may come later. */
static opaque long handoff_briefly(u64 ms)
{
	handoff_send(BY_HRTIMER);
	if (ms)
		sleep_at_least(ms);
	return effectful(ms % 2 ? -EIO : 0);
}

u64 call_handoff_briefly(u64 ms)
{
	handoff_briefly(ms);
	wait_for_completion(&done);
	return ms;
}

/*
 * While the queue is held up: cancelled work, work that is queued twice, and a cancelled timer.
 * The last timer must outlast the guest, or it would call a shape during some other test.
 */
static opaque void handoff_fates(void)
{
	queue_work(queue, &work);
	cancel_work_sync(&work);
	handoff_send(BY_WORKQUEUE);
	queue_work(queue, &work);
	hrtimer_start(&hrtimer, ms_to_ktime(100000), HRTIMER_MODE_REL);
	hrtimer_cancel(&hrtimer);
	mod_timer(&timer, jiffies + 24 * 3600 * HZ);
	barrier();
}

/* Other work runs on the same kworker, before and after. The timer stays pending. */
u64 call_handoff_fates(u64 unused)
{
	queue_work(queue, &gate_work);
	handoff_fates();
	queue_work(queue, &other_work);
	complete(&gate);
	wait_for_completion(&done);
	flush_workqueue(queue);
	return 0;
}

static opaque void handoff_lock(void)
{
	mutex_lock(&lock);
	mutex_unlock(&lock);
	barrier();
}

/* The work has taken the lock and gone to sleep before the call begins. */
u64 call_handoff_lock(u64 ms)
{
	hold_ms = ms;
	queue_work(queue, &lock_work);
	wait_for_completion(&done);
	msleep(DELAY_MS);
	handoff_lock();
	return ms;
}

/* A hand-off and its cancellation, with no switch. */
u64 call_handoff_timer(u64 unused)
{
	hrtimer_start(&hrtimer, ms_to_ktime(100000), HRTIMER_MODE_REL);
	return hrtimer_cancel(&hrtimer);
}

int handoffs_init(void)
{
	timer_prepare(&hrtimer, on_hrtimer, HRTIMER_MODE_REL);
	queue = alloc_ordered_workqueue("ktrail-test", 0);
	if (!queue)
		return -ENOMEM;
	worker = worker_start("ktrail-test-k");
	if (IS_ERR(worker))
		destroy_workqueue(queue);
	return PTR_ERR_OR_ZERO(worker);
}

void handoffs_shutdown(void)
{
	timer_stop(&timer);
	hrtimer_cancel(&hrtimer);
	tasklet_kill(&tasklet);
	rcu_barrier();
	kthread_destroy_worker(worker);
	destroy_workqueue(queue);
}
