/* SPDX-License-Identifier: GPL-2.0 */
/* Opens the DWARF in a kernel's or a module's file. */
#ifndef ELF_KERNEL_DWARF_H
#define ELF_KERNEL_DWARF_H

#include <elfutils/libdwfl.h>

/* A zeroed one is closed. */
struct kernel_dwarf {
	Dwarf *dwarf; /* NULL if the file has none */
	Dwfl *session;
	Dwfl_Module *image;
	Dwarf_Addr bias;
};

/* libdwfl gives a module's sections addresses, and applies its relocations. */
void kernel_dwarf_open(struct kernel_dwarf *file, const char *module, const char *path);
void kernel_dwarf_close(struct kernel_dwarf *file);

#endif
