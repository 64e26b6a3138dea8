/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * The interface between ktrail.ko and its readers.
 *
 * Control is generic netlink; events arrive through per-CPU rings mapped from /dev/ktrail.
 * Everything needs CAP_SYS_ADMIN in the initial user namespace.
 *
 * A *rule* says what to hook, for whom, and what to record. A *session* is a set of rings that
 * rules write to. A reader does this, naming its open file in KTRAIL_A_FD:
 *
 *	HELLO			check KTRAIL_A_ABI
 *	open /dev/ktrail
 *	PREPARE			draft a rule
 *	ADD_TARGETS		as often as it takes
 *	ADD_PROGRAM, BIND	to record values, or to choose calls by them
 *	START			hook all of them at once; creates the file's session
 *	mmap, poll, read	LABELS and STACK_NODES explain the ids met in records
 *	STOP			unhook; read what is left
 *	close			also does STOP
 *
 * With KTRAIL_A_STANDING, START gives the rule to the module's own session instead, where it
 * outlives the file. That session's rings overwrite their oldest blocks, and any number of
 * files may ATTACH to them, read-only.
 *
 * A failed request carries its cause in words, as an extended ack. A dump that is refused at its
 * start may have only an error number: Linux 6.1 passes on no words there, though 6.12 does.
 */
#ifndef _UAPI_KTRAIL_H
#define _UAPI_KTRAIL_H

#include <linux/types.h>

#define KTRAIL_ABI 2
#define KTRAIL_FAMILY "ktrail"
#define KTRAIL_DEVICE "ktrail"

#define KTRAIL_MAX_RULES 32
#define KTRAIL_MAX_SESSIONS 16 /* the standing one included */
#define KTRAIL_MAX_FILES 64
#define KTRAIL_MAX_TARGETS 262144 /* per rule */
#define KTRAIL_MAX_TARGET_LEN 600
#define KTRAIL_MAX_IDS 256 /* per list of pids, tids or comms */
#define KTRAIL_MAX_DEPTH 128 /* hooked calls in flight, per task */
#define KTRAIL_MAX_FRAMES 128 /* per stack */
#define KTRAIL_COMM_LEN 16

/*
 * A target is a string: PATTERN, MODULE:PATTERN (the kernel itself is "vmlinux") or sys:PATTERN.
 * A pattern is a name or a glob. A name also matches the compiler's copies: NAME.isra.0 and kin.
 *
 * Below, "->" precedes the reply, [] marks what is optional, and "..." what may be repeated.
 */
enum ktrail_command {
	KTRAIL_CMD_UNSPEC,
	/* -> ABI VERSION. Keeps its number and attributes in every ABI. */
	KTRAIL_CMD_HELLO,
	/*
	 * Dump. TARGET... -> messages of MATCH{INDEX NAME [MODULE] [HOOKABLE]}..., for every
	 * function that matches in the kernel and its loaded modules. INDEX counts the TARGETs.
	 */
	KTRAIL_CMD_RESOLVE,
	/*
	 * FD [STACKS] [PIDS] [TIDS] [COMMS] [CGROUP_FD] [CPUS] [EXEC_PID] [CHILDREN] [COUNT]
	 * [DURATION] [GRAPH] [DEPTH] [NO_INTERRUPTS] [SLOWER_THAN] [ERRORS] [SUM_BY] [COMMENT]
	 * [VALUE_SPEC] [USER_STACKS] [USER_BYTES] [PROFILE] [FREES] [STATES] [THREADS]
	 * [ENTRY_ONLY].
	 * Replaces the file's draft. With none of PIDS, TIDS, COMMS, CGROUP_FD
	 * and EXEC_PID the rule is for everyone, interrupts included. Otherwise it is for tasks
	 * that match one of the given ids (PIDS, TIDS, EXEC_PID), and one of COMMS, and the cgroup.
	 */
	KTRAIL_CMD_PREPARE,
	/* FD [EXCLUDED] TARGET... Adds to the draft. */
	KTRAIL_CMD_ADD_TARGETS,
	/* FD [STANDING] [RING_SIZE] [TABLE_SIZE] -> FUNCTIONS. The sizes count for a new session. */
	KTRAIL_CMD_START,
	/* FD. When it returns, nothing more is written to the file's own session. */
	KTRAIL_CMD_STOP,
	/* FD. Makes the file a reader of the standing session; ENOENT if there is none. */
	KTRAIL_CMD_ATTACH,
	/*
	 * FD PIDS. Replaces the file's list of processes that the session it reads leaves out: the
	 * ones that carry its output. May come before START or ATTACH. A process that has opened
	 * the device is left out of every session anyway.
	 */
	KTRAIL_CMD_EXCLUDE,
	/*
	 * FD -> RING_SIZE TABLE_SIZE CPUS NOW LOG_NOW COST_INSIDE COST_WHOLE. CPUS are
	 * those with a ring. It also has the session record the pending calls that are overdue.
	 */
	KTRAIL_CMD_STATUS,
	/*
	 * Dump. FD INDEX [COUNT] -> LABEL{INDEX NAME [MODULE]}..., the labels that exist among COUNT
	 * ids from INDEX on.
	 */
	KTRAIL_CMD_LABELS,
	/*
	 * Dump. FD INDEX [COUNT] -> STACK_NODES..., likewise the session's stack nodes. Naming them
	 * may make new labels, so ask for those afterwards.
	 */
	KTRAIL_CMD_STACK_NODES,
	/* Dump. -> HOOK{TARGET FUNCTIONS [COMMENT] [VALUE_SPEC]}..., the standing targets. */
	KTRAIL_CMD_HOOKS,
	/* [TARGET...]. Removes these standing targets, or all. ENOENT changes nothing. */
	KTRAIL_CMD_UNHOOK,
	/* Dump. -> HOLDER{PID NAME}..., tasks whose calls in flight keep the module loaded. */
	KTRAIL_CMD_HOLDERS,
	/* FD PROGRAM. Adds to the draft's programs, which are numbered from 0. */
	KTRAIL_CMD_ADD_PROGRAM,
	/*
	 * FD INDEX [MODULE] [NAME...] [BENEATH]. Gives that program to the functions of exactly these
	 * names, loaded yet or not, or with no NAME to all that have none. With BENEATH it is for
	 * their calls as a graph's callees, and otherwise for their calls as targets.
	 */
	KTRAIL_CMD_BIND,
	/* ADDRESS -> [NAME [MODULE] INDEX]. The symbol that covers it, and the offset into that. */
	KTRAIL_CMD_LOCATE,
	/*
	 * FD FILE_FD ADDRESS [NAME MODULE ROLE] [SITE]. Adds the instruction at that offset in the
	 * file to the draft. With NAME, a user function is entered there, and its label's module is
	 * MODULE after KTRAIL_USER_PREFIX.
	 */
	KTRAIL_CMD_ADD_UPROBE,
	__KTRAIL_CMD_MAX
};

enum ktrail_attribute {
	KTRAIL_A_UNSPEC,
	KTRAIL_A_ABI, /* u32 */
	KTRAIL_A_VERSION, /* string */
	KTRAIL_A_PAD,
	KTRAIL_A_FD, /* u32: the sender's descriptor of /dev/ktrail */
	KTRAIL_A_TARGET, /* string */
	KTRAIL_A_STACKS, /* u32: enum ktrail_stacks */
	KTRAIL_A_PIDS, /* u32[]: processes, in the sender's PID namespace */
	KTRAIL_A_TIDS, /* u32[]: threads, likewise */
	KTRAIL_A_COMMS, /* char[][KTRAIL_COMM_LEN], each ended by a zero */
	KTRAIL_A_CGROUP_FD, /* u32: a cgroup v2 directory; its descendants count too */
	KTRAIL_A_CPUS, /* u32[]: CPU n is bit n % 32 of word n / 32 */
	KTRAIL_A_EXEC_PID, /* u32: a process that counts from its next exec on */
	KTRAIL_A_CHILDREN, /* flag: processes started by those of PIDS, TIDS and EXEC_PID count */
	KTRAIL_A_COUNT, /* u64: record no more outermost calls than this */
	KTRAIL_A_DURATION, /* u64: record no new outermost call after this many ns */
	KTRAIL_A_COMMENT, /* string: free text that HOOKS gives back */
	KTRAIL_A_STANDING, /* flag */
	KTRAIL_A_RING_SIZE, /* u32: bytes per CPU, a power of two */
	KTRAIL_A_FUNCTIONS, /* u32: how many are hooked */
	KTRAIL_A_NOW, /* u64: the records' clock */
	KTRAIL_A_INDEX, /* u32 */
	KTRAIL_A_NAME, /* string */
	KTRAIL_A_MODULE, /* string; absent for the kernel itself */
	KTRAIL_A_HOOKABLE, /* flag */
	KTRAIL_A_PID, /* u32 */
	KTRAIL_A_MATCH, /* nested */
	KTRAIL_A_LABEL, /* nested */
	KTRAIL_A_STACK_NODES, /* struct ktrail_stack_node[] */
	KTRAIL_A_HOOK, /* nested */
	KTRAIL_A_HOLDER, /* nested */
	KTRAIL_A_GRAPH, /* flag: also record every function that is called beneath a target */
	KTRAIL_A_DEPTH, /* u32: record no more levels than this */
	KTRAIL_A_NO_INTERRUPTS, /* flag */
	KTRAIL_A_EXCLUDED, /* flag: these functions, and all beneath them, are left out */
	KTRAIL_A_SLOWER_THAN, /* u64: keep only the targets' calls that take this many ns */
	KTRAIL_A_ERRORS, /* flag: keep only those that fail, and of a graph the path to the cause */
	KTRAIL_A_SUM_BY, /* u32: sum durations in the table, by these KTRAIL_BY_*, and record no call */
	KTRAIL_A_VALUE_SPEC, /* binary: anything, which HOOKS gives back */
	KTRAIL_A_PROGRAM, /* struct ktrail_program */
	KTRAIL_A_BENEATH, /* flag */
	KTRAIL_A_ADDRESS, /* u64 */
	KTRAIL_A_TABLE_SIZE, /* u32: bytes per CPU, a multiple of the page size */
	KTRAIL_A_LOG_NOW, /* u64: the kernel log's clock, at KTRAIL_A_NOW */
	KTRAIL_A_COST_INSIDE, /* u32: the ns that recording a plain call adds to its duration */
	KTRAIL_A_COST_WHOLE, /* u32: and to its caller's */
	KTRAIL_A_USER_STACKS, /* u32: enum ktrail_user_stacks; wherever a kernel stack is taken */
	KTRAIL_A_USER_BYTES, /* u32: how much of a user stack to copy */
	KTRAIL_A_PROFILE, /* u32: enum ktrail_profile */
	KTRAIL_A_FREES, /* flag: report each allocation with its address, and each free */
	KTRAIL_A_STATES, /* u32: the waits to count, as bits of a task's state; by default all */
	KTRAIL_A_THREADS, /* u32: enum ktrail_threads */
	KTRAIL_A_FILE_FD, /* u32 */
	KTRAIL_A_ROLE, /* u32: enum ktrail_role */
	KTRAIL_A_ENTRY_ONLY, /* flag: catch no returns, so that UNTIMED follows each entry */
	KTRAIL_A_SITE, /* u32: KTRAIL_SITE_* */
	__KTRAIL_A_MAX
};

#define KTRAIL_A_MAX (__KTRAIL_A_MAX - 1)
#define KTRAIL_MAX_COMMENT_LEN 1024
#define KTRAIL_MAX_VALUE_SPEC_LEN 2048

enum ktrail_stacks {
	KTRAIL_STACKS_OUTERMOST, /* the default */
	KTRAIL_STACKS_NONE,
	KTRAIL_STACKS_ALL,
};

enum ktrail_user_stacks {
	KTRAIL_USER_STACKS_NONE,
	KTRAIL_USER_STACKS_FRAMES, /* by frame pointers */
	KTRAIL_USER_STACKS_BYTES, /* copied, for the reader to unwind; by frames if the ring is full */
};

#define KTRAIL_MAX_USER_FRAMES 96
#define KTRAIL_MAX_USER_BYTES 65536
#define KTRAIL_MAX_UPROBES 16384 /* user functions per rule */
#define KTRAIL_MAX_SITES 262144 /* their instructions, entries included */
#define KTRAIL_USER_PREFIX "u:"

/*
 * A profile records no calls. It sums in the session's tables by task and stacks, or writes SAMPLE
 * records where each is of its own: with FREES, or with a copy of a user stack.
 */
enum ktrail_profile {
	KTRAIL_PROFILE_NONE,
	/* The ns from leaving a CPU to having one again, or to STOP, if at least SLOWER_THAN. */
	KTRAIL_PROFILE_OFFCPU,
	KTRAIL_PROFILE_WAKEUP, /* with the waker's stacks in place of the sleeper's */
	KTRAIL_PROFILE_OFFWAKE, /* with both */
	KTRAIL_PROFILE_MALLOC, /* bytes asked of the user functions with such roles */
	KTRAIL_PROFILE_KMALLOC, /* bytes asked of the slab and page allocators */
	/* These count at the entries of the rule's targets. */
	KTRAIL_PROFILE_BRK, /* bytes by which the current syscall, brk, asks the heap to grow */
	KTRAIL_PROFILE_MMAP, /* bytes that the current syscall, mmap, asks for */
	KTRAIL_PROFILE_COUNT, /* 1 */
};

/* In KTRAIL_A_STATES: all the time that a task spends on a run queue. */
#define KTRAIL_STATE_RUNNABLE 0x80000000U

enum ktrail_threads {
	KTRAIL_THREADS_ALL,
	KTRAIL_THREADS_USER,
	KTRAIL_THREADS_KERNEL,
};

enum ktrail_role {
	KTRAIL_ROLE_CALL,
	KTRAIL_ROLE_EXCLUDED, /* it is left out, with all beneath it */
	/* For KTRAIL_PROFILE_MALLOC, by prototype. What one of them calls does not count again. */
	KTRAIL_ROLE_MALLOC, /* valloc and pvalloc too */
	KTRAIL_ROLE_CALLOC,
	KTRAIL_ROLE_REALLOC,
	KTRAIL_ROLE_MEMALIGN, /* aligned_alloc too */
	KTRAIL_ROLE_POSIX_MEMALIGN,
	KTRAIL_ROLE_FREE,
};

/*
 * What happens at a probed instruction. No return address is ever replaced: a return ends the calls
 * that were entered with the same stack pointer and return address, whichever function it is in.
 */
#define KTRAIL_SITE_ENTRY_ONLY 0x01 /* the returns of the function entered here are not probed */
#define KTRAIL_SITE_RETURN 0x02 /* it is a return instruction */
#define KTRAIL_SITE_RETURNED 0x04 /* it follows a call instruction */
#define KTRAIL_SITE_LOOP 0x08 /* it may jump to its function's entry, which is then no new call */
#define KTRAIL_SITE_TAIL 0x10 /* it may jump to another's, whose call then lies within this one */
#define KTRAIL_SITE_GO 0x20 /* it may run on a goroutine's stack, which moves */
#define KTRAIL_SITE_FILL 0x40 /* with RETURN: it is a jump to what returns its first argument */
#define KTRAIL_SITE_ALL 0x7f

/*
 * A program fetches values from a call. It has four parts, run in this order, each a series of
 * steps without jumps on a stack of 64-bit words that starts empty. A word that depends on memory
 * that could not be read is *faulty*. Addresses may be the kernel's or the current task's.
 *
 * A condition is empty, or leaves one word: the call is kept if that is neither 0 nor faulty. The
 * other parts leave none.
 */
enum ktrail_part {
	KTRAIL_PART_ENTRY_IF,
	KTRAIL_PART_ENTRY,
	KTRAIL_PART_RETURN_IF,
	KTRAIL_PART_RETURN,
	KTRAIL_PARTS
};

/* "a b -> c" takes b, then a, off the stack and puts c on it. N is the operand. */
enum ktrail_op {
	KTRAIL_OP_CONST, /* -> N */
	KTRAIL_OP_REGISTER, /* -> argument register N. At the entry only. */
	KTRAIL_OP_STACKED, /* -> word N of the arguments on the stack. At the entry only. */
	KTRAIL_OP_RESULT, /* -> result register N, 0 or 1. At the return only. */
	KTRAIL_OP_SAVE, /* a -> ; keeps a as saved word N. In KTRAIL_PART_ENTRY only. */
	KTRAIL_OP_SAVED, /* -> saved word N. At the return only. */
	KTRAIL_OP_LOAD, /* a -> the 1, 2, 4 or 8 bytes (size) at a + N, unsigned */
	KTRAIL_OP_BITS, /* a -> size bits of a, from bit N up */
	KTRAIL_OP_SIGNED_BITS, /* likewise, with the sign extended */
	KTRAIL_OP_ADD, /* a b -> a + b, and so on */
	KTRAIL_OP_MULTIPLY,
	KTRAIL_OP_AND,
	KTRAIL_OP_OR,
	KTRAIL_OP_EQUAL, /* a b -> 1 or 0, as are the next five */
	KTRAIL_OP_BELOW,
	KTRAIL_OP_SIGNED_BELOW,
	KTRAIL_OP_BOTH, /* a && b: 0, not faulty, if either is a sound 0 */
	KTRAIL_OP_EITHER, /* a || b: 1, not faulty, if either is sound and not 0 */
	KTRAIL_OP_NOT, /* a -> !a */
	KTRAIL_OP_IS_TEXT, /* a -> whether the size bytes at a are those at offset N of the text */
	/* These each make one value, and are not for conditions. */
	KTRAIL_OP_WORD, /* a -> */
	/*
	 * a n -> ; the string at a, of which no more than n bytes exist, cut after size bytes. With
	 * N above 0, at the return, it is skipped unless value N - 1 of the entry was a fault: a
	 * page that was absent then is often there by now.
	 */
	KTRAIL_OP_STRING,
	KTRAIL_OP_BYTES, /* likewise, zeros included */
	KTRAIL_OPS
};

struct ktrail_step {
	__u16 op;
	__u16 size;
	__u32 reserved; /* 0 */
	__s64 operand;
};

/* What counts as an error: -4095 to -1, at which width. */
enum ktrail_result {
	KTRAIL_RESULT_NEVER_FAILS,
	KTRAIL_RESULT_16,
	KTRAIL_RESULT_32,
	KTRAIL_RESULT_64,
	KTRAIL_RESULT_UNKNOWN, /* at 64 bits, or at 32 with zeros above; so without a program */
};

struct ktrail_program {
	__u32 tag; /* anything: it comes back with the values */
	__u16 result; /* enum ktrail_result */
	__u16 text_size; /* bytes, which follow the steps */
	__u16 counts[KTRAIL_PARTS];
	struct ktrail_step steps[];
};

#define KTRAIL_MAX_PROGRAMS 16384 /* per rule */
#define KTRAIL_MAX_STEPS 512 /* per program */
#define KTRAIL_MAX_OPERANDS 16 /* words on the stack */
#define KTRAIL_MAX_SAVED 16
#define KTRAIL_MAX_STACKED 64
#define KTRAIL_MAX_VALUES 32 /* per part */
#define KTRAIL_MAX_STRING 1024
#define KTRAIL_MAX_VALUE_BYTES 3072 /* per part, heads included: strings are cut to fit */

/* Values lie end to end, each padded with zeros to 4 bytes. */
enum ktrail_value_state {
	KTRAIL_VALUE_WHOLE, /* a word's 8 bytes, or a string without its zero */
	KTRAIL_VALUE_CUT,
	KTRAIL_VALUE_FAULT, /* with the 8 bytes of a string's address, if that much was known */
	KTRAIL_VALUE_SKIPPED,
};

struct ktrail_value {
	__u16 state;
	__u16 size;
	__u8 bytes[];
};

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
	/* Whole calls, which did not fit where a tree waits to be judged, in a tree that was kept. */
	KTRAIL_LOSS_PENDING,
	KTRAIL_LOSS_SAMPLE, /* of a profile: the ring was full, or too many tasks were waiting */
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
	__u32 reserved[9];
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
 * in flight moves from one ring to another. Within a ring it falls only where calls that were held
 * back until they proved wanted follow a TIME record.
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
};

/* BLOCK and TIME: sets the time outright. */
struct ktrail_time_record {
	struct ktrail_record record;
	__u64 time;
	__u64 calls; /* entries written to this ring so far: tells how many were overwritten */
} __attribute__((packed, aligned(4)));

/* Set in the key of a goroutine, whose user calls are a lane apart from its threads'. */
#define KTRAIL_TASK_GOROUTINE 0x40000000U

/* The task that the following records are about. */
struct ktrail_task_record {
	struct ktrail_record record;
	__u32 key; /* tells tasks apart, idle ones too; steady while calls are in flight */
	__u32 pid; /* in the PID namespace of the session's creator; 0 if idle or outside it */
	__u32 tid;
	char comm[KTRAIL_COMM_LEN];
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
 * Up to the next TASK record, records were made on this CPU and held back. It has the time at which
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

/*
 * A table is a series of cells, each the sum of all that had one key on one CPU. Cells are only
 * added, and only grow. Load `used`, and a cell's count, with acquire.
 */
struct ktrail_table {
	__u32 used; /* bytes, this head included */
	__u32 reserved[15];
};

#define KTRAIL_BY_STACK 1
#define KTRAIL_BY_PID 2
#define KTRAIL_BY_COMM 4
#define KTRAIL_BY_ALL 7

/* Durations share a cell only if they lie in the same one of this many steps of a power of two. */
#define KTRAIL_STEPS 32

#define KTRAIL_KEY_OVERFLOW 1 /* the table was full, so all but the step is left out */
#define KTRAIL_KEY_PAGES 2 /* from the page allocator */
#define KTRAIL_KEY_FREE 4 /* a sample that says no more than that its address was freed */
#define KTRAIL_KEY_KEPT 8 /* likewise, that its thread's latest free is undone: realloc() failed */
#define KTRAIL_KEY_RUNNABLE 16 /* a cell of the time that its waits spent on a run queue */
#define KTRAIL_KEY_CONTINUED 32 /* likewise, and another cell counts the same waits */
#define KTRAIL_KEY_RECLAIMABLE 64 /* pages that the kernel can move or take back */

/* What was not asked for is 0. */
struct ktrail_key {
	__u32 label;
	__u16 step;
	__u16 flags;
	__u32 stack;
	__u32 pid;
};

enum ktrail_key_kind {
	KTRAIL_KEY_COMM,
	KTRAIL_KEY_ENTRY_VALUES, /* a tag and values, as in struct ktrail_values_record */
	KTRAIL_KEY_RETURN_VALUES,
	KTRAIL_KEY_USER_STACK, /* struct ktrail_user_stack */
	KTRAIL_KEY_TASK, /* struct ktrail_task_stacks */
	KTRAIL_KEY_WAKER, /* likewise; a user stack after it is the waker's */
};

struct ktrail_task_stacks {
	__u32 pid;
	__u32 tid;
	__u32 stack;
	__u32 context;
	char comm[KTRAIL_COMM_LEN];
};

struct ktrail_key_part {
	__u32 kind;
	__u32 size;
	__u8 bytes[];
};

#define KTRAIL_KEY_PART_SIZE(size) (sizeof(struct ktrail_key_part) + (((size) + 7) & ~7U))

struct ktrail_cell {
	__u32 size; /* bytes, all included */
	__u32 next; /* the module's own */
	__u64 time; /* when it was made */
	__u64 count;
	__u64 total;
	__u64 min;
	__u64 max;
	struct ktrail_key key; /* parts follow */
};

#endif
