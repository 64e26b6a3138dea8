/* SPDX-License-Identifier: GPL-2.0 */
/* What the files of the test modules share. */
#ifndef KTRAIL_TEST_SHAPES_H
#define KTRAIL_TEST_SHAPES_H

#include <linux/compiler.h>
#include <linux/types.h>

/* The compiler may not inline, clone or merge such a function, nor reason about its result. */
#if __has_attribute(__noipa__)
#define opaque __attribute__((__noipa__))
#else
#define opaque noinline __used
#endif

/* For a function without effects: Clang, which lacks noipa, would drop the call or its result. */
#define effectful(value)                    \
	({                                  \
		long hidden = (value);      \
		OPTIMIZER_HIDE_VAR(hidden); \
		barrier();                  \
		hidden;                     \
	})

/* Keeps the caller's frame on the stack during the call. */
#define no_tail_call(call)             \
	({                             \
		u64 returned = (call); \
		barrier();             \
		returned;              \
	})

struct shape {
	const char *name;
	u64 (*call)(u64 arg);
	bool sleeps;
};

struct job {
	const struct shape *shape;
	u64 count;
	u64 arg;
	u64 result;
};

struct seq_file;

/* paths.c */
int path_run(const char *name, struct job *job);

/* shapes.c */
u64 shape_leaf(u64 x);
u64 shape_outer(u64 x);
u64 shape_recurse(u64 depth);
u64 shape_tail(u64 x);
u64 shape_delay(u64 ns);
u64 shape_sleep(u64 ms);
u64 shape_wait(u64 x);
u64 shape_tail_wait(u64 x);
u64 shape_stack(u64 x);
u64 call_release(u64 unused);
u64 call_waiters(u64 unused);
u64 call_ten(u64 x);
u64 call_varargs(u64 x);
u64 call_wide(u64 x);
u64 call_first_namesake(u64 x);
int show_saved_stack(struct seq_file *file, void *unused);

/* names.c */
u64 shape_split(u64 rare);
u64 call_namesakes(u64 x);
u64 call_clones(u64 x);
u64 call_hidden(u64 x);

/* trees.c */
u64 shape_stall(u64 ms);
u64 shape_crowd(u64 count);
u64 call_probe(u64 error);
u64 call_persist(u64 count);

/* traces.c */
u64 shape_dump(u64 unused);
u64 shape_warn(u64 unused);
u64 shape_oops(u64 address);
u64 shape_locks(u64 order);
u64 shape_use_freed(u64 unused);
u64 shape_caller(u64 unused);

/* events.c */
u64 event_begin(u64 key);
u64 event_end(u64 key);
u64 event_pair(u64 key);
u64 event_ten(u64 x);
u64 call_parts(u64 count);

/* handoffs.c */
int handoffs_init(void);
void handoffs_shutdown(void);
u64 handoff_wait(u64 way);
u64 handoff_spin(u64 unused);
u64 call_handoff_briefly(u64 ms);
u64 call_handoff_fates(u64 unused);
u64 call_handoff_lock(u64 ms);
u64 call_handoff_timer(u64 unused);

/* nmi.c */
int nmi_init(void);
void nmi_shutdown(void);
u64 nmi_send(u64 cpu);

/* ticker.c */
void ticker_init(void);
u64 ticker_start(u64 period_ns);
u64 ticker_gap(u64 unused);
u64 ticker_stop(u64 unused);

#endif
