// SPDX-License-Identifier: GPL-2.0
/* Lists the functions of modules that are not loaded yet, which need programs too. */
#include "base/alloc.h"
#include "os/kernel.h"
#include "types/prototype.h"
#include "values/plan.h"

/* A module without a file gives no list of its functions, but an exact name can still be bound. */
static void await(struct bind_candidates *candidates, struct library *library, const char *target)
{
	char *module = target_module(target);
	bool absent = module && !module_loaded(module);

	if (absent)
		library_expect(library, module);
	if (absent && !library_file(library, module) && !target_is_tracepoint(target)) {
		if (target_is_glob(target))
			candidates->has_unnamed = true;
		else
			array_push(&candidates->unloaded,
				   (struct match){ .target = candidates->unloaded.count + 1,
						   .name = xstrdup(target_pattern(target)),
						   .module = xstrdup(module),
						   .hookable = true });
	}
	free(module);
}

static void add_tracepoints(match_array *functions)
{
	for (size_t i = 0, count = functions->count; i < count; i++) {
		struct match match = functions->items[i];

		match.name = tracepoint_of_iterator(match.name);
		if (match.name) {
			match.module = xstrdup(match.module);
			array_push(functions, match);
		}
	}
}

void bind_candidates_add_unloaded(struct bind_candidates *candidates, struct library *library,
				  const struct parsed_spec *spec)
{
	for (size_t i = 0; i < candidates->targets->count; i++)
		await(candidates, library, candidates->targets->items[i]);
	for (size_t i = 0; i < candidates->only->count; i++)
		await(candidates, library, candidates->only->items[i]);
	for (size_t i = 0; i < spec->requests.count; i++) {
		char *target = spec->requests.items[i].expression.target;

		if (target)
			await(candidates, library, target);
	}
	for (size_t i = 0; i < library->modules.count; i++) {
		const char *module = library->modules.items[i]->module;

		if (*module && !module_loaded(module) && library_file(library, module))
			objfile_functions(library_file(library, module), &candidates->unloaded);
	}
	add_tracepoints(&candidates->unloaded);
}

void bind_candidates_release(struct bind_candidates *candidates)
{
	match_array_free(&candidates->callees);
	match_array_free(&candidates->unloaded);
}
