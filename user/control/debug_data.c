// SPDX-License-Identifier: GPL-2.0
/* The files that a rule's targets are looked up in: modules not loaded yet, and debug data. */
#include "control/debug_data.h"

#include <glob.h>

#include "base/alloc.h"
#include "base/message.h"
#include "os/kernel.h"
#include "os/modules.h"

void debug_data_release(struct debug_data *data)
{
	for (size_t i = 0; i < data->units.count; i++)
		debug_unit_close(data->units.items[i]);
	array_free(&data->units);
	string_array_free(&data->named);
	library_release(&data->library);
}

static struct library *library_of(struct debug_data *data)
{
	const string_array *files = &data->rule->value_spec.type_files;
	struct library *library = &data->library;

	if (data->opened)
		return library;
	data->opened = true;
	for (size_t i = 0; i < files->count; i++)
		library_add_file(library, files->items[i]);
	library_add_command(library, data->rule->cmd);
	for (size_t i = 0; i < library->modules.count; i++)
		if (library->modules.items[i]->file && *library->modules.items[i]->module)
			array_push(&data->named, xstrdup(library->modules.items[i]->module));
	return library;
}

struct objfile *debug_data_file(struct debug_data *data, const char *module)
{
	return library_file(library_of(data), module);
}

static bool has(const string_array *strings, const char *text)
{
	for (size_t i = 0; i < strings->count; i++)
		if (!strcmp(strings->items[i], text))
			return true;
	return false;
}

bool debug_data_is_named(struct debug_data *data, const char *module)
{
	library_of(data);
	return has(&data->named, module);
}

struct debug_unit *debug_data_unit(struct debug_data *data, const char *module, bool may_fetch)
{
	struct debug_request request = { module, data->rule->symbols.debug_dir, true, may_fetch };
	struct debug_unit *unit = NULL;

	for (size_t i = 0; i < data->units.count; i++)
		if (!strcmp(data->units.items[i]->module, module))
			unit = data->units.items[i];
	if (!unit) {
		const struct objfile *file = debug_data_file(data, module);

		request.path = file ? file->path : NULL;
		request.elf = file ? file->elf : NULL;
		unit = debug_unit_open(&request);
		array_push(&data->units, unit);
	}
	return unit->file.dwarf ? unit : NULL;
}

void debug_data_modules(struct debug_data *data, string_array *modules)
{
	const size_t prefix = strlen("/sys/module/");
	glob_t loaded = { 0 };

	library_of(data);
	for (size_t i = 0; i < data->named.count; i++)
		array_push(modules, xstrdup(data->named.items[i]));
	array_push(modules, xstrdup(""));
	glob("/sys/module/*/initstate", 0, NULL, &loaded);
	for (size_t i = 0; i < loaded.gl_pathc; i++) {
		const char *name = loaded.gl_pathv[i] + prefix;
		char *module = xstrndup(name, strcspn(name, "/"));

		if (has(modules, module) || !strcmp(module, KTRAIL_MODULE))
			free(module);
		else
			array_push(modules, module);
	}
	globfree(&loaded);
}

int debug_data_missing(struct debug_data *data, const char *what, const char *module)
{
	char *path = *module && !debug_data_is_named(data, module) ? modules_path(module) : NULL;
	const char *release = kernel_release();

	msg_error("%s needs the debug data of %s%s, which was not found", what,
		  *module ? "module " : "the kernel", module);
	if (*module && !strstr(path ?: "", "/kernel/")) {
		msg_hint("build it with -g, and run ktrail in its folder or give --types %s.ko",
			 module);
	} else {
		msg_hint("Debian has it in linux-image-%s-dbg, Ubuntu in linux-image-%s-dbgsym, "
			 "and Fedora in kernel-debuginfo-%s",
			 release, release, release);
		msg_hint("or name a server in DEBUGINFOD_URLS, which sudo passes on only if asked");
	}
	free(path);
	return -1;
}
