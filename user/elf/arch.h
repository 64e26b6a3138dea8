/* SPDX-License-Identifier: GPL-2.0 */
/* The registers and instructions that unwinding must know on each processor. */
#ifndef ELF_ARCH_H
#define ELF_ARCH_H

#include <elf.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define WORD_SIZE 8

/* Registers go by DWARF's numbers. REG_RA is the one whose rule gives the return address. */
#if defined(__x86_64__)
#define ARCH_MACHINE EM_X86_64
#define ARCH_IRELATIVE R_X86_64_IRELATIVE
#define ARCH_CALL_SIZE 7
#define REG_FP 6
#define REG_SP 7
#define REG_RA 16
#define REG_IP 16
#define SAVED_REGISTERS 7
#elif defined(__aarch64__)
#define ARCH_MACHINE EM_AARCH64
#define ARCH_IRELATIVE R_AARCH64_IRELATIVE
#define ARCH_CALL_SIZE 4
#define REG_FP 29
#define REG_RA 30
#define REG_SP 31
#define REG_IP 32
#define SAVED_REGISTERS 12
#else
#error "ktrail runs on x86-64 and arm64"
#endif

#define REGISTERS (REG_IP + 1)

/* Whether a call leaves its return address in a register rather than on the stack. */
enum {
	ARCH_LINKS = REG_RA != REG_IP
};

/* The return address, the frame pointer, and the other registers that a call preserves. */
extern const uint8_t arch_saved_registers[SAVED_REGISTERS];

struct registers {
	uint64_t value[REGISTERS];
	uint64_t known; /* a bit each */
};

static inline void registers_set(struct registers *registers, unsigned int number, uint64_t value)
{
	registers->value[number] = value;
	registers->known |= 1ULL << number;
}

static inline void registers_forget(struct registers *registers, unsigned int number)
{
	registers->known &= ~(1ULL << number);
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

/* Without the signature that pointer authentication adds. */
uint64_t arch_code_address(uint64_t return_address);

/*
 * Whether the ARCH_CALL_SIZE bytes at @code end in a call. @distance leads from their end to the
 * callee, or is 0 if the call is indirect.
 */
bool arch_ends_in_call(const uint8_t *code, int64_t *distance);

/* How far below its return address a function's prologue leaves the stack pointer. */
uint64_t arch_frame_size(const uint8_t *code, size_t size);

/* The address of the GOT slot through which the PLT entry at @address jumps, or 0. */
uint64_t arch_plt_slot(const uint8_t *code, size_t size, uint64_t address);

#define ARCH_SIGNAL_CODE_SIZE 8

/*
 * If @code is what signal handlers return to, and has no rules: how far above the stack pointer
 * the interrupted code's REGISTERS lie. Otherwise 0.
 */
size_t arch_signal_registers(const uint8_t *code);

#endif
