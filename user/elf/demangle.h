/* SPDX-License-Identifier: GPL-2.0 */
/* Demangles symbols. */
#ifndef ELF_DEMANGLE_H
#define ELF_DEMANGLE_H

#include <stddef.h>

/* The name for people: demangled, with no parameters, version or ".cold". The caller frees it. */
char *symbol_demangle(const char *name);

/* How much of a name is left without a last ".cold" or ".cold.N". */
size_t symbol_hot_length(const char *name);

#endif
