// SPDX-License-Identifier: GPL-2.0
/* Finds the functions that need programs besides the loaded targets: callees, and future ones. */
#include "base/alloc.h"
#include "capture/load.h"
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

int roster_gather(struct roster *roster, struct control *control, struct library *library,
		  const struct order *order)
{
	ARRAY(char *) callees = { 0 };
	int status;

	for (size_t i = 0; i < roster->targets->count; i++)
		await(roster, library, roster->targets->items[i]);
	for (size_t i = 0; i < order->wishes.count; i++) {
		char *target = order->wishes.items[i].expression.target;

		if (!target)
			continue;
		await(roster, library, target);
		array_push(&callees, target);
	}
	for (size_t i = 0; i < library->shelves.count; i++) {
		const char *module = library->shelves.items[i]->module;

		if (*module && !module_loaded(module) && library_file(library, module))
			objfile_functions(library_file(library, module), &roster->awaited);
	}
	if (order->args || order->errors) {
		callees.count = 0;
		array_push(&callees, "*");
	}
	status = targets_resolve(control, callees.items, order->graph ? callees.count : 0,
				 &roster->callees);
	array_free(&callees);
	return status;
}

void roster_release(struct roster *roster)
{
	match_array_free(&roster->callees);
	match_array_free(&roster->awaited);
}
