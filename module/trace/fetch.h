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

u64 kt_fetch_real_caller(void);

static __always_inline u64 kt_fetch_register(const struct kt_source *source,
					     const struct ktrail_step *step)
{
	const u64 word = kt_source_word(source, step->operand);

	return unlikely(word == KT_TRAMPOLINE) && step->op == KTRAIL_OP_REGISTER ?
		       kt_fetch_real_caller() :
		       word;
}

/* kt_fetch_values() for a part that has only words, as most have. It needs no stack of operands. */
static __always_inline u32 kt_fetch_words(const struct kt_fetch *fetch, enum ktrail_part part,
					  u32 *out)
{
	const struct ktrail_step *step = fetch->program->parts[part];
	const struct ktrail_step *end = fetch->program->parts[part + 1];
	struct ktrail_value *value = (void *)(out + 1);

	*out = fetch->program->tag;
	for (; step < end; step += 2) {
		const u64 word = kt_fetch_register(fetch->source, step);

		*value = (struct ktrail_value){ KTRAIL_VALUE_WHOLE, sizeof(u64) };
		memcpy(value->bytes, &word, sizeof(word));
		value = (void *)value->bytes + sizeof(u64);
	}
	return (void *)value - (void *)out;
}

bool kt_fetch_run_key(const struct kt_fetch *fetch, enum ktrail_part part, u64 key[2]);

/* Runs a key's part. False if it is empty or faulty. A word that it does not leave is 0. */
static __always_inline bool kt_fetch_key(const struct kt_fetch *fetch, enum ktrail_part part,
					 u64 key[2])
{
	const struct ktrail_step *first;

	if (!kt_program_has(fetch->program, part))
		return false;
	first = fetch->program->parts[part];
	if (first->op != KTRAIL_OP_REGISTER || first + 1 != fetch->program->parts[part + 1])
		return kt_fetch_run_key(fetch, part, key);
	key[0] = kt_source_word(fetch->source, first->operand);
	key[1] = 0;
	return true;
}

/* The error that the call returned, negated, or 0. */
u16 kt_fetch_error(const struct kt_fetch *fetch);

#endif
