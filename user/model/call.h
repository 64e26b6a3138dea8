/* SPDX-License-Identifier: GPL-2.0 */
/* One call of a hooked function: an entry, and what became of it. */
#ifndef MODEL_CALL_H
#define MODEL_CALL_H

#include "model/wait.h"

enum outcome {
	CALL_OPEN,
	CALL_RETURNED,
	CALL_RETURN_LOST, /* it is over, but when it ended was dropped */
	/* These are over too, and have no duration. They are in the order of enum untimed. */
	CALL_ENTRY_ONLY,
	CALL_JUMPED,
	CALL_EXECUTED,
	CALL_UNHOOKED,
	CALL_INSTANT,
	/* These never returned. The first three are in the order of enum death. */
	CALL_EXITED, /* its task died inside it */
	CALL_OOPSED,
	CALL_PANICKED,
	CALL_RUNNING, /* the run ended first */
	CALL_UNSURE, /* one of those, or its return was dropped */
	OUTCOMES
};

/* As a call's `cause`: it begins handed-off work, but the hand-off is missing. */
#define CAUSE_UNKNOWN UINT32_MAX

struct call {
	uint64_t start;
	uint64_t duration; /* up to the exit or the end if it never returned; 0 if unknown */
	uint64_t self; /* the part not spent in its task's other calls: callees and interrupts */
	uint64_t off[OFFCPU_KINDS]; /* the part of `duration` spent off the CPU */
	uint64_t self_off[OFFCPU_KINDS]; /* the part of `self` spent off the CPU */
	uint64_t covered; /* its thread's, at the entry */
	uint64_t serial; /* counts the run's entries, from 1 */
	struct values entry_values; /* these last while it is open */
	struct values return_values; /* these only during leave() */
	uint32_t func;
	uint32_t stack;
	uint32_t task;
	uint32_t cpu;
	uint32_t return_cpu; /* the entry's, if it did not return */
	uint32_t mark; /* for the view; starts as 0 */
	uint32_t cause; /* 0 unless it begins handed-off work; see pairing_cause() */
	uint16_t depth;
	uint8_t context;
	uint8_t outcome;
};

/* What the event that ended a call said, if one did. */
static inline enum untimed call_untimed(const struct call *call)
{
	return call->outcome >= CALL_ENTRY_ONLY && call->outcome <= CALL_INSTANT ?
		       call->outcome - CALL_ENTRY_ONLY + UNTIMED_ENTRY_ONLY :
		       TIMED;
}

static inline bool outcome_is_crash(enum outcome outcome)
{
	return outcome == CALL_OOPSED || outcome == CALL_PANICKED;
}

static inline bool outcome_is_death(enum outcome outcome)
{
	return outcome == CALL_EXITED || outcome_is_crash(outcome);
}

static inline uint64_t call_offcpu(const struct call *call)
{
	return call->off[OFF_BLOCKED] + call->off[OFF_PREEMPTED];
}

static inline uint64_t call_self_offcpu(const struct call *call)
{
	return call->self_off[OFF_BLOCKED] + call->self_off[OFF_PREEMPTED];
}

/* How many of a call's nearest frames are not already told by its parent and the parent's stack. */
uint32_t call_own_frames(const struct catalog *catalog, const struct call *call,
			 const struct call *parent);

/*
 * The whole stack that led to a call: its own, or the open calls from `outermost` on joined to the
 * nearest stack among them. It is added to the catalog, which no source minds.
 */
uint32_t call_path(const struct catalog *catalog, const struct call *outermost,
		   const struct call *call);

/* Single words, as in JSON: "hardirq", "returned". */
const char *context_name(enum context context);
const char *outcome_name(enum outcome outcome);

/* What the function returned, if that was recorded. */
bool call_result(const struct call *call, struct value *value);

/* For one of the return's values: whether it is a late reading of one that faulted at the entry. */
bool call_value_is_late(const struct call *call, const struct value *value);

/* Replaces one of the entry's values with its late reading, if it has one. */
bool call_read_late(const struct call *call, struct value *value);

/*
 * Packs all of a call's values with no name twice: the entry's, with late readings in place of
 * faults, then the return's, named NAME@return where the entry has a NAME too.
 */
struct values call_values(const struct call *call, struct buffer *packed);

#endif
