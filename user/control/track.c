// SPDX-License-Identifier: GPL-2.0
/* Finds the functions and tracepoints that take a pointer to the struct that a rule tracks. */
#include "control/track.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/message.h"
#include "base/suggest.h"
#include "control/programs.h"
#include "control/resolve.h"
#include "os/kernel.h"
#include "types/typeset.h"
#include "values/compile.h"
#include "values/track.h"

struct search {
	const struct rule *rule;
	const char *type;
	string_array loaded; /* targets that may or may not be hookable */
	string_array unloaded;
};

static void add_loaded_modules(struct library *library)
{
	FILE *file = fopen("/proc/modules", "re");
	char name[64];

	library_module(library, "");
	while (file && fscanf(file, "%63s%*[^\n]", name) == 1)
		if (strcmp(name, KTRAIL_MODULE))
			library_module(library, name);
	if (file)
		fclose(file);
}

static bool takes_object(struct type function, const char *type)
{
	for (uint32_t i = 0; type_class(function) == TYPE_FUNCTION && i < type_length(function);
	     i++)
		if (track_is_pointer_to(type_member(function, i).type, type))
			return true;
	return false;
}

/* Without the functions that have a role, an object would be taken for the last at its address. */
static bool is_wanted(const struct search *search, const char *module, const char *name)
{
	const struct rule *rule = search->rule;

	return track_role(search->type, name) ||
	       ((!rule->targets.count || targets_cover(&rule->targets, module, name)) &&
		!targets_cover(&rule->exclusions, module, name));
}

/* The rest of a tracepoint's machinery runs for other tracers. */
static bool is_tracing_code(const char *name)
{
	static const char *const prefixes[] = { "__probestub_", "__bpf_trace_", "perf_trace_",
						"trace_event_raw_event_" };

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (!strncmp(name, prefixes[i], strlen(prefixes[i])))
			return true;
	return false;
}

static void add_function(struct search *search, const char *module, const char *name)
{
	char *tracepoint = tracepoint_of_iterator(name);

	if (is_tracing_code(name) || !is_wanted(search, module, tracepoint ?: name))
		free(tracepoint);
	else
		array_push(*module && !module_loaded(module) ? &search->unloaded : &search->loaded,
			   tracepoint ?: xasprintf("%s:%s", *module ? module : "vmlinux", name));
}

static void search_module(struct search *search, const char *module, struct typeset *set)
{
	for (uint32_t id = 0; (id = typeset_next(set, BTF_KIND_FUNC, id));) {
		const struct btf_type *function = typeset_type(set, id);

		if (takes_object((struct type){ set, function->type }, search->type))
			add_function(search, module, typeset_string(set, function->name_off));
	}
}

static int refuse(struct library *library, const struct search *search)
{
	struct typeset *kernel = library_types(library, "");
	struct suggestions near = { .typed = search->type };

	if (!kernel) {
		msg_error("following objects needs the kernel's types, and it has no BTF");
		msg_hint(TYPES_REMEDY);
		return -1;
	}
	msg_error("no function%s that can be hooked takes a pointer to struct %s",
		  search->rule->targets.count ? " among the targets" : "", search->type);
	if (typeset_find(kernel, search->type, BTF_KIND_STRUCT, 0))
		return -1;
	for (uint32_t id = 0; (id = typeset_next(kernel, BTF_KIND_STRUCT, id));)
		suggest_consider(&near, typeset_string(kernel, typeset_type(kernel, id)->name_off));
	suggest_print(&near, "");
	msg_hint("for a module's struct, load the module first, or give its file with --types");
	return -1;
}

/* The compiler's copies have no sure prototype, and a name may be listed twice. */
static bool is_new_target(const struct rule *rule, const struct search *search,
			  const struct match *match)
{
	const char *target = search->loaded.items[match->target];

	return match->hookable && !strchr(match->name, '.') &&
	       !(rule->targets.count && !strcmp(*array_last(&rule->targets), target));
}

static void take_matches(struct rule *rule, const struct search *search, match_array *found)
{
	string_array_free(&rule->targets);
	string_array_free(&rule->exclusions);
	match_array_free(&rule->matches);
	for (size_t i = 0; search->loaded.items && i < found->count; i++) {
		const struct match *match = &found->items[i];
		const struct track_role *role = track_role(search->type, match->name);
		const char *target = search->loaded.items[match->target];

		if (!is_new_target(rule, search, match))
			continue;
		array_push(&rule->matches,
			   (struct match){ rule->targets.count, xstrdup(match->name),
					   xstrdup(match->module), true });
		array_push(&rule->targets, xstrdup(target));
		if (rule->packet_filter && role && role->filters)
			array_push(&rule->observed, xstrdup(target));
	}
	for (size_t i = 0; i < search->unloaded.count; i++)
		array_push(&rule->targets, xstrdup(search->unloaded.items[i]));
}

int track_find_targets(struct control *control, struct rule *rule)
{
	struct search search = { rule, rule->value_spec.track };
	match_array found = { 0 };
	struct library *library;
	int status;

	library = &rule_compiler(control, rule)->library;
	if (library_add_files(library, &rule->value_spec.type_files))
		return -1;
	library_add_command(library, rule->cmd);
	add_loaded_modules(library);
	for (size_t i = 0; i < library->modules.count; i++) {
		const char *module = library->modules.items[i]->module;

		if (library_types(library, module))
			search_module(&search, module, library_types(library, module));
	}
	status = targets_resolve(control, search.loaded.items, search.loaded.count, &found);
	if (!status && !found.count && !search.unloaded.count)
		status = refuse(library, &search);
	if (!status)
		take_matches(rule, &search, &found);
	match_array_free(&found);
	string_array_free(&search.loaded);
	string_array_free(&search.unloaded);
	return status;
}
