/* SPDX-License-Identifier: GPL-2.0 */
/* Parses the sample records that perf writes for ktrail profile cpu. */
#ifndef CAPTURE_PROFILE_SAMPLE_H
#define CAPTURE_PROFILE_SAMPLE_H

#include "symbols/symbols.h"

struct sample_format {
	bool copies_stacks;
	uint32_t max_chain;
};

struct sample_record {
	struct perf_event_header header;
	uint32_t pid, tid;
	uint64_t time;
	uint32_t cpu, reserved;
	uint64_t count;
	/* For DWARF there follow: ABI, [registers], room, [that many bytes, how many are filled]. */
	uint64_t chain[];
};

/* Where the parts of a record lie. */
struct sample {
	const struct sample_record *record;
	const uint64_t *kernel;
	size_t kernel_count;
	bool kernel_cut;
	struct user_stack user;
	struct registers registers;
};

/* Appends the record without the unfilled part of its stack, which is often most of it. */
void sample_pack(const struct sample_format *format, const struct sample_record *record,
		 struct buffer *queue);

/* Fills in the rest of a zeroed sample from its packed record. */
void sample_split(const struct sample_format *format, struct sample *sample);

#endif
