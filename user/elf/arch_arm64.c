// SPDX-License-Identifier: GPL-2.0
/* The registers and instructions that unwinding must know on arm64. */
#include "elf/arch.h"

#ifdef __aarch64__
#include <signal.h>
#include <string.h>

#include "base/macros.h"

#define INSTRUCTION 4
#define PAGE_BITS 12 /* of adrp, whatever the kernel's pages */

#define BTI_C 0xd503245f
#define MOV_X8_RT_SIGRETURN 0xd2801168
#define SVC_0 0xd4000001

const uint8_t arch_saved_registers[SAVED_REGISTERS] = { REG_RA, REG_FP, 19, 20, 21, 22,
							23,	24,	25, 26, 27, 28 };
const uint8_t arch_syscall_registers[SYSCALL_ARGUMENTS] = { 0, 1, 2, 3, 4, 5 };

/* perf numbers the registers as we do. */
uint64_t arch_perf_registers(void)
{
	return (1ULL << REGISTERS) - 1;
}

void arch_read_perf_registers(struct registers *registers, const uint64_t *values)
{
	for (unsigned int i = 0; i < REGISTERS; i++)
		registers_set(registers, i, values[i]);
}

/* xpaclri, as a hint that processors without pointer authentication pass over. */
uint64_t arch_code_address(uint64_t return_address)
{
	register uint64_t link __asm__("x30") = return_address;

	__asm__("hint #7" : "+r"(link));
	return link;
}

static uint32_t instruction(const uint8_t *code, size_t at)
{
	uint32_t value;

	memcpy(&value, code + at, sizeof(value));
	return value;
}

static uint32_t field(uint32_t word, unsigned int first, unsigned int bits)
{
	return word >> first & ((1U << bits) - 1);
}

static int64_t signed_field(uint32_t word, unsigned int first, unsigned int bits)
{
	const int64_t sign = 1LL << (bits - 1);

	return (field(word, first, bits) ^ sign) - sign;
}

static bool is_bl(uint32_t word)
{
	return (word & 0xfc000000) == 0x94000000;
}

bool arch_ends_in_call(const uint8_t *code, int64_t *distance)
{
	const uint32_t word = instruction(code, 0);

	*distance = is_bl(word) ? (signed_field(word, 0, 26) - 1) * INSTRUCTION : 0;
	return is_bl(word) || (word & 0xfffffc1f) == 0xd63f0000 || /* blr */
	       (word & 0xfefff800) == 0xd63f0800; /* blraa and the like */
}

/* Of an add or a sub. */
static uint64_t immediate(uint32_t word)
{
	return (uint64_t)field(word, 10, 12) << (field(word, 22, 1) * 12);
}

/* The frame pointer leads to a record of the caller's frame pointer and the return address. */
uint64_t arch_frame_size(const uint8_t *code, size_t size)
{
	uint64_t record = 0;

	for (size_t at = 0; at + INSTRUCTION <= size; at += INSTRUCTION) {
		const uint32_t word = instruction(code, at);

		if ((word & 0xff8003ff) == 0x910003fd) /* add x29, sp, #N */
			record = immediate(word);
		else if ((word & 0xff8003ff) == 0xd10003ff) /* sub sp, sp, #N */
			record += immediate(word);
		else if (is_bl(word))
			break;
	}
	return record + WORD_SIZE;
}

uint64_t arch_plt_slot(const uint8_t *code, size_t size, uint64_t address)
{
	const size_t at = size >= INSTRUCTION && instruction(code, 0) == BTI_C ? INSTRUCTION : 0;
	uint32_t page, load;

	if (at + 2UL * INSTRUCTION > size)
		return 0;
	page = instruction(code, at);
	load = instruction(code, at + INSTRUCTION);
	/* adrp x16, PAGE; ldr x17, [x16, #OFFSET] */
	if ((page & 0x9f00001f) != 0x90000010 || (load & 0xffc003ff) != 0xf9400211)
		return 0;
	address = ((address + at) >> PAGE_BITS) + signed_field(page, 5, 19) * 4 +
		  field(page, 29, 2);
	return (address << PAGE_BITS) + (uint64_t)field(load, 10, 12) * WORD_SIZE;
}

/* The kernel leaves a siginfo_t and a ucontext_t on the stack; sp and pc follow x0 to x30. */
size_t arch_signal_registers(const uint8_t *code)
{
	if (instruction(code, 0) != MOV_X8_RT_SIGRETURN || instruction(code, INSTRUCTION) != SVC_0)
		return 0;
	return sizeof(siginfo_t) + offsetof(ucontext_t, uc_mcontext.regs);
}
#endif
