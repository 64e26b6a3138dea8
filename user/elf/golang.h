/* SPDX-License-Identifier: GPL-2.0 */
/* Go programs, which name their functions in a table of their own that stripping leaves alone. */
#ifndef ELF_GOLANG_H
#define ELF_GOLANG_H

#include "elf/symtab.h"

bool golang_built(Elf *elf);

/* Adds nothing unless Go 1.18 or later built the program. */
void golang_add_symbols(struct symtab *symtab, Elf *elf);

#endif
