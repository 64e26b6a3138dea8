/* SPDX-License-Identifier: GPL-2.0 */
/* Machine instructions: where each leads, and whether a uprobe may go on it. */
#ifndef SYMBOLS_PROBES_INSTRUCTION_H
#define SYMBOLS_PROBES_INSTRUCTION_H

#include "elf/addr_range.h"
#include "elf/binary.h"

#define INSTRUCTION_MAX_SIZE 15

enum flow {
	FLOW_ON,
	FLOW_CALL,
	FLOW_BRANCH, /* to the target, or on */
	FLOW_JUMP,
	FLOW_RETURN,
	FLOW_TRAP,
};

struct instruction {
	struct addr_range range;
	uint64_t target; /* of a call, branch or jump; 0 if it is indirect */
	uint64_t data; /* an address that it may read or compute, or 0 */
	uint8_t flow;
	bool probeable; /* the kernel takes a uprobe on it, and then runs it rightly */
	bool skippable; /* if not, a probe on the next one sees the same stack and is as safe */
};

/* False for what is no known instruction, or does not end by @limit. */
bool instruction_decode(const struct binary *binary, uint64_t address, uint64_t limit,
			struct instruction *instruction);

/* The offset from @from on of the next bytes that look like a direct call, or @size. */
size_t instruction_find_call(const uint8_t *code, size_t size, size_t from, int64_t *distance);

#endif
