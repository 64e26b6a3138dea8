// SPDX-License-Identifier: GPL-2.0
/* Finds the functions of modules that are not loaded yet, which need programs too. */
#include "base/alloc.h"
#include "os/kernel.h"
#include "values/plan.h"

/* A module without a file gives no list of its functions, but an exact name can still be bound. */
static void await(struct roster *roster, struct library *library, const char *target)
{
	char *module = target_module(target);
	bool absent = module && !module_loaded(module);

	if (absent)
		library_expect(library, module);
	if (absent && !library_file(library, module)) {
		if (target_is_glob(target))
			roster->strangers = true;
		else
			array_push(&roster->awaited,
				   (struct match){ .target = roster->awaited.count + 1,
						   .name = xstrdup(target_pattern(target)),
						   .module = xstrdup(module),
						   .hookable = true });
	}
	free(module);
}

void roster_gather(struct roster *roster, struct library *library, const struct order *order)
{
	for (size_t i = 0; i < roster->targets->count; i++)
		await(roster, library, roster->targets->items[i]);
	for (size_t i = 0; i < order->wishes.count; i++) {
		char *target = order->wishes.items[i].expression.target;

		if (target)
			await(roster, library, target);
	}
	for (size_t i = 0; i < library->shelves.count; i++) {
		const char *module = library->shelves.items[i]->module;

		if (*module && !module_loaded(module) && library_file(library, module))
			objfile_functions(library_file(library, module), &roster->awaited);
	}
}

void roster_release(struct roster *roster)
{
	match_array_free(&roster->callees);
	match_array_free(&roster->awaited);
}
