// SPDX-License-Identifier: GPL-2.0
/* The places where the kernel hands work off or cancels it, and how to find the work there. */
#include <linux/blk_types.h>
#include <linux/interrupt.h>
#include <linux/kthread.h>
#include <linux/workqueue.h>

#include "core/nofault.h"
#include "follow/work.h"
#include "symbols/object.h"
#include "symbols/target.h"

/* An object need not be sound yet: it is the kernel's to find that out. */
#define read_field(to, type, object, field) \
	kt_read_nofault(to, (object) + offsetof(type, field), sizeof(*(to)), false)

static bool work_is_pending(const struct kt_source *source, struct kt_handoff *handoff)
{
	unsigned long data;

	return read_field(&data, struct work_struct, handoff->object, data) &&
	       data & BIT(WORK_STRUCT_PENDING_BIT);
}

/* Until it is due, delayed work is a timer. */
static bool delayed_work_is_pending(const struct kt_source *source, struct kt_handoff *handoff)
{
	const unsigned long timer = handoff->object + offsetof(struct delayed_work, timer);
	unsigned long listed;

	if (!work_is_pending(source, handoff))
		return false;
	if (!read_field(&listed, struct timer_list, timer, entry.pprev) || !listed)
		return true;
	handoff->via = KTRAIL_VIA_TIMER;
	handoff->object = timer;
	return read_field(&handoff->callback, struct timer_list, timer, function);
}

static bool kthread_work_is_pending(const struct kt_source *source, struct kt_handoff *handoff)
{
	unsigned long next;

	return read_field(&next, struct kthread_work, handoff->object, node.next) &&
	       next != handoff->object + offsetof(struct kthread_work, node);
}

/* The older kind of tasklet passes its callback a word of its own. */
static bool find_tasklet_argument(const struct kt_source *source, struct kt_handoff *handoff)
{
	bool passes_itself;

	return read_field(&passes_itself, struct tasklet_struct, handoff->object, use_callback) &&
	       (passes_itself ||
		read_field(&handoff->object, struct tasklet_struct, handoff->object, data));
}

/* The same queue takes wake-ups and irq_work, which are no call_single_data. */
static bool find_ipi_argument(const struct kt_source *source, struct kt_handoff *handoff)
{
	unsigned int flags;

	handoff->cpu = (u32)kt_source_word(source, 1) + 1;
	return read_field(&flags, struct __call_single_node, handoff->object, u_flags) &&
	       (flags & CSD_FLAG_TYPE_MASK) <= CSD_TYPE_SYNC &&
	       read_field(&handoff->object, call_single_data_t, handoff->object, info);
}

/* Where the callback is: in the object, in an argument, or always the same function. */
#define FIELD(type, field) .offset = offsetof(type, field)
#define ARGUMENT(number) .argument = (number)
#define ALWAYS(function) .callback = (function)

#define WORK FIELD(struct work_struct, func)
#define KTHREAD_WORK FIELD(struct kthread_work, func)
#define TIMER FIELD(struct timer_list, function)
#define HRTIMER FIELD(struct hrtimer, function)
#define TASKLET FIELD(struct tasklet_struct, func), .refine = find_tasklet_argument
#define BIO FIELD(struct bio, bi_end_io)
#define BACKLOG ALWAYS("__netif_receive_skb_one_core __netif_receive_skb")

/*
 * Arguments count from 0, and a tracepoint's from 1. The first row of each via is one that it needs.
 * A second name stands in for the first in kernels that have inlined it.
 */
static const struct row {
	const char *name;
	u8 via;
	u8 action;
	u8 object; /* the argument that has it */
	u8 argument;
	u16 offset;
	const char *callback;
	bool (*refine)(const struct kt_source *source,
		       struct kt_handoff *handoff); /* false: no work */
} rows[] = {
	/* clang-format off */
	{ "t:sched_waking", KTRAIL_VIAS, KT_WAKES, 1 },
	{ "t:sched_wakeup_new", KTRAIL_VIAS, KT_WAKES, 1 },
	{ "finish_task_switch", KTRAIL_VIAS, KT_RESUMES },

	{ "t:workqueue_queue_work", KTRAIL_VIA_WORKQUEUE, KT_JOINS, 3, WORK },
	{ "queue_work_on", KTRAIL_VIA_WORKQUEUE, KT_JOINS, 2, WORK, .refine = work_is_pending },
	{ "queue_delayed_work_on", KTRAIL_VIA_WORKQUEUE, KT_JOINS, 2, WORK,
	  .refine = delayed_work_is_pending },
	{ "try_to_grab_pending", KTRAIL_VIA_WORKQUEUE, KT_CANCELS, 0, WORK },

	{ "work_grab_pending", KTRAIL_VIA_WORKQUEUE, KT_CANCELS, 0, WORK }, /* if that is inlined */
	{ "kthread_insert_work", KTRAIL_VIA_KTHREAD, KT_JOINS, 1, KTHREAD_WORK },
	{ "kthread_queue_work", KTRAIL_VIA_KTHREAD, KT_JOINS, 1, KTHREAD_WORK,
	  .refine = kthread_work_is_pending },
	{ "__kthread_cancel_work_sync", KTRAIL_VIA_KTHREAD, KT_CANCELS, 0, KTHREAD_WORK },

	{ "t:timer_start", KTRAIL_VIA_TIMER, KT_REPLACES, 1, TIMER },
	{ "t:timer_cancel", KTRAIL_VIA_TIMER, KT_CANCELS, 1, TIMER },
	{ "t:hrtimer_start", KTRAIL_VIA_HRTIMER, KT_REPLACES, 1, HRTIMER },
	{ "t:hrtimer_cancel", KTRAIL_VIA_HRTIMER, KT_CANCELS, 1, HRTIMER },

	{ "__tasklet_schedule", KTRAIL_VIA_TASKLET, KT_REPLACES, 0, TASKLET },
	{ "__tasklet_hi_schedule", KTRAIL_VIA_TASKLET, KT_REPLACES, 0, TASKLET },

	{ "call_rcu", KTRAIL_VIA_RCU, KT_REPLACES, 0, ARGUMENT(1) },
	{ "call_rcu_hurry", KTRAIL_VIA_RCU, KT_REPLACES, 0, ARGUMENT(1) },
	{ "call_srcu", KTRAIL_VIA_RCU, KT_REPLACES, 1, ARGUMENT(2) },

	{ "task_work_add", KTRAIL_VIA_TASK_WORK, KT_REPLACES, 1, FIELD(struct callback_head, func) },
	{ "t:csd_queue_cpu", KTRAIL_VIA_IPI, KT_JOINS, 4, ARGUMENT(3), .refine = find_ipi_argument },

	{ "submit_bio_noacct", KTRAIL_VIA_BLOCK, KT_PASSES_ON, 0, BIO },
	{ "t:block_bio_backmerge", KTRAIL_VIA_BLOCK, KT_BATCHES, 1, BIO },
	{ "t:block_bio_frontmerge", KTRAIL_VIA_BLOCK, KT_BATCHES, 1, BIO },

	{ "enqueue_to_backlog netif_rx_internal", KTRAIL_VIA_PACKET, KT_REPLACES, 0, BACKLOG },
	{ "t:kfree_skb", KTRAIL_VIA_PACKET, KT_CANCELS, 1, BACKLOG },

	{ "io_wq_enqueue", KTRAIL_VIA_IO_URING, KT_REPLACES, 1, ALWAYS("io_wq_submit_work") },
	/* clang-format on */
};

/* A task arms these for its CPU, not for itself. The last is never called: its bio is part of another. */
static const char *const housekeepers[] = {
	/* clang-format off */
	"tick_sched_timer", "tick_nohz_handler", "tick_nohz_highres_handler",
	"hrtick", "__hrtick_start",
	"sched_rt_period_timer", "sched_cfs_period_timer", "sched_cfs_slack_timer",
	"dl_task_timer", "inactive_task_timer",
	"perf_mux_hrtimer_handler", "perf_swevent_hrtimer",
	"psi_avgs_work", "idle_worker_timeout", "blk_stat_timer_fn", "blk_rq_timed_out_timer",
	"bio_chain_endio",
	/* clang-format on */
};

/* The compiler's copy of a function will do only if no argument is read. */
static struct kt_symbol *find_one(const struct kt_object *kernel, const char *name, bool exact)
{
	const size_t prefix = str_has_prefix(name, KTRAIL_TRACEPOINT_PREFIX);
	const struct kt_target target = { .pattern = name + prefix,
					  .tracepoint = prefix,
					  .exact = exact };
	struct kt_symbol *symbol;
	u32 cursor = 0;

	while ((symbol = kt_target_next(&target, kernel, &cursor)) && !symbol->site)
		;
	return symbol;
}

static struct kt_symbol *find(const struct kt_object *kernel, const char *names, bool exact)
{
	struct kt_symbol *symbol = NULL;
	char copy[64], *rest = copy;

	strscpy(copy, names, sizeof(copy));
	while (rest && !symbol)
		symbol = find_one(kernel, strsep(&rest, " "), exact);
	return symbol;
}

static unsigned long site_of(const struct kt_object *kernel, const char *name)
{
	const struct kt_symbol *symbol = find(kernel, name, true);

	return symbol ? symbol->site : 0;
}

int kt_handoffs_select(struct kt_rule *rule, struct kt_object *object)
{
	struct kt_work_state *state = rule->own;
	unsigned int i;

	BUILD_BUG_ON(ARRAY_SIZE(rows) > KT_MAX_HANDOFF_ROWS ||
		     ARRAY_SIZE(housekeepers) > KT_MAX_HOUSEKEEPERS);
	if (object->module)
		return false;
	for (i = 0; i < ARRAY_SIZE(rows); i++) {
		const struct row *row = &rows[i];
		struct kt_symbol *symbol = find(object, row->name, row->action != KT_RESUMES);

		state->callbacks[i] = row->callback ? site_of(object, row->callback) : 0;
		if (symbol && (!row->callback || state->callbacks[i])) {
			symbol->observers |= rule->bit;
			state->sites[i] = symbol->site;
		} else if (row->via != KTRAIL_VIAS && row[-1].via != row->via) {
			rule->unfollowed |= BIT(row->via);
		}
	}
	for (i = 0; i < ARRAY_SIZE(housekeepers); i++)
		state->housekeepers[i] = site_of(object, housekeepers[i]);
	return true;
}

bool kt_handoff_read(const struct kt_rule *rule, const struct kt_entry *entry,
		     struct kt_handoff *handoff)
{
	const struct kt_work_state *state = rule->own;
	const struct kt_source *source = &entry->source;
	const struct row *row;
	unsigned int i = 0;

	while (state->sites[i] != entry->hook->site) {
		if (++i == ARRAY_SIZE(rows))
			return false;
	}
	row = &rows[i];
	*handoff = (struct kt_handoff){ row->action, row->via, kt_source_word(source, row->object),
					state->callbacks[i] };
	if (row->argument)
		handoff->callback = kt_source_word(source, row->argument);
	if (row->offset && !kt_read_nofault(&handoff->callback, handoff->object + row->offset,
					    sizeof(handoff->callback), false))
		return false;
	return !row->refine || row->refine(source, handoff);
}

bool kt_handoff_is_housekeeping(const struct kt_rule *rule, const struct kt_hook *callback)
{
	const struct kt_work_state *state = rule->own;
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(housekeepers); i++) {
		if (state->housekeepers[i] == callback->site)
			return true;
	}
	return false;
}
