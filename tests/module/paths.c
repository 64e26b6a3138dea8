// SPDX-License-Identifier: GPL-2.0
/* The ways to reach a shape: contexts and stack layouts that an unwinder has to cope with. */
#include <linux/completion.h>
#include <linux/sched.h>
#include <linux/slab.h>
#include <linux/sched/signal.h>
#include <linux/string.h>
#include <linux/workqueue.h>

#include "shapes.h"
#include "timer.h"

#define DEEP_FRAMES 40
#define TIMER_DELAY_NS 100000

/* A job that runs in another context while its task waits. */
struct errand {
	struct job *job;
	struct completion done;
	struct hrtimer timer;
	struct work_struct work;
};

/* Now and then in a very long job. */
static bool is_killed(const struct job *job, u64 turn)
{
	/* ftrace cannot drop a callback until every task has slept, left the kernel or said this. */
	if (turn % 1024 == 1023 && in_task())
		rcu_note_voluntary_context_switch(current);
	if (!turn || (!job->shape->sleeps && turn % (1 << 20)) || !in_task())
		return false;
	cond_resched();
	return fatal_signal_pending(current);
}

static opaque int path_direct(struct job *job)
{
	u64 i;

	/* If Clang knew the first turn, it would give that a call of its own, and so another stack. */
	for (i = effectful(0); i < job->count && !is_killed(job, i); i++)
		job->result += job->shape->call(job->arg);
	return 0;
}

/* A frame whose size depends on the argument, so that it must be unwound through rbp. */
static opaque int path_alloca(struct job *job)
{
	void *room = __builtin_alloca(16 + job->arg % 1024);

	barrier_data(room);
	return no_tail_call(path_direct(job));
}

/* Two callers with frames of one size: only the return address tells them apart. */
static opaque int path_left(struct job *job)
{
	return no_tail_call(path_direct(job));
}

static opaque int path_right(struct job *job)
{
	return no_tail_call(path_direct(job));
}

static opaque int path_descend(struct job *job, unsigned int frames)
{
	return frames > 1 ? no_tail_call(path_descend(job, frames - 1)) :
			    no_tail_call(path_direct(job));
}

static int path_deep(struct job *job)
{
	return path_descend(job, DEEP_FRAMES);
}

static int path_zero(struct job *job, u64 turns);
static int path_one(struct job *job, u64 turns);

static __always_inline int path_turn(struct job *job, u64 turns)
{
	if (turns <= 1)
		return path_direct(job);
	return turns & 1 ? path_one(job, turns >> 1) : path_zero(job, turns >> 1);
}

static opaque int path_zero(struct job *job, u64 turns)
{
	return no_tail_call(path_turn(job, turns));
}

static opaque int path_one(struct job *job, u64 turns)
{
	return no_tail_call(path_turn(job, turns));
}

/*
 * Gives every call a stack of its own. Call i passes through one frame for each binary digit of
 * arg + i after the leading one, and the frames spell that number, nearest caller first.
 */
static opaque int path_maze(struct job *job)
{
	struct job step = { .shape = job->shape, .count = 1, .arg = job->arg };
	u64 i;

	for (i = 0; i < job->count; i++)
		path_turn(&step, job->arg + i);
	job->result = step.result;
	return 0;
}

static enum hrtimer_restart path_timer(struct hrtimer *timer)
{
	struct errand *errand = container_of(timer, struct errand, timer);

	path_direct(errand->job);
	complete(&errand->done);
	return HRTIMER_NORESTART;
}

static void path_worker(struct work_struct *work)
{
	struct errand *errand = container_of(work, struct errand, work);

	path_direct(errand->job);
	complete(&errand->done);
}

static struct errand *errand_new(struct job *job)
{
	struct errand *errand = kzalloc(sizeof(*errand), GFP_KERNEL);

	if (errand) {
		errand->job = job;
		init_completion(&errand->done);
	}
	return errand;
}

/* Spins meanwhile, so that the interrupt lands on the calling task. */
static opaque int path_interrupted(struct job *job, enum hrtimer_mode mode)
{
	struct errand *errand;

	if (job->shape->sleeps)
		return -EINVAL;
	errand = errand_new(job);
	if (!errand)
		return -ENOMEM;
	timer_prepare(&errand->timer, path_timer, mode);
	migrate_disable();
	hrtimer_start(&errand->timer, TIMER_DELAY_NS, mode);
	while (!completion_done(&errand->done))
		cond_resched();
	migrate_enable();
	hrtimer_cancel(&errand->timer);
	kfree(errand);
	return 0;
}

static int path_hardirq(struct job *job)
{
	return path_interrupted(job, HRTIMER_MODE_REL_PINNED_HARD);
}

static int path_softirq(struct job *job)
{
	return path_interrupted(job, HRTIMER_MODE_REL_PINNED_SOFT);
}

static int path_kworker(struct job *job)
{
	struct errand *errand = errand_new(job);

	if (!errand)
		return -ENOMEM;
	INIT_WORK(&errand->work, path_worker);
	queue_work(system_unbound_wq, &errand->work);
	wait_for_completion(&errand->done);
	kfree(errand);
	return 0;
}

static const struct {
	const char *name;
	int (*run)(struct job *job);
} paths[] = {
	{ "direct", path_direct },   { "alloca", path_alloca },	  { "left", path_left },
	{ "right", path_right },     { "deep", path_deep },	  { "maze", path_maze },
	{ "hardirq", path_hardirq }, { "softirq", path_softirq }, { "kworker", path_kworker },
};

opaque int path_run(const char *name, struct job *job)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(paths); i++)
		if (!strcmp(paths[i].name, name))
			return no_tail_call(paths[i].run(job));
	return -ENOENT;
}
