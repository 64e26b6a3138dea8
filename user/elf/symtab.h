/* SPDX-License-Identifier: GPL-2.0 */
/* Reads a binary's symbol tables, and finds the function at an address. */
#ifndef ELF_SYMTAB_H
#define ELF_SYMTAB_H

#include "elf/addr_range.h"
#include "elf/binary.h"

/* The name of what is in a PLT and leads to no one known function. */
#define PLT_REST ".plt"

struct symbol {
	struct addr_range range;
	const char *name; /* mangled, perhaps with "@VERSION" */
	const char *version; /* from the dynamic table, or NULL */
	bool sized;
	bool label; /* it has no type, so it may name data */
	bool exported;
	bool outdated; /* not the default version of its name */
	bool indirect; /* an IFUNC: this is the code that chooses the function */
	bool stub; /* in the PLT */
};

struct symtab {
	ARRAY(struct symbol) all; /* by address; of aliases, the best known comes first */
	ARRAY(struct symbol) best; /* one for each address */
};

const struct symtab *symtab_of(struct binary *binary);
void symtab_free(struct symtab *symtab);

/* NULL if no symbol covers the address. */
const struct symbol *symtab_find(struct binary *binary, uint64_t address);

#endif
