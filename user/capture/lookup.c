// SPDX-License-Identifier: GPL-2.0
/* Checks that each target can be hooked, and explains the ones that cannot. */
#include "capture/lookup.h"

#include "base/alloc.h"
#include "base/buffer.h"
#include "base/message.h"
#include "base/suggest.h"
#include "capture/alias.h"
#include "capture/load.h"

/* With thousands of targets, messages of one kind stop after this many. */
#define MESSAGE_LIMIT 8
#define NAMES_SHOWN 4

/* What is known about one target. */
struct finding {
	size_t first; /* among the matches */
	size_t count;
	size_t hookable;
	bool absent_module;
	char symbol_type; /* from kallsyms, if the module found nothing */
};

struct lookup {
	struct control *control;
	string_array *targets;
	enum lookup_purpose purpose;
	match_array *matches;
	struct finding *findings;
	size_t notices;
	match_array functions; /* all of them, once a suggestion is needed */
	match_array syscalls;
};

static bool names_absent_module(const char *target)
{
	char *module = target_module(target);
	bool absent = module && !module_loaded(module);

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
		lookup->findings[i].absent_module = !lookup->findings[i].count &&
						    names_absent_module(targets->items[i]);
	return 0;
}

static bool may_be_alias(const struct lookup *lookup, size_t i)
{
	const char *target = lookup->targets->items[i];

	return !lookup->findings[i].count && !lookup->findings[i].absent_module &&
	       !target_is_glob(target) && !target_is_syscall(target);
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
	aliases_find("/proc/kallsyms", queries.items, queries.count);
	for (size_t i = 0, next = 0; next < queries.count; i++) {
		struct alias_query *query = &queries.items[next];

		if (query->target != targets->items[i])
			continue;
		lookup->findings[i].symbol_type = query->type;
		if (outcome >= 0)
			outcome = adopt_alias(lookup, &targets->items[i], &query->others) ?:
											    outcome;
		string_array_free(&query->others);
		next++;
	}
	array_free(&queries);
	return outcome > 0 ? resolve(lookup) : outcome;
}

static const char *syscall_name(const char *symbol)
{
	const char *found = strstr(symbol, "sys_");

	return found ? found + strlen("sys_") : symbol;
}

/* Prints near names, from the kernel and all modules or from the syscalls. */
static void suggest(struct lookup *lookup, const char *target)
{
	bool syscall = target_is_syscall(target);
	match_array *pool = syscall ? &lookup->syscalls : &lookup->functions;
	struct suggestions near = { .typed = target_pattern(target) };
	char *everything = syscall ? "sys:*" : "*";

	if (!pool->count && targets_resolve(lookup->control, &everything, 1, pool))
		return;
	for (size_t i = 0; i < pool->count; i++) {
		const char *name = pool->items[i].name;

		if (pool->items[i].hookable)
			suggest_consider(&near, syscall ? syscall_name(name) : name);
	}
	suggest_print(&near, syscall ? "sys:" : "");
}

static void explain_unknown(struct lookup *lookup, const char *target)
{
	const char *pattern = target_pattern(target);

	if (target_is_syscall(target)) {
		msg_error("there is no syscall '%s'", pattern);
		suggest(lookup, target);
		msg_hint("ktrail list 'sys:*' shows them all");
		return;
	}
	if (pattern == target)
		msg_error("no function '%s' in the kernel or its loaded modules", target);
	else
		msg_error("no function '%s' in %.*s", pattern, (int)(pattern - target - 1), target);
	suggest(lookup, target);
	msg_hint("if it is spelt right, it is a macro or was inlined everywhere: hook a caller");
	if (pattern == target)
		msg_hint("for a module that is not loaded yet, write MODULE:%s", target);
}

static void explain_absent_module(const char *target)
{
	char *module = target_module(target);

	if (module_built_in(module)) {
		msg_error("'%s': %s is built into this kernel, not a module", target, module);
		msg_hint("leave out '%s:', and name its functions", module);
	} else {
		msg_error("'%s': module %s is not loaded", target, module);
		msg_hint("load it with 'modprobe %s' to list its functions", module);
	}
	free(module);
}

static void explain(struct lookup *lookup, const char *target, const struct finding *finding)
{
	struct alias_query symbol = { .type = finding->symbol_type };

	if (finding->absent_module) {
		explain_absent_module(target);
	} else if (target_is_glob(target) && finding->count) {
		msg_error("'%s' matches only functions that cannot be hooked (notrace)", target);
	} else if (target_is_glob(target)) {
		msg_error("no function matches '%s'", target);
		msg_hint("a glob must match the whole name, as in '*read*'");
	} else if (finding->count) {
		msg_error("'%s' exists but cannot be hooked: it has no ftrace hook site", target);
		msg_hint(
			"it is notrace, noinstr, init code or assembly: hook a caller or a callee");
	} else if (alias_is_function(&symbol)) {
		msg_error("'%s' exists but cannot be hooked under that name", target);
		msg_hint("it is notrace or init code, or an alias that kernel.kptr_restrict hides");
	} else if (symbol.type) {
		msg_error("'%s' is data, not a function", target);
	} else {
		explain_unknown(lookup, target);
	}
}

/* Whether the target waits for a module. Says so once for a run of targets in that module. */
static bool awaits_module(struct lookup *lookup, size_t i, char **last)
{
	char *module;

	if (!lookup->findings[i].absent_module || lookup->purpose != LOOKUP_TO_HOOK)
		return false;
	module = target_module(lookup->targets->items[i]);
	if (!*last || strcmp(*last, module)) {
		if (module_built_in(module)) {
			free(module);
			return false;
		}
		if (lookup->notices++ < MESSAGE_LIMIT)
			msg_status("module %s is not loaded; it will be hooked when it loads",
				   module);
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
	if (target_is_glob(target) || target_is_syscall(target) ||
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
	char *awaited = NULL;
	size_t failures = 0;

	for (size_t i = 0; i < lookup->targets->count; i++) {
		const struct finding *finding = &lookup->findings[i];
		const char *target = lookup->targets->items[i];

		if (finding->hookable && lookup->purpose == LOOKUP_TO_HOOK)
			remark(lookup, target, finding);
		if (!finding->hookable && !awaits_module(lookup, i, &awaited) &&
		    failures++ < MESSAGE_LIMIT)
			explain(lookup, target, finding);
	}
	free(awaited);
	if (lookup->notices > MESSAGE_LIMIT)
		msg_status("and %zu more like these; --dry-run lists every function",
			   lookup->notices - MESSAGE_LIMIT);
	if (failures > MESSAGE_LIMIT)
		msg_error("%zu more targets cannot be hooked", failures - MESSAGE_LIMIT);
	return failures ? -1 : 0;
}

int lookup_targets(struct control *control, string_array *targets, enum lookup_purpose purpose,
		   match_array *matches)
{
	struct lookup lookup = {
		.control = control,
		.targets = targets,
		.purpose = purpose,
		.matches = matches,
		.findings = xcalloc(targets->count, sizeof(*lookup.findings)),
	};
	int status = resolve(&lookup) || replace_aliases(&lookup) ? -1 : judge(&lookup);

	match_array_free(&lookup.functions);
	match_array_free(&lookup.syscalls);
	free(lookup.findings);
	return status;
}
