/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Unwinds and names user stacks, and adds them to the catalog.
 *
 * A thread of its own follows what processes map and opens those files at once, so there is nothing
 * to poll, and a stack can be named long after its process has gone. Everything here is for one
 * thread to call.
 *
 * Ids are those of ktrail's PID namespace. Times are on perf's default clock, which is an event's
 * time plus run.log_offset, unless the scope says otherwise.
 */
#ifndef SYMBOLS_SYMBOLS_H
#define SYMBOLS_SYMBOLS_H

#include "base/buffer.h"
#include "elf/arch.h"
#include "model/catalog.h"
#include "os/perf.h"

struct symbols_options {
	const char *debug_dir; /* searched before /usr/lib/debug; or NULL */
	bool no_inline; /* DWARF is not read for inlined frames and source lines */
};

/* Give the addresses, or the registers and the bytes. With both, the addresses extend the copy. */
struct user_stack {
	const uint64_t *addresses; /* the instruction pointer, then the frame pointers' chain */
	uint32_t count;
	bool cut; /* the chain went on */

	const struct registers *registers; /* at least REG_IP and REG_SP */
	const void *bytes; /* from the stack pointer up */
	uint32_t size;

	uint32_t skip; /* innermost frames to leave out: 1 for the callers of a probed function */
};

struct symbols;

/*
 * Call it after child_fork() and before child_release(). With a NULL @scope only /proc is read:
 * see symbols_rescan(). Returns NULL after reporting the error.
 */
struct symbols *symbols_open(struct catalog *catalog, const struct symbols_options *options,
			     const struct perf_scope *scope);
void symbols_close(struct symbols *symbols);

/* Catches up with the kernel. Call it between taking a batch of stacks and naming them. */
void symbols_sync(struct symbols *symbols);

/* Reads a process's mappings from /proc again, as those from @time on. For any thread. */
void symbols_rescan(struct symbols *symbols, uint32_t pid, uint64_t time);

/*
 * The catalog's id of @kernel (a stack's id, or 0) followed by the frames of @user (or NULL); 0 if
 * that makes no frames. @count says how many samples or calls it stands for, in the figures below.
 */
uint32_t symbols_stack(struct symbols *symbols, uint32_t pid, uint64_t time, uint32_t kernel,
		       const struct user_stack *user, uint64_t count);

/* Counts user stacks whose ids were remembered rather than asked for again. */
void symbols_count(struct symbols *symbols, bool cut, uint64_t count);

/*
 * Some runtimes write their perf map only when they exit. If the last stack had generated code
 * without a name, returns its addresses, to give to symbols_retry() and then free. Otherwise NULL.
 */
uint64_t *symbols_defer(struct symbols *symbols, uint32_t *count);
uint32_t symbols_retry(struct symbols *symbols, uint32_t pid, uint64_t time, uint32_t kernel,
		       const struct user_stack *user);

/* The catalog's id of a thread under the name that it had then. */
uint32_t symbols_task(struct symbols *symbols, uint32_t pid, uint32_t tid, uint64_t time);

/* Who forked a process; 0 if that was before the run. */
uint32_t symbols_parent(struct symbols *symbols, uint32_t pid, uint64_t time);

/* For run.lost[LOSS_USER_STACK]. */
uint64_t symbols_cut_stacks(const struct symbols *symbols);

/*
 * Frees what is known of processes that had gone two calls ago, and of threads' earlier names.
 * Between calls, name the stacks that were taken before the first of them.
 */
void symbols_forget_exited(struct symbols *symbols);

/* Appends lines for run.remarks, each with its newline: the share of cut stacks, stale maps... */
void symbols_remarks(struct symbols *symbols, struct buffer *remarks);

#endif
