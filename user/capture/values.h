/* SPDX-License-Identifier: GPL-2.0 */
/* Values in a live capture: sends the programs that fetch them, and interprets what comes back. */
#ifndef CAPTURE_VALUES_H
#define CAPTURE_VALUES_H

#include "capture/target.h"
#include "model/catalog.h"
#include "model/values.h"

/* What the user asked for. */
struct recipe {
	bool args;
	bool errors; /* results are shown, and the module must know their widths */
	bool graph; /* `args` and `errors` are for every function beneath the targets too */
	string_array at_entry;
	string_array at_return;
	string_array
		keys; /* latency's --by: each is taken at the entry, or at the return if need be */
	const char *condition;
	string_array type_files; /* modules or debug files to take types from */
};

void recipe_release(struct recipe *recipe);

/* Whether there is anything to send. */
bool recipe_given(const struct recipe *recipe);

/* Adds KTRAIL_A_VALUE_SPEC to a PREPARE request, so that later readers can interpret the values. */
int recipe_add(struct nl_msg *request, const struct recipe *recipe);

/* Appends the options, as `hook ls` shows them. */
void recipe_describe(const struct recipe *recipe, struct buffer *text);

struct interpreter;

/* It loads no types until it needs them. @cmd, which may be NULL, may name a module's file. */
struct interpreter *interpreter_new(struct control *control, char *const *cmd);
void interpreter_free(struct interpreter *interpreter);

/*
 * Compiles the recipe for the targets, whose loaded functions are @matches, and gives the programs
 * to the draft. Returns 0, or -1 after reporting an expression that is wrong or applies nowhere.
 */
int interpreter_send(struct interpreter *interpreter, const struct recipe *recipe,
		     const string_array *targets, const match_array *matches);

/* Takes in the recipe of a standing hook, a KTRAIL_A_HOOK, if it has one. */
void interpreter_learn(struct interpreter *interpreter, const struct reply *hook);

/* Struct ktrail_value after struct ktrail_value, as one part of a program made them. */
struct raw_values {
	const struct func *func; /* of a catalog, so its address will do as a key */
	uint32_t tag;
	bool at_return;
	const void *data;
	size_t size;
};

/* Appends them to @packed, as values_add() does. */
void interpreter_read(struct interpreter *interpreter, const struct raw_values *raw,
		      struct buffer *packed);

#endif
