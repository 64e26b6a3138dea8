// SPDX-License-Identifier: GPL-2.0
/* Polls /proc for the state of every wanted thread, once a period. */
#include "capture/profile/proc_poller.h"

#include "base/alloc.h"
#include "base/thread.h"
#include "base/units.h"
#include "capture/profile/states.h"
#include "os/process.h"

/* While this much waits to be named, rounds are missed. */
#define MAX_QUEUE (256 << 20)

static struct last_seen *last_seen(struct proc_poller *poller, uint32_t tid)
{
	if (!map_get(&poller->by_tid, tid)) {
		array_push(&poller->seen, (struct last_seen){ 0 });
		map_set(&poller->by_tid, tid, poller->seen.count);
	}
	return &poller->seen.items[map_get(&poller->by_tid, tid) - 1];
}

static bool is_wanted(const struct profile_plan *plan, const struct proc_stat *stat)
{
	uint32_t states = plan->states ?: ~(uint32_t)(STATE_IDLE | STATE_PARKED | STATE_ZOMBIE);
	struct task_filter names = { .comms = plan->rule.task_filter.comms };

	if (plan->idle)
		states |= STATE_IDLE | STATE_PARKED;
	return states & state_of_letter(stat->state)->bit &&
	       task_filter_matches_cpu(&plan->rule.task_filter, stat->cpu) &&
	       task_filter_matches_task(&names, &(struct task){ .comm = stat->comm });
}

/* The process may have gone by the time that its stack is named, so its files are opened now. */
static void update_mappings(struct proc_poller *poller, const struct thread_sample *sample)
{
	struct last_seen *process = last_seen(poller, sample->id.pid);

	if (sample->stat.state == 'R' || poller->plan->stack.stacks == STACKS_KERNEL ||
	    process->layout == sample->stat.layout)
		return;
	process->layout = sample->stat.layout;
	symbols_rescan(poller->symbols, sample->id.pid, sample->time);
}

static bool sample_thread(struct proc_poller *poller, struct thread_sample *sample)
{
	struct thread_id id = sample->id;
	struct snapshot snapshot;
	struct last_seen *seen;
	uint64_t progress;

	if (!proc_stat(id.pid, id.tid, &sample->stat) || !is_wanted(poller->plan, &sample->stat))
		return false;
	progress = snapshot_progress(id.pid, id.tid);
	seen = last_seen(poller, id.tid);
	if (progress && progress == seen->progress && sample->stat.state == seen->state)
		return true;
	update_mappings(poller, sample);
	if (!snapshot_take(&poller->plan->stack, id.pid, id.tid, &snapshot) ||
	    !is_wanted(poller->plan, &snapshot.stat)) {
		snapshot_release(&snapshot);
		return false;
	}
	seen = last_seen(poller, id.tid);
	seen->progress = progress;
	seen->state = snapshot.stat.state;
	sample->snapshot = xmalloc(sizeof(snapshot));
	*sample->snapshot = snapshot;
	return true;
}

/* Called with the lock, which is dropped while /proc is read. */
static void poll_threads(struct proc_poller *poller)
{
	struct poll_batch *queue = &poller->queue;
	uint64_t time = monotonic_ns();

	pthread_mutex_unlock(&poller->lock);
	thread_list_read(&poller->thread_list);
	for (size_t i = 0; i < poller->thread_list.threads.count; i++) {
		struct thread_sample sample = { poller->thread_list.threads.items[i], time };

		if (!sample_thread(poller, &sample))
			continue;
		pthread_mutex_lock(&poller->lock);
		array_push(&queue->samples, sample);
		queue->size += sizeof(sample);
		if (sample.snapshot)
			queue->size += sizeof(*sample.snapshot) + sample.snapshot->user_size;
		pthread_mutex_unlock(&poller->lock);
	}
	pthread_mutex_lock(&poller->lock);
	queue->taken++;
}

static void *run(void *context)
{
	struct proc_poller *poller = context;
	uint64_t start = clock_ns(CLOCK_MONOTONIC), next;

	pthread_mutex_lock(&poller->lock);
	do {
		poller->queue.due = (clock_ns(CLOCK_MONOTONIC) - start) / poller->period + 1;
		next = start + poller->queue.due * poller->period;
		if (poller->queue.size < MAX_QUEUE)
			poll_threads(poller);
		while (!poller->stopping &&
		       !pthread_cond_clockwait(&poller->stop, &poller->lock, CLOCK_MONOTONIC,
					       &(struct timespec){ next / NS_PER_S,
								   next % NS_PER_S }))
			;
	} while (!poller->stopping);
	pthread_mutex_unlock(&poller->lock);
	return NULL;
}

int proc_poller_start(struct proc_poller *poller)
{
	poller->started = !thread_start(&poller->thread, run, poller);
	return poller->started ? 0 : -1;
}

void proc_poller_stop(struct proc_poller *poller)
{
	if (!poller->started)
		return;
	pthread_mutex_lock(&poller->lock);
	poller->stopping = true;
	pthread_cond_signal(&poller->stop);
	pthread_mutex_unlock(&poller->lock);
	pthread_join(poller->thread, NULL);
	poller->started = false;
}

struct poll_batch proc_poller_take(struct proc_poller *poller)
{
	struct poll_batch batch;

	pthread_mutex_lock(&poller->lock);
	batch = poller->queue;
	poller->queue = (struct poll_batch){ .taken = batch.taken, .due = batch.due };
	pthread_mutex_unlock(&poller->lock);
	return batch;
}

void proc_poller_release(struct proc_poller *poller)
{
	proc_poller_stop(poller);
	for (size_t i = 0; i < poller->queue.samples.count; i++) {
		struct snapshot *snapshot = poller->queue.samples.items[i].snapshot;

		if (snapshot)
			snapshot_release(snapshot);
		free(snapshot);
	}
	array_free(&poller->queue.samples);
	thread_list_release(&poller->thread_list);
	array_free(&poller->seen);
	map_free(&poller->by_tid);
}
