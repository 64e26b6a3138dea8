/* SPDX-License-Identifier: GPL-2.0 */
/* Opens files safely, and finds the sections of ELF files. */
#ifndef ELF_FILE_H
#define ELF_FILE_H

#include <gelf.h>
#include <sys/stat.h>

/* Opens nothing but a regular file. With a @root other than -1, the path starts there. */
int open_regular(int root, const char *path, int flags, struct stat *status);

/* Both return NULL if there is no such section; the second, also if it is empty. */
Elf_Scn *elf_section(Elf *elf, const char *name);
Elf_Data *elf_section_data(Elf *elf, const char *name);

/* The value that follows "KEY=" in .modinfo, up to a space, or NULL. The caller frees it. */
char *elf_module_info(Elf *elf, const char *key);

#endif
