/* SPDX-License-Identifier: GPL-2.0 */
/* Runs the DWARF expressions that unwinding rules hold: for signals, PLTs and realigned stacks. */
#ifndef ELF_CFI_EXPRESSION_H
#define ELF_CFI_EXPRESSION_H

#include "elf/cfi.h"

struct expression_inputs {
	const struct registers *registers;
	const struct stack_copy *copy;
	uint64_t cfa;
};

/* Unless @is_value, the result is where the value lies. False if it cannot be worked out. */
bool expression_run(const Dwarf_Op *ops, size_t count, const struct expression_inputs *inputs,
		    uint64_t *result, bool *is_value);

#endif
