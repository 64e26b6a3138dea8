/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/* The requests that control the module, and their attributes. */
#ifndef _UAPI_KTRAIL_NETLINK_H
#define _UAPI_KTRAIL_NETLINK_H

#include <linux/types.h>

#include "ktrail_program.h"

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

/*
 * A target is a string: PATTERN, MODULE:PATTERN (the kernel itself is "vmlinux") or sys:PATTERN.
 * A pattern is a name or a glob. A name also matches the compiler's copies: NAME.isra.0 and kin.
 * t:PATTERN and t:SYSTEM:PATTERN are tracepoints. Those count as functions that are named t:NAME,
 * take a word of ktrail's before their own arguments, and take no time.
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
	 * [USER_STACKS] [USER_BYTES] [PROFILE] [FREES] [STATES] [THREADS]
	 * [ENTRY_ONLY] [FOLLOW] [PACKET_FILTER].
	 * Replaces the file's draft. With none of PIDS, TIDS, COMMS, CGROUP_FD
	 * and EXEC_PID the rule is for everyone, interrupts included. Otherwise it is for tasks
	 * that match one of the given ids (PIDS, TIDS, EXEC_PID), and one of COMMS, and the cgroup.
	 */
	KTRAIL_CMD_PREPARE,
	/*
	 * FD [EXCLUDED | BENEATH | OBSERVED] TARGET... Adds to the draft. A graph that is given any with
	 * BENEATH hooks only those beneath its targets, and not every function. OBSERVED ones are
	 * where spans end, or where a packet filter is applied.
	 */
	KTRAIL_CMD_ADD_TARGETS,
	/*
	 * FD [STANDING] [RING_SIZE] [TABLE_SIZE] -> FUNCTIONS UNFOLLOWED. The sizes count for a new
	 * session.
	 */
	KTRAIL_CMD_START,
	/* FD. When it returns, nothing more is written to the file's own session. */
	KTRAIL_CMD_STOP,
	/* FD. Makes the file a reader of the standing session; ENOENT if there is none. */
	KTRAIL_CMD_ATTACH,
	/*
	 * FD PIDS. Replaces the file's list of processes that the session it reads leaves out: the
	 * ones that consume its output. May come before START or ATTACH. A process that has opened
	 * the device is left out of every session anyway.
	 */
	KTRAIL_CMD_EXCLUDE,
	/*
	 * FD -> RING_SIZE TABLE_SIZE CPUS NOW LOG_NOW COST_INSIDE COST_WHOLE [BUILD PID].
	 * CPUS are those with a ring. It also has the session record the pending calls that are
	 * overdue. BUILD is a module that has made the rule's programs stale. Unless PID is 0, that
	 * process is loading it, and waits up to KTRAIL_RELOAD_SECONDS for RESUME.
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
	/* Dump. -> HOOK{TARGET FUNCTIONS [COMMENT]}..., the standing targets. */
	KTRAIL_CMD_HOOKS,
	/* [TARGET...]. Removes these standing targets, or all. ENOENT changes nothing. */
	KTRAIL_CMD_UNHOOK,
	/* Dump. -> HOLDER{PID NAME}..., tasks whose calls in flight keep the module loaded. */
	KTRAIL_CMD_HOLDERS,
	/*
	 * FD PROGRAM... -> INDEX, that of the first. Adds to the draft's programs, which are numbered
	 * from 0. With no draft, this and BIND are for the rule that the file has started.
	 */
	KTRAIL_CMD_ADD_PROGRAM,
	/*
	 * FD [MODULE] [BENEATH] {INDEX NAME...}... Gives each program to the functions of exactly the
	 * names that follow it, loaded yet or not. With no NAME at all, it is for those that have none.
	 * With BENEATH it is for their calls as a graph's callees, and otherwise as targets. After
	 * START, EBUSY says that some function has kept its program, since the new one does not fit.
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
	/* INDEX -> [LAYOUT]. The layout with that tag. */
	KTRAIL_CMD_LAYOUT,
	/*
	 * FD PROBE TARGET NAME [MODULE] [SYMBOL]. Adds an instant named NAME to the draft. It lasts as
	 * long as TARGET does, which is added, as one that matches no function, if the draft lacks it.
	 */
	KTRAIL_CMD_ADD_PROBE,
	/* FD MODULE. The programs for the BUILD that STATUS named are in, or there will be none. */
	KTRAIL_CMD_RESUME,
	/*
	 * NAME [MODULE] -> COUNT [[MODULE] ADDRESS INDEX]. How many variables have that name, and where
	 * the first is; INDEX is its size. MODULE may be "vmlinux"; without it, all modules count.
	 */
	KTRAIL_CMD_VARIABLE,
	/* -> FLAG... */
	KTRAIL_CMD_FLAGS,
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
	KTRAIL_A_ERRORS, /* flag: keep only those that fail; of a graph, see KTRAIL_KIND_CALLEE */
	KTRAIL_A_SUM_BY, /* u32: sum durations in the table, by these KTRAIL_BY_*, and record no call */
	KTRAIL_A_LAYOUT, /* binary */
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
	KTRAIL_A_FOLLOW, /* u32: enum ktrail_follow */
	KTRAIL_A_PACKET_FILTER, /* struct sock_filter[], for packets with Linux's cooked header */
	KTRAIL_A_OBSERVED, /* flag */
	KTRAIL_A_UNFOLLOWED, /* u32: bit n is set if this kernel hides enum ktrail_via n */
	KTRAIL_A_PROBE, /* struct ktrail_probe */
	KTRAIL_A_SYMBOL, /* string */
	KTRAIL_A_BUILD, /* struct ktrail_build */
	KTRAIL_A_FLAG, /* struct ktrail_flag */
	__KTRAIL_A_MAX
};

#define KTRAIL_A_MAX (__KTRAIL_A_MAX - 1)
#define KTRAIL_MAX_COMMENT_LEN 1024
#define KTRAIL_RELOAD_SECONDS 5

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
#define KTRAIL_TRACEPOINT_PREFIX "t:"
#define KTRAIL_MAX_TRACEPOINT_WORDS 13

/* A graph of errors also records these: what the kernel logs, and what it tells a netlink client. */
#define KTRAIL_LOG_TRACEPOINT "t:console"
#define KTRAIL_EXTACK_TRACEPOINT "t:netlink_extack"

#define KTRAIL_MAX_PROBES 8192 /* per rule */

/* With no SYMBOL, a place in the kernel itself counts from this function. */
#define KTRAIL_ANCHOR sprint_symbol

enum ktrail_probe_type {
	KTRAIL_PROBE_PLACE, /* an instruction */
	KTRAIL_PROBE_LINE, /* likewise, but it counts only inside a call that is recorded */
	/* Watchpoints. Registers 1 and 2 are the old and the new value, and the label has no module. */
	KTRAIL_PROBE_WRITES,
	KTRAIL_PROBE_ACCESSES,
	KTRAIL_PROBE_TYPES
};

/* It is armed whenever its MODULE is loaded. */
struct ktrail_probe {
	__s64 offset; /* of the instruction, from SYMBOL */
	__u32 size; /* the watched bytes; or 0, or what a module's SYMBOL must measure */
	__u32 type;
	__u32 program; /* whose KTRAIL_PART_ENTRY_KEY gives the watched address */
	__u8 build
		[KTRAIL_BUILD_ID_SIZE]; /* zeros, or the only build of the module that has the place */
};

/* What a rule follows from one task or CPU to another. */
enum ktrail_follow {
	KTRAIL_FOLLOW_NOTHING,
	KTRAIL_FOLLOW_WORK, /* that its calls hand off, and what ends their waits */
	KTRAIL_FOLLOW_OBJECTS, /* its programs' keys, once they have met their conditions */
	/*
	 * With SUM_BY: from a target's return to the next entry of an OBSERVED function with the same
	 * key. Those have the programs that are bound with BENEATH. With no keys, the task is the key.
	 */
	KTRAIL_FOLLOW_SPANS,
};

#define KTRAIL_MAX_PACKET_FILTER 4096 /* instructions */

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

#endif
