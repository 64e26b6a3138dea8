// SPDX-License-Identifier: GPL-2.0
/* Checks that each target can be hooked. */
#include "control/lookup.h"

#include "base/alloc.h"
#include "base/buffer.h"
#include "base/message.h"
#include "base/suggest.h"
#include "control/alias.h"
#include "control/explain.h"
#include "control/probes.h"
#include "control/resolve.h"
#include "os/kallsyms.h"
#include "os/kernel.h"
#include "os/modules.h"
#include "values/compile.h"

/* With thousands of targets, messages of one kind stop after this many. */
#define MESSAGE_LIMIT 8
#define NAMES_SHOWN 4

struct lookup {
	struct control *control;
	string_array *targets;
	enum lookup_purpose purpose;
	match_array *matches;
	struct debug_data *files; /* or NULL */
	struct rule *rule; /* or NULL */
	struct finding *findings;
	size_t notices;
};

/* Neither a tracepoint's system nor what is meant for one is waited for, if it is there already. */
static bool names_absent_module(struct control *control, const char *target)
{
	char *module = target_module(target);
	bool absent = module && !module_loaded(module) && strcmp(module, "syscalls");

	if (absent && target_is_tracepoint(target))
		absent = !tracepoint_exists(control, module, "*");
	else if (absent && !module_installed(module))
		absent = !tracepoint_exists(control, module, target_pattern(target));
	free(module);
	return absent;
}

static int resolve(struct lookup *lookup)
{
	match_array *matches = lookup->matches;
	string_array *targets = lookup->targets;

	match_array_free(matches);
	if (targets_resolve(lookup->control, targets->items, targets->count, matches))
		return -1;
	for (size_t i = 0; i < targets->count; i++)
		lookup->findings[i].count = lookup->findings[i].hookable = 0;
	for (size_t i = 0; i < matches->count; i++) {
		struct finding *finding = &lookup->findings[matches->items[i].target];

		if (!finding->count++)
			finding->first = i;
		finding->hookable += matches->items[i].hookable;
	}
	for (size_t i = 0; i < targets->count; i++)
		lookup->findings[i].absent_module =
			!lookup->findings[i].count &&
			names_absent_module(lookup->control, targets->items[i]);
	return 0;
}

static bool may_be_alias(const struct lookup *lookup, size_t i)
{
	const char *target = lookup->targets->items[i];

	return !lookup->findings[i].count && !lookup->findings[i].absent_module &&
	       !target_is_glob(target) && !target_is_syscall(target) &&
	       !target_is_tracepoint(target);
}

/* Returns 1 if the target was replaced, else 0, or -1 after reporting an error. */
static int adopt_alias(struct lookup *lookup, char **target, const string_array *others)
{
	match_array known = { 0 };
	int status = targets_resolve(lookup->control, others->items, others->count, &known);

	if (!status && known.count) {
		const char *other = others->items[known.items[0].target];

		if (lookup->notices++ < MESSAGE_LIMIT)
			msg_status("'%s' is another name for %s", *target, target_pattern(other));
		other = strchr(*target, ':') ? other : target_pattern(other);
		free(*target);
		*target = xstrdup(other);
		status = 1;
	}
	match_array_free(&known);
	return status;
}

static int replace_aliases(struct lookup *lookup)
{
	ARRAY(struct alias_query) queries = { 0 };
	string_array *targets = lookup->targets;
	int outcome = 0;

	for (size_t i = 0; i < targets->count; i++)
		if (may_be_alias(lookup, i))
			array_push(&queries, (struct alias_query){ .target = targets->items[i] });
	if (!queries.count)
		return 0;
	aliases_find(KALLSYMS_PATH, queries.items, queries.count);
	for (size_t i = 0, next = 0; next < queries.count; i++) {
		struct alias_query *query = &queries.items[next];

		if (query->target != targets->items[i])
			continue;
		lookup->findings[i].symbol = query->type;
		lookup->findings[i].function = alias_is_function(query);
		lookup->findings[i].own = query->own;
		if (outcome >= 0)
			outcome = adopt_alias(lookup, &targets->items[i], &query->others) ?:
											    outcome;
		string_array_free(&query->others);
		next++;
	}
	array_free(&queries);
	return outcome > 0 ? resolve(lookup) : outcome;
}

static bool is_inlined(struct lookup *lookup, size_t i)
{
	const char *target = lookup->targets->items[i];
	const struct finding *finding = &lookup->findings[i];

	return lookup->rule && !finding->count && !finding->symbol && !target_is_glob(target) &&
	       !target_is_syscall(target) && !target_is_tracepoint(target) &&
	       probes_add_inlined(lookup->rule, lookup->files, target);
}

/*
 * Whether the target may be in a module that is not loaded, as far as that one's file tells. A file that
 * the user has not named need not be the one that gets loaded, so there a miss is only a warning.
 */
static bool is_in_file(struct lookup *lookup, size_t i, const char *module)
{
	const char *target = lookup->targets->items[i];
	const struct objfile *file = debug_data_file(lookup->files, module);
	const bool named = debug_data_is_named(lookup->files, module);
	struct suggestions near = { .typed = target_pattern(target) };
	bool found = !file || target_is_tracepoint(target);
	match_array functions = { 0 };

	if (!found)
		objfile_functions(file, &functions);
	for (size_t j = 0; j < functions.count && !found; j++) {
		found = target_covers(target, module, functions.items[j].name);
		suggest_consider(&near, functions.items[j].name);
	}
	if (!found && functions.count && !is_inlined(lookup, i)) {
		char *prefix = xasprintf("%s:", module);

		if (named)
			msg_error("no function '%s' in %s", near.typed, file->path);
		else
			msg_warning("no function '%s' in %s", near.typed, file->path);
		suggest_print(&near, prefix);
		free(prefix);
		found = !named;
	} else {
		found = true;
	}
	match_array_free(&functions);
	return found;
}

/* Whether the target waits for a module. Says so once for a run of targets in that module. */
static bool awaits_module(struct lookup *lookup, size_t i, char **last)
{
	char *module;

	if (!lookup->findings[i].absent_module || lookup->purpose != LOOKUP_TO_HOOK)
		return false;
	module = target_module(lookup->targets->items[i]);
	if (!*last || strcmp(*last, module)) {
		if (modules_built_in(module)) {
			free(module);
			return false;
		}
		if (!(lookup->files && debug_data_is_named(lookup->files, module)) &&
		    lookup->notices++ < MESSAGE_LIMIT)
			msg_status("module %s is %s; it will be hooked when it loads", module,
				   module_installed(module) ||
						   (lookup->files &&
						    debug_data_file(lookup->files, module)) ?
					   "not loaded" :
					   "neither loaded nor installed (is it spelt right?)");
	}
	free(*last);
	*last = module;
	return true;
}

/* Says so if a name stands for anything but one function of just that name. */
static void remark(struct lookup *lookup, const char *target, const struct finding *finding)
{
	const struct match *match = &lookup->matches->items[finding->first];
	struct buffer names = { 0 };
	size_t shown = 0;

	while (!match->hookable)
		match++;
	if (target_is_glob(target) || target_is_syscall(target) || target_is_tracepoint(target) ||
	    (finding->hookable == 1 && !strcmp(match->name, target_pattern(target))) ||
	    lookup->notices++ >= MESSAGE_LIMIT)
		return;
	for (; shown < MIN(finding->hookable, NAMES_SHOWN); match++)
		if (match->hookable)
			buffer_printf(&names, "%s%s%s%s", shown++ ? ", " : "", match->module,
				      *match->module ? ":" : "", match->name);
	if (finding->hookable == 1)
		msg_status("'%s' hooks the compiler's copy %s", target, buffer_string(&names));
	else
		msg_status("'%s' hooks %zu functions: %s%s", target, finding->hookable,
			   buffer_string(&names), shown < finding->hookable ? ", ..." : "");
	buffer_free(&names);
}

static int judge(struct lookup *lookup)
{
	struct explainer explainer = { .control = lookup->control,
				       .takes_command = lookup->purpose == LOOKUP_TO_HOOK };
	char *awaited = NULL;
	size_t failures = 0;

	for (size_t i = 0; i < lookup->targets->count; i++) {
		const struct finding *finding = &lookup->findings[i];
		const char *target = lookup->targets->items[i];

		if (finding->hookable && lookup->purpose == LOOKUP_TO_HOOK)
			remark(lookup, target, finding);
		if (finding->hookable)
			continue;
		if (awaits_module(lookup, i, &awaited))
			failures += lookup->files && !is_in_file(lookup, i, awaited);
		else if ((failures >= MESSAGE_LIMIT || !is_inlined(lookup, i)) &&
			 failures++ < MESSAGE_LIMIT)
			explain(&explainer, target, finding);
	}
	free(awaited);
	explainer_release(&explainer);
	if (lookup->notices > MESSAGE_LIMIT)
		msg_status("and %zu more like these; --dry-run lists every function",
			   lookup->notices - MESSAGE_LIMIT);
	if (failures > MESSAGE_LIMIT)
		msg_error("%zu more targets cannot be hooked", failures - MESSAGE_LIMIT);
	return failures ? -1 : 0;
}

static int look_up(struct lookup lookup)
{
	int status;

	lookup.findings = xcalloc(lookup.targets->count, sizeof(*lookup.findings));
	status = resolve(&lookup) || replace_aliases(&lookup) ? -1 : judge(&lookup);
	free(lookup.findings);
	return status;
}

int lookup_targets(struct control *control, string_array *targets, enum lookup_purpose purpose,
		   match_array *matches)
{
	return look_up((struct lookup){ control, targets, purpose, matches });
}

int lookup_for_rule(struct control *control, string_array *targets, struct debug_data *files,
		    struct rule *rule, match_array *matches)
{
	if (!targets->count)
		return 0;
	return look_up((struct lookup){ control, targets, LOOKUP_TO_HOOK, matches, files, rule });
}
