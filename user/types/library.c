// SPDX-License-Identifier: GPL-2.0
/* Finds the types of the kernel and of its modules. */
#include "types/library.h"

#include <bpf/libbpf.h>
#include <fnmatch.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/message.h"
#include "os/kernel.h"
#include "os/modules.h"

#define SHELL_SEPARATORS " \t\n;&|()'\""

void library_release(struct library *library)
{
	for (size_t i = 0; i < library->shelves.count; i++) {
		struct shelf *shelf = library->shelves.items[i];

		typeset_free(shelf->types);
		objfile_close(shelf->file);
		free(shelf->module);
		free(shelf);
	}
	array_free(&library->shelves);
	if (library->names)
		catalog_free(library->names);
	*library = (struct library){ 0 };
}

const char *library_keep(struct library *library, const char *name)
{
	if (!library->names)
		library->names = catalog_new();
	return catalog_string(library->names, catalog_add_string(library->names, name));
}

struct shelf *library_shelf(struct library *library, const char *module)
{
	struct shelf *shelf;

	for (size_t i = 0; i < library->shelves.count; i++)
		if (!strcmp(library->shelves.items[i]->module, module))
			return library->shelves.items[i];
	shelf = xcalloc(1, sizeof(*shelf));
	shelf->module = xstrdup(module);
	array_push(&library->shelves, shelf);
	return shelf;
}

/* The first file for a module stays. */
static const char *shelve(struct library *library, const char *path, struct shelf **shelf)
{
	const char *why;
	struct objfile *file = objfile_open(path, &why);

	if (file)
		why = objfile_misfit(file);
	*shelf = file && !why ? library_shelf(library, file->module) : NULL;
	if (*shelf && !(*shelf)->file)
		(*shelf)->file = file;
	else
		objfile_close(file);
	return why;
}

const char *library_add_file(struct library *library, const char *path)
{
	struct shelf *shelf;
	const char *why = shelve(library, path, &shelf);

	if (!shelf)
		return why;
	shelf->given = true;
	shelf->types_sought = shelf->types;
	return library_types(library, shelf->module) ? NULL : "it has neither BTF nor DWARF";
}

int library_add_files(struct library *library, const string_array *paths)
{
	for (size_t i = 0; i < paths->count; i++) {
		const char *why = library_add_file(library, paths->items[i]);

		if (why)
			return msg_error("--types: cannot use %s: %s", paths->items[i], why);
	}
	return 0;
}

static void expect(void *library, const char *module)
{
	library_shelf(library, module);
}

void library_expect(struct library *library, const char *module)
{
	if (!module_loaded(module))
		modules_needed(module, expect, library);
}

static void add_named_file(struct library *library, const char *path)
{
	struct shelf *shelf;
	const char *why = access(path, F_OK) ? NULL : shelve(library, path, &shelf);

	if (why)
		msg_warning("no types are taken from %s: %s", path, why);
}

static bool is_module_file(const char *word)
{
	return !fnmatch("*.ko", word, 0) || !fnmatch("*.ko.*", word, 0);
}

/* A word may be a shell's script, as in sh -c 'insmod a.ko; ...'. */
void library_add_command(struct library *library, char *const *cmd)
{
	bool after_modprobe = false;

	for (; cmd && *cmd; cmd++) {
		const char *separators = access(*cmd, F_OK) ? SHELL_SEPARATORS : "";
		char *copy = xstrdup(*cmd), *rest = copy, *word;

		while ((word = strsep(&rest, separators))) {
			if (is_module_file(word))
				add_named_file(library, word);
			else if (after_modprobe && *word && *word != '-' && !strpbrk(word, "=/"))
				library_expect(library, word);
			after_modprobe |= !strcmp(basename(word), "modprobe");
		}
		free(copy);
	}
}

/* The installed file, or else the one that its developer has just built here. */
struct objfile *library_file(struct library *library, const char *module)
{
	struct shelf *shelf = library_shelf(library, module), *other;
	char *installed;

	if (shelf->file || shelf->file_sought || !*module)
		return shelf->file;
	shelf->file_sought = true;
	installed = modules_path(module);
	if (installed)
		shelve(library, installed, &other);
	free(installed);
	if (!shelf->file) {
		char *path = xasprintf("%s.ko", module);

		shelve(library, path, &other);
		free(path);
	}
	return shelf->file;
}

static struct typeset *from_kernel(const char *module, struct typeset *kernel)
{
	char *path = xasprintf("/sys/kernel/btf/%s", *module ? module : "vmlinux");
	struct btf *btf = NULL;

	if (kernel || !*module)
		btf = btf__parse_raw_split(path, kernel ? kernel->btf : NULL);
	free(path);
	return typeset_new(btf, kernel);
}

struct typeset *library_types(struct library *library, const char *module)
{
	struct shelf *shelf = library_shelf(library, module);
	struct typeset *kernel;

	if (shelf->types_sought)
		return shelf->types;
	libbpf_set_print(NULL);
	kernel = *module ? library_types(library, "") : NULL;
	/* The modules' BTF numbers its types on from the running kernel's, so that one must stay. */
	if (shelf->given && *module)
		shelf->types = objfile_types(shelf->file, kernel);
	if (!shelf->types)
		shelf->types = from_kernel(module, kernel);
	if (!shelf->types && library_file(library, module))
		shelf->types = objfile_types(shelf->file, kernel);
	shelf->types_sought = true;
	return shelf->types;
}
