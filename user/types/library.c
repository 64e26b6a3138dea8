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

void module_types_clear(struct module_types *module_types)
{
	debug_data_free(module_types->debug);
	typeset_free(module_types->types);
	objfile_close(module_types->file);
	*module_types = (struct module_types){ module_types->module, module_types->paths };
}

void library_release(struct library *library)
{
	for (size_t i = 0; i < library->modules.count; i++) {
		struct module_types *module_types = library->modules.items[i];

		module_types_clear(module_types);
		string_array_free(&module_types->paths);
		free(module_types->module);
		free(module_types);
	}
	array_free(&library->modules);
	if (library->strings)
		catalog_free(library->strings);
	*library = (struct library){ 0 };
}

const char *library_keep(struct library *library, const char *name)
{
	if (!library->strings)
		library->strings = catalog_new();
	return catalog_string(library->strings, catalog_add_string(library->strings, name));
}

struct module_types *library_module(struct library *library, const char *module)
{
	struct module_types *module_types;

	for (size_t i = 0; i < library->modules.count; i++)
		if (!strcmp(library->modules.items[i]->module, module))
			return library->modules.items[i];
	module_types = xcalloc(1, sizeof(*module_types));
	module_types->module = xstrdup(module);
	array_push(&library->modules, module_types);
	return module_types;
}

/* The first file for a module stays. */
static const char *shelve(struct library *library, const char *path,
			  struct module_types **module_types)
{
	const char *why;
	struct objfile *file = objfile_open(path, &why);

	if (file) {
		string_array *paths = &library_module(library, file->module)->paths;

		array_push(paths, xstrdup(path));
		why = objfile_misfit(file);
	}
	*module_types = file && !why ? library_module(library, file->module) : NULL;
	if (*module_types && !(*module_types)->file)
		(*module_types)->file = file;
	else
		objfile_close(file);
	return why;
}

const char *library_add_file(struct library *library, const char *path)
{
	struct module_types *module_types;
	const char *why = shelve(library, path, &module_types);

	if (!module_types)
		return why;
	module_types->given = true;
	module_types->types_sought = module_types->types;
	return library_types(library, module_types->module) ? NULL : "it has neither BTF nor DWARF";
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
	library_module(library, module);
}

void library_expect(struct library *library, const char *module)
{
	if (!module_loaded(module))
		modules_needed(module, expect, library);
}

/* The command is about to load it. Until then, its types are only better than none. */
static void add_next_build(struct library *library, const char *path)
{
	const char *why;
	struct objfile *file = objfile_open(path, &why);
	struct module_types *module_types = file ? library_module(library, file->module) : NULL;

	if (!file || library_types(library, file->module)) {
		objfile_close(file);
		return;
	}
	module_types_clear(module_types);
	module_types->file = file;
}

static void add_named_file(struct library *library, const char *path)
{
	struct module_types *module_types;
	const char *why = access(path, F_OK) ? NULL : shelve(library, path, &module_types);

	if (why && !strcmp(why, OBJFILE_OTHER_BUILD))
		add_next_build(library, path);
	else if (why)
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
	struct module_types *module_types = library_module(library, module), *other;
	char *installed;

	if (module_types->file || module_types->file_sought || !*module)
		return module_types->file;
	module_types->file_sought = true;
	installed = modules_path(module);
	if (installed)
		shelve(library, installed, &other);
	free(installed);
	if (!module_types->file) {
		char *path = xasprintf("%s.ko", module);

		shelve(library, path, &other);
		free(path);
	}
	return module_types->file;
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
	struct module_types *module_types = library_module(library, module);
	struct typeset *kernel;

	if (module_types->types_sought)
		return module_types->types;
	libbpf_set_print(NULL);
	kernel = *module ? library_types(library, "") : NULL;
	/* The modules' BTF numbers its types on from the running kernel's, so that one must stay. */
	if (module_types->given && *module)
		module_types->types = objfile_types(module_types->file, kernel);
	if (!module_types->types)
		module_types->types = from_kernel(module, kernel);
	if (!module_types->types && library_file(library, module))
		module_types->types = objfile_types(module_types->file, kernel);
	module_types->types_sought = true;
	return module_types->types;
}
