// SPDX-License-Identifier: GPL-2.0
/*
 * Calls of user functions. A thread's enclose its kernel calls and count in the same depths, but
 * have no frames on its shadow stack. A goroutine's are a lane of their own, since it moves from
 * thread to thread, and any number of them may be in the middle of calls.
 */
#include <linux/hash.h>
#include <linux/sched/signal.h>
#include <linux/sizes.h>

#include "arch.h"
#include "core/clock.h"
#include "core/cpu.h"
#include "core/event.h"
#include "core/pool.h"
#include "core/ring.h"
#include "core/rule.h"
#include "core/shadow.h"
#include "trace/call.h"
#include "trace/slow_path.h"
#include "trace/source.h"
#include "trace/user_stack.h"
#include "trace/writer.h"
#include "uprobes/uprobe.h"

#define DEPTH 64

/* A stack pointer that is further than this above a call's is taken to be on another stack. */
#define SAME_STACK SZ_1M

struct user_call {
	unsigned long sp;
	u64 start;
	u32 ret;
	union {
		u32 entry_offset; /* a thread's: of its entry in the pending tree */
		u32 label; /* a goroutine's, whose entry is not written until it proves slow enough */
	};
};

struct user_calls {
	unsigned long goroutine;
	pid_t process; /* of a goroutine, while it has this memory */
	u32 epoch; /* of the probes, when the calls began */
	u8 count;
	u8 written; /* a goroutine's calls whose entries are in a ring */
	u8 jump; /* the KTRAIL_SITE_* of a jump that the innermost call has just made */
	bool excluded; /* the innermost call is, so it is not recorded and none lies within it */
	bool replaced; /* they were in the program before an exec */
	struct user_call open[DEPTH];
};

struct lane {
	struct kt_cpu *cpu;
	struct kt_rule *rule;
	struct kt_ring *ring;
	struct kt_shadow *shadow;
	struct user_calls *calls;
	u32 own_key; /* the thread's, while it writes for a goroutine */
};

static u32 task_size(const struct kt_rule *rule)
{
	return sizeof(struct user_calls);
}

static u32 goroutine_id(unsigned long goroutine)
{
	return KTRAIL_TASK_GOROUTINE | hash_64(hash_64(current->tgid, 32) ^ goroutine << 16, 30);
}

static u8 *thread_depth(const struct lane *lane)
{
	return &lane->shadow->open[lane->rule->session][KTRAIL_CONTEXT_TASK];
}

static u32 depth_of(const struct user_calls *calls)
{
	return calls->count - calls->excluded;
}

static struct user_call *innermost(struct user_calls *calls)
{
	return calls->count ? &calls->open[calls->count - 1] : NULL;
}

/* False if the task has no shadow stack, or is inside one of the session's kernel calls. */
static bool open_lane(struct lane *lane, struct kt_cpu *cpu, struct kt_rule *rule,
		      struct user_calls *calls)
{
	if (cpu->task != current)
		kt_cpu_load_task(cpu);
	*lane = (struct lane){ cpu, rule, cpu->rings[rule->session], cpu->shadow, calls };
	if (!lane->shadow)
		return false;
	if (!calls->goroutine)
		return *thread_depth(lane) == depth_of(calls);
	lane->own_key = lane->shadow->key;
	lane->shadow->key = goroutine_id(calls->goroutine);
	kt_ring_change_task(lane->ring);
	return true;
}

static void discard(struct kt_rule *rule, struct user_calls *calls)
{
	memset(calls, 0, offsetof(struct user_calls, open));
	kt_pool_release(&rule->pool, calls);
}

static void close_lane(const struct lane *lane)
{
	struct user_calls *calls = lane->calls;

	if (calls->goroutine) {
		lane->shadow->key = lane->own_key;
		kt_ring_change_task(lane->ring);
	} else if (calls->count) {
		atomic_or(lane->rule->bit, &lane->shadow->user_calls);
	} else {
		atomic_andnot(lane->rule->bit, &lane->shadow->user_calls);
	}
	if (!calls->count)
		discard(lane->rule, calls);
}

/* A thread's backlog is written later, under the thread's key, so a goroutine stays out of it. */
static struct kt_call for_writer(const struct lane *lane)
{
	static const struct kt_source source = { .origin.moment = KT_USER_ENTERING };

	return (struct kt_call){
		.cpu = lane->cpu,
		.rule = lane->rule,
		.ring = lane->ring,
		.fetch.source = &source,
		.depth = lane->calls->goroutine ? &lane->calls->written : thread_depth(lane),
		.root = true,
		.own_lane = lane->calls->goroutine,
	};
}

/* A goroutine's call has proved slow enough, and so have those around it. */
static void write_entries(const struct lane *lane, u32 last)
{
	struct user_calls *calls = lane->calls;
	struct kt_call call = for_writer(lane);

	while (calls->written <= last) {
		call.label = calls->open[calls->written].label;
		call.start = calls->open[calls->written].start;
		kt_write_late_entry(&call, calls->written == last && lane->rule->stack_depths);
	}
	kt_ring_change_task(lane->ring);
}

/* Ends the call at @depth, which is the innermost. @how is as for kt_write_return(). */
static void end_call(const struct lane *lane, const struct user_call *open, u32 depth, u32 how)
{
	struct kt_call call = for_writer(lane);

	if (!call.own_lane) {
		call.start = open->start;
		call.entry_offset = open->entry_offset;
	} else if (depth >= lane->calls->written) {
		if (how != KT_RETURNED ||
		    !kt_rule_keeps(lane->rule, &call.fetch, kt_duration(open->start, kt_clock())))
			return;
		write_entries(lane, depth);
	}
	kt_write_return(&call, how);
}

static void end_innermost(const struct lane *lane, u32 how)
{
	struct user_calls *calls = lane->calls;

	calls->count--;
	if (!calls->excluded)
		end_call(lane, &calls->open[calls->count], calls->count, how);
	calls->excluded = false;
}

static void end_all(const struct lane *lane, u32 how)
{
	while (lane->calls->count)
		end_innermost(lane, how);
}

/* After an exec or a pause of the probes, no return can be trusted to be an earlier call's. */
static void end_stale(const struct lane *lane)
{
	const u32 epoch = READ_ONCE(lane->rule->uprobes->epoch);
	struct user_calls *calls = lane->calls;

	if (calls->replaced || calls->epoch != epoch)
		end_all(lane, calls->replaced ? KTRAIL_UNTIMED_EXEC : KTRAIL_UNTIMED_UNHOOKED);
	calls->replaced = false;
	calls->epoch = epoch;
}

bool kt_user_call_is_over(unsigned long sp, u32 ret, unsigned long now)
{
	if (on_sig_stack(sp) != on_sig_stack(now))
		return on_sig_stack(sp);
	return (now > sp && now - sp < SAME_STACK) || kt_user_lacks_return(sp, ret);
}

/* Ends the calls that were left by jumps, now that the stack pointer is at @sp. */
static void end_left(const struct lane *lane, unsigned long sp)
{
	const struct user_call *call;

	while ((call = innermost(lane->calls)) &&
	       (lane->calls->goroutine ? sp > call->sp :
					 kt_user_call_is_over(call->sp, call->ret, sp)))
		end_innermost(lane, KTRAIL_UNTIMED_JUMP);
}

static bool is_call(const struct user_call *call, unsigned long sp, u32 ret)
{
	return call && call->sp == sp && call->ret == ret;
}

/* One return ends a call and those that it has jumped to. */
static void leave(const struct lane *lane, unsigned long sp, u32 ret)
{
	struct user_calls *calls = lane->calls;
	u32 count = calls->count;

	while (count && !is_call(&calls->open[count - 1], sp, ret))
		count--;
	while (count && calls->count > count)
		end_innermost(lane, KTRAIL_UNTIMED_JUMP);
	while (is_call(innermost(calls), sp, ret))
		end_innermost(lane, KT_RETURNED);
}

static bool begin_call(const struct lane *lane, struct user_call *open, u32 label)
{
	struct kt_call call = for_writer(lane);
	struct kt_rule *rule = lane->rule;

	if (lane->calls->count >= rule->depths)
		return false;
	if (call.own_lane && rule->decided_at_return) {
		open->start = kt_clock();
		open->label = label;
		return lane->calls->count || !kt_rule_spent(rule);
	}
	call.label = label;
	if (kt_write_entry(&call) != KT_WRITTEN)
		return false;
	open->start = call.start;
	open->entry_offset = call.entry_offset;
	return true;
}

static void enter(const struct lane *lane, const struct kt_hit *hit, u8 jump)
{
	const bool entry_only = hit->probe->site & KTRAIL_SITE_ENTRY_ONLY;
	struct user_call call = { .sp = hit->sp, .ret = hit->ret };
	struct user_calls *calls = lane->calls;

	if (!is_call(innermost(calls), hit->sp, hit->ret))
		jump = 0;
	if (jump & KTRAIL_SITE_LOOP)
		return;
	end_left(lane, hit->sp + !jump);
	if (calls->excluded)
		return;
	if (calls->count == DEPTH && !entry_only) {
		kt_ring_drop(lane->ring, lane->shadow, KTRAIL_LOSS_DEPTH);
		return;
	}
	if (hit->probe->role == KTRAIL_ROLE_EXCLUDED)
		calls->excluded = !entry_only;
	else if (!begin_call(lane, &call, hit->probe->label))
		return;
	else if (entry_only)
		end_call(lane, &call, calls->count, KTRAIL_UNTIMED_ENTRY_ONLY);
	if (!entry_only)
		calls->open[calls->count++] = call;
}

/* The calls of the thread or the goroutine. With @entering, it gets memory if it has none. */
static struct user_calls *find_calls(struct kt_cpu *cpu, const struct kt_hit *hit, bool entering)
{
	const u32 id = hit->goroutine ? goroutine_id(hit->goroutine) : current->pid;
	struct kt_rule *rule = hit->probe->rule;
	struct user_calls *calls = kt_pool_find(&rule->pool, id);

	if ((!calls && !entering) || !kt_call_shadow(cpu, rule->bit))
		return NULL;
	if (!calls && (calls = kt_pool_claim(&rule->pool, id))) {
		calls->goroutine = hit->goroutine;
		WRITE_ONCE(calls->process, hit->goroutine ? current->tgid : 0);
	}
	/* Two goroutines can have one id. */
	if (calls && calls->goroutine == hit->goroutine &&
	    (!hit->goroutine || calls->process == current->tgid))
		return calls;
	if (entering)
		kt_ring_drop(cpu->rings[rule->session], cpu->shadow, KTRAIL_LOSS_POOL);
	return NULL;
}

/* Only threads are counted for the pool, and goroutines can come faster than its worker. */
bool kt_user_call_lacks_memory(const struct kt_hit *hit)
{
	struct kt_pool *pool = &hit->probe->rule->pool;
	void *spare;

	if (!hit->goroutine || !hit->probe->module ||
	    kt_pool_find(pool, goroutine_id(hit->goroutine)))
		return false;
	spare = kt_pool_claim(pool, goroutine_id(hit->goroutine));
	if (spare)
		kt_pool_release(pool, spare);
	return !spare;
}

static void on_uprobe(struct kt_cpu *cpu, const struct kt_hit *hit)
{
	const struct kt_uprobe *probe = hit->probe;
	const bool entering = probe->module &&
			      kt_rule_wants_current(probe->rule, KTRAIL_CONTEXT_TASK);
	struct user_calls *calls = find_calls(cpu, hit, entering);
	struct lane lane;

	if (!calls)
		return;
	if (!open_lane(&lane, cpu, probe->rule, calls)) {
		if (entering)
			kt_ring_drop(lane.ring, lane.shadow, KTRAIL_LOSS_RECURSION);
		if (!calls->count)
			discard(probe->rule, calls);
		return;
	}
	end_stale(&lane);
	if (probe->site & KTRAIL_SITE_RETURNED)
		leave(&lane, hit->sp - KT_ARCH_PUSHED, instruction_pointer(hit->regs));
	if (entering)
		enter(&lane, hit, calls->jump);
	if (probe->site & KTRAIL_SITE_RETURN)
		leave(&lane, hit->sp, hit->ret);
	end_left(&lane, hit->sp);
	calls->jump = probe->site & (KTRAIL_SITE_LOOP | KTRAIL_SITE_TAIL);
	close_lane(&lane);
}

/* Whether the innermost call has just returned to a probe, whose handler has not run yet. */
static bool has_just_returned(struct user_calls *calls, struct pt_regs *regs)
{
	return calls->count && (u32)instruction_pointer(regs) - innermost(calls)->ret <= 1;
}

bool kt_user_calls_prune(struct kt_cpu *cpu, struct kt_rule *rule)
{
	struct user_calls *calls = kt_pool_find(&rule->pool, current->pid);
	struct pt_regs *regs = task_pt_regs(current);
	struct lane lane;
	bool excluded;

	if (!calls)
		return true;
	if (!open_lane(&lane, cpu, rule, calls))
		return !calls->excluded;
	end_stale(&lane);
	if (!current->in_execve && !has_just_returned(calls, regs))
		end_left(&lane, user_stack_pointer(regs));
	excluded = calls->excluded;
	close_lane(&lane);
	return !excluded;
}

/* Its calls end at the first moment that no kernel call lies within them. */
static void on_exec(struct kt_cpu *cpu, struct kt_rule *rule, pid_t old_tid)
{
	struct user_calls *calls = kt_pool_find(&rule->pool, old_tid);
	struct user_calls *moved;

	if (!calls)
		return;
	calls->replaced = true;
	/* A thread that execs takes over the id of its leader. */
	if (old_tid != current->pid && (moved = kt_pool_claim(&rule->pool, current->pid))) {
		*moved = *calls;
		discard(rule, calls);
	}
	kt_user_calls_prune(cpu, rule);
}

static void on_switch(struct kt_cpu *cpu, struct kt_rule *rule, unsigned int state,
		      const struct task_struct *next, const struct kt_origin *origin)
{
	struct user_calls *calls;

	kt_user_calls_prune(cpu, rule);
	calls = state == TASK_DEAD ? kt_pool_find(&rule->pool, current->pid) : NULL;
	if (calls)
		discard(rule, calls);
}

/* A kernel call lies within the thread's user calls, so those that are over end first. */
static bool on_entry(struct kt_entry *entry, struct kt_rule *rule)
{
	const bool root = !(atomic_read(&entry->cpu->shadow->inside) & rule->bit);

	if (root && kt_source_in_task(&entry->source) && !kt_user_calls_prune(entry->cpu, rule))
		return false;
	return kt_slow_record(entry, rule);
}

const struct kt_rule_kind kt_user_calls_kind = {
	.on_entry = on_entry,
	.on_uprobe = on_uprobe,
	.on_switch = on_switch,
	.on_exec = on_exec,
	.fast_path = kt_calls_fast_path,
	.task_size = task_size,
	.start = kt_uprobes_start,
	.stop = kt_uprobes_stop,
};

static void end_goroutine(struct kt_cpu *cpu, struct kt_rule *rule, struct user_calls *calls,
			  bool exec)
{
	KT_MARKER(exit, KTRAIL_KIND_EXIT, struct ktrail_record, kt_clock());
	struct lane lane;

	if (!kt_call_shadow(cpu, rule->bit) || !open_lane(&lane, cpu, rule, calls)) {
		discard(rule, calls);
		return;
	}
	calls->replaced = exec;
	end_stale(&lane);
	if (calls->written)
		kt_ring_write(lane.ring, lane.shadow, &exit.event);
	calls->count = 0;
	close_lane(&lane);
}

/* Returns whether there are more items to look at. */
static bool end_some_goroutines(struct kt_cpu *cpu, struct kt_rule *rule, u32 *index, bool exec)
{
	const u32 end = *index + 64;

	if (!rule->uprobes || !rule->uprobes->go || !kt_uprobes_may_want(rule, current))
		return false;
	for (; *index < end; ++*index) {
		struct user_calls *calls;

		if (*index >= rule->pool.count)
			return false;
		calls = kt_pool_at(&rule->pool, *index);
		/* Two of the last threads can get here at once. */
		if (calls && READ_ONCE(calls->process) == current->tgid &&
		    cmpxchg(&calls->process, current->tgid, 0) == current->tgid)
			end_goroutine(cpu, rule, calls, exec);
	}
	return true;
}

void kt_user_calls_end_goroutines(unsigned int rule_id, bool exec)
{
	u32 index = 0;
	bool more;

	do {
		unsigned long flags;
		struct kt_cpu *cpu = kt_cpu_enter(&flags);

		more = kt_rule_live() & BIT(rule_id) &&
		       end_some_goroutines(cpu, kt_rules[rule_id], &index, exec);
		kt_cpu_exit(cpu, flags);
	} while (more);
}
