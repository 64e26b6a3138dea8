/* SPDX-License-Identifier: GPL-2.0 */
/* What unwinding must know about the processor: x86-64. */
#ifndef SYMBOLS_ARCH_H
#define SYMBOLS_ARCH_H

#include <elf.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define ARCH_MACHINE EM_X86_64
#define WORD_SIZE 8

/* By DWARF's numbers, under which r8 to r15 are 8 to 15. */
#define REG_BX 3
#define REG_FP 6
#define REG_SP 7
#define REG_IP 16
#define REGISTERS 17

/* The return address, and the registers that a call preserves. */
#define SAVED_REGISTERS 7
extern const uint8_t arch_saved_registers[SAVED_REGISTERS];

struct registers {
	uint64_t value[REGISTERS];
	uint32_t known; /* a bit each */
};

static inline void registers_set(struct registers *registers, unsigned int number, uint64_t value)
{
	registers->value[number] = value;
	registers->known |= 1U << number;
}

static inline bool registers_have(const struct registers *registers, uint64_t number)
{
	return number < REGISTERS && registers->known >> number & 1;
}

/* For perf's sample_regs_user, and to read the REGISTERS values that a sample then holds. */
uint64_t arch_perf_registers(void);
void arch_read_perf_registers(struct registers *registers, const uint64_t *values);

#define SYSCALL_ARGUMENTS 6
extern const uint8_t arch_syscall_registers[SYSCALL_ARGUMENTS];

#define ARCH_CALL_SIZE 7

/*
 * Whether the ARCH_CALL_SIZE bytes at @code end in a call. @distance leads from their end to the
 * callee, or is 0 if the call is indirect.
 */
bool arch_ends_in_call(const uint8_t *code, int64_t *distance);

/* How far below its return address a function's prologue leaves the stack pointer. */
uint64_t arch_frame_size(const uint8_t *code, size_t size);

/* The address of the GOT slot through which the PLT entry at @address jumps, or 0. */
uint64_t arch_plt_slot(const uint8_t *code, size_t size, uint64_t address);

#endif
