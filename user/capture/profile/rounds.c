// SPDX-License-Identifier: GPL-2.0
/* Looks at every wanted thread once a period, through /proc, in a thread of its own. */
#include "capture/profile/rounds.h"

#include "base/alloc.h"
#include "base/thread.h"
#include "base/units.h"
#include "capture/profile/states.h"
#include "os/process.h"

/* While this much waits to be named, rounds are missed. */
#define MAX_QUEUE (256 << 20)

static struct last_seen *last_seen(struct rounds *rounds, uint32_t tid)
{
	if (!map_get(&rounds->by_tid, tid)) {
		array_push(&rounds->seen, (struct last_seen){ 0 });
		map_set(&rounds->by_tid, tid, rounds->seen.count);
	}
	return &rounds->seen.items[map_get(&rounds->by_tid, tid) - 1];
}

static bool is_wanted(const struct profile_plan *plan, const struct proc_stat *stat)
{
	uint32_t states = plan->states ?: ~(uint32_t)(STATE_IDLE | STATE_PARKED | STATE_ZOMBIE);
	struct whom names = { .comms = plan->rule.whom.comms };

	if (plan->idle)
		states |= STATE_IDLE | STATE_PARKED;
	return states & state_of_letter(stat->state)->bit &&
	       whom_matches_cpu(&plan->rule.whom, stat->cpu) &&
	       whom_matches_task(&names, &(struct task){ .comm = stat->comm });
}

/* The process may have gone by the time that its stack is named, so its files are opened now. */
static void update_mappings(struct rounds *rounds, const struct thread_sample *sample)
{
	struct last_seen *process = last_seen(rounds, sample->id.pid);

	if (sample->stat.state == 'R' || rounds->plan->stack.stacks == STACKS_KERNEL ||
	    process->layout == sample->stat.layout)
		return;
	process->layout = sample->stat.layout;
	symbols_rescan(rounds->symbols, sample->id.pid, sample->time);
}

static bool sample_thread(struct rounds *rounds, struct thread_sample *sample)
{
	struct thread_id id = sample->id;
	struct snapshot snapshot;
	struct last_seen *seen;
	uint64_t progress;

	if (!proc_stat(id.pid, id.tid, &sample->stat) || !is_wanted(rounds->plan, &sample->stat))
		return false;
	progress = snapshot_progress(id.pid, id.tid);
	seen = last_seen(rounds, id.tid);
	if (progress && progress == seen->progress && sample->stat.state == seen->state)
		return true;
	update_mappings(rounds, sample);
	if (!snapshot_take(&rounds->plan->stack, id.pid, id.tid, &snapshot) ||
	    !is_wanted(rounds->plan, &snapshot.stat)) {
		snapshot_release(&snapshot);
		return false;
	}
	seen = last_seen(rounds, id.tid);
	seen->progress = progress;
	seen->state = snapshot.stat.state;
	sample->snapshot = xmalloc(sizeof(snapshot));
	*sample->snapshot = snapshot;
	return true;
}

/* Called with the lock, which is dropped while /proc is read. */
static void take_round(struct rounds *rounds)
{
	struct round_batch *queue = &rounds->queue;
	uint64_t time = monotonic_ns();

	pthread_mutex_unlock(&rounds->lock);
	census_take(&rounds->census);
	for (size_t i = 0; i < rounds->census.threads.count; i++) {
		struct thread_sample sample = { rounds->census.threads.items[i], time };

		if (!sample_thread(rounds, &sample))
			continue;
		pthread_mutex_lock(&rounds->lock);
		array_push(&queue->samples, sample);
		queue->size += sizeof(sample);
		if (sample.snapshot)
			queue->size += sizeof(*sample.snapshot) + sample.snapshot->user_size;
		pthread_mutex_unlock(&rounds->lock);
	}
	pthread_mutex_lock(&rounds->lock);
	queue->taken++;
}

static void *run(void *context)
{
	struct rounds *rounds = context;
	uint64_t start = clock_ns(CLOCK_MONOTONIC), next;

	pthread_mutex_lock(&rounds->lock);
	do {
		rounds->queue.due = (clock_ns(CLOCK_MONOTONIC) - start) / rounds->period + 1;
		next = start + rounds->queue.due * rounds->period;
		if (rounds->queue.size < MAX_QUEUE)
			take_round(rounds);
		while (!rounds->stopping &&
		       !pthread_cond_clockwait(&rounds->stop, &rounds->lock, CLOCK_MONOTONIC,
					       &(struct timespec){ next / NS_PER_S,
								   next % NS_PER_S }))
			;
	} while (!rounds->stopping);
	pthread_mutex_unlock(&rounds->lock);
	return NULL;
}

int rounds_start(struct rounds *rounds)
{
	rounds->started = !thread_start(&rounds->thread, run, rounds);
	return rounds->started ? 0 : -1;
}

void rounds_stop(struct rounds *rounds)
{
	if (!rounds->started)
		return;
	pthread_mutex_lock(&rounds->lock);
	rounds->stopping = true;
	pthread_cond_signal(&rounds->stop);
	pthread_mutex_unlock(&rounds->lock);
	pthread_join(rounds->thread, NULL);
	rounds->started = false;
}

struct round_batch rounds_take(struct rounds *rounds)
{
	struct round_batch batch;

	pthread_mutex_lock(&rounds->lock);
	batch = rounds->queue;
	rounds->queue = (struct round_batch){ .taken = batch.taken, .due = batch.due };
	pthread_mutex_unlock(&rounds->lock);
	return batch;
}

void rounds_release(struct rounds *rounds)
{
	rounds_stop(rounds);
	for (size_t i = 0; i < rounds->queue.samples.count; i++) {
		struct snapshot *snapshot = rounds->queue.samples.items[i].snapshot;

		if (snapshot)
			snapshot_release(snapshot);
		free(snapshot);
	}
	array_free(&rounds->queue.samples);
	census_release(&rounds->census);
	array_free(&rounds->seen);
	map_free(&rounds->by_tid);
}
