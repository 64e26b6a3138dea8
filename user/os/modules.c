// SPDX-License-Identifier: GPL-2.0
/* The modules that are installed for the running kernel, through libkmod. */
#include "os/modules.h"

#include <libkmod.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/message.h"

static struct kmod_ctx *open_kmod(void)
{
	struct kmod_ctx *kmod = kmod_new(NULL, NULL);

	if (!kmod)
		die("cannot start libkmod");
	kmod_set_log_priority(kmod, 0);
	return kmod;
}

char *modules_path(const char *name)
{
	struct kmod_ctx *kmod = open_kmod();
	struct kmod_module *module = NULL;
	const char *path = NULL;
	char *copy;

	if (!kmod_module_new_from_name(kmod, name, &module))
		path = kmod_module_get_path(module);
	copy = path && !access(path, F_OK) ? xstrdup(path) : NULL;
	kmod_module_unref(module);
	kmod_unref(kmod);
	return copy;
}

bool modules_built_in(const char *name)
{
	struct kmod_ctx *kmod = open_kmod();
	struct kmod_module *module = NULL;
	bool built_in = !kmod_module_new_from_name(kmod, name, &module) &&
			kmod_module_get_initstate(module) == KMOD_MODULE_BUILTIN;

	kmod_module_unref(module);
	kmod_unref(kmod);
	return built_in;
}

static void report_each(struct kmod_list *list, bool with_needs,
			void (*found)(void *context, const char *module), void *context)
{
	struct kmod_list *item;

	kmod_list_foreach(item, list)
	{
		struct kmod_module *module = kmod_module_get_module(item);

		if (kmod_module_get_path(module))
			found(context, kmod_module_get_name(module));
		if (with_needs)
			report_each(kmod_module_get_dependencies(module), false, found, context);
		kmod_module_unref(module);
	}
	kmod_module_unref_list(list);
}

void modules_needed(const char *name, void (*found)(void *context, const char *module),
		    void *context)
{
	struct kmod_ctx *kmod = open_kmod();
	struct kmod_list *list = NULL;

	if (!kmod_module_new_from_lookup(kmod, name, &list))
		report_each(list, true, found, context);
	kmod_unref(kmod);
}

char *modules_install_command(const char *name)
{
	struct kmod_ctx *kmod = open_kmod();
	struct kmod_module *module = NULL;
	const char *command = NULL;
	char *copy;

	if (!kmod_module_new_from_name(kmod, name, &module))
		command = kmod_module_get_install_commands(module);
	copy = command ? xstrdup(command) : NULL;
	kmod_module_unref(module);
	kmod_unref(kmod);
	return copy;
}

int modules_insert(const char *path)
{
	struct kmod_ctx *kmod = open_kmod();
	struct kmod_module *module = NULL;
	int status = kmod_module_new_from_path(kmod, path, &module);

	if (!status)
		status = kmod_module_insert_module(module, 0, kmod_module_get_options(module));
	kmod_module_unref(module);
	kmod_unref(kmod);
	return status;
}
