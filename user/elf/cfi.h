/* SPDX-License-Identifier: GPL-2.0 */
/* Call frame information: how to get from a function's registers to its caller's. */
#ifndef ELF_CFI_H
#define ELF_CFI_H

#include "elf/addr_range.h"
#include "elf/arch.h"
#include "elf/binary.h"

enum cfi_kind {
	CFI_NONE,
	CFI_PLAIN,
	CFI_COMPLEX, /* it takes DWARF expressions */
	CFI_SIGNAL, /* all registers are at the offset from the stack pointer */
	CFI_OUTERMOST,
};

/* The frame's address (CFA) is the caller's stack pointer. */
struct cfi_rule {
	enum cfi_kind kind;
	bool signal; /* the caller was interrupted, so it is not at a return address */
	uint8_t base; /* the CFA is this register plus the offset */
	int32_t offset;
	int32_t saved[SAVED_REGISTERS]; /* from the CFA; 0 for a register that is unchanged */
	Dwarf_Frame *frame; /* if complex; the binary owns it */
};

struct stack_copy {
	uint64_t start;
	const uint8_t *bytes;
	size_t size;
};

bool stack_copy_read(const struct stack_copy *copy, uint64_t address, uint64_t *value);

void registers_return(struct registers *registers, uint64_t return_address);

void cfi_find(struct binary *binary, uint64_t address, struct cfi_rule *rule);

/* Makes the registers the caller's. If that takes what is not known, it leaves them alone. */
bool cfi_step(const struct cfi_rule *rule, const struct stack_copy *copy,
	      struct registers *registers);

/* Where the last function with a rule starts at or before an address, even if stripped; or 0. */
uint64_t cfi_function_start(const struct binary *binary, uint64_t address);

/* The extent of the function whose rules in .eh_frame cover an address. */
bool cfi_function_range(struct binary *binary, uint64_t address, struct addr_range *range);

void cfi_free(struct cfi *cfi);

#endif
