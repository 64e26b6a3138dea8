/* SPDX-License-Identifier: GPL-2.0 */
/* Compiles a value spec to the program that fetches its values in one function. */
#ifndef VALUES_COMPILE_H
#define VALUES_COMPILE_H

#include "values/field.h"
#include "values/spec.h"

enum value_use {
	USE_AT_ENTRY,
	USE_AT_RETURN,
	USE_KEY,
	USE_SPAN_KEY,
	USE_CONDITION,
};

/* An expression, what it is for, and how it has fared so far. */
struct value_request {
	enum value_use use;
	struct expression expression;
	bool optional; /* nobody has asked for it, so it is no error if it applies nowhere */
	bool done; /* with the function that is being compiled */
	size_t applied; /* functions */
	size_t tried;
	struct problem problem; /* the one that got furthest */
	char *failed_in; /* the function that had it, or NULL */
};

/* A value spec, parsed. */
struct parsed_spec {
	bool args;
	bool errors;
	bool graph;
	bool keyed;
	bool span;
	bool span_keyed;
	const char *track; /* the value spec's */
	ARRAY(struct value_request) requests;
};

#define VARIANT_BENEATH 1U /* it is a graph's callee */
#define VARIANT_NAMELESS 2U /* for any function that has no program of its own */

#define MAX_IMAGE_SIZE (32 << 10)

struct subject {
	const char *module;
	const char *name;
	unsigned int namesakes;
	unsigned int variant;
};

/* Start with a zeroed one. Each compile() replaces what the last one left. */
struct compiler {
	struct library library;
	struct facts facts;
	struct prototype prototype;
	struct code code;
	struct problem problem;

	struct buffer image; /* a struct ktrail_program */
	struct value_layout layout; /* its names point into the parsed spec and the library */
	bool named; /* an expression applied */
	bool keyless; /* it is an end of a span, and none of the keys applied */
	bool shut; /* the condition did not resolve, so no call is kept */
};

const char *use_option(enum value_use use);

/* Checks the syntax. Returns 0, or -1 after reporting the error; release the request either way. */
int value_request_parse(struct value_request *request, enum value_use use, const char *source);
void value_request_release(struct value_request *request);

/* Likewise. */
int parsed_spec_parse(struct parsed_spec *spec, const struct value_spec *value_spec);
void parsed_spec_release(struct parsed_spec *spec);

/* Whether the target means this function, as the module would judge. */
bool target_covers(const char *target, const char *module, const char *name);
bool targets_cover(const string_array *targets, const char *module, const char *name);

/* If the program would be too large, `code.excess` says why. */
void compile(struct compiler *compiler, struct parsed_spec *spec, const struct subject *subject);

/* Before any is compiled: keeps a name that is this function's parameter from meaning a variable. */
void note_parameters(struct compiler *compiler, struct parsed_spec *spec,
		     const struct subject *subject);

/* For code that is no value spec's. */
struct scope compiler_scope(struct compiler *compiler, const char *module);
void compiler_reset(struct compiler *compiler);

/* Makes `image` of `code` and `layout`. */
void compiler_finish(struct compiler *compiler, enum ktrail_result result);

/* The layout in `image`. */
const void *compiler_layout(const struct compiler *compiler, size_t *size);
void compiler_release(struct compiler *compiler);

#endif
