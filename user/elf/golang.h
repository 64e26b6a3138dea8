/* SPDX-License-Identifier: GPL-2.0 */
/* Reads function names from a Go program's own table, which survives stripping. */
#ifndef ELF_GOLANG_H
#define ELF_GOLANG_H

#include "elf/symtab.h"

bool golang_built(Elf *elf);

/* Adds nothing unless Go 1.18 or later built the program. */
void golang_add_symbols(struct symtab *symtab, Elf *elf);

#endif
