/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/* What the device maps, and the records in its rings. */
#ifndef _UAPI_KTRAIL_RING_H
#define _UAPI_KTRAIL_RING_H

#include <linux/types.h>

#define KTRAIL_COMM_LEN 16

/*
 * A label is a function's name and module. A stack is a chain of nodes, named by the node of its
 * outermost frame. Ids start at 1 and keep their meaning for as long as the file's session lives.
 * Those of nodes belong to that session alone.
 */
struct ktrail_stack_node {
	__u32 id;
	__u32 callee; /* the next frame inwards; 0 after the nearest caller */
	__u32 label; /* 0: no symbol covers the address */
	__u32 offset; /* of the return address, from the symbol */
};

/* Set in a stack id: outer frames are missing. The id that remains may be 0. */
#define KTRAIL_STACK_CUT 0x80000000U

/*
 * The device maps as follows, where PAGE is the page size and SIZE is KTRAIL_A_RING_SIZE:
 *
 *	offset 0, one page				struct ktrail_session_page, read-only
 *	offset PAGE + cpu * (PAGE + SIZE), PAGE + SIZE	struct ktrail_ring_page, then the data
 *	offset KTRAIL_TABLE_OFFSET + cpu * TABLE_SIZE	struct ktrail_table, read-only
 *
 * poll() reports a file's own session readable once a ring is filling. Readers that want events
 * sooner, and readers of the standing session, use a timeout.
 */
#define KTRAIL_BLOCK_SIZE 4096
#define KTRAIL_MIN_RING_SIZE (4 * KTRAIL_BLOCK_SIZE)
#define KTRAIL_MAX_RING_SIZE (1U << 30)
#define KTRAIL_DEFAULT_RING_SIZE (4U << 20)
#define KTRAIL_DEFAULT_STANDING_RING_SIZE (1U << 20)
#define KTRAIL_TABLE_OFFSET (1ULL << 46)
#define KTRAIL_MIN_TABLE_SIZE (256U << 10)
#define KTRAIL_MAX_TABLE_SIZE (1U << 30)
#define KTRAIL_DEFAULT_TABLE_SIZE (2U << 20)

enum ktrail_loss {
	/* Whole calls: neither the entry nor the return was recorded. */
	KTRAIL_LOSS_RING, /* the ring was full */
	KTRAIL_LOSS_POOL, /* no shadow stack was free */
	KTRAIL_LOSS_DEPTH, /* the task's shadow stack was full */
	KTRAIL_LOSS_RECURSION, /* an NMI arrived while ktrail was recording */
	KTRAIL_LOSS_PAUSED, /* during suspend or hibernation, or while unloading a module */
	/* Parts of calls whose entries were recorded. */
	KTRAIL_LOSS_RETURN, /* the ring was full */
	KTRAIL_LOSS_STACK, /* the stack is marked KTRAIL_STACK_CUT */
	KTRAIL_LOSS_SWITCH, /* an OFF_CPU record */
	/* Whole calls, which did not fit in a pending tree that was then kept. */
	KTRAIL_LOSS_PENDING,
	KTRAIL_LOSS_SAMPLE, /* of a profile: the ring was full, or too many tasks were waiting */
	KTRAIL_LOSS_LINK, /* a hand-off, an object or a span: its table was full */
	KTRAIL_LOSS_SLOTS = 16
};

/* What a reader should know of a session's user functions. */
struct ktrail_uprobe_status {
	__u32 debugged; /* the latest process that was left alone because it is being debugged */
	__u32 pauses; /* times that all probes were taken out, as a debugger would have met some */
	__u32 refused; /* instructions that the kernel would not probe */
	__u32 overwritten; /* 1 if a probed file has been, so that it gets no more breakpoints */
	__u64 failed; /* requests for memory, which are not in the profile */
};

struct ktrail_session_page {
	__u32 rings; /* grows before a new ring's first record; STATUS names its CPU */
	__u32 unprobed; /* probes that could not be armed, and were passed over */
	__u32 reserved[8];
	struct ktrail_uprobe_status user;
	__u64 lost[KTRAIL_LOSS_SLOTS]; /* on CPUs that came online with no memory for a ring */
};

/*
 * Positions count bytes since the ring was made; the data is at position % SIZE. Load head with
 * acquire and store tail with release. The module never starts a block that would reach tail.
 *
 * The standing session ignores tail. Its readers copy a block and then load head again: the copy
 * of the block at P is good if head - head % BLOCK + 2 * BLOCK <= P + SIZE.
 */
struct ktrail_ring_page {
	__u64 head;
	__u64 reserved1[7];
	__u64 tail;
	__u64 reserved2[7];
	__u64 lost[KTRAIL_LOSS_SLOTS];
};

/*
 * A ring is a series of blocks, each readable by itself: it opens with a BLOCK record, has a TASK
 * record before its first call, and closes with END. Records are aligned to 4 bytes.
 *
 * A record's time is the previous record's plus its delta. It rises strictly when a task with calls
 * in flight moves from one ring to another. Within a ring it falls only where *pending* calls, which waited
 * for a return to decide whether they are kept, follow a TIME record.
 *
 * Calls nest within a *lane*: one context of one task. Depth counts the enclosing calls of the
 * lane that this session recorded. A return is written only if its entry was, so it belongs to the
 * lane's latest entry of that depth; and an entry or return at depth n means that every deeper
 * call, and for an entry the call at depth n too, is over and has lost its return.
 */
struct ktrail_record {
	__u32 head;
	__u32 delta;
};

/* clang-format off */
#define KTRAIL_HEAD_TYPE(head)		((head) & 7)
#define KTRAIL_HEAD_CONTEXT(head)	((head) >> 3 & 3)
#define KTRAIL_HEAD_DEPTH(head)		((head) >> 5 & 127)
#define KTRAIL_HEAD_LABEL(head)		((head) >> 12)	/* 0 in most returns */
#define KTRAIL_HEAD_KIND(head)		((head) >> 5 & 127)	/* of KTRAIL_TYPE_OTHER */
#define KTRAIL_HEAD_SIZE(head)		((head) >> 12)	/* likewise: bytes, all included */
#define KTRAIL_HEAD(type, context, depth_or_kind, label_or_size) \
	((type) | (context) << 3 | (depth_or_kind) << 5 | (label_or_size) << 12)
/* clang-format on */

#define KTRAIL_MAX_LABELS (1U << 20)

enum ktrail_type {
	KTRAIL_TYPE_OTHER, /* has a kind and a size; skip kinds that you do not know */
	KTRAIL_TYPE_ENTRY,
	KTRAIL_TYPE_ENTRY_STACK, /* followed by a __u32 stack id */
	KTRAIL_TYPE_RETURN,
	KTRAIL_TYPE_UNTIMED, /* ends a call as RETURN does, but at no known time */
};

/* Why a call has no duration. It stands in the label's place in the head of UNTIMED. */
enum ktrail_untimed {
	KTRAIL_UNTIMED_ENTRY_ONLY, /* its return was not looked for */
	KTRAIL_UNTIMED_JUMP, /* it was left by longjmp(), an exception or the like */
	KTRAIL_UNTIMED_EXEC, /* its program was replaced */
	KTRAIL_UNTIMED_UNHOOKED, /* its hook was removed, or its CPU went offline, before it returned */
	KTRAIL_UNTIMED_INSTANT, /* it is a tracepoint */
	KTRAIL_UNTIMED_REASONS
};

enum ktrail_context {
	KTRAIL_CONTEXT_TASK,
	KTRAIL_CONTEXT_SOFTIRQ,
	KTRAIL_CONTEXT_HARDIRQ,
	KTRAIL_CONTEXT_NMI,
	KTRAIL_CONTEXTS
};

enum ktrail_kind {
	KTRAIL_KIND_END, /* go on at the next block; head may not have reached it yet */
	KTRAIL_KIND_BLOCK,
	KTRAIL_KIND_TIME,
	KTRAIL_KIND_TASK,
	KTRAIL_KIND_GAP,
	KTRAIL_KIND_EXIT, /* the task has died, so its open calls will never return */
	KTRAIL_KIND_VALUES,
	KTRAIL_KIND_OFF_CPU,
	KTRAIL_KIND_CPU,
	KTRAIL_KIND_USER_STACK, /* struct ktrail_user_stack, of the next entry in the same block */
	KTRAIL_KIND_COPY,
	KTRAIL_KIND_BYTES, /* the bytes that a COPY announced, in as many records as it takes */
	KTRAIL_KIND_SAMPLE,
	KTRAIL_KIND_LINK,
	KTRAIL_KIND_SCHED,
	/*
	 * The task's next entry is a callee in a graph of errors. Its stack, if it has one, may be only its
	 * call site. Besides those that fail, the last KTRAIL_LAST_CALLS or more of each row come.
	 */
	KTRAIL_KIND_CALLEE,
};

#define KTRAIL_LAST_CALLS 6

/* BLOCK and TIME: sets the time outright. */
struct ktrail_time_record {
	struct ktrail_record record;
	__u64 time;
	__u64 calls; /* entries written to this ring so far: tells how many were overwritten */
} __attribute__((packed, aligned(4)));

/* Set in the key of a goroutine, whose user calls are a lane apart from its threads'. */
#define KTRAIL_TASK_GOROUTINE 0x40000000U

struct ktrail_task {
	__u32 key; /* tells tasks apart, idle ones too; steady while calls are in flight */
	__u32 pid; /* in the PID namespace of the session's creator; 0 if idle or outside it */
	__u32 tid;
	char comm[KTRAIL_COMM_LEN];
};

/* The task that the following records are about. */
struct ktrail_task_record {
	struct ktrail_record record;
	struct ktrail_task task;
};

enum ktrail_death {
	KTRAIL_DEATH_EXIT,
	KTRAIL_DEATH_OOPS, /* the calls that it makes on its way out begin at depth 0 again */
	KTRAIL_DEATH_PANIC,
	KTRAIL_DEATHS
};

/* An EXIT record that is no longer than its head means KTRAIL_DEATH_EXIT. */
struct ktrail_exit_record {
	struct ktrail_record record;
	__u32 death;
};

/* Entries and returns were dropped before this point. */
struct ktrail_gap_record {
	struct ktrail_record record;
	__u32 own; /* this task's */
	__u32 others; /* on this CPU, of tasks that cannot be told */
};

/* Belongs to the entry or return that follows it in the same block, which has a label. */
struct ktrail_values_record {
	struct ktrail_record record;
	__u32 tag;
	__u8 values[]; /* struct ktrail_value, end to end */
};

#define KTRAIL_OFF_CPU_BLOCKED 1 /* it was not merely preempted */
#define KTRAIL_OFF_CPU_STILL 2 /* the session has ended before the task could run again */

/* A task with open calls has been off the CPU up to the record's time. */
struct ktrail_off_cpu_record {
	struct ktrail_record record;
	__u64 since;
	__u32 flags;
} __attribute__((packed, aligned(4)));

/*
 * Up to the next TASK record, records were made on this CPU and were pending. It has the time at which
 * they were written, which keeps the pieces of one tree in order across rings; a TIME record follows.
 */
struct ktrail_cpu_record {
	struct ktrail_record record;
	__u32 cpu;
};

#define KTRAIL_USER_STACK_CUT 1 /* outer frames are, or may well be, missing */

struct ktrail_user_stack {
	__u32 copy; /* the id of an earlier COPY; or 0, and there are frames */
	__u32 flags;
	__u64 frames[]; /* where the task is, then return addresses */
} __attribute__((packed, aligned(4)));

/*
 * A user stack from @sp up to @end. Only its first @fresh bytes follow: the rest are as in the
 * ring's previous copy, which has the same @end.
 */
struct ktrail_copy_record {
	struct ktrail_record record;
	__u32 id; /* counts the session's copies */
	__u32 pid;
	__u32 fresh;
	__u32 known; /* bit n: the register with DWARF number n is among those that follow */
	__u64 ip, sp, end;
	__u64 registers[];
} __attribute__((packed, aligned(4)));

/* It belongs to no TASK record. */
struct ktrail_sample_record {
	struct ktrail_record record;
	__u64 weight;
	__u64 address; /* of memory; or of a wait, its ns on a run queue, apart from the weight */
	__u32 key[]; /* a struct ktrail_key and its parts */
} __attribute__((packed, aligned(4)));

enum ktrail_via {
	KTRAIL_VIA_WORKQUEUE,
	KTRAIL_VIA_KTHREAD,
	KTRAIL_VIA_TIMER,
	KTRAIL_VIA_HRTIMER,
	KTRAIL_VIA_TASKLET,
	KTRAIL_VIA_RCU,
	KTRAIL_VIA_TASK_WORK,
	KTRAIL_VIA_IPI,
	KTRAIL_VIA_BLOCK,
	KTRAIL_VIA_PACKET,
	KTRAIL_VIA_IO_URING,
	KTRAIL_VIAS
};

enum ktrail_link_step {
	/* These belong to no TASK record. After any but the last, the link does not start. */
	KTRAIL_LINK_CANCELLED,
	KTRAIL_LINK_MERGED, /* into the link @other, whose work was waiting already */
	KTRAIL_LINK_PENDING, /* at the session's end */
	KTRAIL_LINK_REPEATS, /* the work hands itself off, or its chain is too long */
	KTRAIL_LINK_BATCHED, /* a bio has joined another's request */
	/* These are the task's. */
	KTRAIL_LINK_HANDED_OFF, /* by the context's innermost call, to the function @other */
	KTRAIL_LINK_STARTS, /* with the entry that follows */
	/*
	 * HANDED_OFF may be in a pending tree, and so come after the work or never. Then UNDECIDED
	 * has come at once. DECIDED says that the task has no more to come in that context or above.
	 */
	KTRAIL_LINK_UNDECIDED,
	KTRAIL_LINK_DECIDED,
	KTRAIL_LINK_STEPS
};

/* A link joins a call to work that it hands off. */
struct ktrail_link_record {
	struct ktrail_record record;
	__u32 link; /* counts the rule's links */
	__u32 other; /* a link or a label */
	__u16 step;
	__u8 via;
	__u8 context;
};

enum ktrail_sched_step {
	KTRAIL_SCHED_PREEMPTED, /* it leaves the CPU to @other */
	KTRAIL_SCHED_BLOCKED, /* likewise */
	KTRAIL_SCHED_RESUMED, /* it has got a CPU, and its stack shows where it waited */
	KTRAIL_SCHED_WAKES, /* it, or an interrupt of it, wakes @other */
	KTRAIL_SCHED_WAKES_FROM_IO, /* likewise, and that was waiting for I/O */
};

/* For all tasks, while one with open calls is off the CPU. It belongs to no TASK record. */
struct ktrail_sched_record {
	struct ktrail_record record;
	struct ktrail_task task;
	__u32 other; /* a task's key */
	__u32 stack;
	__u16 step;
	__u16 context;
};

#endif
