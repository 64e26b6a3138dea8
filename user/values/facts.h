/* SPDX-License-Identifier: GPL-2.0 */
/* What only the running kernel can tell the compiler: its flags, and where its variables are. */
#ifndef VALUES_FACTS_H
#define VALUES_FACTS_H

#include "ktrail.h"
#include "types/library.h"

typedef ARRAY(struct ktrail_flag) flag_array;

/* The answer to one search. */
struct variable {
	char *where; /* a module, "vmlinux", or "" for all modules that are loaded */
	char *name;
	unsigned int count; /* of those with the name; the rest is about the first */
	char *module; /* "" for the kernel itself */
	uint64_t address; /* in the kernel itself */
	uint64_t size; /* with any padding; 0 if it is not known */

	/* These are variable.c's. */
	bool type_sought;
	bool per_cpu;
	bool announced;
	struct type type; /* void if it is not known */
};

/* Without these, there are no flags and only the variables of modules' files. */
struct fact_source {
	void (*find_flags)(void *context, flag_array *flags);
	/* Fills in `count` to `size`, given `where` and `name`. */
	void (*find_variable)(void *context, struct variable *variable);
	void *context;
};

/* A zeroed one is empty. Each question is asked once. */
struct facts {
	struct fact_source source;
	bool flags_sought;
	flag_array flags;
	ARRAY(struct variable *) variables;
};

void facts_release(struct facts *facts);

/* Forgets all about modules, since one has changed. */
void facts_forget_modules(struct facts *facts);

const flag_array *facts_flags(struct facts *facts);
bool facts_flag_value(struct facts *facts, const char *name, uint64_t *value);

/* A bit for each enum ktrail_flag_set that names an integer. @owner is its syscall or struct. */
unsigned int flag_sets_of(struct type type, const char *owner, const char *name);

/* The variable that a function of @module means by NAME or MODULE::NAME, or NULL. */
struct variable *facts_variable(struct facts *facts, struct library *library, const char *module,
				const char *name);

#endif
