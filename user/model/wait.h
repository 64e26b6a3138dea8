/* SPDX-License-Identifier: GPL-2.0 */
/* A time that a task spent off the CPU, and what explains it. */
#ifndef MODEL_WAIT_H
#define MODEL_WAIT_H

#include "base/array.h"
#include "model/event.h"

enum offcpu_kind {
	OFF_BLOCKED,
	OFF_PREEMPTED,
	OFFCPU_KINDS
};

/* A stretch of a critical path. Any of its ids may be 0. */
struct wait_part {
	uint64_t ns;
	uint32_t task;
	uint32_t stack;
	uint32_t behind; /* the task that had the CPU while this one was runnable */
	uint8_t state; /* enum wait_state */
};

typedef ARRAY(struct wait_part) wait_part_array;

struct waker {
	uint64_t time; /* 0 if the waker is not known */
	uint32_t task;
	uint32_t stack;
	uint32_t cpu;
	uint8_t context;
};

/* Of a task with open calls. */
struct offcpu_period {
	uint64_t start;
	uint64_t duration;
	struct waker waker;
	wait_part_array parts; /* they add up to the duration, unless some are missing */
	uint32_t task;
	uint32_t cpu; /* that it left */
	uint8_t kind; /* enum offcpu_kind */
	bool unfinished; /* the run ended first */
};

/* Takes EVENT_WOKEN, EVENT_WAIT_PART or EVENT_BEHIND. */
void period_explain(struct offcpu_period *period, const struct event *event);

/* How long the task waited for a CPU after its waker, which must be known. */
uint64_t period_runnable(const struct offcpu_period *period);

/* Shrinks the parts in proportion if they exceed `whole`. Returns what they leave of it. */
uint64_t wait_parts_fit(wait_part_array *parts, uint64_t whole);

/* How many of a stack's nearest frames only put a task to sleep or wake it. Never all of them. */
uint32_t stack_scheduler_frames(const struct catalog *catalog, const struct stack *stack);

/* The function that stands for a waker, or 0. */
uint32_t waker_func(const struct catalog *catalog, const struct waker *waker);

/* A single word, as in JSON: "runnable". */
const char *wait_state_name(enum wait_state state);

#endif
