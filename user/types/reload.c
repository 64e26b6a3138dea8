// SPDX-License-Identifier: GPL-2.0
/* Knows which build of a module its types describe, and finds the types of another. */
#include <dirent.h>

#include "base/alloc.h"
#include "elf/build_id.h"
#include "os/modules.h"
#include "types/library.h"

static struct ktrail_build make_build(const char *module, struct build_id id)
{
	struct ktrail_build build = { 0 };

	strncpy(build.module, module, sizeof(build.module) - 1);
	if (id.size)
		memcpy(build.id, id.bytes, MIN(id.size, sizeof(build.id)));
	return build;
}

static bool has_id(const struct ktrail_build *build)
{
	static const uint8_t none[sizeof(build->id)];

	return memcmp(build->id, none, sizeof(none));
}

static struct ktrail_build running_build(const char *module)
{
	struct buffer notes = { 0 };
	const struct ktrail_build build = make_build(module, build_id_running(module, &notes));

	buffer_free(&notes);
	return build;
}

const struct ktrail_build *library_build(struct library *library, const char *module)
{
	struct module_types *module_types = library_module(library, module);

	if (!*module_types->build.module)
		module_types->build =
			module_types->file ?
				make_build(module, build_id_of(module_types->file->elf)) :
				running_build(module);
	return has_id(&module_types->build) ? &module_types->build : NULL;
}

/* The file is opened again later, when its loader may have gone. This frees @path. */
static void try_file(struct module_types *module_types, char *path)
{
	char *real = path && !module_types->file ? realpath(path, NULL) : NULL;
	const char *why;
	struct objfile *file = real ? objfile_open(real, &why) : NULL;
	struct ktrail_build build = { 0 };

	if (file)
		build = make_build(file->module, build_id_of(file->elf));
	if (file && !memcmp(&build, &module_types->build, sizeof(build)))
		module_types->file = file;
	else
		objfile_close(file);
	free(real);
	free(path);
}

static void try_open_files(struct module_types *module_types, pid_t loader)
{
	char *path = xasprintf("/proc/%d/fd", loader);
	DIR *folder = opendir(path);
	const struct dirent *entry;

	while (folder && (entry = readdir(folder)))
		try_file(module_types, xasprintf("%s/%s", path, entry->d_name));
	if (folder)
		closedir(folder);
	free(path);
}

bool library_reload(struct library *library, const struct ktrail_build *build, pid_t loader)
{
	struct module_types *module_types = library_module(library, build->module);
	struct ktrail_build running;

	module_types_clear(module_types);
	module_types->build = *build;
	if (loader)
		try_open_files(module_types, loader);
	for (size_t i = 0; i < module_types->paths.count; i++)
		try_file(module_types, xstrdup(module_types->paths.items[i]));
	if (!module_types->file)
		try_file(module_types, modules_path(build->module));
	try_file(module_types, xasprintf("%s.ko", build->module));
	module_types->file_sought = true;
	module_types->given = module_types->file;
	if (!library_types(library, build->module))
		return false;
	/* The kernel's BTF is that of yet another build, if one has been loaded meanwhile. */
	running = running_build(build->module);
	return !has_id(&running) || !memcmp(&running, build, sizeof(running));
}
