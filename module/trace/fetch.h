/* SPDX-License-Identifier: GPL-2.0 */
/* Runs the programs that fetch a call's values. Inside kt_cpu_enter(). */
#ifndef KT_TRACE_FETCH_H
#define KT_TRACE_FETCH_H

#include "core/program.h"
#include "trace/source.h"

/* What a program keeps from the entry to the return, in its call data. */
struct kt_saved {
	u32 faulty_words;
	u32 faulty_values;
	u64 words[];
};

struct kt_fetch {
	const struct kt_program *program;
	const struct kt_source *source;
	struct kt_saved *saved; /* NULL if the program has nothing to do at the return */
};

static inline u32 kt_saved_size(const struct kt_program *program)
{
	return program && program->at_return ?
		       sizeof(struct kt_saved) + program->saved * sizeof(u64) :
		       0;
}

bool kt_fetch_run_condition(const struct kt_fetch *fetch, enum ktrail_part part);

static inline bool kt_fetch_test(const struct kt_fetch *fetch, enum ktrail_part part)
{
	return !kt_program_has(fetch->program, part) || kt_fetch_run_condition(fetch, part);
}

/* Writes the program's tag and a part's values to @out. Returns the size: 0 if there are none. */
u32 kt_fetch_values(const struct kt_fetch *fetch, enum ktrail_part part, u32 *out);

/* The error that the call returned, negated, or 0. */
u16 kt_fetch_error(const struct kt_fetch *fetch);

#endif
