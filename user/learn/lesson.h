/* SPDX-License-Identifier: GPL-2.0 */
/* A lesson, as its file gives it. docs/lessons.md describes the format. */
#ifndef LEARN_LESSON_H
#define LEARN_LESSON_H

#include "codec/stream.h"
#include "model/target.h"

/* What `where:` calls the name of the task that made a call. */
#define TASK_LABEL "task"

/* In place of a function's name: the task is blocked. */
#define SLEEP_NAME "asleep"

/* A value to show, under one label whichever of its expressions this kernel understands. */
struct shown_value {
	char *label;
	string_array expressions;
	string_array names; /* that the expressions' values are recorded under */
	bool at_return;
};

struct assertion {
	char *label;
	char *pattern;
	bool negated;
	unsigned int line;
};

enum need {
	NEED_ALWAYS,
	NEED_MAYBE,
	NEED_NEVER,
};

/* Where a call is looked for. */
enum position {
	POSITION_INSIDE, /* beneath the outermost call that was named last */
	/* These are outermost calls, like the scene's first. */
	POSITION_MEANWHILE, /* in another task, during the first */
	POSITION_THEN, /* after the first, and before the next call like it */
};

/* A call that a scene expects, allows or forbids. */
struct expected_call {
	enum need need;
	enum position position;
	string_array targets; /* its names in different kernels */
	char *sentence; /* or NULL */
	ARRAY(struct shown_value) shown_values;
	ARRAY(struct assertion) assertions;
	unsigned int line;
	bool absent; /* the running kernel has none of the names */
};

/* One call, which the first expected call describes, with what it calls and what goes with it. */
struct scene {
	char *title;
	char *sentence; /* or NULL */
	ARRAY(struct expected_call) expected_calls;
	unsigned int line;
};

struct lesson {
	char *name; /* for messages */
	char *title;
	string_array paragraphs;
	char *setup; /* these three are shell scripts; only `run` is never NULL */
	char *run;
	char *cleanup;
	string_array options;
	ARRAY(struct scene) scenes;
	string_array exercises;
};

/* Both return 0, or -1 after reporting the error. Call lesson_free() either way. */
int lesson_parse(struct lesson *lesson, const char *name, const char *text);
int lesson_read(struct lesson *lesson, const char *path);

void lesson_free(struct lesson *lesson);

struct builtin_lesson {
	const char *name;
	const char *text;
};

/* In the order in which they build on each other. A zeroed one ends them. */
extern const struct builtin_lesson builtin_lessons[];

#endif
