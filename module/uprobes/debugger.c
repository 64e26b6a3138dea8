// SPDX-License-Identifier: GPL-2.0
/*
 * Keeps a rule's probes out of a debugger's way.
 *
 * A debugger takes a breakpoint that it finds for the program's own instruction, and later puts it
 * back. And once an address space has had a uprobe, the kernel swallows every breakpoint there at
 * an instruction that is probed anywhere, until that probe is unregistered. So a process that is
 * being debugged gets no probes, and while one that has had some is, the rule has none at all.
 */
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>

#include "core/rule.h"
#include "core/session.h"
#include "core/worker.h"
#include "uprobes/uprobe.h"

#define POLL (HZ / 10)

void kt_debugger_report(struct kt_uprobes *probes, struct task_struct *task)
{
	WRITE_ONCE(probes->session->page->user.debugged,
		   kt_session_id_of(probes->session, task, PIDTYPE_TGID));
}

/* The debugged thread with the least id above @after, with a reference; or NULL. */
static struct task_struct *next_debugged(pid_t after)
{
	struct task_struct *process, *thread, *next = NULL;

	rcu_read_lock();
	for_each_process_thread(process, thread) {
		if (READ_ONCE(thread->ptrace) && READ_ONCE(thread->mm) && thread->tgid > after &&
		    (!next || thread->tgid < next->tgid))
			next = thread;
	}
	if (next)
		get_task_struct(next);
	rcu_read_unlock();
	return next;
}

static bool maps(struct mm_struct *mm, const struct inode *inode)
{
	struct vm_area_struct *vma;

	mmap_read_lock(mm);
	for (vma = find_vma(mm, 0); vma; vma = find_vma(mm, vma->vm_end)) {
		if (vma->vm_file && file_inode(vma->vm_file) == inode)
			break;
	}
	mmap_read_unlock(mm);
	return vma;
}

static bool maps_any(struct mm_struct *mm, const struct kt_uprobes *probes)
{
	const struct inode *last = NULL;
	const struct kt_uprobe *probe;

	list_for_each_entry(probe, &probes->all, list) {
		if (probe->inode != last && maps(mm, probe->inode))
			return true;
		last = probe->inode;
	}
	return false;
}

/* Whether there must be no probes. Otherwise @seen is set to a process that bears watching. */
static bool is_in_the_way(struct kt_uprobes *probes, pid_t *seen)
{
	const struct kt_rule *rule = list_first_entry(&probes->all, struct kt_uprobe, list)->rule;
	struct task_struct *task;
	bool found = false;
	pid_t after = 0;

	for (; !found && (task = next_debugged(after)); put_task_struct(task)) {
		struct mm_struct *mm = get_task_mm(task);

		after = task->tgid;
		if (!mm)
			continue;
		if (kt_mm_has_uprobes(mm))
			*seen = task->tgid;
		/* A pause lasts until the debugger leaves, so that the process is probed again. */
		if (kt_mm_has_uprobes(mm) ||
		    (probes->paused && probes->epoch && kt_uprobes_may_want(rule, task)))
			found = maps_any(mm, probes);
		if (found)
			kt_debugger_report(probes, task);
		mmput(mm);
	}
	return found;
}

static void take_out(struct kt_uprobes *probes)
{
	WRITE_ONCE(probes->paused, true);
	WRITE_ONCE(probes->epoch, probes->epoch + 1);
	WRITE_ONCE(probes->session->page->user.pauses, probes->epoch);
	kt_uprobes_remove(probes);
}

static int adjust(struct kt_uprobes *probes)
{
	pid_t seen = 0;
	int err = 0;

	if (is_in_the_way(probes, &seen)) {
		if (!probes->paused || !probes->epoch)
			take_out(probes);
	} else if (probes->paused) {
		err = kt_uprobes_insert(probes);
		if (err)
			take_out(probes);
		else
			WRITE_ONCE(probes->paused, false);
		/* A debugger may have come meanwhile. */
		seen = -1;
	}
	WRITE_ONCE(probes->seen, seen);
	if (probes->paused || seen)
		queue_delayed_work(system_highpri_wq, &probes->watch, seen < 0 && !err ? 0 : POLL);
	return err;
}

static void watch(struct work_struct *work)
{
	adjust(container_of(work, struct kt_uprobes, watch.work));
}

static void raise_alarm(struct irq_work *alarm)
{
	mod_delayed_work(system_highpri_wq, &container_of(alarm, struct kt_uprobes, alarm)->watch,
			 0);
}

/* The current task is being debugged, and leaves its CPU, as it does when a debugger attaches. */
void kt_debugger_switch(struct kt_uprobes *probes)
{
	if (current->mm && kt_mm_has_uprobes(current->mm) && !READ_ONCE(probes->paused) &&
	    READ_ONCE(probes->seen) != current->tgid)
		kt_irq_work_queue(&probes->alarm);
}

int kt_debugger_watch(struct kt_uprobes *probes)
{
	init_irq_work(&probes->alarm, raise_alarm);
	INIT_DELAYED_WORK(&probes->watch, watch);
	probes->paused = true;
	probes->epoch = 0;
	return adjust(probes);
}

/* The rule has halted, so no new alarm comes. */
void kt_debugger_unwatch(struct kt_uprobes *probes)
{
	irq_work_sync(&probes->alarm);
	cancel_delayed_work_sync(&probes->watch);
	kt_uprobes_remove(probes);
}
