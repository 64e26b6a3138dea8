// SPDX-License-Identifier: GPL-2.0
/* Accounts for the threads that were already asleep when an off-CPU profile began. */
#include "capture/profile/sleepers.h"

#include "base/units.h"
#include "capture/profile/states.h"

/* Looking takes at most one part in this many of ktrail's time. */
#define LOOK_SHARE 20

static bool is_wanted(const struct profile_plan *plan, const struct proc_stat *stat)
{
	uint32_t state = state_of_letter(stat->state)->bit;
	struct task_filter names = { .comms = plan->rule.task_filter.comms };

	return state & (plan->states ?: UINT32_MAX) & ~(uint32_t)(STATE_RUNNING | STATE_ZOMBIE) &&
	       plan->rule.threads !=
		       (stat->kernel_thread ? KTRAIL_THREADS_USER : KTRAIL_THREADS_KERNEL) &&
	       task_filter_matches_cpu(&plan->rule.task_filter, stat->cpu) &&
	       task_filter_matches_task(&names, &(struct task){ .comm = stat->comm });
}

static struct sleeper *sleeper_of(struct sleepers *sleepers, struct thread_id id)
{
	if (!map_get(&sleepers->by_tid, id.tid)) {
		array_push(&sleepers->all, (struct sleeper){ id });
		map_set(&sleepers->by_tid, id.tid, sleepers->all.count);
	}
	return &sleepers->all.items[map_get(&sleepers->by_tid, id.tid) - 1];
}

/* Takes the stacks of those that have run since the last time. */
static void survey(struct sleepers *sleepers)
{
	symbols_sync(sleepers->symbols);
	thread_list_read(&sleepers->thread_list);
	for (size_t i = 0; i < sleepers->thread_list.threads.count; i++) {
		struct thread_id id = sleepers->thread_list.threads.items[i];
		struct sleeper *sleeper = sleeper_of(sleepers, id);
		uint64_t progress = snapshot_progress(id.pid, id.tid);
		struct snapshot snapshot = { 0 };

		if (sleeper->wanted && progress == sleeper->progress)
			continue;
		sleeper->progress = progress;
		sleeper->wanted =
			proc_stat(id.pid, id.tid, &sleeper->stat) &&
			is_wanted(sleepers->plan, &sleeper->stat) &&
			snapshot_take(&sleepers->plan->stack, id.pid, id.tid, &snapshot) &&
			is_wanted(sleepers->plan, &snapshot.stat);
		if (sleeper->wanted)
			sleeper->stack = snapshot_stack(&snapshot, &sleepers->kernel,
							sleepers->symbols, id.pid, monotonic_ns());
		snapshot_release(&snapshot);
	}
}

int sleepers_prepare(struct sleepers *sleepers, const struct profile_plan *plan)
{
	sleepers->plan = plan;
	sleepers->scope.task_filter = &plan->rule.task_filter;
	sleepers->catalog = sleepers->kernel.catalog = catalog_new();
	sleepers->kernel.sources.options = plan->stack.symbols;
	sleepers->symbols = symbols_open(sleepers->catalog, &plan->stack.symbols, NULL);
	if (thread_list_init(&sleepers->thread_list, &sleepers->scope))
		return -1;
	survey(sleepers);
	return 0;
}

void sleepers_begin(struct sleepers *sleepers)
{
	sleepers->began = monotonic_ns();
	if (sleepers->plan)
		survey(sleepers);
}

/* A thread that has woken did so, on average, halfway between two looks. */
void sleepers_look(struct sleepers *sleepers, bool last)
{
	uint64_t now = monotonic_ns(), elapsed = now - sleepers->began;

	if (!last && now < sleepers->next_look)
		return;
	for (size_t i = 0; i < sleepers->all.count; i++) {
		struct sleeper *sleeper = &sleepers->all.items[i];

		if (!sleeper->wanted || sleeper->woken)
			continue;
		sleeper->woken = snapshot_progress(sleeper->id.pid, sleeper->id.tid) !=
				 sleeper->progress;
		if (!sleeper->woken)
			sleeper->asleep = last ? UINT64_MAX : elapsed;
		else if (sleeper->asleep)
			sleeper->asleep += (elapsed - sleeper->asleep) / 2;
	}
	sleepers->next_look = now + (monotonic_ns() - now) * LOOK_SHARE;
}

void sleepers_add_counted(struct sleepers *sleepers, uint32_t tid, uint64_t time)
{
	uint32_t id = map_get(&sleepers->by_tid, tid);

	if (id)
		sleepers->all.items[id - 1].counted += time;
}

uint64_t sleeper_weight(const struct sleepers *sleepers, const struct sleeper *sleeper,
			uint64_t length)
{
	uint64_t room = length - MIN(sleeper->counted, length), weight = MIN(sleeper->asleep, room);

	/* A thread that fell asleep just after the start is known to the module too. */
	if (!sleeper->wanted || (sleeper->counted && !sleeper->woken && room < length / 2))
		return 0;
	return weight >= sleepers->plan->rule.slower_than ? weight : 0;
}

void sleepers_release(struct sleepers *sleepers)
{
	thread_list_release(&sleepers->thread_list);
	symbols_close(sleepers->symbols);
	kernel_names_release(&sleepers->kernel);
	catalog_free(sleepers->catalog);
	array_free(&sleepers->all);
	map_free(&sleepers->by_tid);
}
