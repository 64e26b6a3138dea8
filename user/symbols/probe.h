/* SPDX-License-Identifier: GPL-2.0 */
/* Finds where to put uprobes for the target u:BINARY:SYMBOL. */
#ifndef SYMBOLS_PROBE_H
#define SYMBOLS_PROBE_H

#include <stdbool.h>
#include <stdint.h>

#include "base/array.h"

struct probe_site {
	uint64_t offset; /* in the file */
	char *name; /* demangled; of aliases, the one that was asked for */
	bool entry_only; /* a return probe would break it: it is Go's, returns twice, is not called... */
};

struct probe_sites {
	char *path; /* absolute, with no symbolic links */
	const char *module; /* its last part, as stacks have it in struct func */
	bool go;
	ARRAY(struct probe_site) sites; /* by offset, each once */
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

#endif
