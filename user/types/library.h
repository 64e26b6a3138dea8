/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the types of the kernel and of its modules, each when it is first asked for. */
#ifndef TYPES_LIBRARY_H
#define TYPES_LIBRARY_H

#include "model/catalog.h"
#include "types/objfile.h"
#include "types/type.h"

struct module_types {
	char *module; /* "" for the kernel itself */
	struct objfile *file;
	struct typeset *types;
	bool given; /* the user named the file, so it comes before the kernel's own account */
	bool file_sought;
	bool types_sought;
};

/* A zeroed one is empty. */
struct library {
	ARRAY(struct module_types *) modules;
	struct catalog *strings; /* names that no BTF holds */
};

void library_release(struct library *library);

/* Takes types from this file. Returns NULL, or why it will not do. */
const char *library_add_file(struct library *library, const char *path);

/* The same for --types. Returns 0, or -1 after reporting the error. */
int library_add_files(struct library *library, const string_array *paths);

/* A copy that lasts as long as the names in the library's types. */
const char *library_keep(struct library *library, const char *name);

/* Notes the modules that a command names for loading: as files, or after "modprobe". */
void library_add_command(struct library *library, char *const *cmd);

/* Notes a module, and if it is not loaded, those that would be loaded for it. */
void library_expect(struct library *library, const char *module);

struct module_types *library_module(struct library *library, const char *module);

/* Both may give NULL. */
struct typeset *library_types(struct library *library, const char *module);
struct objfile *library_file(struct library *library, const char *module);

/*
 * The type of a C type name such as "const struct file *", as @module sees it; failing that, as
 * any other module does. False if there is none.
 */
bool library_parse_type(struct library *library, const char *module, const char *text,
			struct type *type);

/* Whether a word can only be the start of a type name. */
bool is_type_word(const char *word);

#endif
