// SPDX-License-Identifier: GPL-2.0
/*
 * Classifies arm64 instructions.
 *
 * All have one length, and a few masks tell the classes that matter here, so an extension that is
 * newer than any disassembler does not spoil a function.
 */
#include "symbols/probes/instruction.h"

#ifdef __aarch64__
#include <string.h>

#include "base/macros.h"

#define SIZE 4
#define BL 0x94000000
#define BL_MASK 0xfc000000

enum use {
	REFUSED, /* by the kernel */
	SKIPPABLE,
	PROBEABLE,
};

/* The first that matches counts. @bits are those of a distance in words, from bit @shift up. */
static const struct pattern {
	uint32_t mask;
	uint32_t value;
	enum flow flow;
	enum use use;
	uint8_t shift;
	uint8_t bits;
} patterns[] = {
	{ 0xfc000000, 0x14000000, FLOW_JUMP, PROBEABLE, 0, 26 }, /* b */
	{ BL_MASK, BL, FLOW_CALL, PROBEABLE, 0, 26 },
	{ 0xff000010, 0x54000000, FLOW_BRANCH, PROBEABLE, 5, 19 }, /* b.cond */
	{ 0xff000010, 0x54000010, FLOW_BRANCH, REFUSED, 5, 19 }, /* bc.cond */
	{ 0x7e000000, 0x34000000, FLOW_BRANCH, PROBEABLE, 5, 19 }, /* cbz, cbnz */
	{ 0x7e000000, 0x36000000, FLOW_BRANCH, PROBEABLE, 5, 14 }, /* tbz, tbnz */
	{ 0x7e000000, 0x74000000, FLOW_BRANCH, REFUSED, 5, 9 }, /* cb.cond */
	{ 0xffffffff, 0xd65f03c0, FLOW_RETURN, PROBEABLE }, /* ret */
	{ 0xfffff800, 0xd65f0800, FLOW_RETURN, REFUSED }, /* retaa, retab */
	{ 0xff000000, 0x55000000, FLOW_RETURN, REFUSED }, /* retaasppc */
	{ 0xfffffc1f, 0xd63f0000, FLOW_CALL, PROBEABLE }, /* blr */
	{ 0xfee00000, 0xd6200000, FLOW_CALL, REFUSED }, /* blraa */
	{ 0xffbffc1f, 0xd61f0000, FLOW_JUMP, PROBEABLE }, /* br, and ret to another register */
	{ 0xfe000000, 0xd6000000, FLOW_JUMP, REFUSED }, /* braa */
	{ 0xffe0001f, 0xd4000001, FLOW_ON, REFUSED }, /* svc */
	{ 0xff000000, 0xd4000000, FLOW_TRAP, REFUSED }, /* brk */
	{ 0xffff0000, 0x00000000, FLOW_TRAP, REFUSED }, /* udf */
	{ 0xffffffff, 0xd503201f, FLOW_ON, PROBEABLE }, /* nop */
	{ 0xffffff3f, 0xd503233f, FLOW_ON, PROBEABLE }, /* paciasp, autiasp and their B forms */
	{ 0xffffff3f, 0xd503241f, FLOW_ON, PROBEABLE }, /* bti */
	{ 0xffffffe0, 0xd53bd040, FLOW_ON, PROBEABLE }, /* mrs of the thread pointer */
	{ 0xffc00000, 0xd5000000, FLOW_ON, SKIPPABLE }, /* other system instructions */
	{ 0x3b000000, 0x18000000, FLOW_ON, SKIPPABLE, 5, 19 }, /* loads of literals */
	{ 0x9f000000, 0x10000000, FLOW_ON, PROBEABLE, 5, 19 }, /* adr */
	{ 0x3f800000, 0x08000000, FLOW_ON, REFUSED }, /* exclusive loads and stores */
	{ 0x3b200c00, 0x19000400, FLOW_ON, REFUSED }, /* the three parts of cpy and set */
	{ 0, 0, FLOW_ON, PROBEABLE },
};

static int64_t distance_in(uint32_t word, unsigned int shift, unsigned int bits)
{
	return SIZE * ((int64_t)((uint64_t)word << (64 - shift - bits)) >> (64 - bits));
}

bool instruction_decode(const struct binary *binary, uint64_t address, uint64_t limit,
			struct instruction *instruction)
{
	const void *code = binary_bytes(binary, address, SIZE);
	const struct pattern *pattern = patterns;
	uint32_t word;

	if (binary->header.e_machine != EM_AARCH64 || !code || address % SIZE ||
	    limit - address < SIZE)
		return false;
	memcpy(&word, code, SIZE);
	while ((word & pattern->mask) != pattern->value)
		pattern++;
	*instruction = (struct instruction){
		.range = { address, address + SIZE },
		.flow = pattern->flow,
		.probeable = pattern->use == PROBEABLE,
		.skippable = pattern->use == SKIPPABLE,
	};
	if (pattern->bits)
		*(pattern->flow == FLOW_ON ? &instruction->data : &instruction->target) =
			address + distance_in(word, pattern->shift, pattern->bits);
	return true;
}

size_t instruction_find_call(const uint8_t *code, size_t size, size_t from, int64_t *distance)
{
	uint32_t word;

	for (from += -from % SIZE; from + SIZE <= size; from += SIZE) {
		memcpy(&word, code + from, SIZE);
		if ((word & BL_MASK) == BL) {
			*distance = distance_in(word, 0, 26);
			return from;
		}
	}
	return size;
}
#endif
