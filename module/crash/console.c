// SPDX-License-Identifier: GPL-2.0
/*
 * Tells the console what the standing hooks saw of a task that has crashed. It takes no lock and
 * allocates nothing. Other CPUs go on writing their rings meanwhile, so no record is trusted.
 */
#include <linux/kallsyms.h>
#include <linux/module.h>

#include "core/clock.h"
#include "core/cpu.h"
#include "core/ring.h"
#include "core/session.h"
#include "core/shadow.h"
#include "crash/console.h"
#include "symbols/label.h"

#define OPEN_CALLS 24
#define LAST_CALLS 24
#define BLOCKS_PER_RING 16
#define DEEPEST_INDENT 16U
#define NAME_SIZE 96

struct last_call {
	u64 time;
	u32 head;
};

struct report {
	struct task_struct *task; /* NULL while it is free */
	bool whole;
	u64 time;
	u32 open_count; /* of all, though only the innermost are kept */
	u32 last_count;
	u32 open[OPEN_CALLS]; /* labels, innermost first */
	struct last_call last[LAST_CALLS]; /* latest first */
};

/* One bug often makes several CPUs oops at once. */
static struct report reports[4];

/* The task that was last printed. Its oops may become a panic, which needs no second report. */
static struct task_struct *printed;
static pid_t printed_tid;

static struct report *claim(struct task_struct *owner)
{
	struct report *report;

	for (report = reports; report < reports + ARRAY_SIZE(reports); report++) {
		if (cmpxchg(&report->task, owner, current) == owner)
			return report;
	}
	return NULL;
}

static void add_open_calls(struct report *report, const struct kt_shadow *shadow)
{
	unsigned int depth = min_t(unsigned int, shadow->depth, KTRAIL_MAX_DEPTH);

	while (depth--) {
		if (!(shadow->frames[depth].sessions & BIT(KT_STANDING_SESSION)))
			continue;
		if (report->open_count < OPEN_CALLS)
			report->open[report->open_count] = shadow->labels[depth];
		report->open_count++;
	}
}

static void add_last_call(struct report *report, struct last_call call)
{
	u32 at = report->last_count;

	for (; at && report->last[at - 1].time <= call.time; at--) {
		if (at < LAST_CALLS)
			report->last[at] = report->last[at - 1];
	}
	if (at < LAST_CALLS)
		report->last[at] = call;
	report->last_count += report->last_count < LAST_CALLS;
}

static u32 record_size(u32 head)
{
	if (KTRAIL_HEAD_TYPE(head) == KTRAIL_TYPE_OTHER)
		return KTRAIL_HEAD_SIZE(head);
	return sizeof(struct ktrail_record) +
	       (KTRAIL_HEAD_TYPE(head) == KTRAIL_TYPE_ENTRY_STACK ? sizeof(u32) : 0);
}

static bool is_kind(u32 head, enum ktrail_kind kind, u32 least_size)
{
	return KTRAIL_HEAD_TYPE(head) == KTRAIL_TYPE_OTHER && KTRAIL_HEAD_KIND(head) == kind &&
	       KTRAIL_HEAD_SIZE(head) >= least_size;
}

static void search_block(struct report *report, const void *at, const void *end, u32 key)
{
	bool ours = false;
	u64 time = 0;

	while (at + sizeof(struct ktrail_record) <= end) {
		const struct ktrail_record *record = at;
		const u32 head = READ_ONCE(record->head), size = record_size(head);

		if (size < sizeof(*record) || size % 4 || size > end - at ||
		    is_kind(head, KTRAIL_KIND_END, 0))
			return;
		time += record->delta;
		if (is_kind(head, KTRAIL_KIND_BLOCK, sizeof(struct ktrail_time_record)) ||
		    is_kind(head, KTRAIL_KIND_TIME, sizeof(struct ktrail_time_record)))
			time = ((const struct ktrail_time_record *)at)->time;
		else if (is_kind(head, KTRAIL_KIND_TASK, sizeof(struct ktrail_task_record)))
			ours = ((const struct ktrail_task_record *)at)->task.key == key;
		else if (ours && (KTRAIL_HEAD_TYPE(head) == KTRAIL_TYPE_ENTRY ||
				  KTRAIL_HEAD_TYPE(head) == KTRAIL_TYPE_ENTRY_STACK))
			add_last_call(report, (struct last_call){ time, head });
		at += size;
	}
}

static void search_ring(struct report *report, const struct kt_ring *ring, u32 key)
{
	const struct ktrail_ring_page *page = ring ? READ_ONCE(ring->page) : NULL;
	u64 head, start;
	u32 size, reach;

	if (!page)
		return;
	size = ring->session->ring_size;
	reach = min_t(u32, BLOCKS_PER_RING * KTRAIL_BLOCK_SIZE, size - 2 * KTRAIL_BLOCK_SIZE);
	/* Pairs with the release in kt_ring_commit(). */
	head = smp_load_acquire(&page->head);
	start = round_down(head - min_t(u64, head, reach), KTRAIL_BLOCK_SIZE);
	for (; start < head; start += KTRAIL_BLOCK_SIZE) {
		const void *block = (const void *)page + PAGE_SIZE + (start & (size - 1));

		search_block(report, block, block + min_t(u64, head - start, KTRAIL_BLOCK_SIZE),
			     key);
	}
}

void kt_console_collect(const struct kt_cpu *cpu)
{
	const u32 key = cpu->shadow ? cpu->shadow->key : kt_task_key(current);
	struct report *report;
	unsigned int id;

	if (!READ_ONCE(cpu->rings[KT_STANDING_SESSION]) || claim(current) ||
	    (READ_ONCE(printed) == current && READ_ONCE(printed_tid) == current->pid))
		return;
	report = claim(NULL);
	if (!report)
		return;
	report->time = kt_clock();
	report->open_count = report->last_count = 0;
	if (cpu->shadow)
		add_open_calls(report, cpu->shadow);
	for_each_possible_cpu(id)
		search_ring(report, READ_ONCE(per_cpu(kt_cpus, id).rings[KT_STANDING_SESSION]),
			    key);
	barrier(); /* a crash of the search itself must find nothing to print */
	report->whole = true;
}

static void print_open_calls(const struct report *report)
{
	u32 left = min_t(u32, report->open_count, OPEN_CALLS);
	char name[NAME_SIZE];

	pr_warn("%s[%d] was in %u hooked call%s%s\n", current->comm, current->pid,
		report->open_count, report->open_count == 1 ? "" : "s",
		left ? ", outermost first:" : "");
	if (left < report->open_count)
		pr_warn("  (%u more)\n", report->open_count - left);
	while (left--)
		pr_warn("  %s\n", kt_label_print(report->open[left], name, sizeof(name)));
}

static void print_last_calls(const struct report *report)
{
	u32 left = report->last_count;
	char name[NAME_SIZE];

	if (left)
		pr_warn("its last calls, oldest first, and how long before the crash:\n");
	while (left--) {
		const struct last_call *call = &report->last[left];

		pr_warn("%10llu us  %*s%s%s\n",
			kt_duration(call->time, report->time) / NSEC_PER_USEC,
			2 * min(KTRAIL_HEAD_DEPTH(call->head), DEEPEST_INDENT), "",
			KTRAIL_HEAD_CONTEXT(call->head) ? "! " : "",
			kt_label_print(KTRAIL_HEAD_LABEL(call->head), name, sizeof(name)));
	}
}

void kt_console_print(void)
{
	struct report *report = claim(current);

	if (!report)
		return;
	WRITE_ONCE(printed, current);
	WRITE_ONCE(printed_tid, current->pid);
	if (report->whole) {
		report->whole = false;
		print_open_calls(report);
		print_last_calls(report);
	}
	/* Pairs with the cmpxchg of whoever claims it next. */
	smp_store_release(&report->task, NULL);
}
