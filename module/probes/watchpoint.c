// SPDX-License-Identifier: GPL-2.0
/* Hardware watchpoints. Each is a perf event on every CPU, those that come online later too. */
#include <linux/cpuhotplug.h>
#include <linux/hw_breakpoint.h>

#include "core/cpu.h"
#include "core/error.h"
#include "core/nofault.h"
#include "probes/probe.h"
#include "probes/watchpoint.h"
#include "trace/call.h"
#include "trace/fetch.h"
#include "trace/source.h"

/* No processor has more. */
#define MOST_WATCHPOINTS 16

struct kt_watchpoint {
	struct kt_probe *probe; /* NULL if it is free */
	u64 value; /* after the latest access */
	struct perf_event_attr attr;
	struct hlist_node node;
};

static struct kt_watchpoint watchpoints[MOST_WATCHPOINTS];
static DEFINE_PER_CPU(struct perf_event *[MOST_WATCHPOINTS], events);

/* Under kt_lock. */
static enum cpuhp_state hotplug_state;
static unsigned int count;

static const s16 word_offsets[KT_ARCH_REGISTERS] = { 0, 8, 16 };

/* With interrupts off. Both processors are little-endian. */
static bool read_word(const struct kt_watchpoint *watchpoint, u64 *value)
{
	*value = 0;
	return kt_read_nofault(value, watchpoint->attr.bp_addr, watchpoint->attr.bp_len, false);
}

/* The kernel is in an RCU read section here, whatever it was doing. */
void kt_watchpoint_hit(const void *context, struct pt_regs *regs)
{
	const unsigned long index = (const struct kt_watchpoint *)context - watchpoints;
	struct kt_source source = kt_source_at_trap(regs, KT_TRAP_WHOLE);
	struct kt_probe *probe;
	u64 words[3] = {};

	probe = index < MOST_WATCHPOINTS ? READ_ONCE(watchpoints[index].probe) : NULL;
	if (!probe || !read_word(&watchpoints[index], &words[2]))
		return;
	words[1] = xchg(&watchpoints[index].value, words[2]);
	source.words = words;
	source.offsets = word_offsets;
	kt_call_trap(&probe->hook, &source);
}

static int watch_on(unsigned int cpu, struct hlist_node *node)
{
	struct kt_watchpoint *watchpoint = container_of(node, struct kt_watchpoint, node);
	struct perf_event *event = perf_event_create_kernel_counter(
		&watchpoint->attr, cpu, NULL, kt_arch_watch_handler, watchpoint);

	/* A watchpoint must not keep a CPU from coming online. */
	if (IS_ERR(event))
		return watchpoint->probe->address ? 0 : PTR_ERR(event);
	WRITE_ONCE(event->overflow_handler_context, watchpoint);
	per_cpu(events, cpu)[watchpoint - watchpoints] = event;
	return 0;
}

static int unwatch_on(unsigned int cpu, struct hlist_node *node)
{
	const long index = container_of(node, struct kt_watchpoint, node) - watchpoints;
	struct perf_event **event = &per_cpu(events, cpu)[index];

	if (*event)
		perf_event_release_kernel(*event);
	*event = NULL;
	return 0;
}

static int get_state(struct netlink_ext_ack *ack)
{
	int err = count ? 0 : kt_arch_watch_start(ack);

	if (!err && !count) {
		err = cpuhp_setup_state_multi(CPUHP_AP_ONLINE_DYN, "ktrail:watch", watch_on,
					      unwatch_on);
		hotplug_state = err;
		if (err < 0)
			kt_arch_watch_stop();
	}
	count += err >= 0;
	return min(err, 0);
}

static void put_state(void)
{
	if (--count)
		return;
	cpuhp_remove_multi_state(hotplug_state);
	kt_arch_watch_stop();
}

/* Runs the program that gives the address, and reads what is there now. */
static int locate(struct kt_watchpoint *watchpoint, const struct kt_probe *probe,
		  struct netlink_ext_ack *ack)
{
	static const u64 none[3];
	const struct kt_programs *programs = &probe->rule->programs;
	const struct kt_source source = { .origin.context = KTRAIL_CONTEXT_HARDIRQ,
					  .words = none,
					  .offsets = word_offsets };
	struct kt_fetch fetch = { .source = &source };
	const u32 size = probe->given.size;
	unsigned long flags;
	bool known, readable;
	u64 key[2] = {};
	u32 was;

	if (probe->given.program >= programs->count || size > sizeof(u64) || !is_power_of_2(size))
		return kt_fail(ack, -EINVAL,
			       "a watchpoint needs a program, and 1, 2, 4 or 8 bytes");
	fetch.program = programs->all[probe->given.program];
	was = kt_cpu_enter_nested(&flags);
	known = kt_fetch_key(&fetch, KTRAIL_PART_ENTRY_KEY, key);
	watchpoint->attr.bp_addr = key[0];
	watchpoint->attr.bp_len = size;
	readable = known && read_word(watchpoint, &watchpoint->value);
	kt_cpu_exit_nested(was, flags);

	if (!readable)
		return kt_fail(ack, -EFAULT,
			       "what is to be watched is not in the kernel's memory now; "
			       "a pointer on the way may be NULL");
	if (!IS_ALIGNED(key[0], size))
		return kt_fail(ack, -EINVAL,
			       "a watchpoint's address must be a multiple of its size");
	if (within_module(key[0], THIS_MODULE))
		return kt_fail(ack, -EINVAL, "ktrail does not watch its own memory");
	return 0;
}

static int refusal(int err, struct netlink_ext_ack *ack)
{
	if (err == -ENOSPC)
		return kt_fail(ack, err,
			       "all of the processor's watchpoints are in use, and most have 4; "
			       "watch fewer at once");
	if (err == -EINVAL)
		return kt_fail(ack, err, "the kernel cannot watch that address safely");
	return err == -ENOMEM ? err : kt_fail(ack, err, "this kernel has no hardware watchpoints");
}

static void release(struct kt_watchpoint *watchpoint)
{
	WRITE_ONCE(watchpoint->probe, NULL);
	synchronize_rcu();
	put_state();
}

int kt_watchpoint_arm(struct kt_probe *probe, struct netlink_ext_ack *ack)
{
	struct kt_watchpoint *watchpoint = watchpoints;
	int err;

	while (watchpoint->probe) {
		if (++watchpoint == watchpoints + MOST_WATCHPOINTS)
			return refusal(-ENOSPC, ack);
	}
	hw_breakpoint_init(&watchpoint->attr);
	watchpoint->attr.bp_type = probe->given.type == KTRAIL_PROBE_WRITES ? HW_BREAKPOINT_W :
									      HW_BREAKPOINT_RW;
	err = locate(watchpoint, probe, ack) ?: get_state(ack);
	if (err)
		return err;
	WRITE_ONCE(watchpoint->probe, probe);
	err = cpuhp_state_add_instance(hotplug_state, &watchpoint->node);
	if (err) {
		release(watchpoint);
		return refusal(err, ack);
	}
	probe->watchpoint = watchpoint;
	probe->address = watchpoint->attr.bp_addr;
	return 0;
}

void kt_watchpoint_disarm(struct kt_probe *probe)
{
	cpuhp_state_remove_instance(hotplug_state, &probe->watchpoint->node);
	release(probe->watchpoint);
}
