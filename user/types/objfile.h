/* SPDX-License-Identifier: GPL-2.0 */
/* A file with types in it: a module, compressed or not, the kernel, or the debug file of either. */
#ifndef TYPES_OBJFILE_H
#define TYPES_OBJFILE_H

#include <elfutils/libdw.h>

#include "model/target.h"
#include "types/typeset.h"

struct objfile {
	char *path;
	char *module; /* "" for the kernel itself */
	Elf *elf;
	int fd;
};

/* NULL if it cannot be read, and then @why says why. */
struct objfile *objfile_open(const char *path, const char **why);
void objfile_close(struct objfile *file);

#define OBJFILE_OTHER_BUILD "the module that is loaded is another build"

/* Why its types cannot be those of the running kernel or the loaded module, or NULL. */
const char *objfile_misfit(const struct objfile *file);

/* From its BTF, or else its DWARF; NULL if it has neither. @kernel may be NULL. */
struct typeset *objfile_types(const struct objfile *file, struct typeset *kernel);

/* Appends its functions, sorted, as the module would find them. */
void objfile_functions(const struct objfile *file, match_array *functions);

/* How many variables it has of that name. If any, @size is one's. */
unsigned int objfile_variables(const struct objfile *file, const char *name, uint64_t *size);

/* dwarf.c: the functions that have code, the variables, and all types that they or the units name. */
struct btf *dwarf_to_btf(Dwarf *dwarf);
struct btf *dwarf_unit_to_btf(Dwarf_Die *unit);

#endif
