// SPDX-License-Identifier: GPL-2.0
/* Parses the sample records that perf writes for ktrail profile cpu. */
#include "capture/profile/sample.h"

/* The word that says how much room the stack has. */
static uint64_t *stack_room(const struct sample_record *record)
{
	const uint64_t *abi = record->chain + record->count;

	return (uint64_t *)abi + 1 + (*abi ? REGISTERS : 0);
}

void sample_pack(const struct sample_format *format, const struct sample_record *record,
		 struct buffer *queue)
{
	size_t size = record->header.size, filled = 0;
	struct sample_record *copy;

	if (format->copies_stacks) {
		const uint64_t *room = stack_room(record);

		filled = *room ? room[1 + *room / WORD_SIZE] / WORD_SIZE * WORD_SIZE : 0;
		size = (const char *)(room + 1) - (const char *)record + filled;
	}
	copy = memcpy(buffer_room(queue, size), record, size);
	queue->length += size;
	copy->header.size = size;
	if (format->copies_stacks)
		*stack_room(copy) = filled;
}

static void split_chain(const struct sample_format *format, struct sample *sample)
{
	const uint64_t *chain = sample->record->chain, *end = chain + sample->record->count;

	while (chain < end) {
		uint64_t context = *chain++;
		const uint64_t *first = chain;

		while (chain < end && *chain < PERF_CONTEXT_MAX)
			chain++;
		if (context == PERF_CONTEXT_KERNEL) {
			sample->kernel = first;
			sample->kernel_count = chain - first;
		} else if (context == PERF_CONTEXT_USER) {
			sample->user.addresses = first;
			sample->user.count = chain - first;
		}
	}
	sample->kernel_cut = sample->kernel_count >= format->max_chain;
	sample->user.cut = sample->kernel_count + sample->user.count >= format->max_chain;
}

void sample_split(const struct sample_format *format, struct sample *sample)
{
	const uint64_t *abi = sample->record->chain + sample->record->count;

	split_chain(format, sample);
	/* For 32-bit programs there is only the chain. */
	if (!format->copies_stacks || *abi != PERF_SAMPLE_REGS_ABI_64 ||
	    (!sample->user.count && !sample->kernel_cut))
		return;
	arch_read_perf_registers(&sample->registers, abi + 1);
	sample->user.registers = &sample->registers;
	sample->user.size = *stack_room(sample->record);
	sample->user.bytes = stack_room(sample->record) + 1;
}
