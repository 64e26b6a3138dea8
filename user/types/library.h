/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the types of the kernel and of its modules, each when it is first asked for. */
#ifndef TYPES_LIBRARY_H
#define TYPES_LIBRARY_H

#include "ktrail.h"
#include "model/catalog.h"
#include "types/object_name.h"
#include "types/objfile.h"
#include "types/type.h"

struct debug_data;

struct module_types {
	char *module; /* "" for the kernel itself */
	string_array paths; /* of the files that have been named for it, of whatever build */
	struct objfile *file;
	struct typeset *types;
	struct debug_data *debug;
	struct ktrail_build build; /* zeros until it is sought */
	bool given; /* the user named the file, so it comes before the kernel's own account */
	bool file_sought;
	bool types_sought;
};

/* A zeroed one is empty. */
struct library {
	ARRAY(struct module_types *) modules;
	struct name_paths name_paths;
	struct catalog *strings; /* names that no BTF holds */
};

void library_release(struct library *library);

/* Forgets all but its name and its paths. */
void module_types_clear(struct module_types *module_types);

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

/* reload.c: the build that the module's types describe, or NULL if it has no build ID. */
const struct ktrail_build *library_build(struct library *library, const char *module);

/*
 * Replaces a module's types by those of this build, and returns whether it has any. Its file is
 * sought first among those that the process @loader has open, unless that is 0.
 */
bool library_reload(struct library *library, const struct ktrail_build *build, pid_t loader);

/* debug_data.c */
bool library_find_variable(struct library *library, const char *module, const char *name,
			   struct type *type);
bool library_is_per_cpu(struct library *library, const char *module, const char *name);
void debug_data_free(struct debug_data *debug);

#endif
