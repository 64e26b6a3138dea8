// SPDX-License-Identifier: GPL-2.0
/*
 * Follows oopses and panics: ends the crashing task's calls, and has the console told of them.
 *
 * The notifiers come too late for that. An oops has been printed by then, and kdump never reaches
 * those of a panic. So the functions with which a crash begins and ends are hooked.
 */
#include <linux/notifier.h>

#include "arch.h"
#include "core/clock.h"
#include "core/cpu.h"
#include "core/event.h"
#include "core/ring.h"
#include "core/session.h"
#include "core/shadow.h"
#include "crash/console.h"
#include "crash/dump.h"
#include "crash/oops.h"
#include "trace/backlog.h"
#include "trace/backtrace.h"
#include "trace/pending.h"

/* Of a standing backlog, so that the console's last calls are the last. The worker does the rest. */
#define MOST_PAGES 512

static void keep_pending(struct kt_ring *ring, struct kt_shadow *shadow)
{
	struct kt_pending *pending = &shadow->pending[ring->session->id];
	unsigned int left = ring->session->standing ? MOST_PAGES : 0;

	pending->due = 0;
	kt_pending_abandon(ring, shadow);
	while (pending->backlog.chain.first && left--)
		kt_backlog_drain(ring, shadow);
}

/* The frames stay: the kernel is about to unwind through them, and a debugger may let them return. */
static void end_calls(struct kt_cpu *cpu, struct kt_shadow *shadow, enum ktrail_death death)
{
	KT_MARKER(marker, KTRAIL_KIND_EXIT, struct ktrail_exit_record, kt_clock());
	struct kt_ring *ring;
	u32 left;

	kt_marker_record(struct ktrail_exit_record, &marker.event)->death = death;
	for_each_ring(cpu, ring, left) {
		if (kt_shadow_has_calls(shadow, __ffs(left)) &&
		    !kt_backlog_write(ring, shadow, &marker.event))
			kt_ring_drop(ring, shadow, KTRAIL_LOSS_RETURN);
		kt_shadow_forget_calls(shadow, __ffs(left));
	}
	atomic_set(&shadow->inside, 0);
	atomic_set(&shadow->root_dropped, 0);
	memset(shadow->excluded, 0, sizeof(shadow->excluded));
	memset(shadow->working, 0, sizeof(shadow->working));
}

/* NULL if the crash has struck inside the section, where nothing may be whole. */
static struct kt_cpu *enter(unsigned long *flags)
{
	struct kt_cpu *cpu;

	if (this_cpu_read(kt_cpus.busy))
		return NULL;
	cpu = kt_cpu_enter(flags);
	if (cpu->task != current)
		kt_cpu_load_task(cpu);
	return cpu;
}

static void mark(enum ktrail_death death)
{
	unsigned long flags;
	struct kt_cpu *cpu = enter(&flags);
	struct kt_ring *ring;
	u32 left;

	if (!cpu)
		return;
	for_each_ring(cpu, ring, left) {
		if (cpu->shadow)
			keep_pending(ring, cpu->shadow);
	}
	kt_console_collect(cpu);
	if (cpu->shadow) {
		kt_dump_keep_calls(cpu->shadow);
		end_calls(cpu, cpu->shadow, death);
	}
	kt_cpu_unload_task(cpu);
	kt_cpu_exit(cpu, flags);
}

/* Printing to a serial port makes enough calls to overwrite a ring, so the task is paused. */
static void on_oops(struct ftrace_regs *unused)
{
	if (!atomic_cmpxchg(&current->tracing_graph_pause, 0, 1))
		mark(KTRAIL_DEATH_OOPS);
}

/* The calls that the exit makes will reuse the frames' slots. */
static void drop_frames(void)
{
	unsigned long flags;
	struct kt_cpu *cpu = enter(&flags);
	struct kt_ring *ring;
	u32 left;

	if (!cpu)
		return;
	if (cpu->shadow) {
		for_each_ring(cpu, ring, left)
			keep_pending(ring, cpu->shadow);
		end_calls(cpu, cpu->shadow, KTRAIL_DEATH_OOPS);
		kt_shadow_drop_frames(cpu->shadow);
	}
	kt_cpu_unload_task(cpu);
	kt_cpu_exit(cpu, flags);
}

/* The kernel goes on printing after oops_exit(), so the pause lasts until here. */
static void on_death(struct ftrace_regs *unused)
{
	atomic_set(&current->tracing_graph_pause, 0);
	if (KT_ARCH_OOPS_REWINDS)
		drop_frames();
}

/* No rule records any more, so that a dump has what came before. */
static void on_panic(struct ftrace_regs *unused)
{
	static atomic_t panicked;

	if (atomic_xchg(&panicked, 1))
		return;
	WRITE_ONCE(kt_rules_live, 0);
	mark(KTRAIL_DEATH_PANIC);
	kt_dump_note_panic();
}

static void after_report(struct ftrace_regs *unused)
{
	kt_console_print();
}

static const struct kt_backtrace_hook hooks[] = {
	{ "die", on_oops },
	{ "die_kernel_fault", on_oops },
	{ "oops_begin", on_oops },
	{ "oops_enter", on_oops },
	{ "oops_exit", after_report },
	{ "make_task_dead", on_death },
	{ "panic", on_panic },
	{ "vpanic", on_panic },
	{ "crash_kexec", after_report },
	{ "__crash_kexec", after_report },
	{},
};

/* For a kernel without kdump, and for one that runs the notifiers first. */
static int after_panic(struct notifier_block *block, unsigned long event, void *message)
{
	kt_console_print();
	return NOTIFY_DONE;
}

static struct notifier_block panic_notifier = { .notifier_call = after_panic, .priority = INT_MAX };

void __init kt_oops_init(void)
{
	kt_backtrace_crash_hooks = hooks;
	atomic_notifier_chain_register(&panic_notifier_list, &panic_notifier);
}

void kt_oops_exit(void)
{
	atomic_notifier_chain_unregister(&panic_notifier_list, &panic_notifier);
}
