/* SPDX-License-Identifier: GPL-2.0 */
/* The calling convention: all that values know about the architecture. */
#ifndef TYPES_CONVENTION_H
#define TYPES_CONVENTION_H

#include "types/prototype.h"

#define SYSCALL_PARAMETERS 6

/* A family of functions through which syscalls enter, each with the caller's registers. */
struct syscall_wrapper {
	const char *prefix;
	bool compat; /* its structures and pointers have a 32-bit program's layout */
	struct location locations[SYSCALL_PARAMETERS];
};

/* Ends with a zeroed row. */
extern const struct syscall_wrapper syscall_wrappers[];

/* Comes before the parameters, since a large result may take a register. */
void convention_place_result(struct prototype *prototype);

/* Where the next parameter is, given how many registers and words of stack are taken. */
struct location convention_place(struct type type, unsigned int *registers, unsigned int *stacked);

/* The register that DWARF gives this number; NOWHERE unless arguments are passed in it. */
struct location convention_dwarf_register(unsigned int number);

#endif
