/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the functions that the target u:BINARY:SYMBOL names. */
#ifndef SYMBOLS_PROBES_PROBE_H
#define SYMBOLS_PROBES_PROBE_H

#include "elf/symtab.h"

struct probe_site {
	uint64_t address; /* of the function's start */
	char *name; /* demangled; of aliases, the one that was asked for */
	bool label; /* its symbol has no type, so it may be data */
};

struct probe_sites {
	struct binary *binary; /* its path is absolute, with no symbolic links */
	ARRAY(struct probe_site) sites; /* by address, each once */
};

/*
 * @binary is a path, a program on PATH, or a library such as libc, libssl or libz.so.1.
 * @symbol is a name or a glob, mangled or not, and may end in @VERSION.
 *
 * With a @pid other than 0, the files that this process has mapped come first, and paths are its
 * own. With @quiet, finding no symbol is not an error. Returns 0, or -1 after reporting; call
 * probe_sites_release() either way.
 */
int probe_find(struct probe_sites *found, const char *binary, const char *symbol, uint32_t pid,
	       bool quiet);

void probe_sites_release(struct probe_sites *found);

/* Where the code of a symbol starts. False for an indirect function whose choice is not known. */
bool probe_address(const struct binary *binary, const struct symbol *symbol, uint64_t *address);

#endif
