/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Events, and the sink interface that takes them.
 *
 * Sources (a live kernel, a recording) push events into a sink; views and the recording writer are
 * sinks. Neither side knows what the other is.
 */
#ifndef MODEL_EVENT_H
#define MODEL_EVENT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "base/array.h"
#include "model/catalog.h"
#include "model/values.h"

enum event_kind {
	EVENT_ENTRY,
	EVENT_RETURN,
	EVENT_GAP, /* entries or returns were dropped before this point */
	EVENT_EXIT, /* the task died, so its open calls will never return */
	EVENT_BREAK, /* nobody's: data is missing, so no later return belongs to an earlier entry */
	/* Of tasks with open calls. If the second is missing, the task's next event stands for it. */
	EVENT_PREEMPTED,
	EVENT_BLOCKED,
	EVENT_RESUMED,
	EVENT_SAMPLE, /* of a profile: a stack was met `count` times, with `weight` in all */
	/*
	 * A link joins a call to work that it hands off. Its EVENT_HANDOFF comes first. Unless events
	 * are lost, one EVENT_WORK or one final EVENT_FATE follows, perhaps long after the call is over.
	 */
	EVENT_HANDOFF, /* by the lane's innermost open call; `func` is what is to run, or 0 */
	EVENT_WORK, /* the thread's next event is the entry of that work, which ends at its return */
	EVENT_FATE, /* nobody's */
	/*
	 * These explain the wait of the thread whose key is `sleeper`, and come just before its
	 * EVENT_RESUMED. Their `task`, `context` and `stack` are those of whoever they tell of.
	 */
	EVENT_WOKEN, /* by that task, or an interrupt of it, at `time`; then it waited for a CPU */
	EVENT_WAIT_PART, /* `weight` ns of its critical path; the parts add up to the wait */
	EVENT_BEHIND, /* after a runnable part: that task had the CPU meanwhile */
	/* Only from live sources that sum calls in the kernel; recordings do not hold them. */
	EVENT_LATENCY_SUM,
	EVENT_INTERVAL, /* nobody's: the latency sums of one interval are complete */
	EVENT_RAW_SAMPLE, /* nobody's: what a profile's source still has to make samples of */
	EVENT_CALLEE, /* only for decode/error_path.h: the task's next entry is in a graph of errors */
};

enum context {
	CONTEXT_TASK,
	CONTEXT_SOFTIRQ,
	CONTEXT_HARDIRQ,
	CONTEXT_NMI,
	CONTEXTS
};

/* Why the event that ends a call does not tell when it ended. Recordings hold these numbers. */
enum untimed {
	TIMED,
	UNTIMED_ENTRY_ONLY, /* its return was not looked for */
	UNTIMED_JUMP, /* it was left by longjmp(), an exception or the like */
	UNTIMED_EXEC, /* its program was replaced */
	UNTIMED_UNHOOKED, /* its hook was removed, or its CPU went offline, before it returned */
	UNTIMED_INSTANT, /* it is a tracepoint, which takes no time */
	UNTIMED_LIMIT
};

/* How a task died. Recordings hold these numbers. After an oops it may still make new calls. */
enum death {
	DEATH_EXIT,
	DEATH_OOPS,
	DEATH_PANIC,
	DEATHS
};

/* How work is handed off. Recordings hold these numbers, and those of the next two. */
enum via {
	VIA_WORKQUEUE,
	VIA_KTHREAD,
	VIA_TIMER,
	VIA_HRTIMER,
	VIA_TASKLET,
	VIA_RCU,
	VIA_TASK_WORK,
	VIA_IPI,
	VIA_BLOCK,
	VIA_PACKET,
	VIA_IO_URING,
	VIAS
};

/* What became of a link instead of starting. All are final but FATE_BATCHED. */
enum fate {
	FATE_CANCELLED,
	FATE_MERGED, /* the work was waiting already, as the link `other`, and runs once for both */
	FATE_PENDING, /* the run ended first */
	FATE_REPEATS, /* it is not followed: the work hands itself off, or the chain is too long */
	FATE_BATCHED, /* a bio was merged into another's request; its completion still follows */
	FATES,
	/* No source gives these. */
	FATE_RAN = FATES,
	FATE_FILTERED, /* it ran, and the view's filter left it out */
	FATE_UNKNOWN, /* events are missing */
	FATE_LIMIT
};

/* What the task on a wait's critical path was doing. */
enum wait_state {
	WAIT_RUNNING,
	WAIT_RUNNABLE,
	WAIT_TIMER,
	WAIT_DEVICE,
	WAIT_UNKNOWN,
	WAIT_STATES
};

/* Calls of one function, with one key, whose durations lie within about 3% of each other. */
struct latency_sum {
	uint64_t count;
	uint64_t total;
	uint64_t min;
	uint64_t max;
	struct values values; /* the part of the key that expressions gave */
};

/*
 * Calls nest within a lane: one context of one thread (struct task's key). Events of a lane come
 * in order, and all events nearly so.
 *
 * A return belongs to the lane's latest entry of the same depth. An entry or return at depth n
 * means that every deeper call, and for an entry the call at depth n too, is over and has lost its
 * return. Where the oldest data is gone (standing hooks, a damaged file), a lane may open at any
 * depth and with returns that match nothing.
 */
struct event {
	uint64_t time; /* ns on the kernel's scheduler clock */
	uint32_t task; /* catalog id; 0 for a gap that is nobody's in particular */
	uint32_t cpu;
	union {
		uint32_t
			func; /* entry, hand-off, latency sum: catalog id; 0 if a sum found no room */
		uint32_t sleeper; /* woken, wait part, behind */
		uint32_t count; /* sample, gap: how many it stands for, or 0 if that is unknown */
	};
	uint32_t stack; /* entry, sample, latency sum: catalog id, or 0 */
	uint16_t depth; /* entry, return: 0 is outermost */
	uint8_t kind;
	uint8_t context;
	union {
		uint8_t untimed; /* return: enum untimed */
		uint8_t death; /* exit: enum death */
		uint8_t via; /* hand-off: enum via */
		uint8_t fate; /* enum fate */
		uint8_t state; /* wait part: enum wait_state */
	};
	uint8_t decimals; /* imported sample: how many of the weight's digits follow the point */
	bool baseline; /* imported sample: it is the first column of a differential */
	bool continued; /* sample: it is the second part of waits that another sample has counted */
	/* What these point at lasts only until the sink's events() returns. */
	union {
		const struct values *values; /* entry, return; or NULL */
		const struct latency_sum
			*latency_sum; /* whose task has only the pid or comm that is in the key */
		const struct raw_sample *raw_sample;
		uint64_t weight; /* sample: in the run's unit; wait part */
		struct {
			uint32_t link; /* hand-off, work, fate: a number from 1 */
			uint32_t other;
		};
	};
};

typedef ARRAY(struct event) event_array;

/*
 * The loop that decodes every event stores its small fields eight bytes at a time: from `task`, and
 * from `depth`. The second of these words is the event's shape.
 */
_Static_assert(offsetof(struct event, task) == 8 && offsetof(struct event, func) == 16 &&
		       offsetof(struct event, depth) == 24 && offsetof(struct event, values) == 32,
	       "an event's small fields fill whole words");

static inline uint64_t event_word(const struct event *event, size_t offset)
{
	uint64_t word;

	memcpy(&word, (const char *)event + offset, sizeof(word));
	return word;
}

#define EVENT_WORD(from, first) event_word(from, offsetof(struct event, first))
#define EVENT_SET_WORD(to, first, word) \
	memcpy((char *)(to) + offsetof(struct event, first), &(uint64_t){ word }, sizeof(uint64_t))

enum loss {
	/* Whole calls. */
	LOSS_RING,
	LOSS_POOL,
	LOSS_DEPTH,
	LOSS_RECURSION,
	LOSS_PAUSED,
	LOSS_OVERWRITTEN, /* newer events took their place */
	/* Parts of calls that were recorded. */
	LOSS_RETURN,
	LOSS_STACK,
	LOSS_SWITCH, /* marks of time off the CPU */
	/* Whole calls again: they did not fit in the buffer where trees await --slower-than and kin. */
	LOSS_PENDING,
	/* Of profiles. */
	LOSS_SAMPLE,
	LOSS_USER_STACK, /* it is cut short, or missing */
	LOSS_IMPORTED, /* events that another tracer says it dropped */
	LOSS_LINK, /* hand-offs, tracked objects or spans for which a table had no room */
	LOSSES
};

/* What is known about a run as a whole. The source owns it; strings may be NULL. */
struct run {
	char *kernel; /* release */
	char *upstream; /* the tag of the source that it is based on: "v6.1.195" */
	char *arch;
	char *host;
	char *command; /* the ktrail command line */
	char *targets; /* as typed, space-separated */
	char *filters; /* in words: "command cat /etc/motd", "pid 7, CPUs 0-1", "everyone" */
	char *profile_kind; /* such as "offcpu"; NULL for calls */
	char *unit; /* of samples' weights: "ns", "bytes", or a plural such as "samples" or "cycles" */
	char *tracked; /* the struct whose objects are followed, as in "sk_buff"; or NULL */
	bool graph; /* it has the callees of its targets, or is another tool's call graph */
	bool async; /* handed-off work was followed, and waits are explained */
	uint64_t period; /* the ns that a sample stands for, if a timer takes them; else 0 */
	bool waits; /* a sample's waits are of one length, as near as KTRAIL_STEPS tells */
	uint32_t functions; /* how many were hooked at the start */
	uint64_t start; /* on the events' clock */
	int64_t wall_offset; /* add to an event's time for ns since 1970 */
	int64_t log_offset; /* likewise, for the time in dmesg */
	/* What tracing adds, in ns, to a call's own duration and to its caller's; 0 if unmeasured. */
	uint32_t cost_inside;
	uint32_t cost_whole;

	/* Kept up to date as events flow. */
	uint64_t now; /* how far the source has got; finally, when the run ended */
	uint64_t lost[LOSSES];
	char *remarks; /* warnings that every view of the run should show, a line each */
	bool incomplete; /* the recording is cut short or damaged */
};

/* The ns that a unit of its weights stands for; 0 if they are not time. */
static inline uint64_t run_time_scale(const struct run *run)
{
	return run->period ?: !run->unit || !strcmp(run->unit, "ns");
}

/*
 * A source calls begin() once, events() and idle() in any order, then end(); whoever made the sink
 * then calls destroy(). Each id in an event is in the catalog by the time the event is pushed.
 *
 * Each returns 0, or -1 after reporting the error, or SINK_CLOSED if nobody reads the output any
 * more. After anything but 0, the source stops and calls nothing else.
 */
struct sink {
	int (*begin)(struct sink *sink, const struct run *run, const struct catalog *catalog);
	int (*events)(struct sink *sink, const struct event *events, size_t count);
	/* Only from live sources, about ten times a second even in a flood: time to flush. */
	int (*idle)(struct sink *sink);
	int (*end)(struct sink *sink);
	void (*destroy)(struct sink *sink);
	/*
	 * Optional, for a sink that is to run without end: it calls catalog_keep_task() for those
	 * that it still needs, and the source may then give the ids of the rest to new ones.
	 */
	int (*keep_tasks)(struct sink *sink, struct catalog *catalog);
	/* Optional: between batches, a source may add calls to it in place of pushing their events. */
	struct encoder *encoder;
};

#define SINK_CLOSED 1

#endif
