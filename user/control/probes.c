// SPDX-License-Identifier: GPL-2.0
/* Turns the targets that name places in the source into probes, and sends those to the module. */
#include "control/probes.h"

#include <inttypes.h>

#include "base/alloc.h"
#include "base/message.h"
#include "base/text.h"
#include "control/resolve.h"
#include "os/kernel.h"
#include "symbols/kernel/source_text.h"
#include "values/compile.h"

#define LONGEST_TEXT 160
#define STRINGIFY(name) #name
#define NAME_OF(macro) STRINGIFY(macro)

/* A target that names a place, in its parts. */
struct place_target {
	const char *text;
	char *module; /* NULL for any */
	char *function;
	uint64_t number;
};

static char *name_place(struct source_text *source, const struct debug_unit *unit,
			const char *folder, const struct place *place)
{
	const char *text, *file = place->file;

	if (!place->line)
		return xasprintf("%.250s (inlined in %.250s)", place->function, place->caller);
	text = source_text_line(source, unit, folder, place);
	if (text && *text)
		return xasprintf("%.250s:%u: %.*s", place->function, place->line, LONGEST_TEXT,
				 text);
	while (*file == '.' && file[strspn(file, ".")] == '/')
		file = strchr(file, '/') + 1;
	return xasprintf("%.250s:%u in %.300s", place->function, place->line, file);
}

/* Many of the kernel's own symbols share a name, so its places count from one that does not. */
static bool locate(struct debug_unit *unit, uint64_t address, struct kernel_probe *probe)
{
	const struct build_id id = debug_unit_id(unit);
	const char *symbol = "";
	uint32_t cursor = 0;
	GElf_Off offset = 0;
	GElf_Sym found = { 0 };
	struct addr_range anchor;

	if (*unit->module)
		symbol = dwfl_module_addrinfo(unit->file.image, address, &offset, &found, NULL,
					      NULL, NULL);
	else if (debug_unit_next_symbol(unit, NAME_OF(KTRAIL_ANCHOR), &cursor, &anchor))
		offset = address - anchor.start;
	else
		return false;
	probe->given.offset = offset;
	probe->given.size = found.st_size;
	memcpy(probe->given.build, id.bytes, MIN(id.size, sizeof(probe->given.build)));
	probe->symbol = symbol ? xstrdup(symbol) : NULL;
	return symbol;
}

/* Empties @places. */
static void add_places(struct rule *rule, struct debug_unit *unit, const char *target,
		       enum ktrail_probe_type type, place_array *places)
{
	struct source_text source = { 0 };

	for (size_t i = 0; i < places->count && rule->kernel_probes.count <= KTRAIL_MAX_PROBES;
	     i++) {
		struct kernel_probe probe = { .target = target, .given.type = type };

		if (!locate(unit, places->items[i].address, &probe))
			continue;
		probe.module = xstrdup(unit->module);
		probe.name = name_place(&source, unit, rule->symbols.debug_dir, &places->items[i]);
		array_push(&rule->kernel_probes, probe);
	}
	source_text_release(&source);
	array_free(places);
}

/* Appends the functions that a target means in the files of modules that are not loaded yet. */
static void match_unloaded(struct debug_data *data, const char *target, match_array *matches)
{
	char *module = target_module(target);
	string_array modules = { 0 };

	if (module)
		array_push(&modules, module);
	else
		debug_data_modules(data, &modules);
	for (size_t i = 0; i < modules.count; i++) {
		const char *name = modules.items[i];
		match_array all = { 0 };

		if (*name && !module_loaded(name) && debug_data_file(data, name))
			objfile_functions(debug_data_file(data, name), &all);
		for (struct match *match = all.items; match < all.items + all.count; match++) {
			if (!target_covers(target, match->module, match->name))
				continue;
			array_push(matches, *match);
			*match = (struct match){ 0 };
		}
		match_array_free(&all);
	}
	string_array_free(&modules);
}

static int match_function(struct control *control, struct debug_data *data,
			  const struct place_target *target, match_array *matches)
{
	char *text = xasprintf("%s%s%s", target->module ?: "", target->module ? ":" : "",
			       target->function);
	int status = targets_resolve(control, &text, 1, matches);

	match_unloaded(data, text, matches);
	free(text);
	return status;
}

static void list_modules(struct debug_data *data, const char *module, string_array *modules)
{
	if (module)
		array_push(modules, xstrdup(strcmp(module, "vmlinux") ? module : ""));
	else
		debug_data_modules(data, modules);
}

/* Asking a server for every loaded module would take too long. */
static struct debug_unit *unit_among(struct debug_data *data, const string_array *modules, size_t i)
{
	return debug_data_unit(data, modules->items[i], modules->count == 1 || !*modules->items[i]);
}

static int add_offset(struct rule *rule, const struct place_target *target,
		      const match_array *matches)
{
	const size_t before = rule->kernel_probes.count;

	for (const struct match *match = matches->items; match < matches->items + matches->count;
	     match++)
		if (!strcmp(match->name, target->function))
			array_push(&rule->kernel_probes,
				   (struct kernel_probe){
					   target->text,
					   xstrdup(match->module),
					   xstrdup(match->name),
					   xasprintf("%s+0x%" PRIx64, match->name, target->number),
					   { .offset = target->number } });
	if (rule->kernel_probes.count == before + 1)
		return 0;
	msg_error("'%s': %s function is named %s", target->text,
		  rule->kernel_probes.count == before ? "no" : "more than one", target->function);
	msg_hint("an offset counts from one symbol, as a stack names it; FUNCTION:LINE needs none");
	return -1;
}

static int refuse_line(const struct place_target *target, struct line_search search)
{
	msg_error("'%s': no statement of %s starts at line %" PRIu64 " of %s", target->text,
		  target->function, target->number, search.file);
	if (search.before && search.after)
		msg_hint("the nearest are at lines %u and %u", search.before, search.after);
	else if (search.before || search.after)
		msg_hint("the nearest is at line %u; lines count from the top of the file",
			 search.before ?: search.after);
	return -1;
}

static int add_line(struct rule *rule, struct debug_data *data, const struct place_target *target,
		    const match_array *matches)
{
	const size_t before = rule->kernel_probes.count;
	struct line_search search = { 0 };
	string_array modules = { 0 };
	const char *lacking = NULL;
	int status = 0;

	for (size_t i = 0; i < matches->count; i++)
		if (!i || strcmp(matches->items[i].module, *array_last(&modules)))
			array_push(&modules, xstrdup(matches->items[i].module));
	if (!modules.count)
		list_modules(data, target->module, &modules);
	for (size_t i = 0; i < modules.count && rule->kernel_probes.count == before; i++) {
		struct debug_unit *unit = unit_among(data, &modules, i);
		place_array places = { 0 };
		struct line_search found;

		if (!unit) {
			lacking = lacking ?: modules.items[i];
			continue;
		}
		found = places_of_line(unit, target->function, target->number, &places);
		search = found.file ? found : search;
		add_places(rule, unit, target->text, KTRAIL_PROBE_PLACE, &places);
	}
	if (rule->kernel_probes.count == before && search.file)
		status = refuse_line(target, search);
	else if (rule->kernel_probes.count == before && lacking)
		status = debug_data_missing(data, target->text, lacking);
	else if (rule->kernel_probes.count == before)
		status = msg_error("'%s': the debug data has no function %s", target->text,
				   target->function);
	string_array_free(&modules);
	return status;
}

static int add_place_target(struct control *control, struct rule *rule, struct debug_data *data,
			    const char *text)
{
	const char *suffix = target_place_suffix(text);
	char *function = xstrndup(text, suffix - text), *colon = strchr(function, ':');
	struct place_target target = { text, colon ? function : NULL, colon ? colon + 1 : function,
				       strtoull(suffix + 1, NULL, *suffix == '+' ? 0 : 10) };
	match_array matches = { 0 };
	int status;

	if (colon)
		*colon = '\0';
	status = match_function(control, data, &target, &matches);
	if (!status)
		status = *suffix == '+' ? add_offset(rule, &target, &matches) :
					  add_line(rule, data, &target, &matches);
	match_array_free(&matches);
	free(function);
	return status;
}

/* A file has functions that cannot be hooked, and those are no error here. */
static int add_hookable(struct control *control, const char *module, string_array *names,
			string_array *targets)
{
	const bool loaded = !*module || module_loaded(module);
	match_array matches = { 0 };
	int status;

	for (size_t i = 0; i < names->count; i++) {
		char *name = names->items[i];

		names->items[i] = xasprintf("%s:%s", *module ? module : "vmlinux", name);
		if (!loaded)
			array_push(targets, xstrdup(names->items[i]));
		free(name);
	}
	status = targets_resolve(control, names->items, loaded ? names->count : 0, &matches);
	for (size_t i = 0; i < matches.count; i++)
		if (matches.items[i].hookable)
			array_push(targets, xasprintf("%s:%s", *module ? module : "vmlinux",
						      matches.items[i].name));
	match_array_free(&matches);
	return status;
}

static int add_file(struct control *control, struct debug_data *data, const char *target,
		    string_array *targets)
{
	const char *glob = target + strlen(TARGET_FILE_PREFIX);
	const size_t before = targets->count;
	string_array modules = { 0 };
	int status = 0;

	debug_data_modules(data, &modules);
	for (size_t i = 0; i < modules.count && !status; i++) {
		struct debug_unit *unit = unit_among(data, &modules, i);
		string_array names = { 0 };

		if (unit)
			functions_of_file(unit, glob + (strncmp(glob, "./", 2) ? 0 : 2), &names);
		status = add_hookable(control, modules.items[i], &names, targets);
		string_array_free(&names);
	}
	string_array_free(&modules);
	if (status || targets->count > before)
		return status;
	if (!debug_data_unit(data, "", true))
		return debug_data_missing(data, target, "");
	msg_error("'%s': no such source file has a function that can be hooked", target);
	msg_hint("give the end of its path, as in f:fs/open.c; its module must be loaded or named");
	return -1;
}

int probes_take_targets(struct control *control, struct rule *rule, struct debug_data *data)
{
	string_array given = rule->targets;
	int status = 0;

	rule->targets = (string_array){ 0 };
	for (size_t i = 0; i < given.count && !status; i++) {
		const char *target = given.items[i];

		if (target_is_file(target)) {
			status = add_file(control, data, target, &rule->targets);
		} else if (!target_is_probe(target)) {
			array_push(&rule->targets, xstrdup(target));
		} else {
			array_push(&rule->probe_targets, xstrdup(target));
			if (!target_is_watch(target))
				status = add_place_target(control, rule, data,
							  *array_last(&rule->probe_targets));
		}
	}
	string_array_free(&given);
	return status;
}

bool probes_add_inlined(struct rule *rule, struct debug_data *data, const char *target)
{
	const size_t before = rule->kernel_probes.count;
	const char *function = target_pattern(target);
	char *module = function == target ? NULL : xstrndup(target, function - target - 1);
	string_array modules = { 0 };

	list_modules(data, module, &modules);
	for (size_t i = 0; i < modules.count && rule->kernel_probes.count == before; i++) {
		struct debug_unit *unit = unit_among(data, &modules, i);
		place_array places = { 0 };

		if (unit)
			places_of_inlined(unit, function, &places);
		add_places(rule, unit, target, KTRAIL_PROBE_PLACE, &places);
	}
	string_array_free(&modules);
	free(module);
	if (rule->kernel_probes.count == before)
		return false;
	msg_status("'%s' is inlined, so its calls are instants, at %zu place%s", target,
		   rule->kernel_probes.count - before, plural(rule->kernel_probes.count - before));
	return true;
}

static int add_lines_of(struct rule *rule, struct debug_data *data, const struct match *match,
			const char *target, struct map *seen)
{
	const uint64_t key = hash_string(hash_string(0, match->module), match->name);
	place_array places = { 0 };
	struct debug_unit *unit;

	if (!match->hookable || target_is_tracepoint(match->name) || map_get(seen, key) ||
	    rule->kernel_probes.count > KTRAIL_MAX_PROBES)
		return 0;
	map_set(seen, key, 1);
	unit = debug_data_unit(data, match->module, true);
	if (!unit)
		return debug_data_missing(data, "--lines", match->module);
	places_of_lines(unit, match->name, &places);
	add_places(rule, unit, target, KTRAIL_PROBE_LINE, &places);
	return 0;
}

int probes_add_lines(struct rule *rule, struct debug_data *data)
{
	struct map seen = { 0 };
	int status = 0;

	for (size_t i = 0; i < rule->matches.count && !status; i++)
		status = add_lines_of(rule, data, &rule->matches.items[i],
				      rule->targets.items[rule->matches.items[i].target], &seen);
	for (size_t i = 0; i < rule->targets.count && !status; i++) {
		const char *target = rule->targets.items[i];
		char *module = target_is_tracepoint(target) ? NULL : target_module(target);
		match_array matches = { 0 };

		if (module && !module_loaded(module) && !debug_data_file(data, module))
			status = debug_data_missing(data, "--lines", module);
		else if (module)
			match_unloaded(data, target, &matches);
		for (size_t j = 0; j < matches.count && !status; j++)
			status = add_lines_of(rule, data, &matches.items[j], target, &seen);
		match_array_free(&matches);
		free(module);
	}
	map_free(&seen);
	return status;
}

int probes_send(struct control *control, const struct rule *rule)
{
	int status = 0;

	if (rule->kernel_probes.count > KTRAIL_MAX_PROBES)
		return msg_error("the targets need over %d probes; name fewer functions",
				 KTRAIL_MAX_PROBES);
	/* Of the probes on one instruction, the kernel runs the newest first. */
	for (size_t i = rule->kernel_probes.count; i-- && !status;) {
		const struct kernel_probe *probe = &rule->kernel_probes.items[i];
		struct nl_msg *request = control_request(control, KTRAIL_CMD_ADD_PROBE);

		request_add_string(request, KTRAIL_A_TARGET, probe->target);
		request_add_string(request, KTRAIL_A_MODULE, probe->module);
		request_add_string(request, KTRAIL_A_SYMBOL, probe->symbol);
		request_add_string(request, KTRAIL_A_NAME, probe->name);
		request_add(request, KTRAIL_A_PROBE, &probe->given, sizeof(probe->given));
		status = control_call(control, "add a probe", request, NULL, NULL);
	}
	return status;
}

void probes_release(struct rule *rule)
{
	for (size_t i = 0; i < rule->kernel_probes.count; i++) {
		free(rule->kernel_probes.items[i].module);
		free(rule->kernel_probes.items[i].symbol);
		free(rule->kernel_probes.items[i].name);
	}
	array_free(&rule->kernel_probes);
	string_array_free(&rule->probe_targets);
}
