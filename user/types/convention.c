// SPDX-License-Identifier: GPL-2.0
/* The calling conventions: System V's on x86-64, and AAPCS64 on arm64. */
#include "types/convention.h"

#include <asm/ptrace.h>

#ifdef __aarch64__
#define pt_regs user_pt_regs /* with which the kernel's own begins */
#endif

#define WORD sizeof(uint64_t)
#define LARGEST_IN_REGISTERS (2 * WORD)

/* After a parameter that is in no known place, none is. */
#define LOST (~0U)

/* clang-format off */
#define FRAME(kind, a, b, c, d, e, f) {							\
	{ kind, offsetof(struct pt_regs, a) }, { kind, offsetof(struct pt_regs, b) },	\
	{ kind, offsetof(struct pt_regs, c) }, { kind, offsetof(struct pt_regs, d) },	\
	{ kind, offsetof(struct pt_regs, e) }, { kind, offsetof(struct pt_regs, f) } }
/* clang-format on */

#ifdef __aarch64__
#define ARGUMENT_REGISTERS 8
#define RESULT_POINTER 8

static const uint8_t dwarf_numbers[ARGUMENT_REGISTERS] = { 0, 1, 2, 3, 4, 5, 6, 7 };

const struct syscall_wrapper syscall_wrappers[] = {
	{ "__arm64_sys_", false,
	  FRAME(IN_FRAME, regs[0], regs[1], regs[2], regs[3], regs[4], regs[5]) },
	{ "__arm64_compat_sys_", true,
	  FRAME(IN_FRAME_32, regs[0], regs[1], regs[2], regs[3], regs[4], regs[5]) },
	{ 0 },
};
#else
#define ARGUMENT_REGISTERS 6

/* Of rdi, rsi, rdx, rcx, r8 and r9. */
static const uint8_t dwarf_numbers[ARGUMENT_REGISTERS] = { 5, 4, 1, 2, 8, 9 };

const struct syscall_wrapper syscall_wrappers[] = {
	{ "__x64_sys_", false, FRAME(IN_FRAME, rdi, rsi, rdx, r10, r8, r9) },
	{ "__x64_compat_sys_", true, FRAME(IN_FRAME, rdi, rsi, rdx, r10, r8, r9) },
	{ "__ia32_sys_", false, FRAME(IN_FRAME_32, rbx, rcx, rdx, rsi, rdi, rbp) },
	{ "__ia32_compat_sys_", true, FRAME(IN_FRAME_32, rbx, rcx, rdx, rsi, rdi, rbp) },
	{ 0 },
};
#endif

struct location convention_dwarf_register(unsigned int number)
{
	for (unsigned int i = 0; i < ARGUMENT_REGISTERS; i++)
		if (dwarf_numbers[i] == number)
			return (struct location){ IN_REGISTERS, i };
	return (struct location){ NOWHERE };
}

/* What the scalars inside a type say about how it is passed. */
struct traits {
	uint64_t alignment;
	bool unaligned;
	bool unknown; /* floating point, which ktrail does not save, or undefined */
	bool floating;
	int budget;
};

static void survey(struct type type, uint64_t offset, struct traits *traits)
{
	enum type_class class = type_class(type);

	traits->floating |= class == TYPE_FLOAT;
	if (--traits->budget < 0 || class == TYPE_FLOAT || class == TYPE_OPAQUE) {
		traits->unknown = true;
	} else if (class == TYPE_ARRAY) {
		survey(type_target(type), offset, traits);
	} else if (class == TYPE_RECORD) {
		for (uint32_t i = 0; i < type_length(type); i++) {
			struct member member = type_member(type, i);

			if (!member.bit_size)
				survey(member.type, offset + member.bit_offset / 8, traits);
		}
	} else if (type_size(type)) {
		traits->alignment = MAX(traits->alignment, type_size(type));
		traits->unaligned |= offset % type_size(type);
	}
}

static struct traits traits_of(struct type type)
{
	struct traits traits = { .budget = TYPE_MAX_DEPTH * TYPE_MAX_DEPTH };

	survey(type, 0, &traits);
	return traits;
}

#ifdef __aarch64__
void convention_place_result(struct prototype *prototype)
{
	struct parameter *result = &prototype->result;
	struct traits traits = traits_of(result->type);
	bool copied = type_size(result->type) > LARGEST_IN_REGISTERS;

	if (traits.floating || (traits.unknown && !copied))
		result->location = (struct location){ NOWHERE };
	else if (copied)
		result->location = (struct location){ BEHIND_REGISTER, RESULT_POINTER };
	else
		result->location = (struct location){ IN_RESULT };
}

struct location convention_place(struct type type, unsigned int *registers, unsigned int *stacked)
{
	struct traits traits = traits_of(type);
	bool copied = type_size(type) > LARGEST_IN_REGISTERS;
	bool paired = !copied && traits.alignment > WORD && !traits.unaligned;
	uint64_t words = copied ? 1 : howmany(type_size(type), WORD);

	if (type_class(type) == TYPE_FLOAT)
		return (struct location){ NOWHERE };
	if (traits.floating || (traits.unknown && !copied))
		*registers = LOST;
	if (*registers == LOST)
		return (struct location){ NOWHERE };
	*registers = roundup(*registers, paired ? 2 : 1) + words;
	if (*registers <= ARGUMENT_REGISTERS)
		return (struct location){ copied ? BEHIND_REGISTER : IN_REGISTERS,
					  *registers - words };
	*registers = ARGUMENT_REGISTERS;
	*stacked = roundup(*stacked, paired ? 2 : 1) + words;
	return (struct location){ copied ? BEHIND_STACKED : ON_STACK, *stacked - words };
}
#else
static bool in_memory(struct type type, const struct traits *traits)
{
	return type_size(type) > LARGEST_IN_REGISTERS || traits->unaligned;
}

void convention_place_result(struct prototype *prototype)
{
	struct parameter *result = &prototype->result;
	struct traits traits = traits_of(result->type);

	result->location = (struct location){ traits.unknown ? NOWHERE : IN_RESULT };
	if (in_memory(result->type, &traits)) {
		result->location.kind = BEHIND_RESULT;
		prototype->registers++;
	}
}

struct location convention_place(struct type type, unsigned int *registers, unsigned int *stacked)
{
	struct traits traits = traits_of(type);
	uint64_t words = howmany(type_size(type), WORD);
	bool memory = in_memory(type, &traits);

	if (type_class(type) == TYPE_FLOAT && words == 1)
		return (struct location){ NOWHERE };
	if (traits.unknown && !memory)
		*registers = LOST;
	if (*registers == LOST)
		return (struct location){ NOWHERE };
	if (!memory && *registers + words <= ARGUMENT_REGISTERS) {
		*registers += words;
		return (struct location){ IN_REGISTERS, *registers - words };
	}
	if (traits.alignment > WORD && !traits.unaligned)
		*stacked = roundup(*stacked, 2);
	*stacked += words;
	return (struct location){ ON_STACK, *stacked - words };
}
#endif
