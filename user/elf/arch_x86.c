// SPDX-License-Identifier: GPL-2.0
/* The registers and instructions that unwinding must know on x86-64. */
#include "elf/arch.h"

#ifdef __x86_64__
#include <asm/perf_regs.h>
#include <string.h>

#include "base/macros.h"

#define ENDBR64 "\xf3\x0f\x1e\xfa"

const uint8_t arch_saved_registers[SAVED_REGISTERS] = { REG_RA, REG_FP, 3, 12, 13, 14, 15 };
const uint8_t arch_syscall_registers[SYSCALL_ARGUMENTS] = { 5, 4, 1, 10, 8, 9 };

uint64_t arch_perf_registers(void)
{
	return ((1ULL << (PERF_REG_X86_IP + 1)) - 1) | 0xffULL << PERF_REG_X86_R8;
}

void arch_read_perf_registers(struct registers *registers, const uint64_t *values)
{
	/* In perf's order: ax, bx, cx, dx, si, di, bp, sp, ip, r8... */
	static const uint8_t numbers[REGISTERS] = { 0, 3, 2,  1,  4,  5,  6,  7, 16,
						    8, 9, 10, 11, 12, 13, 14, 15 };

	for (size_t i = 0; i < REGISTERS; i++)
		registers_set(registers, numbers[i], values[i]);
}

uint64_t arch_code_address(uint64_t return_address)
{
	return return_address;
}

static int32_t read_s32(const uint8_t *code)
{
	int32_t value;

	memcpy(&value, code, sizeof(value));
	return value;
}

/* The length of an instruction with a one-byte opcode, a ModRM byte and no immediate. */
static size_t modrm_length(uint8_t modrm, uint8_t sib)
{
	unsigned int mode = modrm >> 6, base = modrm & 7;
	size_t length = 2;

	if (mode == 3)
		return length;
	if (base == 4) {
		length++;
		base = sib & 7;
	}
	if (mode == 1)
		return length + 1;
	return mode == 2 || base == 5 ? length + 4 : length;
}

bool arch_ends_in_call(const uint8_t *code, int64_t *distance)
{
	const uint8_t *end = code + ARCH_CALL_SIZE;

	*distance = 0;
	if (end[-5] == 0xe8) {
		*distance = read_s32(end - 4);
		return true;
	}
	for (size_t length = 2; length <= ARCH_CALL_SIZE; length++) {
		const uint8_t *call = end - length;

		if (call[0] == 0xff && (call[1] >> 3 & 7) == 2 &&
		    modrm_length(call[1], length > 2 ? call[2] : 0) == length)
			return true;
	}
	return false;
}

/* The length of a move between registers, which compilers mix into prologues; or 0. */
static size_t move_length(const uint8_t *code)
{
	size_t prefix = (code[0] & 0xf0) == 0x40;
	uint8_t opcode = code[prefix];

	if ((opcode == 0x89 || opcode == 0x31) && code[prefix + 1] >= 0xc0)
		return prefix + 2;
	return (opcode & 0xf8) == 0xb8 && (!prefix || !(code[0] & 8)) ? prefix + 5 : 0;
}

uint64_t arch_frame_size(const uint8_t *code, size_t size)
{
	uint64_t frame = 0;

	for (size_t at = 0, length = 1; length && at + 7 <= size; at += length) {
		const uint8_t *next = code + at;
		size_t prefix = next[0] == 0x41;

		if ((next[prefix] & 0xf8) == 0x50) { /* push */
			frame += WORD_SIZE;
			length = prefix + 1;
		} else if (!memcmp(next, "\x48\x83\xec", 3)) { /* sub $imm8, %rsp */
			return frame + next[3];
		} else if (!memcmp(next, "\x48\x83\xc4\x80", 4)) { /* add $-128, %rsp */
			return frame + 128;
		} else if (!memcmp(next, "\x48\x81\xec", 3)) { /* sub $imm32, %rsp */
			return frame + (uint32_t)read_s32(next + 3);
		} else {
			length = memcmp(next, ENDBR64, 4) ? move_length(next) : 4;
		}
	}
	return frame;
}

uint64_t arch_plt_slot(const uint8_t *code, size_t size, uint64_t address)
{
	size_t at = size > 4 && !memcmp(code, ENDBR64, 4) ? 4 : 0;

	if (at < size && code[at] == 0xf2) /* bnd */
		at++;
	if (at + 6 > size || memcmp(code + at, "\xff\x25", 2))
		return 0;
	return address + at + 6 + read_s32(code + at + 2);
}

/* The C library has rules for its way back from a handler. */
size_t arch_signal_registers(const uint8_t *code __attribute__((unused)))
{
	return 0;
}
#endif
