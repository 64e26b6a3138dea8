/* SPDX-License-Identifier: GPL-2.0 */
/* A rule's programs: checked once, so that running them needs no checks, and bound to functions. */
#ifndef KT_CORE_PROGRAM_H
#define KT_CORE_PROGRAM_H

#include <linux/netlink.h>

#include "uapi/ktrail.h"

struct kt_layout;

struct kt_program {
	u32 tag;
	u16 result;
	u16 saved; /* words that it keeps from the entry to the return */
	bool at_return; /* it has anything to do then */
	u8 effect; /* enum ktrail_effect */
	/* The part only makes a value of one register after another. */
	bool only_words[KTRAIL_PARTS];
	u16 plain_size; /* of its values at the entry, if those are only words and it has no condition */
	bool stale;
	bool has_variables;
	u8 build_count;
	const struct ktrail_build *builds;
	const u8 *text;
	struct kt_layout *layout;
	const struct ktrail_step *parts[KTRAIL_PARTS + 1]; /* each ends where the next starts */
	struct ktrail_step steps[];
};

/* A zeroed one with an initialised list is empty. Pairs are for callees, then for targets. */
struct kt_programs {
	const struct kt_program **by_label[2];
	const struct kt_program *fallback[2];
	u32 labels[2];
	bool has_return_conditions;
	bool at_entry[2]; /* some program does anything then */
	bool at_return[2];
	u8 parts[2]; /* a bit for each that some program has */
	bool started; /* as of the latest request to change them */

	struct kt_program **all;
	u32 count;
	u32 size; /* bytes in programs and bindings */
	struct list_head bindings;
};

static inline bool kt_program_has(const struct kt_program *program, enum ktrail_part part)
{
	return program && program->parts[part] != program->parts[part + 1];
}

static __always_inline const struct kt_program *kt_programs_find(const struct kt_programs *programs,
								 u32 label, bool target)
{
	const struct kt_program *program = NULL;

	if (label < programs->labels[target])
		program = programs->by_label[target][label];
	return program ?: programs->fallback[target];
}

#endif
